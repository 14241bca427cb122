//! The path of a question, one step after another. Each step makes a value for the next.

use anyhow::Result;

use super::asked::Asked;
use super::decide::{Refusal, decide, nearest_sections};
use super::expand::{Section, expand};
use super::generate::{Listener, generate};
use super::outcome::{Answer, Origin};
use super::settings::Settings;
use super::shortlist::shortlist;
use super::verify::{Evidence, is_refusal};
use super::{baseline, follow_up, word};
use crate::document::Hit;
use crate::model::Models;
use crate::retrieve::{RERANKED, Results, Retrieval, Retriever};
use crate::store::Snapshot;

pub struct Answerer<'a> {
    pub snapshot: &'a dyn Snapshot,
    pub retriever: &'a Retriever,
    pub retrieval: Retrieval,
    pub models: &'a Models,
    pub settings: &'a Settings,
}

impl Answerer<'_> {
    pub fn answer(&self, typed: &str, history: &[String], listener: Listener) -> Result<Answer> {
        let Self { snapshot, retriever, retrieval, models, settings } = *self;

        // Understand
        let follow_up = follow_up::resolve(typed, history, &retriever.language, models)?;
        let question = follow_up.as_ref().map_or(typed, |meant| &meant.question);
        let required = follow_up.as_ref().map_or(&[][..], |meant| &meant.new_stems);

        // Retrieve
        let limit = RERANKED.max(settings.top_k);
        let results = retriever.search(snapshot, models, question, retrieval, limit)?;
        let retrieved: Vec<Hit> =
            results.found.iter().map(|found| found.passage.hit(found.score)).collect();

        let question = &results.query.text;
        let mut answer = if settings.verify {
            let mut answer = self.checked(&results, required, listener)?;
            answer.trace.retrieved = retrieved;
            answer
        } else {
            baseline::basic(models, settings, question, retrieved, listener)?
        };
        if question != typed {
            answer.notes.push(format!("Understood as: {question}"));
            answer.understood_as = Some(question.clone());
        }
        Ok(answer)
    }

    /// Evidence must hold one of the `required` stems, if there are any.
    fn checked(
        &self,
        results: &Results,
        required: &[String],
        listener: Listener,
    ) -> Result<Answer> {
        let Self { snapshot, models, settings, .. } = *self;
        let (question, language) = (&results.query.text, &self.retriever.language);
        let asked = Asked::of(question);

        // Shortlist
        let shortlist = shortlist(results, asked, required, language, models)?;
        let best = &shortlist.candidates[..settings.top_k.min(shortlist.candidates.len())];

        // Decide
        let decision = decide(best, settings.min_score.unwrap_or(shortlist.gate.threshold));
        if let Some(refusal) = decision.refusal {
            let mut answer = Answer::declined(question, refusal.reason());
            if refusal == Refusal::NotSure {
                answer.nearest = nearest_sections(&shortlist.candidates);
            }
            answer.confidence = decision.confidence;
            answer.trace.weighed = shortlist.signals();
            answer.trace.selected =
                best[..decision.chosen].iter().map(|chosen| chosen.hit()).collect();
            return Ok(answer);
        }

        // Expand
        let sections = best.iter().map(|candidate| Section::load(snapshot, candidate));
        let sections = sections.collect::<Result<Vec<_>>>()?;
        let chosen = &sections[..decision.chosen];
        let evidence = Evidence {
            question,
            terms: &results.query.terms,
            asked,
            statement: &chosen[0].statement(),
            passage: &best[0].passage.in_context(),
            frame: &format!("{} {}", best[0].sentence.heading, best[0].antecedent),
            span: best[0].span_text(),
            language,
        };
        let disputed =
            sections.iter().find(|other| shortlist.disputes_best(other.candidate, &evidence));
        let quotations = expand(chosen, disputed, &evidence);
        let selected = quotations.iter().map(|quotation| quotation.citation.clone()).collect();

        // Word
        let is_one_sentence = disputed.is_none()
            && chosen.len() == 1
            && quotations[0].citation.text == best[0].sentence.text
            && quotations[0].note.is_none();
        let mut generated = None;
        if settings.generate && is_one_sentence && evidence.can_be_restated() {
            // Given a single line, small models tend to say "I don't know" whatever it holds.
            let lines: Vec<String> = sections.iter().map(Section::statement).collect();
            let generator = &mut *models.generator()?;
            generated = Some(generate(generator, settings, question, &lines, listener)?);
        }
        let fault = generated.as_ref().and_then(|generated| word::fault(generated, &evidence));

        // Cite
        let mut answer = match &generated {
            Some(generated) if is_refusal(&generated.text) && !is_refusal(evidence.statement) => {
                Answer::declined(question, Refusal::ByGenerator.reason())
            }
            Some(generated) if fault.is_none() => {
                let citations = vec![chosen[0].citation()];
                Answer::given(question, generated.text.clone(), Origin::Generated, citations)
            }
            _ => word::quoted(question, quotations, &chosen[1..], disputed),
        };
        // German writes every noun as English does a name.
        if results.english
            && let Some(note) = word::missing_names_note(&evidence, chosen)
        {
            answer.notes.insert(0, note);
        }
        answer.confidence = decision.confidence;
        answer.trace.weighed = shortlist.signals();
        answer.trace.selected = selected;
        if let Some(generated) = generated {
            answer.trace.rejected = fault.map(|fault| (generated.text.clone(), fault));
            answer.record_generation(generated);
        }
        Ok(answer)
    }
}
