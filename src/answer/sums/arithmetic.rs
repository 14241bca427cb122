//! Works out a sum of numbers, percentages, the four operations and brackets.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use regex::Regex;

pub struct Sum {
    pub value: f64,
    /// Each number as it was written, without thousands separators.
    pub operands: Vec<String>,
    /// The sum as a person would write it.
    pub working: String,
}

type Tokens<'a> = Peekable<IntoIter<&'a str>>;

impl Sum {
    /// None if the text holds anything else, or has no finite value.
    pub fn of(text: &str) -> Option<Self> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[0-9]+(,[0-9]{3})*(\.[0-9]+)?%?|[^\s\p{Sc}]").expect("a valid pattern")
        });
        let all = Vec::from_iter(TOKEN.find_iter(text).map(|token| token.as_str()));
        let mut tokens = all.clone().into_iter().peekable();
        let value =
            terms(&mut tokens).filter(|value| value.is_finite() && tokens.peek().is_none())?;
        let numbers = all.iter().filter(|token| token.starts_with(char::is_numeric));
        Some(Self {
            value,
            operands: numbers.map(|number| number.replace([',', '%'], "")).collect(),
            working: all
                .join(" ")
                .replace("( ", "(")
                .replace(" )", ")")
                .replace('*', "×")
                .replace('/', "÷")
                .replace('-', "−"),
        })
    }
}

fn terms(tokens: &mut Tokens) -> Option<f64> {
    let mut value = factors(tokens)?;
    while let Some(sign) = tokens.next_if(|token| ["+", "-"].contains(token)) {
        value += factors(tokens)? * if sign == "+" { 1.0 } else { -1.0 };
    }
    Some(value)
}

fn factors(tokens: &mut Tokens) -> Option<f64> {
    let mut value = operand(tokens)?;
    while let Some(sign) = tokens.next_if(|token| ["*", "×", "/"].contains(token)) {
        value = if sign == "/" { value / operand(tokens)? } else { value * operand(tokens)? };
    }
    Some(value)
}

fn operand(tokens: &mut Tokens) -> Option<f64> {
    match tokens.next()? {
        "(" => terms(tokens).filter(|_| tokens.next() == Some(")")),
        number => {
            let value: f64 = number.replace([',', '%'], "").parse().ok()?;
            Some(if number.ends_with('%') { value / 100.0 } else { value })
        }
    }
}

/// With thousands separators, and at most two decimals. Money has none or both.
pub fn written(value: f64, is_money: bool) -> String {
    let text = format!("{:.2}", value.abs());
    let (whole, decimals) = text.split_once('.').unwrap_or((&text, ""));
    let groups = Vec::from_iter(whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy));
    let decimals =
        if is_money && decimals != "00" { decimals } else { decimals.trim_end_matches('0') };
    let (sign, point) =
        (if value < 0.0 { "-" } else { "" }, if decimals.is_empty() { "" } else { "." });
    format!("{sign}{}{point}{decimals}", groups.join(","))
}

#[cfg(test)]
#[test]
fn a_sum_follows_the_usual_rules_and_anything_else_is_none() {
    let value = |text| Sum::of(text).map(|sum| written(sum.value, false));
    assert_eq!(value("$1,200 - 2 * (100 + 25)").unwrap(), "950");
    assert_eq!(value("40000 * 3.5%").unwrap(), "1,400");
    assert_eq!(value("25 * 3 / 7").unwrap(), "10.71");
    assert_eq!(written(67.5, true), "67.50");
    for other in ["3 months * 2", "1 / 0", "(1 + 2", "1 +", "2 ** 3", ""] {
        assert_eq!(value(other), None, "{other}");
    }
}
