//! What the judge is given to read, and in which order.

use super::Scene;
use crate::answer::gather::Excerpt;

fn sentences(count: usize, word: &str) -> String {
    format!("The {word} walls are painted green every single year. ").repeat(count)
}

fn paths(excerpts: &[Excerpt]) -> Vec<String> {
    excerpts.iter().map(|excerpt| excerpt.whole.passage().path.clone()).collect()
}

#[test]
fn a_short_section_comes_whole_and_once_and_a_long_one_by_its_passage() {
    let page = |count| format!("# Rooms\n{}\n\nKeys hang here.", sentences(count, "hall"));
    let short = Scene::chunked("Where are keys?", &[&page(8)], 40);
    let excerpts = short.excerpts(&[], &[]);
    assert!(short.found.len() > 1 && excerpts.len() == 1);
    assert!(excerpts[0].text.starts_with("Rooms\nThe hall") && excerpts[0].text.ends_with("here."));

    let long = Scene::chunked("Where are keys?", &[&page(30)], 40);
    let shortlist = [long.sentence("Keys")];
    let first = &long.excerpts(&shortlist, &[])[0].text;
    assert!(first.contains("Keys hang") && first.matches("hall").count() < 6, "{first}");
}

#[test]
fn a_list_in_a_long_section_comes_whole_with_its_lead_in() {
    let items =
        String::from_iter((1..=9).map(|at| format!("{at}. Turn valve V{at} to the left.\n")));
    let page = format!("# Boiler\n{}\n\nTo drain it:\n\n{items}", sentences(20, "cellar"));
    let scene = Scene::chunked("How do I drain it?", &[&page], 30);
    let shortlist = [scene.sentence("V7")];
    let text = &scene.excerpts(&shortlist, &[])[0].text;
    assert!(text.starts_with("Boiler\nTo drain it:\n1. Turn") && text.ends_with("V9 to the left."));
}

#[test]
fn a_row_comes_with_the_names_of_its_columns() {
    let rows = String::from_iter((1..=80).map(|at| format!("| Site{at}x | {at} |\n")));
    let page = format!("| Site | Lockers |\n|---|---|\n{rows}");
    let scene = Scene::chunked("Lockers?", &[&page], 30);
    let shortlist = [scene.sentence("Site70x")];
    let text = &scene.excerpts(&shortlist, &[])[0].text;
    assert!(text.contains("Site: Site70x | Lockers: 70") && !text.contains("Site9x"), "{text}");
}

#[test]
fn the_gates_choice_comes_first_and_an_outdated_page_last() {
    let scene = Scene::new("Which?", &["Alpha is old.", "Beta is new.", "Gamma is new."]);
    let shortlist = [scene.sentence("Gamma")];
    let excerpts = scene.excerpts(&shortlist, &["page-0.md"]);
    assert_eq!(paths(&excerpts), ["page-2.md", "page-1.md", "page-0.md"]);
}

#[test]
fn the_judge_is_told_which_of_two_editions_is_current() {
    let scene = Scene::new("Which?", &["# Rules 2028\nAlpha.", "# Rules 2030\nBeta.", "Gamma."]);
    let texts = Vec::from_iter(scene.excerpts(&[], &["page-0.md"]).into_iter().map(|one| one.text));
    assert_eq!(texts[0], "Current edition of Rules 2030\nBeta.");
    assert!(!texts[1..].concat().contains("Current"));
}

#[test]
fn the_second_reading_goes_further_into_the_pages_of_the_first() {
    let pages = ["# A\nOne.\n# B\nFive.", "Two.", "Three.", "Four.", "Six."];
    let mut scene = Scene::new("Which?", &pages);
    scene.found[1..5].rotate_left(1);
    let expected = [0, 1, 2, 0, 3].map(|at| format!("page-{at}.md"));
    assert_eq!(paths(&scene.excerpts(&[], &[])), expected);
}
