//! Puts the evidence into words for the asker: a yes or no, or one generated sentence. If either
//! fails, the answer stays a quotation.

use anyhow::Result;

use super::candidate::Candidate;
use super::excerpt::word_count;
use super::expand::{MAX_QUOTE_WORDS, Quotation, statement};
use super::generate::{Generated, Listener, generate};
use super::judge::{entailment_prompt, polarity_prompt};
use super::prompt::Request;
use super::question::Question;
use super::settings::Settings;
use super::unit::Shape;
use super::verify::{Evidence, fault};
use crate::language::english::answer_type::AnswerType;
use crate::language::english::qualifiers::{conditions, refers_back};
use crate::language::english::ranges::{self, Fit};
use crate::model::{Generate, Judge};

/// How far from zero the judge's logit must be for a yes or no to be said.
const MIN_POLARITY_LOGIT: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YesOrNo {
    Yes,
    No,
    /// It depends on something that the asker did not say.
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
    let deciding = specific_exception(candidate, quotation, question).unwrap_or(&evidence);
    let mut prompts = vec![polarity_prompt(&format!("{heading}: {deciding}"), question.text())];
    // A condition is met if the question states it, or if the judge finds it entailed.
    let unstated = conditions(&evidence).filter(|clause| !states_condition(question, clause));
    prompts.extend(unstated.map(|clause| entailment_prompt(question.text(), clause.trim())));
    let logits = judge.yes_logits(&prompts)?;
    let (polarity, conditions_met) = (logits[0], logits[1..].iter().all(|logit| *logit > 0.0));
    if !conditions_met || ranges::is_undecided(question.text(), &evidence) {
        return Ok(YesOrNo::Depends);
    }
    // The judge cannot compare figures, so it is not trusted with a limit that the asker is beyond.
    let is_beyond_limit = ranges::fit(question.text(), &evidence) == Fit::Outside;
    if is_beyond_limit || polarity.abs() < MIN_POLARITY_LOGIT {
        return Ok(YesOrNo::Unsure);
    }
    Ok(if polarity > 0.0 { YesOrNo::Yes } else { YesOrNo::No })
}

/// The quotation's exception, if it is about the asker's own day or group and can be read alone.
/// It then decides, and the general rule would only distract the judge.
fn specific_exception<'a>(
    candidate: &Candidate,
    quotation: &'a Quotation,
    question: Question,
) -> Option<&'a str> {
    let last = quotation.unit.last().text.as_str();
    let is_specific =
        quotation.has_exception && question.has_term_only_in(last, &candidate.in_context);
    (is_specific && !refers_back(last)).then_some(last)
}

/// Whether the question has at least half of the condition's words, or a figure in its unit.
fn states_condition(question: Question, condition: &str) -> bool {
    let language = question.language;
    let question_stems = language.stems(question.text());
    let words = language.content_words(condition);
    let stated = words.iter().filter(|word| question_stems.matches(&language.stem(word))).count();
    2 * stated >= words.len() || ranges::fit(question.text(), condition) != Fit::Unknown
}

/// Whether the evidence is one plain fact, which a sentence can restate whole.
pub fn is_fact(candidate: &Candidate, quotation: &Quotation, question: Question) -> bool {
    let is_one_sentence = quotation.unit.shape == Shape::Sentence && !quotation.has_exception;
    // "The team consists of:" and one item would come out as if that item were the whole team,
    // unless it is the very item that was asked about.
    let is_one_of_several =
        quotation.unit.first().lead.is_some() && candidate.signals.item_named == 0.0;
    let stands_alone = is_one_sentence && !is_one_of_several;
    stands_alone && quotation.warning.is_none() && question.answer_type != AnswerType::YesOrNo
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
        lead_in: candidate.unit.lead_ins().pop().map(|lead| lead.text.as_str()),
        heading: &candidate.unit.first().heading,
        span: candidate.span_text(),
    };
    let mut attempt = |request: Request| -> Result<Wording> {
        let generated = generate(generator, settings, request, listener)?;
        let runs_on = generated.cut || word_count(&generated.text) > MAX_QUOTE_WORDS;
        let fault = if runs_on {
            Some("it runs on")
        } else {
            fault(&generated.text, &evidence, question, judge)?
        };
        Ok(Wording { generated, fault })
    };
    let first = Request::new(question.query.question_sentence(), std::slice::from_ref(&statement));
    let (second, template) = (Request { attempt: 2, ..first }, settings.template()?);
    let has_second_prompt =
        template.messages(first, settings.rule)? != template.messages(second, settings.rule)?;
    let wording = attempt(first)?;
    if wording.fault.is_some() && has_second_prompt { attempt(second) } else { Ok(wording) }
}
