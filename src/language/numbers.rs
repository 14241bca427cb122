//! Numbers in digits, normalised so that two texts can be compared.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:[.,:][0-9]+)*|[\p{Sc}%]").expect("a valid pattern"));

/// The text's numbers, currency signs and percent signs. "1,200" is "1200", but "1,5" is not "15".
pub fn numbers(text: &str) -> BTreeSet<String> {
    let plain = |figure: &str| {
        let whole_part = figure.split('.').next().unwrap_or_default();
        let has_thousands = whole_part.split(',').skip(1).all(|group| group.len() == 3);
        if has_thousands { figure.replace(',', "") } else { figure.to_owned() }
    };
    NUMBER.find_iter(text).map(|figure| plain(figure.as_str())).collect()
}
