//! The steps one by one, on small pages and with scripted models. Nothing is downloaded.

mod checking;
mod deciding;
mod expanding;
mod gathering;
mod judging;
mod quoting;
pub mod scripted;
mod understanding;

use std::rc::Rc;

use askbook_extract::{Extractor, Format};

use super::candidate::Candidate;
use super::gather::{Excerpt, gather};
use super::question::Question;
use super::unit::{Shape, Unit, units_among};
use crate::chunk::Chunker;
use crate::document::{Chunking, Passage, Sentence};
use crate::language::{ENGLISH, Language};
use crate::retrieve::{Query, ScoredPassage, Term};

/// A question, and English pages whose passages were all found for it.
struct Scene {
    query: Query,
    language: Language,
    found: Vec<ScoredPassage>,
}

impl Scene {
    fn new(question: &str, pages: &[&str]) -> Self {
        Self::chunked(question, pages, 128)
    }

    /// With passages of at most so many words.
    fn chunked(question: &str, pages: &[&str], tokens: usize) -> Self {
        let language = Language::new(ENGLISH);
        let term = |word: &str| Term {
            word: word.to_owned(),
            stem: language.stem(word),
            idf: 1.0,
            in_collection: true,
        };
        let terms = language.content_words(question).into_iter().map(term).collect();
        let chunker = Chunker {
            chunking: Chunking { tokens, overlap: 0 },
            capacity: 254,
            count_tokens: |text: &str| text.split_whitespace().count(),
        };
        let passages = pages.iter().enumerate().flat_map(|(at, page)| {
            let read = Extractor::default().extract(Format::Markdown, page.as_bytes()).unwrap();
            chunker.passages(&format!("page-{at}.md"), &read.documents).unwrap()
        });
        let found = passages
            .map(|passage| ScoredPassage { passage, score: 0.0, dense_rank: None, cosine: 0.0 })
            .collect();
        Self { query: Query { terms, ..Query::verbatim(question) }, language, found }
    }

    fn question(&self) -> Question<'_> {
        Question::new(&self.query, &self.language, true)
    }

    fn file_of(&self, passage: &Passage) -> Rc<[Sentence]> {
        let of_file = self.found.iter().filter(|other| other.passage.path == passage.path);
        of_file.flat_map(|other| other.passage.sentences.clone()).collect()
    }

    fn excerpts<'a>(
        &'a self,
        shortlist: &'a [Candidate<'a>],
        outdated: &[&str],
    ) -> Vec<Excerpt<'a>> {
        let around = |passage: &Passage| Ok(Unit::passage_among(self.file_of(passage), passage));
        let outdated = outdated.iter().copied().collect();
        gather(&self.found, shortlist, &outdated, self.question(), &around).unwrap()
    }

    /// The first unit of this shape that has the words.
    #[track_caller]
    fn unit(&self, shape: Shape, words: &str) -> Candidate<'_> {
        for (rank, found) in self.found.iter().enumerate() {
            for unit in units_among(self.file_of(&found.passage), &found.passage) {
                if unit.shape == shape && unit.text().contains(words) {
                    return Candidate::new(found, rank, unit, self.question());
                }
            }
        }
        panic!("no {shape:?} has {words:?}");
    }

    #[track_caller]
    fn sentence(&self, words: &str) -> Candidate<'_> {
        self.unit(Shape::Sentence, words)
    }

    /// The sentences with these words, ranked by these logits.
    fn ranked(&self, logits: &[(&str, f32)]) -> Vec<Candidate<'_>> {
        let scored = |&(words, logit): &(&str, f32)| Candidate { logit, ..self.sentence(words) };
        let mut candidates: Vec<Candidate> = logits.iter().map(scored).collect();
        super::candidate::rank(&mut candidates);
        candidates
    }
}
