//! Whether the asker's own figure falls in the range that a tier states.
//!
//! A small model cannot be trusted to tell that "7 years" lies in "5 to 9 years", so this is worked out here.

use std::sync::LazyLock;

use regex::Regex;

use super::numerals::{NUMBER_WORDS, value_of};
use super::pattern;
use crate::text::words;

const UNIT: &str = r"(year|yr|month|week|day|night|hour|hr|minute|mile|km|kg|euro|dollar|pound|percent|people)s?\b|%";

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    let words = NUMBER_WORDS.join("|");
    pattern(&format!(
        r"(\b(?P<counted>week|month|year)s? )?(?P<sign>[$£€])? ?\b(?P<number>\d+(,\d{{3}})*(\.\d+)?|({words})\b|an?\b)(?P<plus>\+)?(( or (more|fewer|less))?[ -]?(full |calendar |working |business |consecutive |extra )?(?P<unit>{UNIT}))?"
    ))
});
static UNIT_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b{UNIT}")));
static UPPER_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?P<strict>\b(under|below|(less|fewer|shorter) than)|<)\s*$|(\b(up to|(no|not) more than|at most|(in|during) (your|their|the) first)|≤)\s*$",
    )
});
static LOWER_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?P<strict>\b(over|above|(more|longer|greater) than|exceed\w*)|>)\s*$|(\b(at least|after|minimum of)|≥)\s*$",
    )
});
static UPPER_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\S+( \w+){0,4}?) (or|and) (less|fewer|under|below)\b"));
static LOWER_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[$£€\d,.]+(\+| onwards?\b)|^(\S+( \w+){0,4}?) (or|and) (more|over|above|longer)\b")
});
static JOINS_BOUNDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(to|through|[-–—])\s*$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Inside,
    Outside,
    /// The text states no range in a unit that the question gives.
    Unknown,
}

#[derive(Clone, Copy)]
struct Unit {
    dimension: &'static str,
    /// In the dimension's base unit: a year is 12 months.
    size: f64,
}

struct Quantity {
    value: f64,
    unit: Option<Unit>,
    start: usize,
    end: usize,
}

struct Interval {
    dimension: &'static str,
    low: f64,
    high: f64,
}

pub fn fit(question: &str, tier: &str) -> Fit {
    let figures: Vec<Quantity> = quantities(question);
    if figures.iter().all(|figure| figure.unit.is_none()) {
        return Fit::Unknown;
    }
    let mut fit = Fit::Unknown;
    for interval in intervals(tier) {
        for figure in &figures {
            let Some(unit) = figure.unit.filter(|unit| unit.dimension == interval.dimension) else {
                continue;
            };
            if (interval.low..=interval.high).contains(&(figure.value * unit.size)) {
                return Fit::Inside;
            }
            fit = Fit::Outside;
        }
    }
    fit
}

/// Whether the text has a word that makes a range of a single value, as in "version 3 onwards".
pub fn has_open_bound(text: &str) -> bool {
    const OPEN_ENDED: [&str; 12] = [
        "above", "below", "higher", "lower", "later", "earlier", "onwards", "from", "since",
        "until", "before", "after",
    ];
    words(text).any(|word| OPEN_ENDED.contains(&&*word.to_lowercase()))
}

fn unit(name: &str) -> Option<Unit> {
    let (dimension, size) = match name.to_lowercase().trim_end_matches('s') {
        "year" | "yr" => ("months", 12.0),
        "month" => ("months", 1.0),
        "week" => ("days", 7.0),
        "day" | "night" => ("days", 1.0),
        "hour" | "hr" => ("hours", 1.0),
        "minute" => ("hours", 1.0 / 60.0),
        "mile" => ("km", 1.609),
        "km" => ("km", 1.0),
        "kg" => ("kg", 1.0),
        "people" => ("people", 1.0),
        "percent" | "%" => ("percent", 1.0),
        "euro" | "dollar" | "pound" | "$" | "£" | "€" => ("money", 1.0),
        _ => return None,
    };
    Some(Unit { dimension, size })
}

fn quantities(text: &str) -> Vec<Quantity> {
    let quantity = |found: regex::Captures| {
        let number = found.name("number")?;
        let written = number.as_str().to_lowercase();
        let start = found.name("sign").unwrap_or(number).start();
        // As in "week 12".
        let counted = found.name("counted").filter(|_| written.starts_with(char::is_numeric));
        let name = found.name("sign").or(found.name("unit")).or(counted);
        let unit = name.and_then(|name| unit(name.as_str()));
        let value = match value_of(&written) {
            Some(value) => value as f64,
            // "A year" is a figure in "over a year", and a rate in "20 days a year".
            None if written.starts_with('a') => {
                let before = &text[..start];
                let is_bound = UPPER_BEFORE.is_match(before) || LOWER_BEFORE.is_match(before);
                if !is_bound || unit.is_none() {
                    return None;
                }
                1.0
            }
            None => written.replace(',', "").parse().ok()?,
        };
        Some(Quantity { value, unit, start, end: found.get_match().end() })
    };
    QUANTITY.captures_iter(text).filter_map(quantity).collect()
}

fn intervals(text: &str) -> Vec<Interval> {
    /// Moves a strict bound off the figure itself.
    const EPSILON: f64 = 1e-6;
    /// "At least 20 but fewer than 30" is one interval if its figures are no further apart.
    const MOST_BYTES_BETWEEN: usize = 30;
    let figures = quantities(text);
    let mut intervals: Vec<Interval> = Vec::new();
    let mut open_end: Option<usize> = None;
    let mut figures = figures.iter().peekable();
    while let Some(figure) = figures.next() {
        let (before, onwards) = (&text[..figure.start], &text[figure.start..]);
        let next = figures.peek().filter(|next| next.start - figure.end <= MOST_BYTES_BETWEEN);
        let is_span = next.is_some_and(|next| {
            let between = &text[figure.end..next.start];
            let is_between_and = between == " and " && before.to_lowercase().ends_with("between ");
            JOINS_BOUNDS.is_match(between) || is_between_and
        });
        // A figure with no unit has that of its other bound, or else that of its column's name.
        let cell = before.rsplit(" | ").next().unwrap_or_default();
        let of_column = || unit(UNIT_WORD.find(cell.rsplit_once(": ")?.0)?.as_str());
        let shares_unit =
            is_span || next.is_some_and(|next| UPPER_BEFORE.is_match(&text[..next.start]));
        let of_other_bound = next.filter(|_| shares_unit).and_then(|next| next.unit);
        let Some(Unit { dimension, size }) = figure.unit.or(of_other_bound).or_else(of_column)
        else {
            continue;
        };
        let value = figure.value * size;
        let margin =
            |found: regex::Captures| if found.name("strict").is_some() { EPSILON } else { 0.0 };

        let (low, high) = if let Some(top) = figures.next_if(|_| is_span) {
            (value, top.value * top.unit.map_or(size, |unit| unit.size))
        } else if let Some(found) = UPPER_BEFORE.captures(before) {
            (f64::MIN, value - margin(found))
        } else if let Some(found) = LOWER_BEFORE.captures(before) {
            (value + margin(found), f64::MAX)
        } else if LOWER_AFTER.is_match(onwards) {
            (value, f64::MAX)
        } else if UPPER_AFTER.is_match(onwards) {
            (f64::MIN, value)
        } else {
            continue;
        };
        let follows_lower_bound =
            open_end.is_some_and(|end| figure.start - end <= MOST_BYTES_BETWEEN);
        let may_close_last = follows_lower_bound && low == f64::MIN;
        match intervals.last_mut() {
            Some(last) if may_close_last && last.dimension == dimension && last.low < high => {
                last.high = high;
            }
            _ => intervals.push(Interval { dimension, low, high }),
        }
        open_end = (high == f64::MAX).then_some(figure.end);
    }
    intervals
}

#[cfg(test)]
mod tests {
    use super::Fit::*;
    use super::*;

    #[test]
    fn a_figure_falls_inside_one_tier_and_outside_the_others() {
        for (question, tier, expected) in [
            ("I've been here 7 years", "5 to 9 years: 25 days", Inside),
            ("I've been here 7 years", "Under 5 years: 20 days", Outside),
            ("I've been here five years", "Under 5 years: 20 days", Outside),
            ("after 18 months", "Staff with more than a year of service", Inside),
            ("after 7 years", "Years of service: 3-6 | Days: 22", Outside),
            ("after 12 years", "Years of service: 10+ | Days: 30", Inside),
            ("I work 35 hours a week", "at least 20 but fewer than 30 hours", Outside),
            ("I work 25 hrs/week", "at least 20 but fewer than 30 hours", Inside),
            ("I'm in week 12", "Weeks 9 to 20: half pay", Inside),
            ("I'm in week 12", "Week 21 onwards: no pay", Outside),
            ("I work 32 hours", "30 or more hours a week", Inside),
            ("a $1,400 laptop", "Between $500 and $2,000, a director approves.", Inside),
            ("a 300 euro chair", "Purchases of €250 or less need no approval.", Outside),
            ("I've been here 7 years", "Staff get up to 20 days a year.", Unknown),
            ("How much leave do I get?", "Under 5 years: 20 days", Unknown),
        ] {
            assert_eq!(fit(question, tier), expected, "{question} / {tier}");
        }
    }
}
