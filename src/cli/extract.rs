//! `askbook extract`: a file's text, as it is read for the index.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use super::{Outcome, terminal};
use crate::document::{Block, BlockKind};
use crate::extract::{Extractor, Format};

#[derive(clap::Args)]
pub struct Extract {
    /// The file to read
    file: PathBuf,
}

impl Extract {
    pub fn run(&self) -> Result<Outcome> {
        let read = || {
            let unopened = |error| anyhow!("{error}. Give the path of one file");
            let format =
                Format::of(&self.file, std::fs::metadata(&self.file).map_err(unopened)?.len())?;
            extractor().extract(format, &std::fs::read(&self.file).map_err(unopened)?)
        };
        let extraction = read().with_context(|| format!("cannot read {}", self.file.display()))?;
        let mut text = String::new();
        for document in &extraction.documents {
            let opening = document.blocks.first().map(|block| &block.text);
            if let Some(title) =
                document.title.as_ref().filter(|title| !title.is_empty() && Some(*title) != opening)
            {
                text += &format!("\n# {title}\n");
            }
            let mut was_listed = false;
            for block in &document.blocks {
                let is_listed = block.depth > 0
                    || matches!(
                        block.kind,
                        BlockKind::Row(_) | BlockKind::Columns | BlockKind::Item(_)
                    );
                text += if is_listed && was_listed { "" } else { "\n" };
                text += &format!("{}{}\n", prefix(block), block.text);
                was_listed = is_listed;
            }
        }
        terminal::write(&terminal::safe(text.trim_start_matches('\n')))?;
        for problem in &extraction.problems {
            terminal::note(&format!("Not read: {problem}."));
        }
        Ok(Outcome::Done)
    }
}

/// Runs the parsers of binary formats in a second copy of this binary.
pub fn extractor() -> Extractor {
    Extractor { helper: std::env::current_exe().ok() }
}

fn prefix(block: &Block) -> String {
    let indent = "  ".repeat(usize::from(block.depth.saturating_sub(1)));
    match block.kind {
        BlockKind::Heading(level) => "#".repeat(usize::from(level.min(6))) + " ",
        BlockKind::Item(Some(number)) => format!("{indent}{number}. "),
        BlockKind::Item(None) => format!("{indent}- "),
        _ => "  ".repeat(usize::from(block.depth)),
    }
}
