//! Compares weekdays, because the judge accepts a rule about Monday for a question about Tuesday.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

static WEEKDAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(mon|tues|wednes|thurs|fri|satur|sun)days?\b"));
/// A range of days, or a word that says something about the rest of the week.
static COVERS_OTHER_DAYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"days?\s*(to|through|until|[-–—])\s*\w+day|\b(only|except|other|but|week(day|end)s?)\b",
    )
});

/// Whether both name weekdays, and the text says nothing of the question's.
pub fn is_about_another_day(question: &str, text: &str) -> bool {
    let (asked, stated) = (days_in(question), days_in(text));
    let both_name_days = !asked.is_empty() && !stated.is_empty();
    both_name_days && asked.is_disjoint(&stated) && !COVERS_OTHER_DAYS.is_match(text)
}

fn days_in(text: &str) -> BTreeSet<String> {
    WEEKDAY.captures_iter(text).map(|found| found[1].to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_for_one_day_says_nothing_of_another_unless_it_covers_the_week() {
        for (text, expected) in [
            ("Everyone is in on Wednesdays.", true),
            ("Nobody stays home on Monday or Friday.", true),
            ("Everyone is in on Tuesdays.", false),
            ("Everyone is in from Monday to Thursday.", false),
            ("You may stay home only on Fridays.", false),
            ("You may stay home twice a week.", false),
        ] {
            assert_eq!(
                is_about_another_day("Can I stay home on tuesday?", text),
                expected,
                "{text}"
            );
            assert!(!is_about_another_day("Can I stay home?", text));
        }
    }
}
