//! Puts what someone else says under a heading that tells so: a speaker in a transcript, or the older
//! mail under a reply.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use askbook_extract::{Block, BlockKind, extension};
use regex::Regex;

use crate::document::QUOTED_MAIL;

/// Deeper than any heading of a document's own, and for a mail, above all of them.
const SPEAKER_LEVEL: u8 = 20;
const MAIL_LEVEL: u8 = 0;
/// Fewer lines of a name and a time are an agenda.
const LEAST_TURNS: usize = 3;

static TURN: LazyLock<Regex> = LazyLock::new(|| {
    let (name, time) = (
        r"\p{Lu}[\p{L}'’.-]*(?:,? [\p{Lu}0-9][\p{L}'’.-]*){0,3}?",
        r"[\[(]?\d{1,2}(?::\d\d){1,2}[\])]?",
    );
    Regex::new(&format!(r"^({name})\s+{time}:?(?:\s+|$)")).expect("a valid pattern")
});
static QUOTE_OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(On .{5,200} wrote:|Am .{5,200} schrieb.{0,100}:|Le .{5,200} a écrit ?:|-+ ?Original Message ?-+|From: .* Sent: )").expect("a valid pattern")
});

pub fn with_voices<'a>(path: &str, blocks: &'a [Block]) -> Cow<'a, [Block]> {
    let heading = |level, text| Block { kind: BlockKind::Heading(level), text, ..Block::default() };
    if matches!(extension(Path::new(path)).as_str(), "eml" | "msg")
        && let Some(at) = blocks.iter().position(|block| QUOTE_OPENING.is_match(&block.text))
    {
        return [&blocks[..at], &[heading(MAIL_LEVEL, QUOTED_MAIL.to_owned())], &blocks[at..]]
            .concat()
            .into();
    }
    let speaker = |block: &'a Block| {
        TURN.captures(&block.text).filter(|_| block.kind == BlockKind::Paragraph)
    };
    let mut speakers =
        Vec::from_iter(blocks.iter().filter_map(speaker).map(|turn| turn[1].to_owned()));
    let turns = speakers.len();
    speakers.sort();
    speakers.dedup();
    // In a transcript somebody speaks twice.
    if turns < LEAST_TURNS || speakers.len() == turns {
        return blocks.into();
    }
    let mut voiced = Vec::new();
    for block in blocks {
        let turn = speaker(block);
        voiced
            .extend(turn.as_ref().map(|turn| heading(SPEAKER_LEVEL, format!("{} says", &turn[1]))));
        voiced.extend(
            turn.is_none_or(|turn| turn[0].len() < block.text.len()).then(|| block.clone()),
        );
    }
    voiced.into()
}
