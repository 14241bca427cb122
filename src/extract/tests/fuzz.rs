//! Mutation fuzzing of each parser, and of the chunker behind it.
//!
//! A fixed number of seeded cases runs by default. `FUZZ_SECONDS=600` runs each for that long,
//! and `FUZZ_SEED` picks other cases.

use std::io::{Cursor, Read};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::Format::{self, *};
use super::{binary, files};
use crate::chunk::Chunker;
use crate::document::Chunking;

const SPLINTERS: [&str; 40] = [
    "\n",
    "\n\n",
    "\r",
    " ",
    "\t",
    "é",
    "🧾",
    "一",
    "\"",
    "'",
    "<",
    ">",
    "</",
    "/>",
    "|",
    ";",
    ",",
    "-",
    "#",
    "##",
    "- ",
    "1. ",
    "```",
    "**",
    "~~",
    "{%",
    "%}",
    "{{",
    "](",
    "[",
    "---\n",
    "<table>",
    "</table>",
    "<td rowspan=9>",
    "<li>",
    "4294967295",
    "-1",
    "0",
    "1e38",
    "&#0;",
];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit.max(1)
    }

    fn mutate(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        for _ in 0..=self.below(6) {
            // Cuts at tags keep XML well formed more often than cuts anywhere.
            let tags: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at] == b'<').collect();
            let at_tags = !tags.is_empty() && self.below(2) == 0;
            let [a, b, c] = [(); 3].map(|()| {
                if at_tags { tags[self.below(tags.len())] } else { self.below(bytes.len() + 1) }
            });
            let span = a.min(b)..a.max(b);
            let (replaced, new) = match self.below(5) {
                0 => (span, Vec::new()),
                1 => (c..c, bytes[span].to_vec()),
                2 => (c..bytes.len().min(c + 1), vec![self.below(256) as u8]),
                _ => (
                    c..c,
                    SPLINTERS[self.below(SPLINTERS.len())].repeat(1 + self.below(3)).into_bytes(),
                ),
            };
            bytes.splice(replaced, new);
        }
        bytes
    }

    /// Mutates one part of an archive, or else the bytes themselves.
    fn case(&mut self, seed: &[u8]) -> Vec<u8> {
        let Some(mut zip) =
            zip::ZipArchive::new(Cursor::new(seed)).ok().filter(|_| self.below(10) > 0)
        else {
            return self.mutate(seed.to_vec());
        };
        let chosen = self.below(zip.len());
        let part = |at| {
            let (mut file, mut bytes) = (zip.by_index(at).unwrap(), Vec::new());
            file.read_to_end(&mut bytes).unwrap();
            let bytes = if at == chosen { self.mutate(bytes) } else { bytes };
            (file.name().unwrap().to_string(), String::from_utf8_lossy(&bytes).into_owned())
        };
        let parts: Vec<(String, String)> =
            (0..seed.windows(4).filter(|w| w == b"PK\x01\x02").count()).map(part).collect();
        files::zipped(&Vec::from_iter(
            parts.iter().map(|(name, text)| (name.as_str(), text.as_str())),
        ))
    }
}

fn fuzz(format: Format, seed: impl Into<Vec<u8>>) {
    let setting = |name| std::env::var(name).ok().and_then(|value| value.parse::<u64>().ok());
    let (seed, (sender, receiver)) = (seed.into(), mpsc::channel());
    let worker = std::thread::spawn(move || {
        let (mut random, started) = (Random(setting("FUZZ_SEED").unwrap_or(1)), Instant::now());
        let goes_on = |&case: &usize| {
            setting("FUZZ_SECONDS")
                .map_or(case < 400, |seconds| started.elapsed().as_secs() < seconds)
        };
        let chunker = Chunker {
            chunking: Chunking { tokens: 16, overlap: 4 },
            capacity: 64,
            size: |text: &str| text.len() / 4,
        };
        let cases = (0..).take_while(goes_on).map(|_| {
            let bytes = random.case(&seed);
            sender.send(bytes.clone()).unwrap();
            crate::extract::parse(format, &bytes)
                .map(|read| chunker.passages("file", &read.documents))
        });
        cases.flatten().count()
    });
    let mut last = Vec::new();
    loop {
        match receiver.recv_timeout(Duration::from_secs(60)) {
            Ok(case) => last = case,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                panic!("{format:?} hangs on {}", last.escape_ascii())
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    let read =
        worker.join().unwrap_or_else(|_| panic!("{format:?} panics on {}", last.escape_ascii()));
    assert!(read > 0, "no case got past the first checks");
}

const PAGE: &str = "<title>T</title><h2>Leave</h2><p><b>Bold</b></p><ol start=2><li>Ask <a href='/x'>Dr. Lee</a>.<br>Now:<ul><li>é</ul></ol>\n<table><tr><th colspan=2>A<tr><td rowspan=2>1<td><table><tr><td>x<td>y</table></table>";

#[test]
fn markdown() {
    let page = "---\ntitle: A\ntags:\n - b\n---\n#Top\n**Why?**\n\nSee [it]({% page \"/f\" %}) <a href='x'>here</a>:\n\n1. One. Two\n   - `c` ~~d~~ ![e](f)\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\n{% comment %}x{% endcomment %}\n```\ncode\n```\n";
    fuzz(Markdown, format!("{page}{PAGE}"));
}

#[test]
fn text() {
    fuzz(
        Text,
        "Title\n=====\n\nEveryone who has worked here for more than a year may ask the office of\nDr. Lee for:\n- a permit\n  and more\n2) a key\n",
    );
}

#[test]
fn html() {
    fuzz(Html, PAGE);
}

#[test]
fn records() {
    fuzz(
        Records,
        "{\"_id\": 1, \"title\": \"T\", \"text\": \"One. Two.\\n\\nThree\"}\n{\"id\": \"b\", \"text\": \"\"}\n",
    );
}

#[test]
fn delimited() {
    fuzz(Delimited, "sep=;\nSites;;\n\nsite;desks;é\n\"Elm; \"\"a\"\"\nb\";18;42\nOak;1;2\n");
}

#[test]
fn pdf() {
    fuzz(Pdf, binary::report());
}

#[test]
fn docx() {
    fuzz(Docx, binary::word_file());
}

#[test]
fn odt() {
    fuzz(Odt, binary::open_document());
}

#[test]
fn epub() {
    fuzz(Epub, binary::book());
}

#[test]
fn xlsx() {
    fuzz(Xlsx, super::sheets::workbook());
}
