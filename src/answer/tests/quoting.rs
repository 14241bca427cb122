//! One sentence, with the context that keeps its meaning.

use super::Scene;
use crate::answer::expand::{Quotation, Warning, expand};
use crate::answer::question::Question;

fn quotation(question: &str, page: &str, words: &str) -> Quotation {
    let scene = Scene::new(question, &[page]);
    expand(&scene.sentence(words), scene.question())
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
