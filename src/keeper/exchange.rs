//! The log to and from a spreadsheet, and the taking in of a log that was a file.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use askbook_models::{Progress, fingerprint};

use super::decision::Made;
use super::entry::{Entry, Pinned, Review, Revision, id_of};
use super::log::{ABOUT, Log};
use super::pins::Pin;
use super::row::{of_entry, to_entry};
use super::sheet::{Sheet, cell_text, written};

/// What an import came to.
pub struct Imported {
    pub rows: usize,
    pub changed: usize,
    /// The questions whose review was left as it is, having been decided since the export.
    pub overtaken: Vec<String>,
}

/// A question of a sheet, with the revision at which it was exported.
type Incoming = (Entry, Option<Revision>);

impl Log {
    /// The bytes of a CSV or JSON Lines file, as its name asks, with a row for each question and
    /// for each of the keeper's `pins`.
    pub fn export(&self, name: &Path, pins: &[Pin]) -> Result<Vec<u8>> {
        let revision = self.revision()?;
        let mut entries = self.entries()?;
        let mut of_file = HashMap::new();
        for pin in pins.iter().filter(|pin| pin.line.is_some()) {
            let id = id_of(&pin.question);
            let at = entries.iter().position(|entry| entry.id == id).unwrap_or_else(|| {
                entries.push(Entry {
                    id: id.clone(),
                    question: pin.question.clone(),
                    ..Entry::default()
                });
                entries.len() - 1
            });
            for (name, value) in &pin.own {
                let name = if entries[at].own.contains_key(name) {
                    format!("{name} (pin)")
                } else {
                    name.clone()
                };
                entries[at].own.insert(name, value.clone());
            }
            of_file.insert(id, pin.pinned());
        }
        let row = |entry: &Entry| {
            of_entry(entry, entry.review.pin.as_ref().or(of_file.get(&entry.id)), revision)
        };
        written(name, &Vec::from_iter(entries.iter().map(row)))
    }

    /// Adds the file's rows, all or none. A row that is missing from it stays in the log.
    pub fn import(&self, file: &Path, pins: &[Pin]) -> Result<Imported> {
        let read = || {
            anyhow::ensure!(file.is_file(), "there is no such file. Check the path");
            let sheet = Sheet::read(file)?;
            if let Some((line, cause)) = sheet.bad_lines.first() {
                anyhow::bail!("line {line}: {cause}. Mend it");
            }
            incoming(&sheet, true)
        };
        let rows = read().with_context(|| format!("cannot import {}", file.display()))?;
        self.change(|now| {
            let mut made = Made::new(now, "Imported");
            let imported = self.merge(rows, pins, &mut made)?;
            if !made.before.is_empty() {
                self.keep(&made)?;
            }
            Ok(imported)
        })
    }

    /// Takes in, once, what the file that names the log holds. The file is left as it is.
    pub fn take_in_file(&self, progress: &Progress) -> Result<()> {
        let name = self.file.display();
        let take_in = || {
            let Some(bytes) = self.file.exists().then(|| std::fs::read(&self.file)).transpose()?
            else {
                return Ok(());
            };
            let (digest, taken) =
                (fingerprint(&[&bytes]), || self.records.get::<String>(ABOUT, "taken in"));
            if let Some(earlier) = taken()? {
                if earlier != digest {
                    progress.note(format!(
                        "{name} has changed, but the log is now in a database. `askbook review --import` takes in the changes."
                    ));
                }
                return Ok(());
            }
            let sheet = Sheet::read(&self.file)?;
            let rows = incoming(&sheet, sheet.is_export())?;
            let imported = self.change(|now| {
                let is_first = taken()?.is_none();
                self.records.set(ABOUT, "taken in", Some(&digest))?;
                self.merge(if is_first { rows } else { Vec::new() }, &[], &mut Made::new(now, ""))
            })?;
            for (line, cause) in &sheet.bad_lines {
                progress.note(format!("Line {line} of {name} was not taken in: {cause}."));
            }
            if imported.rows > 0 {
                progress.note(format!("The questions in {name} are now in a database, and that file is no longer written."));
            }
            anyhow::Ok(())
        };
        take_in().with_context(|| format!("cannot take in the log {name}"))
    }

    fn merge(&self, rows: Vec<Incoming>, pins: &[Pin], made: &mut Made) -> Result<Imported> {
        let mut imported = Imported { rows: rows.len(), changed: 0, overtaken: Vec::new() };
        let of_file = pins.iter().filter(|pin| pin.line.is_some());
        let of_file =
            HashMap::<_, _>::from_iter(of_file.map(|pin| (id_of(&pin.question), pin.pinned())));
        for (row, exported_at) in rows {
            let before = self.entry(&row.question)?;
            let mut entry = with_history_of(&row, before.clone());
            let review = review_after(&row, exported_at, &before, of_file.get(&before.id));
            if review != before.review {
                if exported_at.is_some_and(|exported_at| exported_at < before.review.reviewed_at) {
                    imported.overtaken.push(row.question);
                } else {
                    made.set(&mut entry, review);
                }
            }
            let is_only_in_file = entry.count() == 0 && entry.review == Review::default();
            if entry != before && !is_only_in_file {
                imported.changed += 1;
                self.put(&entry)?;
            }
        }
        Ok(imported)
    }
}

/// One for each question. The first logs have a row for each time that it was asked.
fn incoming(sheet: &Sheet, is_export: bool) -> Result<Vec<Incoming>> {
    let (mut rows, mut places) = (Vec::<Incoming>::new(), HashMap::new());
    for row in sheet.rows.iter().filter(|row| row.text("question").is_some()) {
        let entry = to_entry(row, is_export).with_context(|| format!("line {}", row.line))?;
        let exported_at =
            row.text("revision").filter(|_| is_export).and_then(|text| text.parse().ok());
        let at = *places.entry(id_of(&entry.question)).or_insert(rows.len());
        match rows.get_mut(at) {
            Some((earlier, _)) => add_up(earlier, entry),
            None => rows.push((entry, exported_at)),
        }
    }
    Ok(rows)
}

fn add_up(entry: &mut Entry, later: Entry) {
    entry.declined += later.declined;
    entry.marked_wrong += later.marked_wrong;
    entry.last = later.last.or(entry.last.take());
    entry.given = later.given.or(entry.given.take());
    entry.complaints.extend(later.complaints);
    entry.review.is_waiting |= later.review.is_waiting;
    entry.review.pin = later.review.pin.or(entry.review.pin.take());
    match (&mut entry.review.known, later.review.known) {
        (Some(known), Some(more)) if !known.answers.is_empty() => {
            known.answers.extend(more.answers)
        }
        (known, more) => *known = more.or(known.take()),
    }
    for (name, value) in later.own {
        let joined = match entry.own.get(&name) {
            Some(own) if *own != value => {
                format!("{}\n{}", cell_text(own), cell_text(&value)).trim().into()
            }
            _ => value,
        };
        entry.own.insert(name, joined);
    }
}

/// A row adds to what was logged, and never takes from it.
fn with_history_of(row: &Entry, mut entry: Entry) -> Entry {
    entry.declined = entry.declined.max(row.declined);
    entry.marked_wrong = entry.marked_wrong.max(row.marked_wrong);
    entry.typed = entry.typed.or(row.typed.clone());
    entry.first = entry.first.or(row.first.clone());
    entry.last = entry.last.or(row.last.clone());
    entry.given = entry.given.or(row.given.clone());
    let logged = entry.complaints.clone();
    let is_logged = |complaint: &&super::Complaint| {
        logged.iter().any(|own| {
            own == *complaint || complaint.date.is_none() && own.comment == complaint.comment
        })
    };
    entry
        .complaints
        .extend(row.complaints.iter().filter(|complaint| !is_logged(complaint)).cloned());
    for (name, value) in &row.own {
        if entry.own.get(name).map(cell_text).unwrap_or_default() != cell_text(value) {
            entry.own.insert(name.clone(), value.clone());
        }
    }
    entry
}

/// In an export a blank cell was cleared. In any other sheet it says nothing.
fn review_after(
    row: &Entry,
    exported_at: Option<Revision>,
    entry: &Entry,
    of_file: Option<&Pinned>,
) -> Review {
    let (old, stated) = (&entry.review, row.review.clone());
    let in_force = old.pin.as_ref().or(of_file);
    let pin = match stated.pin {
        pin if pin.as_ref() == in_force => old.pin.clone(),
        None if exported_at.is_none() => old.pin.clone(),
        None => Some(Pinned::Removed),
        pin => pin,
    };
    let known =
        if exported_at.is_some() { stated.known } else { stated.known.or(old.known.clone()) };
    let is_new = entry.count() == 0 && *old == Review::default();
    let was_answered = !is_new && (known != old.known || pin != old.pin);
    let has_news =
        old.is_waiting && exported_at.is_some_and(|exported_at| entry.troubled_at > exported_at);
    Review { is_waiting: has_news || stated.is_waiting && !was_answered, known, pin, ..old.clone() }
}
