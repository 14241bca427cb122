//! The checked path: choose the sentence, gate, generate, check, and else quote or decline.

use anyhow::Result;

use super::asked::Asked;
use super::check::{Grounds, is_refusal};
use super::cite::{LONGEST_QUOTE, Quotation, Setting};
use super::evidence::{Candidate, weigh};
use super::excerpt::word_count;
use super::generate::generate;
use super::signals::names;
use super::{Answer, Answerer, Listener, MODEL_REFUSED, NOTHING_FOUND, Origin};
use crate::document::Hit;
use crate::retrieve::Results;

/// A further sentence is evidence too if it has this share of the best one's chance.
const RIVAL: f32 = 0.25;
/// Under this confidence, not even the nearest sections are worth a look. Most off-topic
/// questions fall under it, and hardly any that the documents answer.
const UNRELATED: f32 = 0.025;

impl Answerer<'_> {
    pub(super) fn checked(
        &self,
        results: &Results,
        required: &[String],
        mut answer: Answer,
        listener: Listener,
    ) -> Result<Answer> {
        let asked = Asked::of(&results.query.text);
        let language = &self.retriever.language;
        let mut evidence = weigh(results, asked, language, self.models)?;
        evidence.candidates.retain(|candidate| {
            let text = candidate.in_context();
            !results.query.has_another_code(&text)
                && (required.is_empty()
                    || required.iter().any(|stem| language.stems(&text).holds(stem)))
        });
        let candidates = &evidence.candidates;
        answer.trace.weighed =
            candidates.iter().map(|c| (c.sentence.text.clone(), c.signals.clone())).collect();
        let Some(best) = candidates.first() else { return Ok(answer.declined(NOTHING_FOUND)) };
        let settings = candidates
            .iter()
            .take(self.settings.top_k)
            .map(|candidate| Setting::load(self.snapshot, candidate));
        let settings = settings.collect::<Result<Vec<_>>>()?;
        let chosen = &settings
            [..settings.partition_point(|setting| setting.candidate.chance >= RIVAL * best.chance)];
        let grounds = Grounds {
            question: &results.query.text,
            terms: &results.query.terms,
            asked,
            statement: &chosen[0].statement(),
            passage: &best.passage.in_context(),
            frame: &format!("{} {}", best.sentence.heading, best.antecedent),
            span: best.span_text(),
            language,
        };
        let disputed =
            settings.iter().find(|other| evidence.disputes_best(other.candidate, &grounds));
        // Asked for steps, the list may lie under any of the chosen sentences.
        let list = chosen
            .iter()
            .take(if asked.is_several() { chosen.len() } else { 1 })
            .find_map(|setting| setting.whole_list(&grounds, chosen));
        let quotations =
            list.map_or_else(|| quotations(chosen, disputed, &grounds), |list| vec![list]);
        answer.trace.selected =
            quotations.iter().map(|quotation| quotation.citation.clone()).collect();

        let confidence: f32 = chosen.iter().map(|setting| setting.candidate.chance).sum();
        answer.confidence = Some(confidence);
        if confidence >= UNRELATED {
            answer.nearest = nearest_sections(candidates);
        }
        if confidence < self.settings.min_score.unwrap_or(evidence.gate.threshold) {
            let reason = if answer.nearest.is_empty() {
                NOTHING_FOUND
            } else {
                "No sentence in the documents clearly answers this."
            };
            return Ok(answer.declined(reason));
        }

        // German writes every noun as English does a name.
        answer.notes.extend(unmentioned(&grounds, chosen).filter(|_| results.english));
        let is_one_sentence = disputed.is_none()
            && chosen.len() == 1
            && quotations[0].citation.text == best.sentence.text
            && quotations[0].note.is_none();
        if self.settings.generate && is_one_sentence && grounds.bear_restating() {
            // Given a single line, small models tend to say "I don't know" whatever it holds.
            let lines: Vec<String> = settings.iter().map(Setting::statement).collect();
            let generated = generate(
                self.models,
                self.settings,
                (&results.query.text, &lines),
                &mut answer,
                listener,
            )?;
            if is_refusal(&generated.text) && !is_refusal(grounds.statement) {
                return Ok(answer.declined(MODEL_REFUSED));
            }
            let too_long = generated.cut || word_count(&generated.text) > LONGEST_QUOTE;
            match grounds.fault(&generated.text).or(too_long.then_some("it runs on")) {
                None => {
                    return Ok(answer.given(
                        generated.text,
                        Origin::Generated,
                        vec![chosen[0].citation()],
                    ));
                }
                Some(fault) => answer.trace.rejected = Some((generated.text, fault)),
            }
        }
        Ok(quoted(answer, quotations, &chosen[1..], disputed))
    }
}

/// A rival that was too long to quote is still cited.
fn quoted(
    mut answer: Answer,
    quotations: Vec<Quotation>,
    rivals: &[Setting],
    disputed: Option<&Setting>,
) -> Answer {
    answer.notes.extend(quotations.iter().filter_map(|quotation| quotation.note.clone()));
    let text =
        Vec::from_iter(quotations.iter().map(|quotation| quotation.text.as_str())).join("\n");
    let mut citations = Vec::from_iter(quotations.into_iter().map(|quotation| quotation.citation));
    let holds = |hit: &Hit, other: &Hit| hit.path == other.path && hit.text.contains(&other.text);
    if let Some(other) =
        disputed.map(Setting::citation).filter(|other| !holds(&citations[0], other))
    {
        answer.notes.push(format!("{} may say otherwise; compare the sources.", other.place()));
    }
    for other in rivals.iter().chain(disputed).map(Setting::citation) {
        if !citations.iter().any(|hit| holds(hit, &other)) {
            citations.push(other);
        }
    }
    answer.given(text, Origin::Quoted, citations)
}

/// Says so if the question names something that none of the evidence does.
fn unmentioned(grounds: &Grounds, chosen: &[Setting]) -> Option<String> {
    let passages = chosen.iter().map(|setting| setting.candidate.passage.in_context());
    let stems = grounds.language.stems(&Vec::from_iter(passages).join(" "));
    let names = names(grounds.question, grounds.terms, grounds.language).into_iter();
    let missing =
        Vec::from_iter(names.filter(|name| !stems.holds(&name.stem)).map(|name| &*name.word));
    (!missing.is_empty())
        .then(|| format!("The passage found does not mention {}.", missing.join(" or ")))
}

/// The best sentence, and its rivals while they fit, so that a disagreement is not hidden.
fn quotations(chosen: &[Setting], disputed: Option<&Setting>, grounds: &Grounds) -> Vec<Quotation> {
    let mut quotations = vec![chosen[0].quote(grounds)];
    for rival in chosen[1..].iter().chain(disputed).map(|rival| rival.quote(grounds)) {
        let words: usize =
            quotations.iter().chain([&rival]).map(|quotation| word_count(&quotation.text)).sum();
        if words <= LONGEST_QUOTE
            && quotations.iter().all(|quotation| !quotation.text.contains(&rival.text))
        {
            quotations.push(rival);
        }
    }
    quotations
}

fn nearest_sections(candidates: &[Candidate]) -> Vec<Hit> {
    const SHOWN: usize = 3;
    let mut hits: Vec<Hit> = Vec::new();
    for Candidate { passage, chance, .. } in candidates {
        if hits.len() < SHOWN
            && hits.iter().all(|hit| hit.path != passage.path || hit.heading != passage.heading())
        {
            hits.push(passage.hit(*chance));
        }
    }
    hits
}
