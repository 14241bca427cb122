//! Finds the passages for a question: by vector and by BM25, fused by rank, then reranked.

mod acronyms;
mod origin;
mod query;
mod scope;
mod sentence_index;
mod spelling;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use askbook_models::hub::catalogue;
use askbook_models::{Embedder, Models, Progress, Purpose, Rerank};
pub use origin::names_of;
pub use query::{Query, Term, question_sentence};
use sentence_index::{SentenceIndex, StoredSentences};

use crate::document::{Hit, Passage};
use crate::language::english::dates::{self, Date};
use crate::language::{ENGLISH, Language};
use crate::store::{FileRecord, Key, Snapshot, Store, dot};

/// How many of each search's results are fused.
const FUSION_DEPTH: usize = 50;
/// The usual constant of reciprocal rank fusion.
const RRF_K: f32 = 60.0;
/// The answer is among this many passages for 99% of questions.
pub const RERANK_DEPTH: usize = 20;
/// Fusion and the reranker favour shared words, and rank paraphrases low. So this many of the dense
/// search's best are kept whatever their final rank.
pub const DENSE_HITS_KEPT: usize = 16;
/// How many results each search gives when they are to be filtered to named files.
const SCOPED_SEARCH_DEPTH: usize = 1000;

/// Passages with their scores, best first.
type Ranking = Vec<(Key, f32)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Hybrid,
    Dense,
    Keyword,
}

#[derive(Clone, Copy, Debug)]
pub struct Retrieval {
    /// Search single sentences by cosine, in place of passages.
    pub by_sentence: bool,
    pub mode: Mode,
    pub rerank: bool,
}

impl Retrieval {
    pub const CHECKED: Self = Self { by_sentence: false, mode: Mode::Hybrid, rerank: true };
    pub const BASIC: Self = Self { by_sentence: true, mode: Mode::Dense, rerank: false };
}

pub struct ScoredPassage {
    pub passage: Passage,
    /// The score of the last stage that ran.
    pub score: f32,
    /// Its rank in the dense search, if that found it.
    pub dense_rank: Option<usize>,
    /// Its cosine similarity to the question, or zero if the dense search did not find it.
    pub cosine: f32,
}

impl ScoredPassage {
    pub fn is_top_dense_hit(&self) -> bool {
        self.dense_rank.is_some_and(|rank| rank < DENSE_HITS_KEPT)
    }
}

pub struct Results {
    pub query: Query,
    /// Best first. Any beyond the limit are among the [`DENSE_HITS_KEPT`] nearest.
    pub found: Vec<ScoredPassage>,
    /// The best passages are in English, so that the English rules and encoders apply.
    pub english: bool,
    pub reranked: bool,
}

impl Results {
    pub fn hits(&self) -> Vec<Hit> {
        self.found.iter().map(|found| found.passage.hit(found.score)).collect()
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    snapshot: &'a dyn Snapshot,
    models: &'a Models,
    /// With its typos corrected.
    text: &'a str,
    asked_dates: &'a [Date],
    retrieval: Retrieval,
    limit: usize,
}

/// What searching keeps in memory about one generation of an index.
pub struct Retriever {
    generation: String,
    pub language: Language,
    passages: usize,
    paths: Vec<String>,
    /// By path, the language of each file that differs from the collection's.
    other_languages: HashMap<String, String>,
    sentence_index: OnceCell<SentenceIndex>,
}

impl Retriever {
    /// The retriever in `kept`, made anew if the snapshot is of another generation.
    pub fn current<'a>(kept: &'a mut Option<Self>, snapshot: &dyn Snapshot) -> Result<&'a Self> {
        let generation = snapshot.generation()?;
        let retriever = match kept.take() {
            Some(retriever) if retriever.generation == generation => retriever,
            _ => Self::new(generation, snapshot.files()?),
        };
        Ok(kept.insert(retriever))
    }

    fn new(generation: String, files: Vec<FileRecord>) -> Self {
        let mut passages_by_language = BTreeMap::new();
        for file in &files {
            if let Some(iso_code) = &file.language {
                *passages_by_language.entry(iso_code.as_str()).or_insert(0) += file.passages;
            }
        }
        let language = Language::most_common(&passages_by_language);
        let passages = files.iter().map(|file| file.passages).sum();
        let paths = files.iter().map(|file| file.path.clone()).collect();
        let languages = files.into_iter().filter_map(|file| Some((file.path, file.language?)));
        let other_languages =
            languages.filter(|(_, iso_code)| *iso_code != language.iso_code).collect();
        Self {
            generation,
            language,
            passages,
            paths,
            other_languages,
            sentence_index: OnceCell::new(),
        }
    }

    /// Builds the index of single sentences. It may write, so no snapshot may be open.
    pub fn prepare_sentences(
        &self,
        store: &dyn Store,
        models: &Models,
        progress: &Progress,
    ) -> Result<()> {
        if self.sentence_index.get().is_none() {
            let stored = StoredSentences::read(&*store.snapshot()?)?;
            let write_to = store.is_writable().then_some(store);
            let sentence_index = stored.embed_missing(models.embedder()?, write_to, progress)?;
            self.sentence_index.get_or_init(|| sentence_index);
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
        if retrieval.by_sentence {
            return self.search_sentences(snapshot, models, text, limit);
        }
        let text = self.correct_typos(snapshot, models, text, retrieval.mode)?;
        let asked_dates = if self.language.is_english() { dates::find(&text) } else { Vec::new() };
        let scope = scope::named_files(&text, &asked_dates, &self.paths, snapshot)?;
        let search =
            Search { snapshot, models, text: &text, asked_dates: &asked_dates, retrieval, limit };
        let results = self.search_passages(search, scope)?;
        if results.query.scope_label.is_some() {
            return Ok(results);
        }
        let found = Vec::from_iter(results.found.iter().map(|found| &found.passage));
        match origin::named_among_alike(&text, &found, &self.paths, snapshot)? {
            Some(scope) => self.search_passages(search, Some(scope)),
            None => Ok(results),
        }
    }

    fn search_passages(&self, search: Search, scope: Option<scope::Scope>) -> Result<Results> {
        let Search { snapshot, models, text, asked_dates, retrieval, limit } = search;
        let mut query = Query::new(text, snapshot, &self.language, self.passages)?;

        // Search
        let (uses_dense, uses_keywords) =
            (retrieval.mode != Mode::Keyword, retrieval.mode != Mode::Dense);
        let depth = if scope.is_some() { SCOPED_SEARCH_DEPTH } else { FUSION_DEPTH }.max(limit);
        let mut by_keyword = snapshot.keyword_search(&query.keywords(), depth)?;
        query.aliases =
            acronyms::aliases(text, &query.keywords(), &by_keyword, snapshot, &self.language)?;
        if uses_keywords && !query.aliases.is_empty() {
            by_keyword = snapshot.keyword_search(&query.keywords(), depth)?;
        }
        let mut rankings = Vec::new();
        if uses_dense {
            rankings.push(snapshot.nearest(&query_vector(&query, models.embedder()?)?, depth)?);
        }
        if uses_keywords {
            rankings.push(by_keyword);
        }
        if let Some(scope) = scope {
            keep_files(&mut rankings, &scope.paths, snapshot)?;
            query.scope_label = Some(scope.label);
        }

        // Fuse
        let dense = if uses_dense { rankings[0].clone() } else { Vec::new() };
        let fused = reciprocal_rank_fusion(rankings);
        let mut found = load_passages(fused, &dense, RERANK_DEPTH.max(limit), snapshot)?;
        if query.scope_label.is_none() {
            query.scope_label = keep_named_sections(&mut found, text, asked_dates);
        }

        // Rerank. The default reranker reads only English.
        let english = self.mostly_english(&found);
        let can_rerank = || english || !models.is(models.choice.reranker(), &catalogue::RERANKER);
        let reranked = retrieval.rerank && can_rerank() && !found.is_empty();
        if reranked {
            rerank(&mut found, &query, models)?;
        }
        // The models read HR-204 and HR-240 as nearly the same, so exact matches go first.
        if uses_keywords && !query.identifiers.is_empty() {
            found.sort_by_cached_key(|found| {
                Reverse(query.count_identifiers_in(&found.passage.in_context()))
            });
        }

        let beyond_limit = found.split_off(limit.min(found.len()));
        found.extend(beyond_limit.into_iter().filter(ScoredPassage::is_top_dense_hit));
        Ok(Results { query, found, english, reranked })
    }

    /// Correction needs the embedder's vocabulary, which a keyword search must not download.
    fn correct_typos(
        &self,
        snapshot: &dyn Snapshot,
        models: &Models,
        text: &str,
        mode: Mode,
    ) -> Result<String> {
        if mode == Mode::Keyword && !models.is_on_disk(models.choice.embedder()) {
            return Ok(text.to_owned());
        }
        spelling::corrected(text, snapshot, &self.language, models.embedder()?)
    }

    fn search_sentences(
        &self,
        snapshot: &dyn Snapshot,
        models: &Models,
        text: &str,
        limit: usize,
    ) -> Result<Results> {
        let sentence_index = match self.sentence_index.get() {
            Some(sentence_index) => sentence_index,
            // Another process has changed the index since the sentences were prepared.
            None => {
                let stored = StoredSentences::read(snapshot)?;
                let sentence_index =
                    stored.embed_missing(models.embedder()?, None, &Progress::silent())?;
                self.sentence_index.get_or_init(|| sentence_index)
            }
        };
        let vector = models.embedder()?.embed(&[text], Purpose::Query)?.concat();
        let nearest = sentence_index.vectors.nearest(&vector, limit).into_iter();
        let found: Vec<ScoredPassage> = nearest
            .map(|(row, score)| ScoredPassage {
                passage: sentence_index.sentences[row].clone(),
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

    fn mostly_english(&self, found: &[ScoredPassage]) -> bool {
        const SAMPLE: usize = 5;
        let best = &found[..found.len().min(SAMPLE)];
        let is_english = |found: &&ScoredPassage| {
            self.other_languages.get(&found.passage.path).unwrap_or(&self.language.iso_code)
                == ENGLISH
        };
        2 * best.iter().filter(is_english).count() >= best.len()
    }
}

fn keep_files(rankings: &mut [Ranking], paths: &[String], snapshot: &dyn Snapshot) -> Result<()> {
    let mut keys = HashSet::new();
    for path in paths {
        keys.extend(snapshot.passages_of(path)?);
    }
    for ranking in rankings {
        ranking.retain(|(key, _)| keys.contains(key));
    }
    Ok(())
}

/// The best `count` of the fused ranking, and any others among the dense search's best.
fn load_passages(
    fused: Ranking,
    dense: &Ranking,
    count: usize,
    snapshot: &dyn Snapshot,
) -> Result<Vec<ScoredPassage>> {
    let mut found = Vec::new();
    for (rank, (key, score)) in fused.into_iter().enumerate() {
        let dense_rank = dense.iter().position(|(dense_key, _)| *dense_key == key);
        if rank < count || dense_rank.is_some_and(|rank| rank < DENSE_HITS_KEPT) {
            let cosine = dense_rank.map_or(0.0, |rank| dense[rank].1);
            found.push(ScoredPassage {
                passage: snapshot.passage(key)?,
                score,
                dense_rank,
                cosine,
            });
        }
    }
    Ok(found)
}

fn rerank(found: &mut [ScoredPassage], query: &Query, reranker: &dyn Rerank) -> Result<()> {
    let texts: Vec<String> =
        found.iter().map(|found| query.annotate(&found.passage.in_context())).collect();
    let scores = reranker.relevance(&query.text, &texts)?;
    for (found, score) in found.iter_mut().zip(scores) {
        found.score = score;
    }
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

/// The normalised mean of the embeddings of the whole question and of its question sentence, so
/// that a long description of the asker's situation does not outweigh that sentence.
fn query_vector(query: &Query, embedder: &Embedder) -> Result<Vec<f32>> {
    let other_forms = query.aliases.iter().map(|alias| format!(" ({})", alias.other_form));
    let mut texts = vec![query.text.clone() + &other_forms.collect::<String>()];
    if query.question_sentence().ends_with('?') && query.question_sentence() != query.text {
        texts.push(query.question_sentence().to_owned());
    }
    Ok(match &embedder.embed(&texts, Purpose::Query)?[..] {
        [whole, sentence] => {
            let sum: Vec<f32> = whole.iter().zip(sentence).map(|(a, b)| a + b).collect();
            let length = dot(&sum, &sum).sqrt();
            sum.iter().map(|value| value / length).collect()
        }
        only => only.concat(),
    })
}

/// Keeps only the sheet or dated section that the question names, and returns the words that name
/// it. If the question has a date that no section has, and several files are named for other
/// dates, as minutes are, those files are dropped.
fn keep_named_sections(
    found: &mut Vec<ScoredPassage>,
    question: &str,
    dates: &[Date],
) -> Option<String> {
    let label_of = |found: &ScoredPassage| scope::named_section(question, dates, &found.passage);
    if let Some(label) = found.iter().find_map(label_of) {
        found.retain(|found| label_of(found).is_some());
        return Some(label);
    }
    let is_other_note = |found: &ScoredPassage| scope::is_of_another_date(dates, &found.passage);
    let other_notes = found.iter().filter(|found| is_other_note(found));
    if other_notes.map(|found| &found.passage.path).collect::<HashSet<_>>().len() > 1 {
        found.retain(|found| !is_other_note(found));
    }
    None
}

/// A single ranking keeps its own scores.
fn reciprocal_rank_fusion(mut rankings: Vec<Ranking>) -> Ranking {
    if rankings.len() == 1 {
        return rankings.swap_remove(0);
    }
    let mut scores = BTreeMap::new();
    for ranking in rankings {
        for (rank, (key, _)) in ranking.into_iter().enumerate() {
            *scores.entry(key).or_insert(0.0) += 1.0 / (RRF_K + 1.0 + rank as f32);
        }
    }
    let mut fused: Ranking = scores.into_iter().collect();
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    fused
}
