//! Answers that were given before, kept for as long as the index and the pins stay the same.

use std::collections::HashMap;

use crate::answer::{Answer, Trace};
use crate::collection::Version;

/// A few megabytes. A full cache starts again from empty.
const CAPACITY: usize = 1000;

#[derive(Default)]
pub struct AnswerCache {
    version: Option<Version>,
    /// By the question, and then the earlier ones that it may follow on from.
    answers: HashMap<Vec<String>, Answer>,
}

impl AnswerCache {
    pub fn get(&self, version: Option<&Version>, conversation: &[String]) -> Option<Answer> {
        let is_current = version.is_some() && version == self.version.as_ref();
        let kept = self.answers.get(conversation).filter(|_| is_current)?;
        Some(Answer { seconds: 0.0, ..kept.clone() })
    }

    pub fn keep(&mut self, version: Option<Version>, conversation: Vec<String>, answer: &Answer) {
        if version != self.version || self.answers.len() == CAPACITY {
            self.answers.clear();
            self.version = version;
        }
        // The model that was missing may be back for the next question.
        if !answer.lacked_a_model() {
            self.answers.insert(conversation, Answer { trace: Trace::default(), ..answer.clone() });
        }
    }
}
