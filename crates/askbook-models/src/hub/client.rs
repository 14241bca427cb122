//! Blocking calls of hf-hub about one model. Whether to repeat one is up to the caller.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use hf_hub::{HFClient, HFRepository, HFResult, RepoTypeModel};

use super::failure::Failure;
use super::listing::ListedFile;
use super::{Hub, revision_of, split_name};

/// Ends a listing whose pages link in a circle.
const MOST_LISTED_FILES: usize = 100_000;

pub type Body = Box<dyn Stream<Item = HFResult<Bytes>> + Send + Unpin>;

pub struct Client<'a> {
    hub: &'a Hub,
    repository: HFRepository<RepoTypeModel>,
    revision: &'static str,
    runtime: tokio::runtime::Runtime,
}

impl<'a> Client<'a> {
    pub fn new(hub: &'a Hub, name: &str) -> Result<Self> {
        let http = (hub.system.http_builder)()
            .user_agent(concat!("askbook/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(hub.timeout)
            .read_timeout(hub.timeout)
            // A retry must not be given the HTTP/2 connection that has just stalled.
            .pool_max_idle_per_host(0)
            .build()
            .context("cannot set up HTTPS; check that the system has root certificates")?;
        // Its own retries are silent, and do not cover a transfer that is cut.
        let mut builder = HFClient::builder()
            .client(http)
            .endpoint(&hub.endpoint)
            .cache_dir(&hub.folder)
            .retry_max_attempts(0);
        if let Some(token) = &hub.token {
            builder = builder.token(&token.secret);
        }
        let client = builder
            .build()
            .context("HF_ENDPOINT is not an address such as https://huggingface.co")?;
        let (owner, model) = hf_hub::split_id(split_name(name).0);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            hub,
            repository: client.model(owner, model),
            revision: revision_of(name),
            runtime,
        })
    }

    pub fn list_files(&self) -> Result<Vec<ListedFile>, Failure> {
        let listing = self
            .repository
            .list_tree()
            .revision(self.revision)
            .recursive(true)
            .limit(MOST_LISTED_FILES);
        let entries =
            self.runtime.block_on(async { listing.send()?.try_collect::<Vec<_>>().await });
        let entries = entries.map_err(|error| Failure::of(error, self.hub))?;
        Ok(entries.into_iter().filter_map(ListedFile::of).collect())
    }

    /// The file in the cache's snapshot of the revision, if it is there.
    pub fn cached(&self, path: &str) -> Option<PathBuf> {
        let request = self.repository.download_file().filename(path).revision(self.revision);
        self.runtime.block_on(request.local_files_only(true).send()).ok()
    }

    /// Enters a file whose blob is in the cache into the snapshot, and gives its path there.
    pub fn link(&self, path: &str) -> Result<PathBuf, Failure> {
        self.wait(self.repository.download_file().filename(path).revision(self.revision).send())
    }

    /// The stated length and the body. A server may ignore the range and send the whole file.
    pub fn open_file(
        &self,
        path: &str,
        range: Option<Range<u64>>,
    ) -> Result<(Option<u64>, Body), Failure> {
        let request = self.repository.download_file_stream().filename(path).revision(self.revision);
        self.wait(request.maybe_range(range).send())
    }

    /// `None` at the end of the body.
    pub fn next_chunk(&self, body: &mut Body) -> Result<Option<Bytes>, Failure> {
        self.wait(async { body.next().await.transpose() })
    }

    /// hf-hub makes some requests with clients of its own, which have no time limit.
    fn wait<T>(&self, call: impl Future<Output = HFResult<T>>) -> Result<T, Failure> {
        match self.runtime.block_on(async { tokio::time::timeout(self.hub.timeout, call).await }) {
            Ok(result) => result.map_err(|error| Failure::of(error, self.hub)),
            Err(_) => Err(Failure::Stalled(self.hub.timeout)),
        }
    }
}
