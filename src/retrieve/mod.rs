//! Finds the passages for a question: by vector and by BM25, fused by rank, then reranked.

mod bare;
pub mod language;
mod query;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use crate::document::Passage;
use crate::hub::catalogue;
use crate::model::{Models, Purpose};
use crate::progress::Progress;
use crate::store::{Key, Snapshot, Store};
use bare::{BareSentences, Stored};
use language::{ENGLISH, Language};
pub use query::{Query, Term};

/// How many of each search's results are fused.
const FUSED: usize = 50;
/// The usual constant of reciprocal rank fusion.
const FUSION_DAMPING: f32 = 60.0;
/// The answer is among this many passages for 99% of questions.
pub const RERANKED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Hybrid,
    Dense,
    Keyword,
}

#[derive(Clone, Copy, Debug)]
pub struct Retrieval {
    /// Search single sentences by cosine, in place of passages.
    pub bare_sentences: bool,
    pub mode: Mode,
    pub rerank: bool,
}

impl Retrieval {
    pub const CHECKED: Self = Self { bare_sentences: false, mode: Mode::Hybrid, rerank: true };
    pub const BASIC: Self = Self { bare_sentences: true, mode: Mode::Dense, rerank: false };
}

pub struct Found {
    pub passage: Passage,
    /// That of the last stage that ran.
    pub score: f32,
    /// Its place in the search by vector, if that found it.
    pub dense_rank: Option<usize>,
}

pub struct Results {
    pub query: Query,
    /// Best first.
    pub found: Vec<Found>,
    /// The best passages are in English, so that the English-only models can judge them.
    pub english: bool,
    pub reranked: bool,
}

/// What searching keeps in memory about one generation of an index.
pub struct Retriever {
    generation: String,
    pub language: Language,
    passages: usize,
    /// Files in another language than the collection's.
    foreign: HashMap<String, String>,
    bare: OnceCell<BareSentences>,
}

impl Retriever {
    /// Brings `kept` in step with the snapshot.
    pub fn current<'a>(kept: &'a mut Option<Self>, snapshot: &dyn Snapshot) -> Result<&'a Self> {
        let generation = snapshot.generation()?;
        match kept.take().filter(|kept| kept.generation == generation) {
            Some(same) => Ok(kept.insert(same)),
            None => {
                let files = snapshot.files()?;
                let language = Language::of_collection(&files);
                let passages = files.iter().map(|file| file.passages).sum();
                let languages =
                    files.into_iter().filter_map(|file| Some((file.path, file.language?)));
                let foreign = languages.filter(|(_, code)| *code != language.code).collect();
                let bare = OnceCell::new();
                Ok(kept.insert(Self { generation, language, passages, foreign, bare }))
            }
        }
    }

    /// Readies the search of bare sentences. It may write, so no snapshot may be open.
    pub fn prepare_sentences(
        &self,
        store: &dyn Store,
        models: &Models,
        progress: &Progress,
    ) -> Result<()> {
        if self.bare.get().is_none() {
            let stored = Stored::read(&*store.snapshot()?)?;
            let keeper = store.is_writable().then_some(store);
            let bare = stored.complete(models.embedder()?, keeper, progress)?;
            self.bare.get_or_init(|| bare);
        }
        Ok(())
    }

    pub fn search(
        &self,
        snapshot: &dyn Snapshot,
        models: &Models,
        text: &str,
        retrieval: Retrieval,
        limit: usize,
    ) -> Result<Results> {
        if retrieval.bare_sentences {
            return self.search_sentences(snapshot, models, text, limit);
        }
        let embedder = (retrieval.mode != Mode::Keyword).then(|| models.embedder()).transpose()?;
        let query = Query::new(text, snapshot, (&self.language, self.passages), embedder)?;
        let depth = FUSED.max(limit);
        let (mut rankings, mut dense) = (Vec::new(), Vec::new());
        if let Some(embedder) = embedder {
            let vector = embedder.embed(&[&query.text], Purpose::Query)?.concat();
            dense = snapshot.nearest(&vector, depth)?;
            rankings.push(dense.clone());
        }
        if retrieval.mode != Mode::Dense {
            rankings.push(snapshot.keyword_search(&query.keywords(), depth)?);
        }
        let ranked = fuse(rankings).into_iter().take(RERANKED.max(limit));
        let mut found = ranked
            .map(|(key, score)| {
                let dense_rank = dense.iter().position(|near| near.0 == key);
                Ok(Found { passage: snapshot.passage(key)?, score, dense_rank })
            })
            .collect::<Result<Vec<_>>>()?;

        let english = self.mostly_english(&found);
        let reranked = retrieval.rerank
            && (english || !models.is(models.choice.reranker(), &catalogue::RERANKER))
            && !found.is_empty();
        if reranked {
            let texts: Vec<String> = found.iter().map(|found| found.passage.in_context()).collect();
            let scores = models.reranker()?.score(&query.text, &texts)?;
            found.iter_mut().zip(scores).for_each(|(found, score)| found.score = score);
            found.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        // The models read HR-204 and HR-240 as nearly the same.
        if retrieval.mode != Mode::Dense && !query.codes.is_empty() {
            found.sort_by_cached_key(|found| {
                std::cmp::Reverse(query.codes_in(&found.passage.in_context()))
            });
        }
        found.truncate(limit);
        Ok(Results { query, found, english, reranked })
    }

    fn search_sentences(
        &self,
        snapshot: &dyn Snapshot,
        models: &Models,
        text: &str,
        limit: usize,
    ) -> Result<Results> {
        let bare = match self.bare.get() {
            Some(bare) => bare,
            // Another process has changed the index since the sentences were prepared.
            None => {
                let stored = Stored::read(snapshot)?;
                let bare = stored.complete(models.embedder()?, None, &Progress::silent())?;
                self.bare.get_or_init(|| bare)
            }
        };
        let vector = models.embedder()?.embed(&[text], Purpose::Query)?.concat();
        let nearest = bare.vectors.nearest(&vector, limit).into_iter();
        let found: Vec<Found> = nearest
            .map(|(row, score)| Found {
                passage: bare.sentences[row].clone(),
                score,
                dense_rank: None,
            })
            .collect();
        Ok(Results {
            query: Query::verbatim(text),
            english: self.mostly_english(&found),
            found,
            reranked: false,
        })
    }

    fn mostly_english(&self, found: &[Found]) -> bool {
        let best = &found[..found.len().min(5)];
        let is_english = |found: &&Found| {
            self.foreign.get(&found.passage.path).unwrap_or(&self.language.code) == ENGLISH
        };
        2 * best.iter().filter(is_english).count() >= best.len()
    }
}

/// Reciprocal rank fusion. A single ranking keeps its own scores.
fn fuse(mut rankings: Vec<Vec<(Key, f32)>>) -> Vec<(Key, f32)> {
    if rankings.len() == 1 {
        return rankings.swap_remove(0);
    }
    let mut scores = BTreeMap::new();
    for (rank, (key, _)) in rankings.into_iter().flat_map(|ranking| ranking.into_iter().enumerate())
    {
        *scores.entry(key).or_insert(0.0) += 1.0 / (FUSION_DAMPING + 1.0 + rank as f32);
    }
    let mut fused: Vec<(Key, f32)> = scores.into_iter().collect();
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    fused
}
