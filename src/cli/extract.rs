//! `askbook extract`: a file's text, as it is read for the index.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use askbook_extract::{Block, BlockKind, Document, Format, Omitted};

use super::args::extractor;
use super::outcome::Outcome;
use super::terminal;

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
        print(&extraction.documents)?;
        let mut omitted = Omitted::new();
        for (kind, count) in extraction.documents.iter().flat_map(|document| &document.omitted) {
            *omitted.entry(kind.clone()).or_default() += count;
        }
        if !omitted.is_empty() {
            let counts = omitted.iter().map(|(kind, &count)| terminal::counted(count, kind));
            terminal::note(&format!("Left out: {}.", Vec::from_iter(counts).join(", ")));
        }
        for problem in &extraction.problems {
            terminal::note(&format!("Not read: {problem}."));
        }
        Ok(Outcome::Done)
    }
}

/// Prints the documents much as Markdown, a piece at a time so that no second copy is held.
fn print(documents: &[Document]) -> Result<()> {
    const PIECE: usize = 1 << 16;
    let (mut text, mut blank_line) = (String::new(), "");
    for document in documents {
        let opening = document.blocks.first().map(|block| &block.text);
        if let Some(title) =
            document.title.as_ref().filter(|title| !title.is_empty() && Some(*title) != opening)
        {
            text += &format!("{blank_line}# {title}\n");
            blank_line = "\n";
        }
        let mut was_listed = false;
        for block in document.blocks.iter().filter(|block| !block.text.is_empty()) {
            let is_listed = block.depth > 0
                || matches!(
                    block.kind,
                    BlockKind::Row(_) | BlockKind::Columns | BlockKind::Item(_)
                );
            text += if is_listed && was_listed { "" } else { blank_line };
            text += &format!("{}{}\n", prefix(block), block.text);
            (was_listed, blank_line) = (is_listed, "\n");
            if text.len() > PIECE {
                terminal::write(&terminal::safe(&std::mem::take(&mut text)))?;
            }
        }
    }
    terminal::write(&terminal::safe(&text))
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
