//! Just enough grammar to tell who does what.

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_modal(word: &str) -> bool {
    is_among(word, "will shall should must can may")
}

pub fn precedes_verb(word: &str) -> bool {
    is_modal(word) || is_among(word, "you we to")
}

/// Whether a handbook uses the noun for its readers.
pub fn may_be_the_asker(noun: &str) -> bool {
    is_among(noun.trim_end_matches('s'), "employee staff member worker people parent everyone")
}
