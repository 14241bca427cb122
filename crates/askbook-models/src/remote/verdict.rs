//! How sure a server's model is of a yes or a no.

/// For a server that gives no probabilities. Each is about the median of the default judge's.
const PLAIN_YES: f32 = 5.0;
const PLAIN_NO: f32 = -10.0;

/// `likeliest` has the log-probabilities of the likeliest first tokens of `reply`, if the server
/// gave them. A reply that is neither a yes nor a no counts as a no.
pub fn yes_log_odds(reply: &str, likeliest: &[(String, f32)]) -> f32 {
    let of = |word: &str| {
        let spellings = likeliest.iter().filter(|(token, _)| first_word(token) == word);
        spellings.map(|(_, log)| log.exp()).reduce(|a, b| a + b).map(|sum| sum.max(1e-30).ln())
    };
    // A token that is not listed is at most as likely as the last that is.
    let unlisted = likeliest.iter().map(|(_, log)| *log).fold(0.0, f32::min);
    match (first_word(reply).as_str(), of("yes"), of("no")) {
        ("yes" | "no", yes, no) if yes.or(no).is_some() && likeliest.len() > 1 => {
            yes.unwrap_or(unlisted) - no.unwrap_or(unlisted)
        }
        ("yes", ..) => PLAIN_YES,
        _ => PLAIN_NO,
    }
}

fn first_word(text: &str) -> String {
    let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.next().unwrap_or_default().to_lowercase()
}

#[cfg(test)]
#[test]
fn the_odds_come_from_the_probabilities_or_else_from_the_word() {
    let odds = |reply, listed: &[(&str, f32)]| {
        let listed = Vec::from_iter(listed.iter().map(|(token, p)| ((*token).to_owned(), p.ln())));
        yes_log_odds(reply, &listed).exp()
    };
    assert!(
        (odds("Yes.", &[("Yes", 0.5), (" yes", 0.1), ("No", 0.2), ("Not", 0.1)]) - 3.0).abs()
            < 1e-4
    );
    assert!((odds("No", &[("No", 0.8), ("The", 0.01)]) - 0.0125).abs() < 1e-4);
    assert!(odds("**Yes**", &[("**", 0.9), ("The", 0.01)]) > 100.0);
    assert!(odds("yes", &[]) > 100.0 && odds("No.", &[]) < 0.01 && odds("Perhaps", &[]) < 0.01);
}
