//! Works out which index a run uses, and opens it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Cache, Options};
use crate::document::{Chunking, fingerprint};
use crate::ingest::Docs;
use crate::progress::Progress;
use crate::store::{Address, Recipe, Store, Unusable};

pub struct Place {
    pub address: Address,
    /// None when the index is only read.
    pub docs: Option<Docs>,
    /// What the options ask for, with defaults where they are silent.
    wanted: Recipe,
}

impl Place {
    pub fn new(options: &Options) -> Result<Self> {
        let docs = Docs::new(&options.docs, &options.exclude)?;
        let wanted = Recipe {
            docs: docs.names(),
            embedder: model_name(options.models.embedder()),
            chunking: Chunking::new(options.chunk_tokens, options.overlap)?,
        };
        let address = match &options.index {
            Some(given) => Address::parse(&given.0)?,
            None => {
                let key = fingerprint(&[&serde_json::to_vec(&(&wanted, &options.exclude))?]);
                Address::File(Cache::of(options)?.indexes().join(format!("{key}.db")))
            }
        };
        let only_read = options.index.is_some() && options.docs.is_empty();
        ensure!(!(only_read && options.rebuild), "--rebuild needs the documents; add --docs");
        Ok(Self { address, docs: (!only_read).then_some(docs), wanted })
    }

    /// The index, and the recipe that it has. An index keeps its own embedder and passage size
    /// unless the options name others.
    pub fn open(&self, options: &Options, progress: &Progress) -> Result<(Box<dyn Store>, Recipe)> {
        let (store, recipe) = match self.open_as_it_is(options.rebuild) {
            Err(error) if self.can_mend(&error) => self.start_afresh(progress)?,
            opened => opened?,
        };
        let (path, wanted) = (&self.address, &self.wanted);
        let remedy = "or make it anew with `askbook index --rebuild` and these options";
        ensure!(
            self.docs.is_none() || recipe.docs == wanted.docs,
            "the index {path} was built from {}, not from {}. Give --index another place, {remedy}",
            recipe.docs.join(", "),
            wanted.docs.join(", ")
        );
        ensure!(
            options.models.embedder.is_none() || recipe.embedder == wanted.embedder,
            "the index {path} was built with the embedder {}, not with {}. Leave out --embedder, {remedy}",
            recipe.embedder,
            wanted.embedder
        );
        let Chunking { tokens, overlap } = recipe.chunking;
        ensure!(
            options.chunk_tokens.is_none_or(|given| given == tokens)
                && options.overlap.is_none_or(|given| given == overlap),
            "the index {path} was built with --chunk-tokens {tokens} --overlap {overlap}. Leave those options out, {remedy}"
        );
        Ok((store, recipe))
    }

    /// Everything in a damaged file can be made again, if the documents are at hand.
    pub fn can_mend(&self, error: &anyhow::Error) -> bool {
        let is_damaged = matches!(error.downcast_ref(), Some(Unusable::Damaged(_)));
        is_damaged && self.docs.is_some() && self.address.file().is_some()
    }

    pub fn start_afresh(&self, progress: &Progress) -> Result<(Box<dyn Store>, Recipe)> {
        progress.note(format!("The index {} is damaged, so it is being made anew.", self.address));
        self.address.file().map(std::fs::remove_file).transpose()?;
        self.open_as_it_is(false)
    }

    /// The index, unchanged. It may be missing only if there are documents to build it from.
    pub fn look(&self) -> Result<Option<Box<dyn Store>>> {
        let store = self.address.open_to_read()?;
        ensure!(store.is_some() || self.docs.is_some(), self.missing());
        Ok(store)
    }

    pub fn open_as_it_is(&self, emptied: bool) -> Result<(Box<dyn Store>, Recipe)> {
        let store = match self.docs {
            Some(_) => self.address.open_to_write(&self.wanted)?,
            None => self.address.open_to_read()?.with_context(|| self.missing())?,
        };
        if emptied {
            store.reset(&self.wanted)?;
        }
        let recipe = store.snapshot()?.recipe()?;
        Ok((store, recipe))
    }

    fn missing(&self) -> String {
        format!("there is no index at {}. Add --docs to build it", self.address)
    }
}

/// A folder is the same model however its path is spelt.
fn model_name(name: &str) -> String {
    let folder = Path::new(name).canonicalize().ok().filter(|path| path.is_dir());
    folder.map_or(name.to_owned(), |folder| folder.display().to_string())
}
