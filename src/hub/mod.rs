//! Turns a model's name into a local folder, downloading it once.
//!
//! A model's folder appears by a rename, after every file in it was verified. So a folder that
//! exists is complete, and using it needs no request.

pub mod catalogue;
mod download;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::progress::Progress;

const GENERATOR: &str = catalogue::GENERATOR.repository;
const STAND_IN_GENERATOR: &str = catalogue::STAND_IN_GENERATOR.repository;
const EMBEDDER: &str = catalogue::EMBEDDER.repository;

/// The hub answered, and does not serve this model to this user.
#[derive(Debug, thiserror::Error)]
#[error(
    "the model hub refuses {0} or has no such model. Check the name, set HF_TOKEN if the model \
     is private, or give a local folder"
)]
pub struct Refused(String);

#[derive(Clone)]
pub struct Hub {
    pub folder: PathBuf,
    /// The cache that Hugging Face's own tools fill, which is only read.
    common_cache: PathBuf,
    endpoint: Option<String>,
    offline: bool,
    /// How long a silent server is waited for.
    patience: Duration,
    progress: Progress,
}

impl Hub {
    pub fn from_environment(progress: Progress) -> Self {
        let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            folder: hf_hub::hf_home().join("askbook"),
            common_cache: hf_hub::resolve_cache_dir(),
            endpoint: None,
            offline: matches!(offline.as_str(), "1" | "true" | "yes" | "on"),
            patience: Duration::from_secs(30),
            progress,
        }
    }

    /// The model's folder, if that needs no download.
    pub fn local(&self, name: &str) -> Option<PathBuf> {
        if Path::new(name).is_dir() {
            return Some(name.into());
        }
        let own = is_hub_name(name).then(|| self.place(name, ""))?;
        if own.is_dir() { Some(own) } else { self.common_snapshot(name) }
    }

    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        if let Some(folder) = self.local(name) {
            return Ok(folder);
        }
        ensure!(is_hub_name(name), "{name} is neither a folder nor a hub name such as {EMBEDDER}");
        if self.offline {
            bail!(
                "the model {name} is not in {}, and HF_HUB_OFFLINE forbids downloading it. Run \
                 once without HF_HUB_OFFLINE, or give a local folder",
                self.folder.display()
            );
        }
        let lock = std::fs::create_dir_all(&self.folder)
            .and_then(|()| std::fs::File::create(self.place(name, ".lock")))
            .with_context(|| {
                format!("cannot write to {}; set HF_HOME to another folder", self.folder.display())
            })?;
        if lock.try_lock().is_err() {
            self.progress.note(format!("Waiting for another askbook that is downloading {name}."));
            lock.lock()?;
        }
        let folder = self.place(name, "");
        if !folder.is_dir() {
            let partial = self.place(name, ".partial");
            download::model(self, name, &partial)?;
            std::fs::rename(partial, &folder)?;
        }
        Ok(folder)
    }

    /// The generator that runs when the user names none, as far as is known without a request.
    pub fn default_generator(&self) -> &'static str {
        let refused = self.local(GENERATOR).is_none() && self.place(GENERATOR, ".refused").exists();
        if refused { STAND_IN_GENERATOR } else { GENERATOR }
    }

    /// The name and folder of the generator. Only the default one is ever replaced.
    pub fn fetch_generator(&self, named: Option<&str>) -> Result<(String, PathBuf)> {
        if let Some(name) = named {
            return Ok((name.to_owned(), self.fetch(name)?));
        }
        if self.default_generator() == GENERATOR {
            match self.fetch(GENERATOR) {
                Err(error) if error.is::<Refused>() => {
                    std::fs::write(self.place(GENERATOR, ".refused"), "")?;
                }
                other => return Ok((GENERATOR.to_owned(), other?)),
            }
        }
        self.progress.note(format!(
            "Using {STAND_IN_GENERATOR}: the hub refused {GENERATOR} (to try again, add --model {GENERATOR})."
        ));
        Ok((STAND_IN_GENERATOR.to_owned(), self.fetch(STAND_IN_GENERATOR)?))
    }

    fn place(&self, name: &str, suffix: &str) -> PathBuf {
        self.folder.join(name.replace('/', "--") + suffix)
    }

    /// Other tools fetch only the files that they need, so a snapshot counts only if it has
    /// all that a generator or an embedder is described by.
    fn common_snapshot(&self, name: &str) -> Option<PathBuf> {
        let repository = self.common_cache.join(format!("models--{}", name.replace('/', "--")));
        let commit = std::fs::read_to_string(repository.join("refs/main")).ok()?;
        let folder = repository.join("snapshots").join(commit.trim());
        let has = |files: &[&str]| files.iter().all(|file| folder.join(file).exists());
        let complete =
            has(&["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"])
                && (has(&["generation_config.json"])
                    || has(&["modules.json", "sentence_bert_config.json"])
                    || catalogue::find(name).is_some());
        complete.then_some(folder)
    }
}

fn is_hub_name(name: &str) -> bool {
    let plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| plain(owner) && plain(model))
}
