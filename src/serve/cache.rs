//! Answers that were given before, kept for as long as the index and the pins stay the same.

use std::collections::HashMap;

use anyhow::Result;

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
    /// The kept answer, or else that of `answer`. With no version, nothing is kept.
    pub fn get_or_answer(
        &mut self,
        version: Option<Version>,
        conversation: Vec<String>,
        answer: impl FnOnce() -> Result<Answer>,
    ) -> Result<Answer> {
        if version.is_none() || version != self.version {
            self.answers.clear();
            self.version = version;
        }
        if let Some(kept) = self.answers.get(&conversation) {
            return Ok(Answer { seconds: 0.0, ..kept.clone() });
        }
        let answer = answer()?;
        if self.answers.len() == CAPACITY {
            self.answers.clear();
        }
        // The model that was missing may be back for the next question.
        if !answer.lacked_a_model() {
            self.answers.insert(conversation, Answer { trace: Trace::default(), ..answer.clone() });
        }
        Ok(answer)
    }
}
