//! A comparison as one self-contained web page.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::{conclusion, report};
use crate::answer::Answer;
use crate::document::Hit;
use crate::eval::compare::{COLUMNS, Comparison};

pub fn page(comparison: &Comparison) -> Result<String> {
    let sources = |hits: &[Hit]| {
        let source = |hit: &Hit| context! { place => hit.place(), score => hit.score, text => hit.text.clone() };
        Value::from_iter(hits.iter().map(source))
    };
    let evidence = comparison.rows.iter().map(|row| {
        context! { given => sources(&row.retrieved), cited => sources(&row.checked.answer.citations) }
    });
    let values = context! {
        comparison => Serde(comparison),
        conclusion => Serde(conclusion::of_comparison(comparison)),
        setup => conclusion::of_setup(&comparison.setup),
        columns => Serde(COLUMNS),
        refusal => Answer::REFUSAL,
        evidence => Value::from_iter(evidence),
    };
    report::page(include_str!("compare.html"), values)
}
