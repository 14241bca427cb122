//! The default models: where each comes from, how large it is, and how its weights are recognised.
//!
//! The weights in `answer/weights.json` were fitted to the scores of these very revisions.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::digest::fingerprint;

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub repository: &'static str,
    pub revision: &'static str,
    /// The size of the download.
    pub megabytes: u64,
    pub english_only: bool,
    /// Of its weights, for the models whose scores the fitted weights depend on.
    fingerprint: Option<&'static str>,
}

/// Not pinned, because the hub that askbook is developed against refuses it.
pub const GENERATOR: Entry = Entry {
    repository: "Qwen/Qwen2.5-0.5B-Instruct",
    revision: "main",
    megabytes: 996,
    english_only: false,
    fingerprint: None,
};

/// Used if the hub refuses [`GENERATOR`].
pub const STAND_IN_GENERATOR: Entry = Entry {
    repository: "HuggingFaceTB/SmolLM2-360M-Instruct",
    revision: "a10cc1512eabd3dde888204e902eca88bddb4951",
    megabytes: 726,
    english_only: true,
    fingerprint: None,
};

pub const EMBEDDER: Entry = Entry {
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    megabytes: 92,
    english_only: true,
    fingerprint: Some("5692477e3695bf848eb23545"),
};

pub const RERANKER: Entry = Entry {
    repository: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    megabytes: 92,
    english_only: true,
    fingerprint: Some("f5e4613d92ece3cc06e74934"),
};

pub const READER: Entry = Entry {
    repository: "deepset/tinyroberta-squad2",
    revision: "12b287c9df677e28b07f0a023850dba68c997dbf",
    megabytes: 328,
    english_only: true,
    fingerprint: None,
};

pub const JUDGE: Entry = Entry {
    repository: "ibm-granite/granite-3.3-2b-instruct",
    revision: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    megabytes: 5071,
    english_only: false,
    fingerprint: None,
};

const ALL: [&Entry; 6] = [&GENERATOR, &STAND_IN_GENERATOR, &EMBEDDER, &RERANKER, &READER, &JUDGE];

pub fn find(repository: &str) -> Option<&'static Entry> {
    ALL.into_iter().find(|entry| entry.repository == repository)
}

/// The entry whose weights this folder holds, whatever the folder is called.
pub fn identify(folder: &Path) -> Option<&'static Entry> {
    let found = fingerprint_of(&folder.join("model.safetensors")).ok()?;
    ALL.into_iter().find(|entry| entry.fingerprint == Some(&found))
}

/// Covers the file's length and its last 64 KiB, which any further training would change.
fn fingerprint_of(weights: &Path) -> std::io::Result<String> {
    let mut file = File::open(weights)?;
    let mut tail = vec![0; 1 << 16];
    let offset = file.seek(SeekFrom::End(-(tail.len() as i64)))?;
    file.read_exact(&mut tail)?;
    Ok(fingerprint(&[&offset.to_le_bytes(), &tail]))
}
