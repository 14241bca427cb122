//! One sentence, with the context that keeps its meaning.

use super::Scene;
use crate::answer::candidate::Candidate;
use crate::answer::expand::{MAX_QUOTE_WORDS, Quotation, Warning, expand};
use crate::answer::question::Question;
use crate::answer::shorten::word_count;

fn quotation(question: &str, page: &str, words: &str) -> Quotation {
    let scene = Scene::new(question, &[page]);
    expand(&scene.sentence(words), scene.question())
}

fn filler(words: usize) -> String {
    vec!["green"; words].join(" ")
}

#[test]
fn an_item_keeps_a_lead_in_or_heading_that_it_completes_or_that_reverses_it() {
    for (page, expected) in [
        ("# Menu\nWe pay for:\n\n- wine", "We pay for: wine"),
        ("# Menu\nWe pay for the following.\n\n- wine", "wine"),
        (
            "# Menu\nWe never pay for the following.\n\n- wine",
            "We never pay for the following. wine",
        ),
        ("# Menu\nWe never pay late.\n\n- wine", "wine"),
        ("# We pay for:\n- wine", "We pay for: wine"),
        ("# Banned\n- wine", "Banned: wine"),
        ("# Menu\n- wine", "wine"),
        ("# Banned\nWe serve wine.", "We serve wine."),
    ] {
        assert_eq!(quotation("What is paid for?", page, "wine").text(), expected);
    }
}

#[test]
fn a_short_reply_keeps_the_question_in_its_heading() {
    let (long, yes) = ("We pay for wine at any dinner.", "Yes, we pay for wine at dinner.");
    for (reply, keeps_heading) in [("We pay for wine at dinner.", true), (yes, true), (long, false)]
    {
        let text =
            quotation("What is paid for?", &format!("# Is it paid?\n{reply}"), "wine").text();
        assert_eq!(text.starts_with("Is it paid? "), keeps_heading, "{text}");
    }
}

#[test]
fn a_pronoun_keeps_the_sentence_that_it_refers_to() {
    let text =
        quotation("When do badges expire?", "You get a badge. It expires in May.", "May").text();
    assert_eq!(text, "You get a badge. It expires in May.");
}

#[test]
fn an_exception_follows_its_rule() {
    let (when, whether) = ("When may poodles come?", "Can poodles come?");
    for (question, next, follows) in [
        (when, " However, the lab is closed.", true),
        (when, "\n\nHowever, the lab is closed.", true),
        (when, "\n\n- However, the lab is closed.", false),
        (when, " Cats stay home.", false),
        (when, " Poodles may not.", true),
        (when, "\n\nPoodles may not.", false),
        (when, " Terriers may not.", false),
        (when, " Poodles stay home.", false),
        (whether, " Poodles stay home.", true),
    ] {
        let quoted = quotation(question, &format!("Dogs may come.{next}"), "Dogs");
        assert_eq!(quoted.text().ends_with(next.trim()), follows, "{question}{next}");
        assert_eq!(quoted.unit.sentences().len(), if follows { 2 } else { 1 });
        assert_eq!(quoted.has_exception, follows);
    }
}

#[test]
fn an_exception_stays_with_its_own_item() {
    let within = quotation("When?", "- Dogs may come. But not today.\n- Cats may.", "Dogs");
    assert_eq!(within.text(), "Dogs may come. But not today.");
    let after = quotation("When?", "- Cats may.\n- Dogs may come.\n\nBut not today.", "Dogs");
    assert_eq!(after.text(), "Dogs may come.");
}

#[test]
fn an_exception_that_does_not_fit_leaves_a_warning() {
    let page = |words: usize| format!("Dogs are {}. But not today.", filler(words - 5));
    let fitting = quotation("When?", &page(MAX_QUOTE_WORDS), "Dogs");
    assert!(fitting.text().ends_with("today.") && fitting.warning.is_none());
    let too_long = quotation("When?", &page(MAX_QUOTE_WORDS + 1), "Dogs");
    assert!(too_long.text().ends_with("green."));
    assert_eq!(too_long.warning, Some(Warning::ConditionLeftOut));
}

#[test]
fn a_long_sentence_is_cut_around_its_answer_and_warns_of_a_lost_condition() {
    for (opening, warning) in [("If", Some(Warning::ConditionLeftOut)), ("For", None)] {
        let page = format!("{opening} {} dogs pay 9 euros.", filler(60));
        let scene = Scene::new("What do dogs pay?", &[&page]);
        let span = page.find('9').map(|at| at..at + 1);
        let quoted = expand(&Candidate { span, ..scene.sentence("dogs") }, scene.question());
        assert!(quoted.text().starts_with('…') && quoted.text().ends_with("9 euros."));
        assert_eq!((word_count(&quoted.text()), quoted.warning), (MAX_QUOTE_WORDS, warning));
    }
}

#[test]
fn a_long_lead_in_keeps_its_end_and_at_least_a_third_of_the_room() {
    for (item_words, lead_in_words) in [(9, 40), (45, 16)] {
        let page = format!("We {} pay:\n\n- Wine {}", filler(50), filler(item_words - 1));
        let text = quotation("What is paid?", &page, "Wine").text();
        let (lead_in, _) = text.split_once("Wine").unwrap();
        assert!(lead_in.ends_with("pay: "), "{text}");
        assert_eq!((word_count(lead_in), word_count(&text)), (lead_in_words, MAX_QUOTE_WORDS));
    }
}

#[test]
fn an_antecedent_is_the_first_thing_to_go() {
    let text = |words: usize| {
        let page = format!("Badges are {}. They expire soon.", filler(words - 5));
        quotation("When do they expire?", &page, "expire").text()
    };
    assert!(text(MAX_QUOTE_WORDS).starts_with("Badges"));
    assert_eq!(text(MAX_QUOTE_WORDS + 1), "They expire soon.");
}

#[test]
fn a_figure_from_an_example_comes_with_a_warning() {
    for (page, warning) in [
        ("For example, Kim gets 9 days.", Some(Warning::Example)),
        ("Suppose you start in May. Work begins. You get 9 days.", Some(Warning::Example)),
        ("Suppose you start in May.\n\nYou get 9 days.", None),
    ] {
        assert_eq!(quotation("How many days?", page, "9 days").warning, warning, "{page}");
    }
}

#[test]
fn no_english_rule_adds_to_a_quotation_in_another_language() {
    let scene = Scene::new("Wann?", &["# No\n- Example eins. But zwei.\n- drei"]);
    let question = Question::new(&scene.query, &scene.language, false);
    let quoted = expand(&scene.sentence("eins"), question);
    assert_eq!((quoted.text().as_str(), quoted.warning), ("Example eins.", None));
}
