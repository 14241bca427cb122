//! Turns a model's name into a local folder, downloading it once with hf-hub into the cache that
//! Hugging Face's other tools share. A model that is whole there needs no request.
//!
//! askbook adds three small files to that cache, for a model `owner/name`:
//!
//! - `models--owner--name/askbook/owner--name@REVISION`, with the path of a download that is whole;
//! - `.locks/askbook/owner--name.lock`, locked by the process that is downloading it;
//! - `.locks/askbook/owner--name.refused`, as old as the hub's refusal of the default generator.

mod announce;
pub mod catalogue;
mod client;
mod disk;
mod download;
mod environment;
mod failure;
mod generator;
mod listing;
mod retry;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use catalogue::{EMBEDDER, READER, RERANKER};
use environment::{Environment, Token};

use crate::progress::Progress;

/// The revision of every model that the catalogue does not pin.
const MAIN_BRANCH: &str = "main";
const LOCKS: &str = ".locks/askbook";

pub type Accept = fn(&serde_json::Value) -> Result<()>;

/// The hub answered, and does not serve this model to this user.
#[derive(Debug, thiserror::Error)]
#[error(
    "the model hub refuses {0} or has no such model. Check the name, or give a local folder. If the \
     model is gated or private, accept its licence on the hub and set HF_TOKEN"
)]
pub struct Refused(String);

#[derive(Clone)]
pub struct Hub {
    /// The cache's folder. Empty if the user has no home folder and has named none.
    pub folder: PathBuf,
    endpoint: String,
    token: Option<Token>,
    offline: bool,
    /// How long a silent server is waited for.
    timeout: Duration,
    progress: Progress,
    /// The models whose download the user has already been told of.
    announced: Arc<Mutex<HashSet<String>>>,
    system: System,
}

/// The calls to the outside world that tests replace.
#[derive(Clone)]
struct System {
    sleep: Arc<dyn Fn(Duration) + Send + Sync>,
    free_bytes: fn(&Path) -> Option<u64>,
    http_builder: fn() -> reqwest::ClientBuilder,
}

impl Hub {
    pub fn from_environment(progress: Progress) -> Self {
        Self::new(&Environment::of_process(), progress)
    }

    fn new(environment: &Environment, progress: Progress) -> Self {
        Self {
            folder: environment.cache().unwrap_or_default(),
            endpoint: environment.endpoint(),
            token: environment.token(),
            offline: environment.is_offline(),
            timeout: environment.timeout(),
            progress,
            announced: Arc::default(),
            system: System {
                sleep: Arc::new(std::thread::sleep),
                free_bytes: Self::free_bytes,
                http_builder: reqwest::Client::builder,
            },
        }
    }

    /// The model's folder or GGUF file, if that needs no download.
    pub fn local(&self, name: &str) -> Option<PathBuf> {
        if Path::new(name).exists() {
            return Some(name.into());
        }
        if !is_hub_name(name) || !self.has_folder() {
            return None;
        }
        let noted = std::fs::read_to_string(self.note_of_download(name))
            .ok()
            .filter(|path| !path.is_empty());
        let own =
            noted.map(|path| self.repository_folder(name).join(path)).filter(|path| path.exists());
        own.or_else(|| self.others_snapshot(name))
    }

    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        self.fetch_if(name, |_| Ok(()))
    }

    /// A download ends before the weights if `accept` rejects the model's `config.json`.
    pub fn fetch_if(&self, name: &str, accept: Accept) -> Result<PathBuf> {
        if let Some(folder) = self.local(name) {
            return Ok(folder);
        }
        ensure!(
            is_hub_name(name),
            "{name} is neither a folder nor a hub name such as {}",
            EMBEDDER.repository
        );
        ensure!(
            self.has_folder(),
            "there is nowhere to keep the model {name}, as this user has no home folder. Set \
             HF_HOME to a folder"
        );
        ensure!(
            !self.offline,
            "the model {name} is not in {}, and HF_HUB_OFFLINE forbids downloading it. Run once \
             without HF_HUB_OFFLINE, or give a local folder",
            self.folder.display()
        );
        let cannot_write =
            || format!("cannot write to {}; set HF_HOME to another folder", self.folder.display());
        let _lock = self.lock(name).with_context(cannot_write)?;
        if let Some(folder) = self.local(name) {
            return Ok(folder);
        }
        let (model, note) = (download::model(self, name, accept)?, self.note_of_download(name));
        let within =
            model.strip_prefix(self.repository_folder(name))?.to_string_lossy().replace('\\', "/");
        std::fs::create_dir_all(note.parent().unwrap_or(&note)).with_context(cannot_write)?;
        std::fs::write(note, within).with_context(cannot_write)?;
        Ok(model)
    }

    /// Keeps other processes from downloading the model until the file is dropped.
    fn lock(&self, name: &str) -> std::io::Result<File> {
        std::fs::create_dir_all(self.folder.join(LOCKS))?;
        let file = File::create(self.marker(name, "lock"))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let note = format!("Waiting for another askbook that is downloading {name}.");
                self.progress.note(note);
                file.lock()?;
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(file)
    }

    fn has_folder(&self) -> bool {
        !self.folder.as_os_str().is_empty()
    }

    fn marker(&self, name: &str, kind: &str) -> PathBuf {
        self.folder.join(LOCKS).join(format!("{}.{kind}", name.replace(['/', ':'], "--")))
    }

    fn repository_folder(&self, name: &str) -> PathBuf {
        self.folder.join(format!("models--{}", split_name(name).0.replace('/', "--")))
    }

    fn note_of_download(&self, name: &str) -> PathBuf {
        let file = format!("{}@{}", name.replace(['/', ':'], "--"), revision_of(name));
        self.repository_folder(name).join("askbook").join(file)
    }

    fn has_begun(&self, name: &str) -> bool {
        let blobs =
            self.repository_folder(name).join("blobs").read_dir().into_iter().flatten().flatten();
        blobs
            .map(|blob| blob.path())
            .any(|blob| blob.extension().is_some_and(|end| end == "incomplete"))
    }

    /// Other tools fetch only the files that they need, so a snapshot counts only if it has
    /// every file that its kind of model is loaded from.
    fn others_snapshot(&self, name: &str) -> Option<PathBuf> {
        let repository = split_name(name).1.is_none().then(|| self.repository_folder(name))?;
        let commit = match revision_of(name) {
            MAIN_BRANCH => std::fs::read_to_string(repository.join("refs/main")).ok()?,
            pinned => pinned.to_owned(),
        };
        let folder = repository.join("snapshots").join(commit.trim());
        let has = |files: &[&str]| files.iter().all(|file| folder.join(file).exists());
        let has_weights = has(&["model.safetensors"]) || has_every_shard(&folder).unwrap_or(false);
        let has_basics =
            has_weights && has(&["config.json", "tokenizer.json", "tokenizer_config.json"]);
        let is_generator = has(&["generation_config.json"]);
        let is_embedder = has(&["modules.json", "sentence_bert_config.json"]);
        let needs_only_basics = [RERANKER.repository, READER.repository].contains(&name);
        (has_basics && (is_generator || is_embedder || needs_only_basics)).then_some(folder)
    }
}

fn has_every_shard(folder: &Path) -> Option<bool> {
    let index = std::fs::read(folder.join("model.safetensors.index.json")).ok()?;
    let index: serde_json::Value = serde_json::from_slice(&index).ok()?;
    let mut shards = index["weight_map"].as_object()?.values();
    Some(shards.all(|shard| shard.as_str().is_some_and(|shard| folder.join(shard).exists())))
}

/// The repository, and the quantisation if a GGUF file is meant.
fn split_name(name: &str) -> (&str, Option<&str>) {
    name.split_once(':').map_or((name, None), |(repository, kind)| (repository, Some(kind)))
}

fn revision_of(name: &str) -> &'static str {
    catalogue::find(name).map_or(MAIN_BRANCH, |entry| entry.revision)
}

fn is_hub_name(name: &str) -> bool {
    let plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (repository, quantisation) = split_name(name);
    repository.split_once('/').is_some_and(|(owner, model)| plain(owner) && plain(model))
        && quantisation.is_none_or(plain)
}
