//! What the reports share: the frame of their web pages, and being written to a file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use minijinja::{Environment, Value};

use super::conclusion::percent;
use super::terminal::{self, safe};
use crate::ingest::Output;

/// One self-contained page, from a template that extends `report.html`.
pub fn page(template: &str, values: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_filter("percent", percent);
    environment.add_filter("score", |score: f64| format!("{score:.2}"));
    // The names' extension switches on HTML escaping.
    environment.add_template("report.html", include_str!("report.html"))?;
    Ok(safe(&environment.render_named_str("page.html", template, values)?) + "\n")
}

/// Before the run, which may be long. A report replaces only another report, so that a slip
/// cannot cost a question set, a log or a document. `option` is the one that named the path.
pub fn check_place(path: &Path, option: &str) -> Result<()> {
    let is_other_file = path.is_file() && {
        let old = std::fs::read(path)?;
        !old.is_empty() && Output::of(&old) != Some(Output::Report)
    };
    ensure!(
        !path.is_dir() && !is_other_file,
        "{} exists and is not a report of askbook's. Give {option} a new file, such as report.html",
        path.display()
    );
    ensure!(
        std::path::absolute(path)?.parent().is_some_and(Path::is_dir),
        "cannot write {}, as its folder does not exist. Give {option} another place",
        path.display()
    );
    Ok(())
}

pub fn write(path: &Path, content: impl AsRef<[u8]>, option: &str) -> Result<()> {
    let name = path.display();
    std::fs::write(path, content)
        .with_context(|| format!("cannot write {name}; give {option} another place"))?;
    terminal::note(&format!("Wrote {name}."));
    Ok(())
}
