//! One question that stands alone, with all that the later steps know about it.

use super::follow_up::Interpretation;
use crate::language::Language;
use crate::language::english::answer_type::AnswerType;
use crate::retrieve::{Query, Term};

#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// Before it was respelt. The judge reads typos better than they can be corrected.
    pub typed: &'a str,
    pub query: &'a Query,
    pub language: &'a Language,
    /// The passages found are English, so the English rules and models apply.
    pub english: bool,
    pub answer_type: AnswerType,
}

impl<'a> Question<'a> {
    pub fn new(query: &'a Query, language: &'a Language, english: bool) -> Self {
        let answer_type =
            if english { AnswerType::of(query.question_sentence()) } else { AnswerType::Other };
        Self { typed: &query.text, query, language, english, answer_type }
    }

    pub fn meant(
        meant: &'a Interpretation,
        query: &'a Query,
        language: &'a Language,
        english: bool,
    ) -> Self {
        let own = Self::new(query, language, english);
        // "And part-time staff?" asks what holds for them, which need not be a figure again.
        let changes_group = own.answer_type.is_quantity() && !meant.new_stems.is_empty();
        let answer_type = if changes_group { AnswerType::Other } else { own.answer_type };
        Self { typed: &meant.question, answer_type, ..own }
    }

    pub fn text(&self) -> &'a str {
        &self.query.text
    }

    /// The terms of the question sentence, without those of the asker's situation.
    pub fn question_sentence_terms(&self) -> Vec<&'a Term> {
        let stems = self.language.stems(self.query.question_sentence());
        self.query.terms.iter().filter(|term| stems.matches(&term.stem)).collect()
    }

    /// The capitalised terms of the question sentence. English only: German capitalises every noun.
    pub fn names(&self) -> Vec<&'a Term> {
        let is_name = |term: &&Term| {
            term.word.starts_with(char::is_uppercase)
                && !self.query.question_sentence().starts_with(&term.word)
        };
        let capitals_mark_names = self.english && self.text().contains(char::is_lowercase);
        self.question_sentence_terms()
            .into_iter()
            .filter(|term| capitals_mark_names && is_name(term))
            .collect()
    }

    /// Whether any term of the question is in `text` and not in `elsewhere`.
    pub fn has_term_only_in(&self, text: &str, elsewhere: &str) -> bool {
        let [here, elsewhere] = [text, elsewhere].map(|text| self.language.stems(text));
        self.query
            .terms
            .iter()
            .any(|term| here.matches(&term.stem) && !elsewhere.matches(&term.stem))
    }
}
