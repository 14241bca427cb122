//! Lists, tables, procedures and code, which are quoted whole.

use super::Scene;
use crate::answer::Part;
use crate::answer::expand::{Warning, expand, only_introduces};
use crate::answer::tier::matching_tier;
use crate::answer::unit::Shape;

fn quoted(question: &str, page: &str, shape: Shape, words: &str) -> String {
    let scene = Scene::new(question, &[page]);
    expand(&scene.unit(shape, words), scene.question()).text()
}

#[test]
fn a_procedure_runs_across_its_sub_headings_and_stops_at_the_next_subject() {
    let page = "# Desk\n## Moving\n### 1. Pack\nUse a crate.\n### 2. Label\nWrite your name.\n## Chairs\nAsk us.";
    assert_eq!(
        quoted("How do I move desks?", page, Shape::Steps, "crate"),
        "1. Pack\nUse a crate.\n2. Label\nWrite your name."
    );
}

#[test]
fn steps_that_a_remark_interrupts_are_one_procedure() {
    let page =
        "# Leaving\n1. Tell us.\n2. Pack.\n\nCrates are in the cellar.\n\n3. Hand in your key.";
    let text = quoted("How do I leave?", page, Shape::List, "Tell us");
    assert!(text.starts_with("1. Tell us.") && text.ends_with("3. Hand in your key."), "{text}");
}

#[test]
fn a_list_grows_into_its_procedure_only_if_it_is_numbered_and_steps_are_asked_for() {
    let page = "# Moving\n## 1. Pack\n1. Fetch a crate.\n2. Fill it.\n## 2. Label\n- Your name\n- Your room";
    assert!(quoted("How do I move?", page, Shape::List, "crate").ends_with("Your room"));
    assert!(quoted("What is packed?", page, Shape::List, "crate").ends_with("Fill it."));
    assert!(!quoted("How do I move?", page, Shape::List, "Your name").contains("crate"));
}

#[test]
fn a_schedule_is_whole_unless_the_askers_case_picks_a_line() {
    let page = "# Leave\nLeave grows with service:\n\n- Under 3 years: 20 days\n- 3 to 9 years: 25 days\n- 10 years or more: 30 days";
    let days = |question| {
        let text = quoted(question, page, Shape::Sentence, "25 days");
        ["20", "25", "30"].map(|days| text.contains(days))
    };
    assert_eq!(days("How much leave do I get?"), [true, true, true]);
    assert_eq!(days("I have been here 6 years. How much leave do I get?"), [false, true, false]);
    assert_eq!(days("I have been here 12 years. How much leave do I get?"), [true, true, true]);
    assert_eq!(days("Does leave grow?"), [false, true, false]);
}

#[test]
fn a_schedule_is_a_short_list_in_which_two_thirds_of_the_items_have_a_numeric_label() {
    let is_whole = |question: &str, others: &str| {
        let page = format!("Our 2 rates:\n\n- Band 1, juniors: low pay\n{others}");
        quoted(question, &page, Shape::Sentence, "low pay").lines().count() > 1
    };
    let tiers = |count: usize| "- Band 2: high pay\n".repeat(count);
    let plain = |count: usize| "- Others: 9 euros\n".repeat(count);
    let long_label = format!("- Band 2 {}: high pay", "and so on ".repeat(5));
    for (others, expected) in [
        (tiers(1), true),
        (tiers(7), true),
        (tiers(8), false),
        (tiers(1) + &plain(1), true),
        (tiers(3) + &plain(2), true),
        (tiers(2) + &plain(2), false),
        (plain(1), false),
        (long_label, false),
        (String::new(), false),
        // Neither an item's further sentences nor its sub-items count as items.
        ("- Band 2: high pay. It rises. It is taxed.".to_owned(), true),
        (tiers(1) + "  - by bank\n  - monthly", true),
    ] {
        assert_eq!(is_whole("What is the rate?", &others), expected, "{others}");
    }
    assert!(!is_whole("What is the rate for juniors?", &tiers(1)));
}

#[test]
fn a_table_keeps_its_columns_and_a_row_keeps_their_names() {
    let page = "# Days off\n| Day | Date |\n|---|---|\n| Founders | 3 May |\n| Harvest | |\n| Yule | 21 December |";
    let scene = Scene::new("What days do we get off?", &[page]);
    let whole = expand(&scene.unit(Shape::List, "Yule"), scene.question());
    let Some(Part::Table { columns, rows }) = whole.parts.last() else {
        panic!("no table in {:?}", whole.parts);
    };
    assert_eq!(columns, &["Day", "Date"]);
    assert_eq!(rows, &[["Founders", "3 May"], ["Harvest", ""], ["Yule", "21 December"]]);
    assert_eq!(
        quoted("When is Yule?", page, Shape::Sentence, "Yule"),
        "Day: Yule | Date: 21 December"
    );
}

#[test]
fn code_comes_with_its_lead_in_and_keeps_its_case_and_indents() {
    let page =
        "# Search\nFor a literal, run:\n\n```\nfind -F word \\\n  -f list\n```\n\nThat is all.";
    let scene = Scene::new("How do I search for a literal?", &[page]);
    assert!(only_introduces(&scene.sentence("literal").unit, scene.question()));
    assert_eq!(
        expand(&scene.unit(Shape::Code, "find"), scene.question()).parts,
        [
            Part::text("For a literal, run:"),
            Part::Code { text: "find -F word \\\n  -f list".into() }
        ]
    );
}

#[test]
fn a_sentence_only_introduces_if_it_needs_the_list_or_code_after_it() {
    let (list, code) = ("\n\n- a pen\n- a pad", "\n\n```\nmake\n```");
    let (what, how, how_many) = ("What is needed?", "How do I build?", "How many things?");
    for (question, sentence, after, expected) in [
        (what, "You need these:", list, true),
        (what, "You need", list, true),
        (what, "The following are needed.", list, true),
        (what, "Receipts below 25 euros are not needed.", list, false),
        (what, "You need these:", "\n\nAsk Kim.", false),
        (what, "- You need", "\n  - a pen\n  - a pad", false),
        (what, "- You need:", "\n  - a pen\n  - a pad", true),
        (what, "You need 2 things:", list, true),
        (how_many, "You need 2 things:", list, false),
        (how_many, "You need two things:", list, true),
        ("How long is it?", "You need form 7:", list, true),
        (what, "You need to run:", code, true),
        (what, "You need a compiler.", code, false),
        (how, "You need a compiler.", code, true),
        (how, "You need a compiler.", "", false),
    ] {
        let scene = Scene::new(question, &[&format!("{sentence}{after}")]);
        let found = only_introduces(&scene.sentence("need").unit, scene.question());
        assert_eq!(found, expected, "{question} {sentence}{after}");
    }
}

#[test]
fn a_list_keeps_its_title_and_a_sentence_that_revises_it() {
    let list = |page: &str| quoted("What is served?", page, Shape::List, "tea");
    assert_eq!(list("# Drinks\n- tea\n- milk\n\nAsk Kim."), "Drinks:\n- tea\n- milk");
    let revised = list("# Drinks\n- tea\n- milk\n\nBut not today.");
    assert_eq!(revised, "Drinks:\n- tea\n- milk\nBut not today.");
    let nested = "# Drinks\nWe serve:\n\n- hot ones:\n  - tea\n  - milk\n- cold ones";
    let scene = Scene::new("What is served hot?", &[nested]);
    let mut inner = scene.sentence("tea");
    inner.unit = inner.unit.own_list().unwrap();
    let text = expand(&inner, scene.question()).text();
    assert_eq!(text, "We serve:\n- hot ones:\n  - tea\n  - milk");
}

#[test]
fn a_list_that_is_too_long_says_how_many_items_are_left_out() {
    let items: String =
        (1..=60).map(|at| format!("- Tool {at} is in the red box by the door\n")).collect();
    let scene = Scene::new("What are the tools?", &[&format!("# Tools\nWe have:\n\n{items}")]);
    let quotation = expand(&scene.unit(Shape::List, "Tool 1 "), scene.question());
    let shown = quotation.parts.iter().filter(|part| matches!(part, Part::Item { .. })).count();
    let Some(Warning::ItemsLeftOut { count, first, .. }) = &quotation.warning else {
        panic!("no warning after {shown} items");
    };
    assert_eq!(shown + count, 60);
    assert!(first.text.starts_with(&format!("Tool {} ", shown + 1)));
    assert!(quotation.text().ends_with(&format!("and {count} more")));
}

#[test]
fn the_askers_figure_picks_its_tier_from_the_whole_schedule_or_from_another_tier() {
    let gifts = "It depends on the value:\n\n- Under £30: keep it\n- £30 to £120: record it\n- Over £120: decline it";
    let rules = "For gifts:\n\n- Say thanks\n- Over £50, record it\n- Never take cash";
    let longer = "Gifts:\n\n- Under £30: keep it\n- Over £30: record it. Then share it.";
    for (page, shape, chosen, value, tier) in [
        (gifts, Shape::List, "keep", "£60", Some("£30 to £120: record it")),
        (gifts, Shape::Sentence, "keep", "£200", Some("Over £120: decline it")),
        (gifts, Shape::List, "keep", "a lot", None),
        (rules, Shape::List, "thanks", "£60", None),
        (longer, Shape::List, "keep", "£60", None),
    ] {
        let scene = Scene::new(&format!("I got a gift worth {value}. What do I do?"), &[page]);
        let found = matching_tier(&scene.unit(shape, chosen), scene.question());
        assert_eq!(found.map(|item| item.text).as_deref(), tier, "{value} in {page}");
    }
}

#[test]
fn one_step_with_its_sub_items_does_not_pass_for_the_list_that_was_asked_for() {
    let page = "# Arrival\n1. Prepare:\n   - a desk\n   - a chair\n2. Send a letter.";
    let scene = Scene::new("List the steps before arrival", &[page]);
    let sub_items = scene.sentence("desk").unit.own_list().unwrap();
    let candidate = scene.sentence("desk").narrowed(sub_items, scene.question());
    assert!(expand(&candidate, scene.question()).text().ends_with("2. Send a letter."));
}
