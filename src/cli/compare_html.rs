//! A comparison as one self-contained web page.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::compare::{caption, evidence};
use super::terminal::safe;
use crate::eval::compare::{COLUMNS, Comparison};

pub fn page(comparison: &Comparison) -> Result<String> {
    let evidence: Vec<Vec<String>> = comparison.rows.iter().map(evidence).collect();
    let values = context! {
        comparison => Serde(comparison),
        caption => caption(comparison),
        columns => Serde(COLUMNS),
        evidence => Serde(evidence),
    };
    // The name's extension switches on HTML escaping.
    let page = Environment::new().render_named_str(
        "compare.html",
        include_str!("compare.html"),
        values,
    )?;
    Ok(safe(&page) + "\n")
}
