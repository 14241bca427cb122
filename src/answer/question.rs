//! One question that stands alone, with all that the later steps know about it.

use crate::english::asked::Asked;
use crate::retrieve::language::Language;
use crate::retrieve::{Query, Term};

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub query: &'a Query,
    pub language: &'a Language,
    /// The passages found are English, so the English rules and models apply.
    pub english: bool,
    pub asked: Asked,
}

impl<'a> Question<'a> {
    pub fn new(query: &'a Query, language: &'a Language, english: bool) -> Self {
        let asked = if english { Asked::of(query.asking()) } else { Asked::Other };
        Self { query, language, english, asked }
    }

    pub fn text(&self) -> &'a str {
        &self.query.text
    }

    /// The terms of the sentence that asks, without those of the asker's situation.
    pub fn asking_terms(&self) -> Vec<&'a Term> {
        let asking = self.language.stems(self.query.asking());
        self.query.terms.iter().filter(|term| asking.holds(&term.stem)).collect()
    }

    /// The terms that the asking sentence writes as names. German writes every noun so.
    pub fn names(&self) -> Vec<&'a Term> {
        let is_name = |term: &&Term| {
            term.word.starts_with(char::is_uppercase)
                && !self.query.asking().starts_with(&term.word)
        };
        let case_tells = self.english && self.text().contains(char::is_lowercase);
        self.asking_terms().into_iter().filter(|term| case_tells && is_name(term)).collect()
    }

    /// Whether the text has any term that `elsewhere` lacks.
    pub fn singles_out(&self, text: &str, elsewhere: &str) -> bool {
        let [here, elsewhere] = [text, elsewhere].map(|text| self.language.stems(text));
        self.query.terms.iter().any(|term| here.holds(&term.stem) && !elsewhere.holds(&term.stem))
    }
}
