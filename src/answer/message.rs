//! From a message in a conversation to the questions that it asks, each of which takes the path in
//! `pipeline.rs`.

use anyhow::Result;

use super::follow_up::{Interpretation, interpretations};
use super::generate::{Listener, Update};
use super::outcome::Answer;
use super::pinned;
use super::pipeline::Answerer;
use super::revisit::revisit;
use super::rewrite::{self, Rewrite};
use super::understand::{Message, earlier_questions, separate_questions};
use crate::language::english::conversation::{compares, may_ask_two_things};

impl Answerer<'_> {
    pub fn answer(&self, typed: &str, history: &[String], listener: Listener) -> Result<Answer> {
        let mut answer = match self.settings.is_checked() {
            true => self.checked(typed, history, listener)?,
            false => self.basic(typed, history, listener)?,
        };
        if let Some(contact) = &self.settings.contact
            && (answer.is_refusal() || !answer.unanswered.is_empty())
        {
            let at = if answer.answered { answer.notes.len() } else { 0 };
            answer.notes.insert(at, format!("Please ask {}.", contact.trim_end_matches('.')));
        }
        Ok(answer)
    }

    fn checked(&self, typed: &str, history: &[String], listener: Listener) -> Result<Answer> {
        // A pinned question may look like small talk, or like two questions.
        if let Some(answer) = pinned::same_question(self.pins, typed, self.snapshot)? {
            return Ok(answer);
        }

        // Understand
        let language = &self.retriever.language;
        let earlier = earlier_questions(history, language);
        match (Message::of(typed, language), earlier.split_last()) {
            (Message::SmallTalk(reply), _) => Ok(Answer::small_talk(typed, reply)),
            (Message::Revisit(request), Some((last, before))) => {
                let last = self.checked(last, before, &mut unannounced(listener))?;
                revisit(request, last, self.snapshot)
            }
            (Message::Revisit(_), None) => self.answer_message(typed, &[], listener),
            (Message::Question(text), _) => self.answer_message(&text, &earlier, listener),
        }
    }

    fn answer_message(&self, text: &str, earlier: &[String], listener: Listener) -> Result<Answer> {
        let language = &self.retriever.language;
        let Some(meant) = self.standalone(text, earlier, listener)? else {
            return self.answer_by_rules(text, earlier, listener);
        };
        let is_comparison = language.is_english() && compares(text);
        if !(is_comparison || language.is_english() && may_ask_two_things(text)) {
            return self.first_answered(&[meant], listener);
        }

        // A section that compares two things is better than a search for each.
        let as_one =
            |listener: Listener| self.first_answered(std::slice::from_ref(&meant), listener);
        let whole = is_comparison.then(|| as_one(&mut unannounced(listener))).transpose()?;
        if let Some(whole) = whole.as_ref().filter(|whole| whole.pinned || whole.answered) {
            return Ok(whole.clone());
        }
        let parts =
            self.by_judge(|judge| rewrite::parts(&meant.question, language, judge, listener))?;
        let mut answers = Vec::new();
        for part in parts.unwrap_or_default() {
            answers.push(
                self.first_answered(
                    &[Interpretation::as_typed(&part)],
                    &mut unannounced(listener),
                )?,
            );
        }
        let answered = answers.iter().filter(|answer| answer.answered).count();
        match whole {
            // Half of a comparison is none.
            Some(whole) if answered < answers.len().max(1) => Ok(whole),
            None if answers.is_empty() => self.answer_by_rules(&meant.question, &[], listener),
            _ => {
                let mut answer =
                    Answer { question: meant.question.clone(), ..Answer::joined(answers) };
                answer.note_interpretation(&meant);
                Ok(answer)
            }
        }
    }

    /// What the message means by itself. None if there is no judge, or it cannot tell.
    fn standalone(
        &self,
        text: &str,
        earlier: &[String],
        listener: Listener,
    ) -> Result<Option<Interpretation>> {
        let (language, as_typed) = (&self.retriever.language, Interpretation::as_typed(text));
        let rewrite = self.by_judge(|judge| match earlier {
            [] => Ok(Rewrite::StandsAlone),
            _ => rewrite::standalone(text, earlier, language, judge, listener),
        })?;
        Ok(match rewrite {
            None | Some(Rewrite::Unfaithful) => None,
            Some(Rewrite::Into(whole))
                if !rewrite::has_own_topic(
                    &self.retrieve(text)?,
                    &self.retrieve(&whole)?,
                    language,
                ) =>
            {
                Some(Interpretation::rewritten(whole, Vec::new()))
            }
            Some(_) => Some(as_typed),
        })
    }

    /// The rules split and complete English questions only.
    fn answer_by_rules(
        &self,
        text: &str,
        earlier: &[String],
        listener: Listener,
    ) -> Result<Answer> {
        let language = &self.retriever.language;
        if !language.is_english() {
            return self.first_answered(&[Interpretation::as_typed(text)], listener);
        }
        let (mut earlier, mut answers) = (earlier.to_vec(), Vec::new());
        for question in separate_questions(text, language) {
            let meanings = interpretations(&question, &earlier, language, self.models)?;
            answers.push(self.first_answered(&meanings, listener)?);
            earlier.push(question);
        }
        let meant = Vec::from_iter(answers.iter().map(|one| one.question.clone()));
        let mut answer = Answer::joined(answers);
        // So that whoever is sent the question gets all of it.
        answer.understood_as = answer.understood_as.map(|_| meant.join(" "));
        Ok(answer)
    }
}

/// For an answer that may not be the one given, whose sentences must not be shown as they come.
fn unannounced(listener: Listener<'_>) -> impl FnMut(Update) -> std::ops::ControlFlow<()> {
    |update| listener(if matches!(update, Update::Sentence(_)) { Update::Working } else { update })
}
