//! `askbook review`: the lists of the review screen in the terminal, and the log to and from a
//! spreadsheet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::args::CollectionArgs;
use super::outcome::Outcome;
use super::report;
use super::terminal::{self, Style, counted, paint, safe, wrapped};
use crate::collection::{Agenda, Group, Listed};
use crate::ingest::Output;
use crate::keeper::{Log, Pin};

#[derive(clap::Args)]
pub struct Review {
    /// Write the log and the pins to this CSV or JSON Lines file, one row a question
    #[arg(long, value_name = "FILE", conflicts_with_all = ["import", "json"])]
    export: Option<PathBuf>,
    /// Take in such a file, with the changes made in it
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    import: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Review {
    pub fn run(&self) -> Result<Outcome> {
        const REMEDY: &str = "Give --log-unanswered the file that `askbook serve` was given";
        let file = self.collection.log_unanswered.as_ref().context(REMEDY)?;
        ensure!(
            file.exists() || self.import.is_some() || self.collection.has_log(file)?,
            "there is no log named {}. {REMEDY}",
            file.display()
        );
        let log = self.collection.log(file)?;
        let mut collection = self.collection.open()?;
        if let Some(file) = &self.export {
            return self.export(&log, file, &collection.pins.all);
        }
        if let Some(file) = &self.import {
            return import(&log, file, &collection.pins.all);
        }
        // Only the pins are compared with the documents.
        if collection.pins.all.iter().any(|pin| pin.source.is_some()) {
            collection.update()?;
        }
        let agenda = collection.agenda("")?;
        if self.json {
            terminal::json(&agenda)?;
        } else {
            terminal::line(&describe(&agenda).join("\n"))?;
        }
        Ok(Outcome::Done)
    }

    fn export(&self, log: &Log, file: &Path, pins: &[Pin]) -> Result<Outcome> {
        let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let is_input = self
            .collection
            .pinned
            .iter()
            .chain([&log.file])
            .any(|input| place(input) == place(file));
        let old = if file.is_file() { std::fs::read(file)? } else { Vec::new() };
        ensure!(
            !is_input && (old.is_empty() || Output::of(&old) == Some(Output::Export)),
            "{} is the log's name, the pins or another file of yours. Give --export a new file",
            file.display()
        );
        report::write(file, log.export(file, pins)?, "--export")?;
        Ok(Outcome::Done)
    }
}

fn import(log: &Log, file: &Path, pins: &[Pin]) -> Result<Outcome> {
    let imported = log.import(file, pins)?;
    for question in &imported.overtaken {
        terminal::note(&format!(
            "Left as it is, since it was reviewed after this export: {question}"
        ));
    }
    terminal::line(&format!(
        "Read {}, and changed {}.",
        counted(imported.rows, "question"),
        imported.changed
    ))?;
    Ok(Outcome::Done)
}

fn describe(agenda: &Agenda) -> Vec<String> {
    let title = |text: &str| format!("\n{}", paint(Style::Bold, &safe(text)));
    let mut lines = vec![format!(
        "{} to review; {} reviewed; {} in use.",
        counted(agenda.waiting, "question"),
        agenda.reviewed,
        counted(agenda.pins.len(), "pin")
    )];
    for Group { count, last, questions } in &agenda.groups {
        let last = last.as_ref().map(|date| format!(", last on {date}")).unwrap_or_default();
        lines.push(title(&format!("{}{last}", counted(*count as usize, "time"))));
        lines.extend(questions.iter().flat_map(describe_question));
    }
    for listed in &agenda.outdated_pins {
        let (pin, source) = (&listed.pin, listed.source.as_deref().unwrap_or_default());
        lines.push(title(&format!("Pin not in use, as {source} has changed or is superseded")));
        lines.push(wrapped(&safe(&pin.question), "  "));
        lines.extend(pin.answer.iter().map(|answer| detail("Pinned", answer)));
    }
    lines
}

fn describe_question(Listed { entry, .. }: &Listed) -> Vec<String> {
    let counts = [(entry.declined, "declined"), (entry.marked_wrong, "marked wrong")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts = Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}")));
    let mut lines =
        vec![wrapped(&safe(&format!("{} ({})", entry.question, counts.join(", "))), "  ")];
    lines.extend(entry.typed.iter().map(|typed| detail("Typed as", typed)));
    for same in entry.complaints.chunk_by(|a, b| a.given == b.given) {
        lines.extend(same[0].given.iter().map(|given| detail("Given", given)));
        lines.extend(same[0].pin.iter().map(|pin| detail("By the pin for", pin)));
        lines.extend(same[0].sources.iter().map(|place| detail("From", place)));
        lines.extend(
            same.iter().flat_map(|one| &one.comment).map(|comment| detail("Comment", comment)),
        );
    }
    lines
}

fn detail(label: &str, text: &str) -> String {
    wrapped(&safe(&format!("{label}: {text}")), "    ")
}
