//! Finds the passages for a question: by vector and by BM25, fused by rank, then reranked.

mod acronyms;
mod bare;
pub mod language;
mod query;
mod scope;
mod spelling;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use crate::document::{Hit, Passage};
use crate::english::dates::{self, Date};
use crate::hub::catalogue;
use crate::model::{Embedder, Models, Purpose};
use crate::progress::Progress;
use crate::store::{Key, Snapshot, Store, dot};
use bare::{BareSentences, Stored};
use language::{ENGLISH, Language};
pub use query::{Query, Term, asking_sentence};

/// How many of each search's results are fused.
const FUSED: usize = 50;
/// The usual constant of reciprocal rank fusion.
const FUSION_DAMPING: f32 = 60.0;
/// The answer is among this many passages for 99% of questions.
pub const RERANKED: usize = 20;
/// Fusion and the reranker go by shared words, and bury paraphrases. So this many of the nearest
/// passages by meaning are kept whatever their rank.
pub const BY_MEANING: usize = 16;
/// How far down each search the passages of a named file are looked for.
const SCOPED_DEPTH: usize = 1000;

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
    /// With the question, or zero if the search by vector did not find it.
    pub cosine: f32,
}

impl Found {
    pub fn is_near_by_meaning(&self) -> bool {
        self.dense_rank.is_some_and(|rank| rank < BY_MEANING)
    }
}

pub struct Results {
    pub query: Query,
    /// Best first. Any beyond the limit are among the [`BY_MEANING`] nearest.
    pub found: Vec<Found>,
    /// The best passages are in English, so that the English-only models can judge them.
    pub english: bool,
    pub reranked: bool,
}

impl Results {
    pub fn hits(&self) -> Vec<Hit> {
        self.found.iter().map(|found| found.passage.hit(found.score)).collect()
    }
}

/// What searching keeps in memory about one generation of an index.
pub struct Retriever {
    generation: String,
    pub language: Language,
    passages: usize,
    paths: Vec<String>,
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
                let paths = files.iter().map(|file| file.path.clone()).collect();
                let languages =
                    files.into_iter().filter_map(|file| Some((file.path, file.language?)));
                let foreign = languages.filter(|(_, code)| *code != language.code).collect();
                let bare = OnceCell::new();
                Ok(kept.insert(Self { generation, language, passages, paths, foreign, bare }))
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
        // A search by keyword downloads no embedder, and without its vocabulary corrects nothing.
        let has_embedder =
            retrieval.mode != Mode::Keyword || models.is_on_disk(models.choice.embedder());
        let text = if has_embedder {
            spelling::corrected(text, snapshot, &self.language, models.embedder()?)?
        } else {
            text.to_owned()
        };
        let mut query = Query::new(&text, snapshot, &self.language, self.passages)?;
        let asked_dates = if self.language.is_english() { dates::find(&text) } else { Vec::new() };
        let scope = scope::named_files(&text, &asked_dates, &self.paths, snapshot)?;

        // Search
        let depth = if scope.is_some() { SCOPED_DEPTH } else { FUSED }.max(limit);
        let (mut rankings, mut dense) = (Vec::new(), Vec::new());
        if retrieval.mode != Mode::Keyword {
            rankings.push(snapshot.nearest(&query_vector(&query, models.embedder()?)?, depth)?);
        }
        if retrieval.mode != Mode::Dense {
            rankings.push(snapshot.keyword_search(&query.keywords(), depth)?);
        }
        if let Some(scope) = scope {
            let mut keys = HashSet::new();
            for path in &scope.paths {
                keys.extend(snapshot.passages_of(path)?);
            }
            rankings.iter_mut().for_each(|ranking| ranking.retain(|(key, _)| keys.contains(key)));
            query.scope_label = Some(scope.label);
        }
        if retrieval.mode != Mode::Keyword {
            dense.clone_from(&rankings[0]);
        }

        // Fuse
        let mut found = Vec::new();
        for (rank, (key, score)) in fuse(rankings).into_iter().enumerate() {
            let dense_rank = dense.iter().position(|near| near.0 == key);
            if rank < RERANKED.max(limit) || dense_rank.is_some_and(|rank| rank < BY_MEANING) {
                let cosine = dense_rank.map_or(0.0, |rank| dense[rank].1);
                found.push(Found { passage: snapshot.passage(key)?, score, dense_rank, cosine });
            }
        }
        if query.scope_label.is_none() {
            query.scope_label = keep_named_sections(&mut found, &text, &asked_dates);
        }

        // Rerank
        let english = self.mostly_english(&found);
        let reranked = retrieval.rerank
            && (english || !models.is(models.choice.reranker(), &catalogue::RERANKER))
            && !found.is_empty();
        if reranked {
            let texts: Vec<String> =
                found.iter().map(|found| query.in_own_terms(&found.passage.in_context())).collect();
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
        let beyond = found.split_off(limit.min(found.len()));
        found.extend(beyond.into_iter().filter(Found::is_near_by_meaning));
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
                cosine: score,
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

/// The mean direction of the whole question and of the sentence that asks, so that a paragraph of
/// circumstances does not drown that sentence.
fn query_vector(query: &Query, embedder: &Embedder) -> Result<Vec<f32>> {
    let other_forms = query.aliases.iter().map(|alias| format!(" ({})", alias.other));
    let mut texts = vec![query.text.clone() + &other_forms.collect::<String>()];
    if query.asking().ends_with('?') && query.asking() != query.text {
        texts.push(query.asking().to_owned());
    }
    Ok(match &embedder.embed(&texts, Purpose::Query)?[..] {
        [whole, asking] => {
            let sum: Vec<f32> = whole.iter().zip(asking).map(|(a, b)| a + b).collect();
            let length = dot(&sum, &sum).sqrt();
            sum.iter().map(|value| value / length).collect()
        }
        only => only.concat(),
    })
}

/// Keeps only the sheet or dated section that the question names, and returns its words for it.
/// If it names a date that no note has, a series of notes of other dates is left out.
fn keep_named_sections(found: &mut Vec<Found>, question: &str, dates: &[Date]) -> Option<String> {
    let label_of = |found: &Found| scope::named_section(question, dates, &found.passage);
    if let Some(label) = found.iter().find_map(label_of) {
        found.retain(|found| label_of(found).is_some());
        return Some(label);
    }
    let is_other_note = |found: &Found| scope::is_of_another_date(dates, &found.passage);
    let other_notes = found.iter().filter(|found| is_other_note(found));
    if other_notes.map(|found| &found.passage.path).collect::<HashSet<_>>().len() > 1 {
        found.retain(|found| !is_other_note(found));
    }
    None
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
