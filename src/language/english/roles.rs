//! Just enough grammar to tell who does what.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

static GROUP_OF_STAFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b((full|part)[ -]time|fixed[ -]term|permanent|temporary|salaried|hourly|(non-?)?exempt",
        r"|eligible|senior|junior|remote) (team )?(employee|staff|member|worker)",
    ))
});

/// What handbooks call the people who read them.
const AUDIENCE: &str = "employee staff member worker person people parent everyone anyone";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_modal(word: &str) -> bool {
    is_among(word, "will shall should must can may")
}

pub fn precedes_verb(word: &str) -> bool {
    is_modal(word) || is_among(word, "you we to")
}

/// Whether a handbook uses the noun for its audience.
pub fn may_be_the_asker(noun: &str) -> bool {
    is_among(noun.trim_end_matches('s'), AUDIENCE)
}

/// Whether the clause opens as "Staff with five years of service" does, so that the word before
/// its verb is not its subject.
pub fn describes_the_asker(clause: &str) -> bool {
    let opening = Vec::from_iter(clause.split_whitespace().take(3));
    opening.windows(2).any(|pair| may_be_the_asker(pair[0]) && is_among(pair[1], "with who"))
}

/// The words that narrow a text to some of the staff: the "part-time" of "part-time employees".
pub fn groups_of_staff(text: &str) -> impl Iterator<Item = &str> {
    GROUP_OF_STAFF.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}
