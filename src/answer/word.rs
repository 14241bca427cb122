//! Puts the evidence into words for the asker: a yes or no, or one generated sentence. Whatever
//! fails here leaves the quotation.

use anyhow::Result;

use super::candidate::Candidate;
use super::excerpt::word_count;
use super::expand::{LONGEST_QUOTE, Quotation, statement};
use super::generate::{Generated, Listener, generate};
use super::judge::{entailment_prompt, polarity_prompt};
use super::prompt::Request;
use super::question::Question;
use super::settings::Settings;
use super::unit::Shape;
use super::verify::{Evidence, fault};
use crate::english::asked::Asked;
use crate::english::qualifiers::{conditions, refers_back};
use crate::english::ranges::{self, Fit};
use crate::model::{Generate, Judge};

/// How far from zero the judge's logit must be for a yes or no to be said.
const SURE_OF_POLARITY: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YesOrNo {
    Yes,
    No,
    /// On something that the asker did not say.
    Depends,
    Unsure,
}

pub struct Wording {
    pub generated: Generated,
    /// Why it may not be shown, if there is a reason.
    pub fault: Option<&'static str>,
}

pub fn yes_or_no(
    candidate: &Candidate,
    quotation: &Quotation,
    question: Question,
    judge: &dyn Judge,
) -> Result<YesOrNo> {
    let evidence = quotation.text();
    if quotation.warning.is_some() || quotation.unit.shape == Shape::Code {
        return Ok(YesOrNo::Unsure);
    }
    let heading = candidate.unit.first().own_heading();
    // What is said of the asker's own day or group decides, and the general rule only distracts.
    let is_more_specific = |last: &&str| question.singles_out(last, &candidate.in_context);
    let exception = Some(quotation.unit.last().text.as_str()).filter(|_| quotation.has_exception);
    let deciding = exception.filter(is_more_specific).filter(|text| !refers_back(text));
    let deciding = format!("{heading}: {}", deciding.unwrap_or(&evidence));
    let mut prompts = vec![polarity_prompt(&deciding, question.text())];
    // A condition is met if the question has most of its words, or if the judge finds it there.
    let asked = question.language.stems(question.text());
    let is_stated = |clause: &&str| {
        let words = question.language.content_words(clause);
        let stated = words.iter().filter(|word| asked.holds(&question.language.stem(word)));
        2 * stated.count() >= words.len() || ranges::fit(question.text(), clause) != Fit::Unknown
    };
    let unstated = conditions(&evidence).filter(|clause| !is_stated(clause));
    prompts.extend(unstated.map(|clause| entailment_prompt(question.text(), clause.trim())));
    let logits = judge.yes_logits(&prompts)?;
    let (polarity, conditions_met) = (logits[0], logits[1..].iter().all(|logit| *logit > 0.0));
    // The judge cannot compare figures, so it is not asked to apply a limit that the asker is beyond.
    let is_beyond_limit = ranges::fit(question.text(), &evidence) == Fit::Outside;
    Ok(match polarity {
        _ if !conditions_met || ranges::is_undecided(question.text(), &evidence) => {
            YesOrNo::Depends
        }
        _ if is_beyond_limit || polarity.abs() < SURE_OF_POLARITY => YesOrNo::Unsure,
        _ if polarity > 0.0 => YesOrNo::Yes,
        _ => YesOrNo::No,
    })
}

/// Whether the evidence is one plain fact, which a sentence can restate whole.
pub fn is_fact(candidate: &Candidate, quotation: &Quotation, question: Question) -> bool {
    let is_one_sentence = quotation.unit.shape == Shape::Sentence && !quotation.has_exception;
    // "The team consists of:" and one item would come out as if that item were the whole team,
    // unless it is the very item that was asked about.
    let is_one_of_several =
        quotation.unit.first().lead.is_some() && candidate.signals.item_named == 0.0;
    let stands_alone = is_one_sentence && !is_one_of_several;
    stands_alone && quotation.warning.is_none() && question.asked != Asked::YesOrNo
}

/// One sentence by the generator, verified. If it fails, the generator is asked once more in other
/// words, since decoding is greedy and the same prompt would get the same reply.
pub fn restate(
    candidate: &Candidate,
    question: Question,
    settings: &Settings,
    generator: &mut dyn Generate,
    judge: &dyn Judge,
    listener: Listener,
) -> Result<Wording> {
    let statement = statement(candidate, question);
    let evidence = Evidence {
        statement: &statement,
        lead_in: candidate.unit.leads().pop().map(|lead| lead.text.as_str()),
        heading: &candidate.unit.first().heading,
        span: candidate.span_text(),
    };
    let mut attempt = |request: Request| -> Result<Wording> {
        let generated = generate(generator, settings, request, listener)?;
        let runs_on = generated.cut || word_count(&generated.text) > LONGEST_QUOTE;
        let fault = if runs_on {
            Some("it runs on")
        } else {
            fault(&generated.text, &evidence, question, judge)?
        };
        Ok(Wording { generated, fault })
    };
    let first = Request::new(question.query.asking(), std::slice::from_ref(&statement));
    let (second, template) = (Request { attempt: 2, ..first }, settings.template()?);
    let has_second_prompt =
        template.messages(first, settings.rule)? != template.messages(second, settings.rule)?;
    let wording = attempt(first)?;
    if wording.fault.is_some() && has_second_prompt { attempt(second) } else { Ok(wording) }
}
