mod binary;
#[path = "../../../../tests/common/files.rs"]
mod files;
mod limits;
mod mail;
mod markup;
mod office;
mod pdf;
mod sheets;
mod tables;
mod text;
mod wikis;
mod xls;

use super::{Extractor, Format};
use crate::document::{BlockKind, Document};

fn fixture(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn document(format: Format, bytes: impl AsRef<[u8]>) -> Document {
    Extractor::default().extract(format, bytes.as_ref()).unwrap().documents.remove(0)
}

fn refusal(format: Format, bytes: impl AsRef<[u8]>) -> String {
    Extractor::default().extract(format, bytes.as_ref()).unwrap_err().to_string()
}

/// Each block as one line, with its kind written as in Markdown.
fn outline(format: Format, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let blocks = document(format, bytes).blocks.into_iter();
    let lines = blocks.map(|block| {
        let indent = "  ".repeat(usize::from(block.depth.saturating_sub(1)));
        match block.kind {
            BlockKind::Heading(_) => format!("# {}", block.text),
            BlockKind::Item(None) => format!("{indent}- {}", block.text),
            BlockKind::Item(Some(number)) => format!("{indent}{number}. {}", block.text),
            BlockKind::Columns => format!("columns {}", block.text),
            BlockKind::Row(labelled) => labelled,
            BlockKind::Paragraph | BlockKind::Code => block.text,
        }
    });
    lines.collect()
}

/// What was left out, as "count kind".
fn omitted(format: Format, bytes: impl AsRef<[u8]>) -> Vec<String> {
    document(format, bytes).omitted.iter().map(|(kind, count)| format!("{count} {kind}")).collect()
}
