//! Downloads a model's files and checks each against the hub's own listing.
//!
//! hf-hub has no time-outs, and checks neither the size nor the hash of what it saves.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::repository::RepoTreeEntry;
use hf_hub::{HFClient, HFError};
use sha2::Digest;

use super::{Hub, Refused};
use crate::document::hex;
use crate::progress::{Event, Progress};

struct Listed {
    path: String,
    size: u64,
    id: String,
    large: bool,
}

/// Fills `folder`, keeping the good files of an earlier attempt.
pub fn model(hub: &Hub, name: &str, folder: &Path) -> Result<()> {
    let http = reqwest::Client::builder()
        .user_agent(concat!("askbook/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(hub.patience)
        .read_timeout(hub.patience)
        .build()?;
    let mut client = HFClient::builder().client(http).retry_max_attempts(1);
    if let Some(endpoint) = &hub.endpoint {
        client = client.endpoint(endpoint);
    }
    let (owner, model) = hf_hub::split_id(name);
    let repository = client.build_sync()?.model(owner, model);
    let failed = |error| explain(name, error);

    let listing = repository.list_tree().recursive(true).send().map_err(failed)?;
    let mut files: Vec<Listed> = listing.into_iter().filter_map(needed).collect();
    ensure!(
        files.iter().any(|file| !file.path.contains('/') && file.path.ends_with(".safetensors")),
        "the hub has no safetensors weights for {name}; choose another model, or give a local folder"
    );
    // A gated model lists its files and then refuses them, which is best learnt on a small one.
    files.sort_by_key(|file| file.size);
    let total = files.iter().map(|file| file.size).sum();
    let mut meter =
        Meter { progress: hub.progress.clone(), model: name.to_owned(), before: 0, total };
    for (at, file) in files.iter().enumerate() {
        let path = folder.join(&file.path);
        if !file.matches(&path) {
            let download = repository.download_file().filename(&file.path).local_dir(folder);
            let sent = download.progress(meter.clone()).send();
            if sent.is_err() || !file.matches(&path) {
                std::fs::remove_file(&path).ok();
                sent.map_err(failed)?;
                anyhow::bail!(
                    "{} of {name} arrived damaged and was discarded. Try again; if it keeps \
                     happening, check your proxy or HF_ENDPOINT",
                    file.path
                );
            }
        }
        if at == 0 {
            let megabytes = total.div_ceil(1_000_000);
            let folder = hub.folder.display();
            hub.progress.note(format!("Downloading {name} ({megabytes} MB, once) to {folder}."));
        }
        meter.before += file.size;
    }
    hub.progress.send(Event::Idle);
    std::fs::create_dir_all(folder).context("cannot create the model's folder")
}

fn explain(name: &str, error: HFError) -> anyhow::Error {
    match error {
        HFError::Forbidden { .. }
        | HFError::AuthRequired { .. }
        | HFError::RepoNotFound { .. }
        | HFError::RevisionNotFound { .. }
        | HFError::EntryNotFound { .. } => Refused(name.to_owned()).into(),
        HFError::Http { context } if matches!(context.status.as_u16(), 401 | 403 | 404) => {
            Refused(name.to_owned()).into()
        }
        HFError::Io(error) => {
            anyhow!("cannot save {name}: {error}. Free some space, or set HF_HOME")
        }
        other => anyhow!(
            "cannot download {name}: {other}. Check the network and try again, or give a local folder"
        ),
    }
}

/// Configuration and safetensors weights, at the top or in a numbered module such as `1_Pooling`.
fn needed(entry: RepoTreeEntry) -> Option<Listed> {
    let RepoTreeEntry::File { oid, size, path, lfs, .. } = entry else { return None };
    let (module, file) = path.split_once('/').unwrap_or(("0", &path));
    let plain = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let weights = file.starts_with("model") && file.contains(".safetensors");
    let settings = file.contains("config") && file.ends_with(".json")
        || matches!(file, "tokenizer.json" | "modules.json" | "chat_template.jinja");
    let wanted = module.starts_with(|c: char| c.is_ascii_digit()) && (weights || settings);
    (wanted && plain(module) && plain(file)).then_some(Listed {
        path,
        size,
        id: oid,
        large: lfs.is_some(),
    })
}

impl Listed {
    /// The listing gives git's id of each file. For a large file that is the id of its LFS
    /// pointer, which in turn holds the file's SHA-256.
    fn matches(&self, path: &Path) -> bool {
        let blob = |size: u64| sha1::Sha1::new_with_prefix(format!("blob {size}\0"));
        let id = File::open(path).and_then(|file| {
            if !self.large {
                return digest(blob(self.size), file);
            }
            let (hash, size) = (digest(sha2::Sha256::new(), file)?, self.size);
            let pointer = format!(
                "version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n"
            );
            let id = digest(blob(pointer.len() as u64), pointer.as_bytes())?;
            // Some proxies list the SHA-256 itself.
            Ok(if self.id.len() == hash.len() { hash } else { id })
        });
        id.is_ok_and(|id| id == self.id)
    }
}

fn digest(mut hasher: impl Digest, mut file: impl Read) -> std::io::Result<String> {
    let mut buffer = vec![0; 1 << 20];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

#[derive(Clone)]
struct Meter {
    progress: Progress,
    model: String,
    before: u64,
    total: u64,
}

impl ProgressHandler for Meter {
    fn on_progress(&self, event: &ProgressEvent) {
        let done = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().map(|file| file.bytes_completed).sum()
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed, ..
            }) => *bytes_completed,
            _ => return,
        };
        let (model, total) = (self.model.clone(), self.total);
        self.progress.send(Event::Download { model, done: self.before + done, total });
    }
}
