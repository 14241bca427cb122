//! What a conversation or a server needs besides answers.

use anyhow::Result;
use askbook_models::{Needs, Unavailable};

use super::Collection;
use crate::answer::Settings;
use crate::document::Passage;

impl Collection {
    /// Loads now what answers will need, so that the first is as quick as the rest.
    pub(crate) fn load_models(&mut self, settings: &Settings) -> Result<()> {
        let needs = settings.needs(&self.models.choice);
        if let Some(retrieval) = settings.retrieval() {
            self.ensure_not_empty()?;
            self.reading(|this| this.prepare(retrieval))?;
            self.models.load(Needs { judge: false, generator: false, ..needs })?;
        }
        // A checked answer can do without these two, and then says why.
        let judge = needs.judge.then(|| self.models.judge().map(drop));
        let generator = needs.generator.then(|| self.models.generator().map(drop));
        [judge, generator].into_iter().flatten().try_for_each(|loaded| match loaded {
            Err(error) if settings.is_checked() && error.is::<Unavailable>() => Ok(()),
            loaded => loaded,
        })
    }

    /// The bytes of a file that is among the documents. No other file can be named.
    pub(crate) fn original(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(docs) = &self.index.place.docs else { return Ok(None) };
        let entry = docs.list(None)?.entries.into_iter().find(|entry| entry.path == path);
        Ok(entry.map(|entry| entry.read()).transpose()?)
    }

    /// The passage that a hit is of and its neighbours, or none if it has changed since.
    pub(crate) fn passages_around(&self, path: &str, id: &str) -> Result<Vec<Passage>> {
        let snapshot = self.snapshot()?;
        let mut keys = snapshot.passages_around(path, id)?;
        // A single sentence's id is its passage's and then its place.
        if let Some((passage, _)) = id.rsplit_once(':').filter(|_| keys.is_empty()) {
            keys = snapshot.passages_around(path, passage)?;
        }
        keys.into_iter().map(|key| snapshot.passage(key)).collect()
    }
}
