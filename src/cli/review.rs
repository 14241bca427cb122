//! `askbook review`: the list of the review screen, in the terminal.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::args::CollectionArgs;
use super::outcome::Outcome;
use super::terminal::{self, Style, counted, paint, safe, wrapped};
use crate::collection::{Agenda, Group};
use crate::keeper::Log;

#[derive(clap::Args)]
pub struct Review {
    /// The file that `serve` keeps declined questions in, and those marked wrong
    #[arg(long, value_name = "FILE")]
    log_unanswered: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Review {
    pub fn run(&self) -> Result<Outcome> {
        let path = &self.log_unanswered;
        ensure!(
            path.exists(),
            "there is no {}. Give --log-unanswered the file that `askbook serve` was given",
            path.display()
        );
        let log = Log::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut collection = self.collection.open()?;
        // Only the pins are compared with the documents.
        if collection.pinned.is_some() {
            collection.update()?;
        }
        let agenda = collection.agenda(&log)?;
        if self.json {
            terminal::json(&agenda)?;
        } else {
            terminal::line(&describe(&agenda).join("\n"))?;
        }
        Ok(Outcome::Done)
    }
}

fn describe(agenda: &Agenda) -> Vec<String> {
    let mut lines = vec![format!(
        "{} to review; {} reviewed.",
        counted(agenda.waiting, "question"),
        agenda.reviewed
    )];
    lines.extend(agenda.groups.iter().flat_map(describe_group));
    for pin in &agenda.outdated_pins {
        let title = format!("Pin not in use, as its sentence in {} has changed", pin.source);
        lines.push(format!("\n{}", paint(Style::Bold, &safe(&title))));
        lines.push(wrapped(&safe(&pin.question), "  "));
        lines.push(wrapped(&safe(&format!("Pinned: {}", pin.answer)), "    "));
    }
    lines
}

fn describe_group(group: &Group) -> Vec<String> {
    let last = group.last.as_ref().map(|date| format!(", last on {date}")).unwrap_or_default();
    let title = format!("{}{last}", counted(group.count as usize, "time"));
    let mut lines = vec![format!("\n{}", paint(Style::Bold, &safe(&title)))];
    for entry in &group.questions {
        let counts = [(entry.declined, "declined"), (entry.marked_wrong, "marked wrong")];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts = Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}")));
        lines.push(wrapped(&safe(&format!("{} ({})", entry.question, counts.join(", "))), "  "));
        let mut add_detail = |label: &str, text: &str| {
            lines.push(wrapped(&safe(&format!("{label}: {text}")), "    "));
        };
        if let Some(text) = &entry.understood_as {
            add_detail("Understood as", text);
        }
        if entry.marked_wrong > 0
            && let Some(text) = &entry.given
        {
            add_detail("Given", text);
        }
        for comment in &entry.comments {
            add_detail("Comment", comment);
        }
    }
    lines
}
