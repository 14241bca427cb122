//! Sums and dates. The judge sets one up from the rule and the asker's figures, and code checks
//! where each figure is from and works it out.

pub mod arithmetic;
mod calendar;

use anyhow::Result;
use arithmetic::{Sum, written};
use askbook_models::Generate;
use calendar::Reckoning;

use super::candidate::Candidate;
use super::cite::citation;
use super::gather::Excerpt;
use super::generate::{Listener, propose};
use super::outcome::{Answer, Origin};
use super::parts::Part;
use super::prompt::{Request, Template};
use super::question::Question;
use crate::language::english::answer_type::{AnswerType, asks_to_work_out};
use crate::language::english::numerals::in_digits;
use crate::language::english::ranges::{Fit, fit};
use crate::language::numbers;
use crate::text::words;

const MOST_RULES: usize = 6;
/// A sum may use one of these without a source: the months and weeks of a year, and the days and
/// the working days of a week.
const CALENDAR_FIGURES: [&str; 4] = ["12", "52", "7", "5"];

pub enum Working {
    NotNeeded,
    /// The judge set up a sum with the asker's figure, and it did not pass.
    Failed,
    Done(Box<Answer>),
}

/// Every figure of the sum must be in the question, or on the page of `best`.
pub fn worked_out(
    best: &Excerpt,
    excerpts: &[Excerpt],
    question: Question,
    judge: &mut dyn Generate,
    listener: Listener,
) -> Result<Working> {
    let is_wanted = question.english && question.answer_type != AnswerType::YesOrNo;
    if !is_wanted || !asks_to_work_out(&in_digits(question.typed)) {
        return Ok(Working::NotNeeded);
    }
    let of_page =
        excerpts.iter().filter(|other| other.whole.passage().path == best.whole.passage().path);
    let mut rules: Vec<Candidate> = Vec::new();
    for sentence in
        [best].into_iter().chain(of_page).flat_map(|excerpt| excerpt.sentences(question))
    {
        if in_digits(&sentence.text).contains(char::is_numeric)
            && !rules.iter().any(|rule| rule.overlaps(&sentence))
        {
            rules.push(sentence);
        }
    }
    rules.truncate(MOST_RULES);
    if rules.is_empty() {
        return Ok(Working::NotNeeded);
    }
    let texts = Vec::from_iter(rules.iter().map(|rule| rule.text.clone()));
    let reply = propose(judge, Template::sum(), Request::new(question.typed, &texts), listener)?;
    let (set_up, sentence) = reply.split_once('\n').unwrap_or((&reply, ""));
    let outcome = match set_up.split_once(": ") {
        Some(("Sum", sum)) => of_sum(sum, &rules, question),
        Some(("Date", date)) => of_date(date, &rules, question),
        _ => None,
    };
    let Some(Outcome { result, working, used }) = outcome else {
        let (used, asked) = (figures(set_up), figures(question.typed));
        let works_on_it = used.len() > 1 && used.iter().any(|figure| asked.contains(figure));
        // "Staff on 30 hours or more get $800" needs no sum, though the judge may set one up.
        let picks_tier = (texts.iter())
            .any(|rule| fit(question.text(), rule) == Fit::Inside && figures(rule).len() > 1);
        return Ok(if works_on_it && !picks_tier { Working::Failed } else { Working::NotNeeded });
    };
    let opening = in_words(sentence, &result, &texts.join(" "), question);
    let rule = Vec::from_iter(used.iter().map(|rule| rule.text.as_str())).join(" ");
    let parts =
        [opening, format!("Working: {working}."), format!("The rule: {rule}")].map(Part::text);
    let citations = used.iter().map(|rule| citation(rule, &rule.unit)).collect();
    let answer = Answer::given(question.text(), parts.into(), Origin::Generated, citations);
    Ok(Working::Done(Answer { model: Some(judge.name().to_owned()), ..answer }.into()))
}

/// Whether the answer has a figure that neither its evidence nor the question has, which the check
/// lets through only as a sum that it has recomputed.
pub fn has_result(answer: &Answer, question: Question) -> bool {
    let cited = answer.citations.iter().flat_map(|hit| [&hit.before, &hit.text, &hit.after]);
    let given = Vec::from_iter(cited.map(String::as_str).chain([question.typed]).flat_map(figures));
    figures(&answer.answer).iter().any(|figure| !given.contains(figure))
}

struct Outcome<'a> {
    result: String,
    working: String,
    used: Vec<&'a Candidate<'a>>,
}

fn figures(text: &str) -> Vec<f64> {
    let text = in_digits(text);
    let thousands = words(&text)
        .filter_map(|word| Some(word.strip_suffix(['k', 'K'])?.parse::<f64>().ok()? * 1000.0));
    numbers(&text).iter().filter_map(|figure| figure.parse().ok()).chain(thousands).collect()
}

fn of_sum<'a>(
    proposed: &str,
    rules: &'a [Candidate<'a>],
    question: Question,
) -> Option<Outcome<'a>> {
    let sum = Sum::of(proposed.split('=').next()?)?;
    let asked = figures(question.typed);
    let (mut used, mut unsourced, mut is_askers) = (Vec::<&Candidate>::new(), 0, false);
    for operand in &sum.operands {
        let value: f64 = operand.parse().ok()?;
        let states_it = |rule: &&Candidate| figures(&rule.text).contains(&value);
        match used.iter().copied().chain(rules).find(states_it) {
            _ if value == sum.value => return None,
            _ if asked.contains(&value) => is_askers = true,
            Some(rule) => {
                used.extend(used.iter().all(|other| !other.overlaps(rule)).then_some(rule))
            }
            None if CALENDAR_FIGURES.contains(&operand.as_str()) => unsourced += 1,
            None => return None,
        }
    }
    if !is_askers || used.is_empty() || unsourced > 1 || sum.value < 0.0 {
        return None;
    }
    // The result is money if one of its figures is, unless that is what it is divided by.
    let said = used.iter().map(|rule| rule.text.as_str()).chain([question.typed]);
    let said = Vec::from_iter(said).join(" ").replace(',', "");
    let divisors =
        Vec::from_iter(sum.working.split('÷').skip(1).map(|rest| rest.trim().replace(',', "")));
    let mut amounts = sum
        .operands
        .iter()
        .filter(|operand| !divisors.iter().any(|rest| rest.starts_with(*operand)));
    let currency = amounts.find_map(|operand| {
        ["$", "£", "€"].into_iter().find(|sign| said.contains(&format!("{sign}{operand}")))
    });
    let result =
        format!("{}{}", currency.unwrap_or_default(), written(sum.value, currency.is_some()));
    Some(Outcome { working: format!("{} = {result}", sum.working), result, used })
}

fn of_date<'a>(
    proposed: &str,
    rules: &'a [Candidate<'a>],
    question: Question,
) -> Option<Outcome<'a>> {
    let today = jiff::ZonedDateTime::now().date();
    rules.iter().find_map(|rule| {
        let Reckoning { date, working } =
            Reckoning::of(proposed, question.typed, &rule.text, today)?;
        Some(Outcome { result: date, working, used: vec![rule] })
    })
}

/// The judge's sentence around the result, if it keeps to the words of the rule and the question.
fn in_words(sentence: &str, result: &str, rules: &str, question: Question) -> String {
    const OWN_WORDS: [&str; 7] = ["x", "come", "total", "left", "get", "end", "cost"];
    let (language, sentence) = (question.language, sentence.lines().next().unwrap_or_default());
    let said = format!("{rules} {} {}", question.typed, OWN_WORDS.join(" "));
    let in_said = language.stems(&said);
    let keeps_to_them =
        language.content_words(sentence).iter().all(|word| in_said.matches(&language.stem(word)));
    let is_plain = sentence.chars().all(|c| c.is_alphanumeric() || " ,.'’-$£€".contains(c));
    match Vec::from_iter(sentence.match_indices('X'))[..] {
        [(at, _)] if keeps_to_them && is_plain && words(sentence).any(|word| word == "X") => {
            format!(
                "{}{result}{}",
                sentence[..at].trim_end_matches(['$', '£', '€']),
                &sentence[at + 1..]
            )
        }
        _ => format!("That comes to {result}."),
    }
}
