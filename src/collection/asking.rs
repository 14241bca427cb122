//! Searches and answers from the index as it stands.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;

use super::{Collection, freshness, tidy, usable_history};
use crate::answer::{self, Answer, Answerer, Listener, Settings};
use crate::document::Hit;
use crate::retrieve::{Results, Retrieval, Retriever};

const OLD_PINS: &str =
    "The keeper's own answers cannot be read just now, so an earlier version of them is used.";

impl Collection {
    pub(crate) fn search_with(
        &mut self,
        query: &str,
        retrieval: Retrieval,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let results = self.retrieve(&tidy(query)?, retrieval, limit)?;
        Ok(results.hits().into_iter().take(limit).collect())
    }

    pub(super) fn retrieve(
        &mut self,
        query: &str,
        retrieval: Retrieval,
        limit: usize,
    ) -> Result<Results> {
        self.reading(|this| {
            this.prepare(retrieval)?;
            let snapshot = &*this.index.snapshot()?;
            let retriever = Retriever::current(&mut this.retriever, snapshot)?;
            retriever.search(snapshot, &this.models, query, retrieval, limit)
        })
    }

    pub(crate) fn reload_pins(&mut self) {
        self.pins.refresh().into_iter().for_each(|problem| self.progress.note(problem));
    }

    /// The keeper's answer to this very question, which needs no model.
    pub(crate) fn pinned_answer(
        &mut self,
        question: &str,
        settings: &Settings,
    ) -> Result<Option<Answer>> {
        let tidied = tidy(question)?;
        let is_pinned = settings.is_checked()
            && self
                .reading(|this| answer::same_question(&this.pins.all, &tidied, &*this.snapshot()?))?
                .is_some();
        is_pinned.then(|| self.ask_with(question, settings)).transpose()
    }

    pub(crate) fn ask_with(&mut self, question: &str, settings: &Settings) -> Result<Answer> {
        self.ask_after(question, &[], settings, &mut |_| ControlFlow::Continue(()))
    }

    /// Answers a question that may lean on those before it, which are given oldest first.
    pub(crate) fn ask_after(
        &mut self,
        question: &str,
        history: &[String],
        settings: &Settings,
        listener: Listener,
    ) -> Result<Answer> {
        let tidied = tidy(question)?;
        let history = usable_history(history);
        if let Some(retrieval) = settings.retrieval() {
            self.reading(|this| this.prepare(retrieval))?;
        }
        self.reload_pins();
        let (started, loading) = (Instant::now(), self.models.loading_time());
        let mut answer = if let Some(retrieval) = settings.retrieval() {
            self.reading(|this| {
                let snapshot = &*this.index.snapshot()?;
                let retriever = Retriever::current(&mut this.retriever, snapshot)?;
                let (models, pins) = (&this.models, &this.pins.all[..]);
                Answerer { snapshot, retriever, retrieval, models, settings, pins }.answer(
                    &tidied,
                    &history,
                    &mut *listener,
                )
            })?
        } else {
            answer::from_memory(&self.models, settings, &tidied, listener)?
        };
        answer.question = question.to_owned();
        answer.sample = self.is_sample && settings.retrieval().is_some();
        answer.seconds =
            started.elapsed().saturating_sub(self.models.loading_time() - loading).as_secs_f64();
        if settings.retrieval().is_some() {
            answer.notes.extend(freshness::notes(&answer, &self.report));
        }
        if self.pins.is_stale {
            answer.notes.push(OLD_PINS.to_owned());
        }
        Ok(answer)
    }

    pub(super) fn prepare(&mut self, retrieval: Retrieval) -> Result<()> {
        if retrieval.by_sentence {
            let retriever = Retriever::current(&mut self.retriever, &*self.index.snapshot()?)?;
            retriever.prepare_sentences(self.index.store()?, &self.models, &self.progress)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::collection::Options;
    use crate::testing::cache;

    #[test]
    fn bare_sentences_follow_a_write_that_comes_between_preparing_and_searching() {
        let folder = tempfile::tempdir().unwrap();
        let page = folder.path().join("leave.md");
        let options =
            Options::default().docs(&page).index(folder.path().join("index.db")).cache(cache());
        let write = |text: &str| {
            std::fs::write(&page, text).unwrap();
            Collection::open(options.clone()).unwrap().update().unwrap();
        };
        write("Leave is 21 days.");
        let mut reader = Collection::open(options.clone()).unwrap();
        reader.prepare(Retrieval::BASIC).unwrap();
        write("Leave is now 30 days.");

        let snapshot = &*reader.index.snapshot().unwrap();
        let retriever = Retriever::current(&mut reader.retriever, snapshot).unwrap();
        let results = retriever.search(snapshot, &reader.models, "leave", Retrieval::BASIC, 1);
        assert_eq!(results.unwrap().found[0].passage.sentences[0].text, "Leave is now 30 days.");
    }
}
