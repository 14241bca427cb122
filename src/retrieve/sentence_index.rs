//! Search over single sentences embedded without their context, as the textbook pipeline does it.

use anyhow::Result;
use askbook_models::{Embedder, Event, Progress, Purpose};

use crate::document::Passage;
use crate::store::{SentenceVector, Snapshot, Store, Vectors};

pub struct SentenceIndex {
    /// Each is a passage of one sentence.
    pub sentences: Vec<Passage>,
    pub vectors: Vectors,
}

/// The sentences of an index, and the vectors that it has of them.
pub struct StoredSentences {
    sentences: Vec<Passage>,
    stored: Vec<Option<Vec<f32>>>,
}

impl StoredSentences {
    pub fn read(snapshot: &dyn Snapshot) -> Result<Self> {
        let (mut sentences, mut stored) = (Vec::new(), Vec::new());
        for file in snapshot.files()? {
            let start = sentences.len();
            for key in snapshot.passages_of(&file.path)? {
                let mut passage = snapshot.passage(key)?;
                for (at, sentence) in std::mem::take(&mut passage.sentences).into_iter().enumerate()
                {
                    // Overlapping passages repeat sentences.
                    if sentence.number as usize == sentences.len() - start {
                        let id = format!("{}:{}", passage.id, at + 1);
                        sentences.push(Passage {
                            id,
                            sentences: vec![sentence],
                            ..passage.clone()
                        });
                    }
                }
            }
            stored.extend(snapshot.sentence_vectors(&file.path)?);
        }
        Ok(Self { sentences, stored })
    }

    /// Embeds the sentences that have no vector yet, and saves those in `write_to` if it is given.
    pub fn embed_missing(
        self,
        embedder: &Embedder,
        write_to: Option<&dyn Store>,
        progress: &Progress,
    ) -> Result<SentenceIndex> {
        const BATCH: usize = 512;
        let Self { sentences, mut stored } = self;
        let mut missing: Vec<_> =
            sentences.iter().zip(&mut stored).filter(|(_, vector)| vector.is_none()).collect();
        let total = missing.len() as u64;
        for (at, batch) in missing.chunks_mut(BATCH).enumerate() {
            progress.send(Event::Index { done: (at * BATCH) as u64, total });
            let texts: Vec<&str> =
                batch.iter().map(|(passage, _)| passage.sentences[0].text.as_str()).collect();
            let vectors = embedder.embed(&texts, Purpose::Document)?;
            if let Some(store) = write_to {
                let rows = batch.iter().zip(&vectors).map(|((passage, _), vector)| {
                    SentenceVector { path: &passage.path, sentence: &passage.sentences[0], vector }
                });
                // Keeping them only saves time, so an index that cannot be written still answers.
                store.put_sentence_vectors(&rows.collect::<Vec<_>>()).ok();
            }
            batch.iter_mut().zip(vectors).for_each(|((_, slot), vector)| **slot = Some(vector));
        }
        progress.send(Event::Idle);
        let mut vectors = Vectors::default();
        stored.iter().flatten().for_each(|vector| vectors.push(vector));
        Ok(SentenceIndex { sentences, vectors })
    }
}
