//! What a conversation or a server needs besides answers.

use anyhow::Result;

use super::Collection;
use crate::answer::Settings;
use crate::document::Passage;
use crate::model::Unavailable;

impl Collection {
    /// Loads now what answers will need, so that the first is as quick as the rest.
    pub(crate) fn load_models(&mut self, settings: &Settings) -> Result<()> {
        if settings.retrieval.is_some() {
            self.ensure_not_empty()?;
            let settings = Settings { min_score: Some(f32::MAX), ..settings.clone() };
            self.ask_with("What is this about?", &settings)?;
        }
        let needs_generator = settings.needs(&self.models.choice).generator;
        match needs_generator.then(|| self.models.generator()).transpose() {
            // Checked answers are then quotations, and say why.
            Err(error) if settings.verify && error.is::<Unavailable>() => Ok(()),
            loaded => loaded.map(drop),
        }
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
