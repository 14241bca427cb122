//! Downloads a model's files into the cache. hf-hub neither resumes a file nor checks it, so each is
//! streamed to a partial blob here, and entered in the snapshot once it matches the listing.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::StatusCode;

use super::client::Client;
use super::disk::{file_size, size_text};
use super::failure::Failure;
use super::listing::ListedFile;
use super::retry::RetryCounter;
use super::{Accept, Hub, MAIN_BRANCH, Refused, revision_of, split_name};
use crate::progress::Event;

/// What was saved of a resumed file may be damaged, so a wrong hash earns one fresh start.
const TRANSFERS_PER_FILE: usize = 2;
const CONFIG: &str = "config.json";

/// The snapshot's folder, or the GGUF file in it. What an earlier run saved is kept.
pub fn model(hub: &Hub, name: &str, accept: Accept) -> Result<PathBuf> {
    // The client blocks on its own runtime, which tokio forbids on a thread that is running another.
    let download = || Download { hub, name, client: Client::new(hub, name)? }.run(accept);
    let result = std::thread::scope(|scope| scope.spawn(download).join());
    hub.progress.send(Event::Idle);
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn needed(name: &str, mut files: Vec<ListedFile>) -> Result<Vec<ListedFile>> {
    let (repository, wanted) = split_name(name);
    let offered = Vec::from_iter(files.iter().filter_map(ListedFile::quantisation)).join(", ");
    if let Some(wanted) = wanted {
        files
            .retain(|file| file.quantisation().is_some_and(|own| own.eq_ignore_ascii_case(wanted)));
        files.sort_by_key(|file| file.path.len());
        files.truncate(1);
    } else {
        files.retain(ListedFile::is_of_checkpoint);
    }
    if files.iter().any(ListedFile::is_main_weights) {
        return Ok(files);
    }
    let kind = wanted.unwrap_or("safetensors");
    ensure!(
        offered.is_empty(),
        "the hub has no {kind} weights for {repository}; after a colon, name one of its GGUF files: {offered}"
    );
    bail!(
        "the hub has no {kind} weights for {repository}; choose another model, or give a local folder"
    )
}

struct Download<'a> {
    hub: &'a Hub,
    name: &'a str,
    client: Client<'a>,
}

/// Where the progress bar stands at the start of a file, in bytes of the whole model.
#[derive(Clone, Copy)]
struct Bar {
    done: u64,
    total: u64,
}

impl Download<'_> {
    fn run(&self, accept: Accept) -> Result<PathBuf> {
        let name = self.name;
        let mut files = needed(name, self.listed_files()?)?;
        // A gated model lists its files and then refuses them, which is best learnt on a small one.
        files.sort_by_key(|file| (file.path != CONFIG, file.size));

        let total: u64 = files.iter().map(|file| file.size).sum();
        let saved: u64 = files.iter().map(|file| self.saved_bytes(file)).sum();
        if let Some(shortage) = self.hub.disk_shortage(total - saved) {
            bail!("cannot download {name}: it needs {}, and {shortage}", size_text(total - saved));
        }
        if saved > 0 && saved < total {
            let (saved, total) = (size_text(saved), size_text(total));
            self.hub.progress.note(format!("Resuming {name} at {saved} of {total}."));
        }

        let (mut bar, mut weights) = (Bar { done: 0, total }, PathBuf::new());
        for (index, file) in files.iter().enumerate() {
            let path = self.fetch_verified(file, bar).map_err(|failure| match failure {
                Failure::Denied(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => self.refused(),
                other => self.explain(other),
            })?;
            if file.path == CONFIG {
                let config = serde_json::from_slice(&std::fs::read(&path)?);
                accept(&config.unwrap_or_default())
                    .with_context(|| format!("cannot use {name}"))?;
            }
            // Only after the first file is it known that the hub serves the model.
            if index == 0 && saved == 0 {
                self.hub.announce_one(name, total);
            }
            bar.done += file.size;
            if file.is_main_weights() {
                weights = path;
            }
        }
        if split_name(name).1.is_none() {
            weights.pop();
        }
        Ok(weights)
    }

    fn listed_files(&self) -> Result<Vec<ListedFile>> {
        let mut retries = RetryCounter::for_listing();
        loop {
            match self.client.list_files() {
                Ok(files) => return Ok(files),
                Err(Failure::Denied(_)) => return Err(self.refused()),
                Err(failure) => {
                    retries.wait_after(failure, self.hub).map_err(|last| self.explain(last))?
                }
            }
        }
    }

    fn link(&self, file: &ListedFile) -> Result<PathBuf, Failure> {
        let mut retries = RetryCounter::for_file();
        loop {
            match self.client.link(&file.path) {
                Err(failure) => retries.wait_after(failure, self.hub)?,
                linked => return linked,
            }
        }
    }

    /// The file's path in the snapshot.
    fn fetch_verified(&self, file: &ListedFile, bar: Bar) -> Result<PathBuf, Failure> {
        if let Some(cached) = self.client.cached(&file.path)
            && file.verified_name(&cached)?.is_some()
        {
            return self.link(file);
        }
        let partial = self.partial_blob(file);
        std::fs::create_dir_all(partial.parent().unwrap_or(&partial))?;
        for _ in 0..TRANSFERS_PER_FILE {
            let mut output =
                File::options().write(true).create(true).truncate(false).open(&partial)?;
            match self.transfer_with_retries(file, &mut output, bar) {
                Ok(()) | Err(Failure::Damaged { .. }) => {}
                Err(other) => return Err(other),
            }
            if file.is_main_weights() {
                self.hub.progress.send(Event::Working("Checking the download"));
            }
            // Otherwise a power cut could leave a blob that is not whole.
            output.sync_all()?;
            drop(output);
            if let Some(blob) = file.verified_name(&partial)? {
                std::fs::rename(&partial, partial.with_file_name(blob))?;
                return self.link(file);
            }
            std::fs::remove_file(&partial)?;
        }
        Err(Failure::Damaged { file: file.path.clone() })
    }

    fn partial_blob(&self, file: &ListedFile) -> PathBuf {
        self.hub
            .repository_folder(self.name)
            .join("blobs")
            .join(format!("{}.incomplete", file.git_id))
    }

    /// Failures count only while the file does not grow, so any number of cuts is survived.
    fn transfer_with_retries(
        &self,
        file: &ListedFile,
        output: &mut File,
        bar: Bar,
    ) -> Result<(), Failure> {
        let mut retries = RetryCounter::for_file();
        loop {
            let saved_before = output.metadata()?.len();
            if saved_before >= file.size {
                return Ok(());
            }
            if let Err(failure) = self.transfer_rest(file, output, bar) {
                if output.metadata()?.len() > saved_before {
                    retries = RetryCounter::for_file();
                }
                retries.wait_after(failure, self.hub)?;
            }
        }
    }

    /// Makes one request for the bytes that `output` lacks.
    fn transfer_rest(&self, file: &ListedFile, output: &mut File, bar: Bar) -> Result<(), Failure> {
        let damaged = || Failure::Damaged { file: file.path.clone() };
        let saved = output.metadata()?.len();
        let range = (saved > 0).then_some(saved..file.size);
        let (stated_length, mut body) = match self.client.open_file(&file.path, range) {
            Err(Failure::Status { status: StatusCode::RANGE_NOT_SATISFIABLE, .. }) => {
                return Err(damaged());
            }
            opened => opened?,
        };

        // The length shows whether the range was ignored, or an error page was sent instead.
        let mut position = match stated_length {
            Some(length) if length == file.size => 0,
            Some(length) if length != file.size - saved => {
                return Err(Failure::WrongContent);
            }
            _ => saved,
        };
        output.seek(SeekFrom::Start(position))?;
        while let Some(chunk) = self.client.next_chunk(&mut body)? {
            position += chunk.len() as u64;
            if position > file.size {
                return Err(damaged());
            }
            output.write_all(&chunk)?;
            let (model, done) = (self.name.to_owned(), bar.done + position);
            self.hub.progress.send(Event::Download { model, done, total: bar.total });
        }

        if position == file.size {
            Ok(())
        } else if stated_length.is_some() {
            Err(damaged())
        } else {
            // A body of no stated length ends when its connection does, so a cut looks like its end.
            Err(Failure::Connection("closed before the end of the file".to_owned()))
        }
    }

    fn saved_bytes(&self, file: &ListedFile) -> u64 {
        let cached = self.client.cached(&file.path).filter(|cached| file_size(cached) == file.size);
        file_size(&cached.unwrap_or_else(|| self.partial_blob(file))).min(file.size)
    }

    fn refused(&self) -> anyhow::Error {
        let model = match revision_of(self.name) {
            MAIN_BRANCH => self.name.to_owned(),
            pinned => format!("{} at revision {pinned}", self.name),
        };
        Refused(model).into()
    }

    fn explain(&self, failure: Failure) -> anyhow::Error {
        anyhow!("cannot download {}: {failure}. {}", self.name, failure.remedy())
    }
}
