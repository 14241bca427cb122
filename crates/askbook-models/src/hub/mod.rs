//! Turns a model's name into a local folder, downloading it once.
//!
//! A model's folder appears by a rename, after every file in it was verified. So a folder that
//! exists is complete, and using it needs no request.
//!
//! For a model `owner/name`, the downloads folder may hold:
//!
//! - `owner--name`, the model, or for `owner/name:Q4_K_M`, `owner--name--Q4_K_M` with that GGUF file;
//! - `owner--name.partial`, what has arrived of it, from which the next run resumes;
//! - `owner--name.lock`, locked by the process that is downloading it;
//! - `owner--name.refused`, an empty file as old as the hub's refusal of the default generator.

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

pub type Accept = fn(&serde_json::Value) -> Result<()>;

/// The hub answered, and does not serve this model to this user.
#[derive(Debug, thiserror::Error)]
#[error(
    "the model hub refuses {0} or has no such model. Check the name, set HF_TOKEN if the model \
     is private, or give a local folder"
)]
pub struct Refused(String);

#[derive(Clone)]
pub struct Hub {
    /// Where models are downloaded to. Empty if the user has no home folder and has named none.
    pub folder: PathBuf,
    /// The cache that Hugging Face's own tools fill, which is only read.
    common_cache: Option<PathBuf>,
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
            folder: environment.hf_home().map(|home| home.join("askbook")).unwrap_or_default(),
            common_cache: environment.common_cache(),
            endpoint: environment.endpoint(),
            token: environment.token(),
            offline: environment.is_offline(),
            timeout: Duration::from_secs(30),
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
        if !is_hub_name(name) {
            return None;
        }
        let own = self.path_for(name, "");
        if self.has_folder() && own.is_dir() {
            Some(model_in(own, name))
        } else {
            self.common_snapshot(name)
        }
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
        let folder = self.path_for(name, "");
        if !folder.is_dir() {
            let partial = self.path_for(name, ".partial");
            download::model(self, name, &partial, accept)?;
            std::fs::rename(partial, &folder).with_context(cannot_write)?;
        }
        Ok(model_in(folder, name))
    }

    /// Keeps other processes from downloading the model until the file is dropped.
    fn lock(&self, name: &str) -> std::io::Result<File> {
        std::fs::create_dir_all(&self.folder)?;
        let file = File::create(self.path_for(name, ".lock"))?;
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

    fn path_for(&self, name: &str, suffix: &str) -> PathBuf {
        self.folder.join(name.replace(['/', ':'], "--") + suffix)
    }

    /// Other tools fetch only the files that they need, so a snapshot counts only if it has
    /// every file that its kind of model is loaded from.
    fn common_snapshot(&self, name: &str) -> Option<PathBuf> {
        let cache = self.common_cache.as_ref()?;
        let repository = cache.join(format!("models--{}", name.replace('/', "--")));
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

/// The folder itself, or the one file in it if that is what the name means.
fn model_in(folder: PathBuf, name: &str) -> PathBuf {
    let file = split_name(name).1.and_then(|_| {
        folder
            .read_dir()
            .ok()?
            .flatten()
            .map(|entry| entry.path())
            .find(|path| path.extension().is_some_and(|end| end == "gguf"))
    });
    file.unwrap_or(folder)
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
