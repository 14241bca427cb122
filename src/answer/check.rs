//! Ties a written sentence to the sentences that support it, or finds why it may not be shown.
//!
//! Only words are compared, so the check holds whichever model wrote. A faithful sentence that is
//! rejected costs little, since the asker then gets the quotation.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::question::Question;
use super::tier::matching_tier;
use crate::language::english::answer_type::leaves_out_who;
use crate::language::english::numerals::in_digits;
use crate::language::english::qualifiers::{
    drops_negation, gives_no_ground_to_forbid, is_unit, reverses_limit,
};
use crate::language::{Stems, numbers};
use crate::text::words;

/// A sentence may have one word of its own, and one more for each so many that are supported.
const SUPPORTED_PER_NEW_WORD: usize = 3;
/// With fewer words and no figure, it is a heading or a name and no answer to act on.
const MIN_WORDS: usize = 5;
/// Any other sign must stand in the evidence, so that no markup or emoji is added.
const PUNCTUATION: &str = ".,;:!?'’\"“”„()-–—/&%，。、：；！？（）";

/// Each completes "the sentence was set aside because".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is a refusal")]
    Refusal,
    #[error("it does not answer what was asked")]
    BesideThePoint,
    #[error("the evidence does not say it")]
    Unsupported,
    #[error("it says too little")]
    Empty,
    #[error("it has a figure that the evidence lacks")]
    Figure,
    #[error("it has a name or an address that the evidence lacks")]
    Name,
    #[error("it has words from the prompt's examples")]
    Example,
    #[error("it adds markup or symbols")]
    Markup,
    #[error("it drops a negation or reverses a limit")]
    Reversed,
    #[error("it says yes to another thing than the evidence is about")]
    Verdict,
    #[error("it is from another tier than the asker's")]
    Tier,
    #[error("it gives one item's value for another item")]
    MixedItems,
    #[error("it overlooks what the evidence says of a day, place or group that was asked about")]
    Overlooks,
}

pub struct Checker<'a> {
    /// The sentences of the excerpts that the writer was given.
    pub sources: Vec<Candidate<'a>>,
    pub question: Question<'a>,
    /// The words of the prompt's examples that no document has.
    pub example_words: Stems,
}

impl<'a> Checker<'a> {
    pub fn support(&'a self, sentence: &str) -> Result<Vec<&'a Candidate<'a>>, Fault> {
        let support = self.tie(sentence);
        self.fault(sentence, &support).map_or(Ok(support), Err)
    }

    pub fn is_part_of_question(&self, text: &str) -> bool {
        let (asked, own) = (self.stems(self.question.typed), self.content_stems(text));
        !own.is_empty() && own.iter().all(|stem| asked.matches(stem))
    }

    /// A source about a name that the asker gave, such as a day, of which the sentence's
    /// support says nothing. It may be the exception to that support.
    pub fn overlooked(&self, sentence: &str) -> Option<&Candidate<'a>> {
        let (language, asked) = (self.question.language, self.stems(self.question.typed));
        let support = self.tie(sentence);
        let cited = Vec::from_iter(support.iter().map(|source| source.in_context.as_str()));
        let in_cited = self.stems(&cited.join("\n"));
        let is_asked_name = |word: &str| {
            let stem = language.stem(word);
            let is_name = word.starts_with(char::is_uppercase) && !language.is_stop_word(word);
            is_name && asked.matches(&stem) && !in_cited.matches(&stem)
        };
        self.sources.iter().find(|source| words(&source.text).skip(1).any(is_asked_name))
    }

    /// The fewest sources that have the sentence's words, by a greedy cover.
    fn tie(&self, sentence: &str) -> Vec<&Candidate<'a>> {
        // A figure, or two words that the question lacks, earn a further source. An item needs one,
        // and a labelled item any word at all, so that mixing two shows.
        let (asked_word, own_word, figure) = (1, 3, 6);
        let asked = self.stems(self.question.typed);
        let worth = |stem: &String| match stem {
            _ if asked.matches(stem) => asked_word,
            _ if stem.contains(char::is_numeric) => figure,
            _ => own_word,
        };
        let usable = self
            .sources
            .iter()
            .rev()
            .filter(|source| !self.question.query.has_other_identifier(&source.in_context));
        let sources = Vec::from_iter(usable.map(|source| (source, self.stems(&source.text))));
        let (mut open, mut support) = (self.content_stems(sentence), Vec::new());
        loop {
            let gain = |stems: &Stems| -> u32 {
                open.iter().filter(|stem| stems.matches(stem)).map(worth).sum()
            };
            let Some((source, stems)) = sources.iter().max_by_key(|(_, stems)| gain(stems)) else {
                return support;
            };
            let least = match source.unit.first().list {
                _ if support.is_empty() => asked_word,
                Some(_) if source.text.contains(": ") => asked_word,
                Some(_) => own_word,
                None => figure,
            };
            if gain(stems) < least {
                return support;
            }
            open.retain(|stem| !stems.matches(stem));
            support.push(*source);
        }
    }

    fn fault(&self, sentence: &str, support: &[&Candidate]) -> Option<Fault> {
        let Question { typed, language, english, .. } = self.question;
        let join = |texts: &mut dyn Iterator<Item = &str>| Vec::from_iter(texts).join("\n");
        let cited = join(&mut support.iter().map(|source| source.in_context.as_str()));
        let given = join(&mut self.sources.iter().map(|source| source.in_context.as_str()));
        let (asked, in_cited) = (self.stems(typed), self.stems(&cited));
        let in_given = self.stems(&format!("{given}\n{typed}\n{}", self.question.text()));

        let opening = words(sentence).next().unwrap_or_default();
        let is_yes = opening == "Yes";
        let mut own = self.content_stems(sentence);
        own.remove("yes");
        let supported = own.iter().filter(|stem| in_cited.matches(stem)).count();
        let new = Vec::from_iter(own.iter().filter(|stem| !in_given.matches(stem)));
        let new_words = new.iter().filter(|stem| !stem.contains(char::is_numeric)).count();
        // In another language, a number in words would pass for an ordinary word.
        let allowed = if english { 1 + supported / SUPPORTED_PER_NEW_WORD } else { 0 };

        let has_verdict = is_yes || opening == "No";
        let only_repeats = own.iter().all(|stem| asked.matches(stem));
        let is_fragment =
            english && words(sentence).count() < MIN_WORDS && !sentence.contains(char::is_numeric);
        let has_new_unit = words(sentence).any(|word| {
            let stem = language.stem(word);
            is_unit(word) && !in_cited.matches(&stem) && !asked.matches(&stem)
        });
        let has_new_name = language.content_words(sentence).into_iter().any(|word| {
            let is_name = word.starts_with(char::is_uppercase) && word != opening;
            is_name && !in_given.matches(&language.stem(&in_digits(word)))
        });
        let has_new_address = sentence.split_whitespace().any(|word| {
            let word = word.trim_matches(|c| PUNCTUATION.contains(c));
            (word.contains(['@', '#']) || word.contains("://")) && !given.contains(word)
        });
        let is_plain = |c: char| {
            c.is_alphanumeric() || c == ' ' || PUNCTUATION.contains(c) || given.contains(c)
        };
        let is_other_tier = |source: &&Candidate| matching_tier(source, self.question).is_some();
        let reverses = |source: &&Candidate| {
            drops_negation(sentence, &source.text) || reverses_limit(sentence, &cited)
        };

        let asking = self.question.query.question_sentence();
        let is_beside_the_point = opening == "No"
            && gives_no_ground_to_forbid(&in_digits(&given), &in_digits(asking))
            || leaves_out_who(&given, asking, |word| language.stem(word))
                && leaves_out_who(sentence, asking, |word| language.stem(word));

        let faults = [
            (english && is_beside_the_point, Fault::BesideThePoint),
            (is_yes && self.overlooked(sentence).is_some(), Fault::Overlooks),
            (support.is_empty() || new_words > allowed, Fault::Unsupported),
            (!has_verdict && (only_repeats || is_fragment), Fault::Empty),
            (has_new_unit || !figures_follow(sentence, &cited, typed), Fault::Figure),
            (has_new_name || has_new_address, Fault::Name),
            (self.replaces_subject(sentence, &cited, &given), Fault::Name),
            (new.iter().any(|stem| self.example_words.matches(stem)), Fault::Example),
            (!sentence.chars().all(is_plain), Fault::Markup),
            (english && support.iter().any(reverses), Fault::Reversed),
            (is_yes && self.changes_the_thing(&cited, &given), Fault::Verdict),
            (support.iter().all(is_other_tier), Fault::Tier),
            (self.mixes_items(sentence, support), Fault::MixedItems),
        ];
        faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
    }

    /// Whether it says "Kim, for design" from "Sales: Kim" and "Design: Sam". A sentence that uses
    /// several labelled items or rows must have both the label and the value of each.
    fn mixes_items(&self, sentence: &str, support: &[&Candidate]) -> bool {
        let said = self.stems(sentence);
        let is_said = |text: &str| self.content_stems(text).iter().any(|stem| said.matches(stem));
        let items = support.iter().map(|source| source.unit.first());
        let labelled = items.filter(|item| item.list.is_some()).filter_map(|item| {
            if !item.is_row() {
                return item.text.split_once(": ");
            }
            let mut cells = item.text.split(" | ").filter_map(|cell| cell.rsplit(": ").next());
            Some((cells.next()?, cells.last()?))
        });
        let labelled = Vec::from_iter(labelled);
        labelled.len() > 1 && labelled.iter().any(|(label, value)| is_said(label) != is_said(value))
    }

    /// Whether it opens "Sam approves" or "Staff get" for "Kim approves" or "Interns get".
    fn replaces_subject(&self, sentence: &str, cited: &str, given: &str) -> bool {
        let language = self.question.language;
        let [subject, verb, ..] = Vec::from_iter(words(sentence))[..] else { return false };
        let is_new = !language.is_stop_word(subject)
            && subject != "Yes"
            && !self.stems(given).matches(&language.stem(&in_digits(subject)));
        let is_subject =
            |word: &str| word.starts_with(char::is_uppercase) && !language.is_stop_word(word);
        let cited = Vec::from_iter(words(cited));
        is_new && cited.windows(2).any(|pair| pair[1] == verb && is_subject(pair[0]))
    }

    /// Whether a "gym membership" is asked for, and the evidence has only a "gym discount".
    fn changes_the_thing(&self, cited: &str, given: &str) -> bool {
        let (language, in_given) = (self.question.language, self.stems(given));
        let compounds = |text: &str| {
            let all = Vec::from_iter(words(text));
            let pairs =
                all.windows(2).filter(|pair| !pair.iter().any(|w| language.is_stop_word(w)));
            Vec::from_iter(pairs.map(|pair| [language.stem(pair[0]), language.stem(pair[1])]))
        };
        let stated = compounds(cited);
        compounds(self.question.query.question_sentence()).iter().any(|[kind, thing]| {
            !in_given.matches(thing) && stated.iter().any(|[same_kind, _]| same_kind == kind)
        })
    }

    fn stems(&self, text: &str) -> Stems {
        self.question.language.stems(&in_digits(text).replace(',', ""))
    }

    fn content_stems(&self, text: &str) -> BTreeSet<String> {
        let (language, text) = (self.question.language, in_digits(text).replace(',', ""));
        language.content_words(&text).into_iter().map(|word| language.stem(word)).collect()
    }
}

/// Whether each figure is the evidence's, the asker's, or a sum of one of each.
fn figures_follow(sentence: &str, cited: &str, question: &str) -> bool {
    let [stated, asked] = [cited, question].map(|text| numbers(&in_digits(text)));
    let values = |figures: &BTreeSet<String>| {
        Vec::from_iter(figures.iter().filter_map(|figure| figure.parse::<f64>().ok()))
    };
    let mut sums = values(&stated);
    for a in values(&stated) {
        for b in values(&asked) {
            sums.extend([a + b, (a - b).abs(), a * b, a / b, b / a, a * b / 100.0]);
        }
    }
    let is_sum = |figure: &String| {
        figure.parse().is_ok_and(|value: f64| sums.iter().any(|sum| (sum - value).abs() < 0.005))
    };
    let follows =
        |figure: &String| stated.contains(figure) || asked.contains(figure) || is_sum(figure);
    numbers(&in_digits(sentence)).iter().all(follows)
}
