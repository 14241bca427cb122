//! Works out which index a run uses, and opens it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Options;
use crate::chunk::Chunking;
use crate::document::fingerprint;
use crate::ingest::Docs;
use crate::progress::Progress;
use crate::store::{Recipe, Store, Unusable};

pub struct Place {
    pub path: PathBuf,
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
        let path = match &options.index {
            Some(path) => path.clone(),
            None => {
                let key = fingerprint(&[&serde_json::to_vec(&(&wanted, &options.exclude))?]);
                options.cache_folder()?.join("indexes").join(format!("{key}.db"))
            }
        };
        let only_read = options.index.is_some() && options.docs.is_empty();
        ensure!(!(only_read && options.rebuild), "--rebuild needs the documents; add --docs");
        Ok(Self { path, docs: (!only_read).then_some(docs), wanted })
    }

    /// The index, and the recipe that it has. An index keeps its own embedder and passage size
    /// unless the options name others.
    pub fn open(&self, options: &Options, progress: &Progress) -> Result<(Store, Recipe)> {
        let (store, recipe) = match self.open_as_it_is() {
            Err(error) if self.can_mend(&error) => return self.start_afresh(progress),
            opened => opened?,
        };
        if options.rebuild {
            return match store.reset(&self.wanted) {
                Err(error) if self.can_mend(&error) => self.start_afresh(progress),
                reset => reset.map(|()| (store, self.wanted.clone())),
            };
        }
        let (path, wanted) = (self.path.display(), &self.wanted);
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

    /// Everything in a damaged index can be made again, if the documents are at hand.
    pub fn can_mend(&self, error: &anyhow::Error) -> bool {
        self.docs.is_some() && matches!(error.downcast_ref(), Some(Unusable::Damaged(_)))
    }

    pub fn start_afresh(&self, progress: &Progress) -> Result<(Store, Recipe)> {
        progress.note(format!(
            "The index {} is damaged, so it is being made anew.",
            self.path.display()
        ));
        std::fs::remove_file(&self.path)?;
        self.open_as_it_is()
    }

    fn open_as_it_is(&self) -> Result<(Store, Recipe)> {
        let store = match self.docs {
            Some(_) => Store::open_to_write(&self.path, &self.wanted)?,
            None => Store::open_to_read(&self.path)?,
        };
        let recipe = store.recipe()?;
        Ok((store, recipe))
    }
}

/// A folder is the same model however its path is spelt.
fn model_name(name: &str) -> String {
    let folder = Path::new(name).canonicalize().ok().filter(|path| path.is_dir());
    folder.map_or(name.to_owned(), |folder| folder.display().to_string())
}
