//! An open index that survives its file being damaged, deleted or replaced.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use askbook_models::Progress;

use super::{Options, Place};
use crate::store::{Change, IndexConfig, Snapshot, Store, Unusable};

/// Ends the name of a damaged index that was set aside, in place of its extension.
pub const SET_ASIDE: &str = ".damaged.db";
const REBUILT: &str =
    "the index was rebuilt with other options while it was open. Start askbook again";

pub struct Index {
    pub place: Place,
    pub index_config: IndexConfig,
    /// None only if opening it again has failed.
    store: Option<Box<dyn Store>>,
}

impl Index {
    pub fn open(options: &Options, progress: &Progress) -> Result<Self> {
        let place = Place::new(options)?;
        let mut index = Self { index_config: place.wanted.clone(), place, store: None };
        index.index_config = match index.connect(options) {
            Err(error) if index.is_recoverable(&error) => {
                index.recover(progress)?;
                index.store()?.snapshot()?.index_config()?
            }
            index_config => index_config?,
        };
        index.place.ensure_fits(options, &index.index_config)?;
        let (exclude, kept) = (&index.place.wanted.exclude, &index.index_config);
        if index.place.docs.is_some() && *exclude != kept.exclude {
            let changed = IndexConfig { exclude: exclude.clone(), ..kept.clone() };
            index.store()?.apply(&[Change::Configure(changed.clone())])?;
            index.index_config = changed;
        }
        index.place.keep_exclusions()?;
        if options.exclude.is_none() && !exclude.is_empty() && index.place.docs.is_some() {
            progress.note(format!("Leaving out {}, as before.", exclude.join(", ")));
        }
        Ok(index)
    }

    pub fn store(&self) -> Result<&dyn Store> {
        let closed = || format!("the index {} could not be opened again", self.place.address);
        self.store.as_deref().with_context(closed)
    }

    /// A snapshot whose vectors are those of the embedder that is loaded.
    pub fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        let snapshot = self.store()?.snapshot()?;
        ensure!(snapshot.index_config()?.embedder == self.index_config.embedder, REBUILT);
        Ok(snapshot)
    }

    pub fn ensure_same_config(&self) -> Result<()> {
        ensure!(self.store()?.snapshot()?.index_config()? == self.index_config, REBUILT);
        Ok(())
    }

    pub fn has_generation(&self, generation: &str) -> bool {
        self.snapshot()
            .and_then(|snapshot| snapshot.generation())
            .is_ok_and(|own| own == generation)
    }

    pub fn is_replaced(&self) -> bool {
        self.store.as_ref().is_none_or(|store| store.is_replaced())
    }

    /// Opens the file that is now at the index's place, or makes one. On failure the old file
    /// stays open.
    pub fn reopen_if_replaced(&mut self) -> Result<()> {
        if self.is_replaced() {
            self.store = Some(self.place.open(&self.index_config)?);
        }
        Ok(())
    }

    /// Everything in a damaged file can be made again, if the documents are at hand.
    pub fn is_recoverable(&self, error: &anyhow::Error) -> bool {
        let is_damaged = matches!(error.downcast_ref(), Some(Unusable::Damaged(_)));
        is_damaged && self.place.docs.is_some() && self.place.address.file().is_some()
    }

    /// Sets a damaged file aside and opens an empty one, unless another process has done so.
    pub fn recover(&mut self, progress: &Progress) -> Result<()> {
        // Taking the store closes the file, without which Windows would not rename it.
        let is_replaced = self.store.take().is_some_and(|store| store.is_replaced());
        if let Some(file) = self.place.address.file().filter(|_| !is_replaced) {
            let aside = set_aside_name(file);
            std::fs::rename(file, &aside).with_context(|| {
                format!("the index {} is damaged, and cannot be moved. Delete it", file.display())
            })?;
            progress.note(format!(
                "The index {} is damaged, so it is being made anew. The old one is now {}.",
                file.display(),
                aside.display()
            ));
        }
        self.reopen_if_replaced()
    }

    fn connect(&mut self, options: &Options) -> Result<IndexConfig> {
        let store = self.store.insert(self.place.open(&self.index_config)?);
        if let Ok(kept) = store.snapshot().and_then(|snapshot| snapshot.index_config()) {
            self.place.inherit_exclusions(options, &kept);
        }
        if options.rebuild {
            store.reset(&self.place.wanted)?;
        }
        store.snapshot()?.index_config()
    }
}

fn set_aside_name(file: &Path) -> PathBuf {
    let mut name = file.with_extension("").into_os_string();
    name.push(SET_ASIDE);
    name.into()
}
