//! Works out which index a run uses, and opens it.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use askbook_models::{Prefixes, fingerprint};

use super::{Cache, Options};
use crate::document::Chunking;
use crate::ingest::Docs;
use crate::setting::{BadSetting, Setting, bad};
use crate::store::{Address, IndexConfig, Store};

pub struct Place {
    pub address: Address,
    /// None when the index is only read.
    pub docs: Option<Docs>,
    /// What the options ask for, with defaults where they are silent.
    pub wanted: IndexConfig,
    /// In the cache, each list of exclusions has its own index, so the last list is kept apart.
    exclusions_file: Option<PathBuf>,
}

impl Place {
    pub fn new(options: &Options) -> Result<Self> {
        let mut docs = Docs::new(&options.docs, options.exclude.as_deref().unwrap_or_default())?;
        docs.private =
            options.private.iter().chain(&options.pinned).chain(&options.log).cloned().collect();
        let mut wanted = IndexConfig {
            docs: docs.names(),
            embedder: model_name(options.models.embedder()),
            prefixes: Prefixes::implied_by(options.models.embedder()),
            chunking: Chunking::new(options.chunk_tokens, options.overlap)?,
            exclude: Vec::new(),
        };
        let (address, exclusions_file) = match &options.index {
            Some(given) => (Address::parse(&given.0)?, None),
            None => {
                let folder = Cache::of(options)?.indexes();
                let file =
                    folder.join(fingerprint(&[&serde_json::to_vec(&wanted.docs)?]) + ".exclude");
                if options.exclude.is_none() && file.exists() {
                    let kept = serde_json::from_slice(&std::fs::read(&file)?);
                    docs.exclude = kept.with_context(|| {
                        bad(
                            &[Setting::Exclude],
                            format!("{} is damaged. Give the exclusions again", file.display()),
                        )
                    })?;
                }
                let key = fingerprint(&[&serde_json::to_vec(&(&wanted, &docs.exclude))?]);
                (Address::File(folder.join(format!("{key}.db"))), Some(file))
            }
        };
        let only_read = options.index.is_some() && options.docs.is_empty();
        ensure!(
            !(only_read && options.rebuild),
            bad(
                &[Setting::Rebuild, Setting::Docs],
                "an index can only be rebuilt from its documents. Name them"
            )
        );
        wanted.exclude.clone_from(&docs.exclude);
        Ok(Self { address, docs: (!only_read).then_some(docs), wanted, exclusions_file })
    }

    /// Takes on the exclusions of a named index, unless the options give their own.
    pub fn inherit_exclusions(&mut self, options: &Options, index_config: &IndexConfig) {
        if let Some(docs) =
            self.docs.as_mut().filter(|_| options.exclude.is_none() && options.index.is_some())
        {
            docs.exclude.clone_from(&index_config.exclude);
            self.wanted.exclude.clone_from(&index_config.exclude);
        }
    }

    /// Records the exclusions for the next run on these documents that gives none.
    pub fn keep_exclusions(&self) -> Result<()> {
        let Some(file) = &self.exclusions_file else { return Ok(()) };
        let json = serde_json::to_vec(&self.wanted.exclude)?;
        if std::fs::read(file).unwrap_or(b"[]".to_vec()) != json {
            let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
            new.write_all(&json)?;
            new.persist(file)?;
        }
        Ok(())
    }

    /// An index keeps its own embedder and passage size, so options that name others are an error.
    pub fn ensure_fits(&self, options: &Options, index_config: &IndexConfig) -> Result<()> {
        let (path, wanted) = (&self.address, &self.wanted);
        let misfit = |settings, what: String| {
            bad(settings, format!("the index {path} was built {what}, or rebuild it"))
        };
        let docs = [&index_config.docs, &wanted.docs].map(|docs| docs.join(", "));
        ensure!(
            self.docs.is_none() || index_config.docs == wanted.docs,
            misfit(
                &[Setting::Index, Setting::Rebuild],
                format!("from {}, not from {}. Name another index", docs[0], docs[1])
            )
        );
        ensure!(
            options.models.embedder.is_none() || index_config.embedder == wanted.embedder,
            misfit(
                &[Setting::Embedder, Setting::Rebuild],
                format!(
                    "with the embedder {}, not with {}. Name none",
                    index_config.embedder, wanted.embedder
                )
            )
        );
        let Chunking { tokens, overlap } = index_config.chunking;
        ensure!(
            options.chunk_tokens.is_none_or(|given| given == tokens)
                && options.overlap.is_none_or(|given| given == overlap),
            misfit(
                &[Setting::ChunkTokens, Setting::Overlap, Setting::Rebuild],
                format!(
                    "with passages of {tokens} tokens that share {overlap}. Give no other size"
                )
            )
        );
        Ok(())
    }

    /// The index, unchanged. It may be missing only if there are documents to build it from.
    pub fn look(&self) -> Result<Option<Box<dyn Store>>> {
        let store = self.address.open_to_read()?;
        ensure!(store.is_some() || self.docs.is_some(), self.missing());
        Ok(store)
    }

    /// With documents, a missing index is made with this configuration.
    pub fn open(&self, index_config: &IndexConfig) -> Result<Box<dyn Store>> {
        match self.docs {
            Some(_) => self.address.open_to_write(index_config),
            None => self.address.open_to_read()?.with_context(|| self.missing()),
        }
    }

    fn missing(&self) -> BadSetting {
        bad(
            &[Setting::Docs],
            format!("there is no index at {}. Name the documents to build it", self.address),
        )
    }
}

/// A folder is the same model however its path is spelt.
fn model_name(name: &str) -> String {
    let folder = Path::new(name).canonicalize().ok().filter(|path| path.is_dir());
    folder.map_or(name.to_owned(), |folder| folder.display().to_string())
}
