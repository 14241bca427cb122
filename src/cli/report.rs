//! What the reports share: the frame of their web pages, and being written to a file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use minijinja::{Environment, Value};

use super::conclusion::percent;
use super::config::is_among;
use super::terminal::{self, safe};

/// One self-contained page, from a template that extends `report.html`.
pub fn page(template: &str, values: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_filter("percent", percent);
    environment.add_filter("score", |score: f64| format!("{score:.2}"));
    // The names' extension switches on HTML escaping.
    environment.add_template("report.html", include_str!("report.html"))?;
    Ok(safe(&environment.render_named_str("page.html", template, values)?) + "\n")
}

/// `option` is the one that named the path.
pub fn write(path: &Path, text: &str, option: &str, docs: &[PathBuf]) -> Result<()> {
    let name = path.display();
    std::fs::write(path, text)
        .with_context(|| format!("cannot write {name}; give {option} another place"))?;
    terminal::note(&format!("Wrote {name}."));
    if is_among(path, docs) {
        terminal::note(
            "It is among the documents, so askbook may answer from it. Move it, or leave it out with --exclude.",
        );
    }
    Ok(())
}
