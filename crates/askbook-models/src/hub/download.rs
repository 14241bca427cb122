//! Downloads a model's files, resuming each from what is saved and checking it against the listing.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::StatusCode;

use super::client::Client;
use super::disk::{file_size, size_text};
use super::failure::Failure;
use super::listing::ListedFile;
use super::retry::RetryCounter;
use super::{Accept, Hub, MAIN_BRANCH, Refused, revision_of, split_name};
use crate::progress::Event;

/// A resumed file may have begun as an older version, so a wrong hash earns one fresh start.
const TRANSFERS_PER_FILE: usize = 2;
const CONFIG: &str = "config.json";

/// Fills `folder`, keeping what an earlier run saved there.
pub fn model(hub: &Hub, name: &str, folder: &Path, accept: Accept) -> Result<()> {
    // The client blocks on its own runtime, which tokio forbids on a thread that is running another.
    let download = || Download { hub, name, folder, client: Client::new(hub, name)? }.run(accept);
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
    folder: &'a Path,
    client: Client<'a>,
}

/// Where the progress bar stands at the start of a file, in bytes of the whole model.
#[derive(Clone, Copy)]
struct Bar {
    done: u64,
    total: u64,
}

impl Download<'_> {
    fn run(&self, accept: Accept) -> Result<()> {
        let name = self.name;
        let mut files = needed(name, self.listed_files()?)?;
        // A gated model lists its files and then refuses them, which is best learnt on a small one.
        files.sort_by_key(|file| (file.path != CONFIG, file.size));
        self.remove_stale_files(&files).map_err(|error| self.explain(error.into()))?;

        let total: u64 = files.iter().map(|file| file.size).sum();
        let saved: u64 = files.iter().map(|file| self.saved_bytes(file)).sum();
        if let Some(shortage) = self.hub.disk_shortage(total - saved) {
            bail!("cannot download {name}: it needs {}, and {shortage}", size_text(total - saved));
        }
        if saved > 0 {
            let (saved, total) = (size_text(saved), size_text(total));
            self.hub.progress.note(format!("Resuming {name} at {saved} of {total}."));
        }

        let mut bar = Bar { done: 0, total };
        for (index, file) in files.iter().enumerate() {
            self.fetch_verified(file, bar).map_err(|failure| match failure {
                Failure::Denied(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => self.refused(),
                other => self.explain(other),
            })?;
            if file.path == CONFIG {
                let config = serde_json::from_slice(&std::fs::read(self.folder.join(CONFIG))?);
                accept(&config.unwrap_or_default())
                    .with_context(|| format!("cannot use {name}"))?;
            }
            // Only after the first file is it known that the hub serves the model.
            if index == 0 && saved == 0 {
                self.hub.announce_one(name, total);
            }
            bar.done += file.size;
        }
        Ok(())
    }

    fn listed_files(&self) -> Result<Vec<ListedFile>> {
        let mut retries = RetryCounter::for_listing();
        loop {
            match self.client.list_files() {
                Ok(entries) => {
                    return Ok(entries.into_iter().filter_map(ListedFile::of).collect());
                }
                Err(Failure::Denied(_)) => return Err(self.refused()),
                Err(failure) => {
                    retries.wait_after(failure, self.hub).map_err(|last| self.explain(last))?;
                }
            }
        }
    }

    /// Removes what an earlier run saved of another revision: files that are no longer listed, or
    /// are longer than listed.
    fn remove_stale_files(&self, files: &[ListedFile]) -> std::io::Result<()> {
        for entry in ignore::WalkBuilder::new(self.folder).standard_filters(false).build().flatten()
        {
            let path = entry.path();
            let listed = files.iter().find(|file| self.folder.join(&file.path) == path);
            if path.is_file() && listed.is_none_or(|file| file_size(path) > file.size) {
                std::fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn fetch_verified(&self, file: &ListedFile, bar: Bar) -> Result<(), Failure> {
        let path = self.folder.join(&file.path);
        std::fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        for _ in 0..TRANSFERS_PER_FILE {
            let mut output =
                File::options().write(true).create(true).truncate(false).open(&path)?;
            match self.transfer_with_retries(file, &mut output, bar) {
                Ok(()) | Err(Failure::Damaged { .. }) => {}
                Err(other) => return Err(other),
            }
            if file.is_main_weights() {
                self.hub.progress.send(Event::Working("Checking the download"));
            }
            if file.matches(&path)? {
                // Otherwise a power cut could leave the renamed folder with files that are not whole.
                return Ok(output.sync_all()?);
            }
            drop(output);
            std::fs::remove_file(&path)?;
        }
        Err(Failure::Damaged { file: file.path.clone() })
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
        let mut response = match self.client.open_file(&file.path, range) {
            Err(Failure::Status { status: StatusCode::RANGE_NOT_SATISFIABLE, .. }) => {
                return Err(damaged());
            }
            opened => opened?,
        };

        // The length shows whether the range was ignored, or an error page was sent instead.
        let stated_length = response.content_length();
        let mut position = match stated_length {
            Some(length) if length == file.size => 0,
            Some(length) if length != file.size - saved => {
                return Err(Failure::WrongContent { host: self.client.host() });
            }
            _ => saved,
        };
        output.seek(SeekFrom::Start(position))?;
        while let Some(chunk) = self.client.next_chunk(&mut response)? {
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
            let cause = "closed before the end of the file".to_owned();
            Err(Failure::Connection { host: self.client.host(), cause })
        }
    }

    fn saved_bytes(&self, file: &ListedFile) -> u64 {
        file_size(&self.folder.join(&file.path)).min(file.size)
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
