//! The path from the excerpts to the answer, with a scripted judge.

use std::ops::ControlFlow;

use askbook_models::Cancelled;

use super::Scene;
use super::scripted::Scripted;
use crate::answer::judged::{Case, Writer};
use crate::answer::{Answer, Origin, Settings, Update};

const YES: f32 = 15.0;
const LEAVE: &str = "# Leave\nStaff get 26 days of leave a year. Unused days expire in March.";
const SIX_PAGES: [&str; 6] = ["Alpha.", "Beta.", "Gamma.", "Delta.", "Epsilon.", "Zeta."];

struct Run {
    answer: Answer,
    /// What the listener was told, in order.
    told: Vec<String>,
    model: Scripted,
}

fn run(scene: &Scene, mut model: Scripted, writer: Writer, outdated: &[&str]) -> Run {
    let (excerpts, settings) = (scene.excerpts(&[], outdated), Settings::checked());
    let mut told = Vec::new();
    let answer = case(scene, &excerpts, &settings).answer(&mut model, writer, &mut |update| {
        match update {
            Update::Reading(hits) => told.push(format!("reading {}", hits.len())),
            Update::Evidence(hit) => told.push(hit.path.clone()),
            Update::Sentence(text) | Update::Text(text) => told.push(text.to_owned()),
            Update::Queued(_) | Update::Working => {}
        }
        ControlFlow::Continue(())
    });
    Run { answer: answer.unwrap(), told, model }
}

fn case<'a>(
    scene: &'a Scene,
    excerpts: &'a [crate::answer::gather::Excerpt<'a>],
    settings: &'a Settings,
) -> Case<'a> {
    let example_words = scene.language.stems("");
    Case {
        question: scene.question(),
        shortlist: &[],
        excerpts,
        example_words,
        settings,
        by_cases: &|_| Ok(None),
    }
}

fn liking(words: &'static str) -> Scripted {
    Scripted { log_odds: vec![(words, YES)], ..Scripted::default() }
}

/// The judge accepts the page, and writes the reply.
fn written(question: &str, page: &str, reply: &'static str) -> Run {
    run(&Scene::new(question, &[page]), Scripted { reply, ..liking("Text:") }, Writer::Judge, &[])
}

#[test]
fn the_judge_stops_when_it_is_sure_and_looks_once_more_when_it_finds_nothing() {
    let scene = Scene::new("Which?", &SIX_PAGES);
    for (liked, read, readings) in [("Alpha", 1, 1), ("Gamma", 3, 1), ("Epsilon", 5, 2)] {
        let Run { answer, told, model } = run(&scene, liking(liked), Writer::Nobody, &[]);
        assert_eq!((answer.answer, answer.origin), (format!("{liked}."), Some(Origin::Quoted)));
        assert_eq!((model.read.len(), told.len()), (read, readings));
        assert!(model.written.is_empty());
    }
}

#[test]
fn a_failed_sum_withholds_the_rule_unless_the_askers_figure_only_picks_a_tier() {
    let answer = |page| written("i work 32 hours, what is my budget", page, "Sum: 32 * 999").answer;
    assert!(answer("The budget is $800, and less for part-time staff.").is_refusal());
    assert!(answer("Staff who work 30 hours or more have a budget of $800.").answered);
}

#[test]
fn a_refusal_names_the_nearest_pages_and_is_kind_to_someone_in_distress() {
    let scene = Scene::new("Which?", &SIX_PAGES);
    let plain = run(&scene, liking("Zeta"), Writer::Judge, &[]).answer;
    assert_eq!(plain.reason.unwrap(), "None of the passages found clearly answers this.");
    assert_eq!(Vec::from_iter(plain.nearest.iter().map(|hit| &hit.text)), SIX_PAGES[..3]);
    assert!(plain.confidence.unwrap() < 0.05);

    for pages in [&SIX_PAGES[..], &[]] {
        let kind = run(&Scene::new("Help", pages), liking("sympathy"), Writer::Judge, &[]).answer;
        assert!(!kind.answered && kind.reason.unwrap().starts_with("I'm sorry"));
    }
}

#[test]
fn an_outdated_page_answers_only_where_no_current_one_does() {
    let scene = Scene::new("How much?", &["It is 30 euros.", "It is 45 euros."]);
    let answer = |model| run(&scene, model, Writer::Nobody, &["page-0.md"]).answer;
    let both = Scripted { log_odds: vec![("30", 99.0), ("45", YES)], ..Scripted::default() };
    assert_eq!(answer(both).answer, "It is 45 euros.");
    assert!(answer(liking("30")).notes[0].contains("withdrawn"));
}

#[test]
fn each_sentence_is_told_once_it_has_passed_and_writing_ends_at_the_first_that_fails() {
    let reply = "You get 26 days of leave. Unused days expire in March. Ask Kim for more. So it goes on and on.";
    let Run { answer, told, model } = written("How much holiday?", LEAVE, reply);
    let passed = ["You get 26 days of leave.", "Unused days expire in March."];
    assert_eq!(told, ["reading 1", "page-0.md", passed[0], passed[1]]);
    assert_eq!((answer.answer, answer.origin), (passed.join(" "), Some(Origin::Generated)));
    assert_eq!(answer.citations[0].text, LEAVE.split_once('\n').unwrap().1);
    assert!(!model.written.contains("goes on"));
}

#[test]
fn the_citation_is_the_sentence_that_the_answer_rests_on() {
    let answer = written("When do they run out?", LEAVE, "Unused days expire in March.").answer;
    let [hit] = &answer.citations[..] else { panic!() };
    assert_eq!(hit.text, "Unused days expire in March.");
    assert_eq!(hit.before, "Staff get 26 days of leave a year. ");
}

#[test]
fn an_answer_that_fails_or_is_cut_short_leaves_the_quotation() {
    let cut = Scripted { reply: "You get 26 days of leave", is_cut: true, ..liking("Text:") };
    for Run { answer, told, .. } in [
        written("How much holiday?", LEAVE, "You get 62 days of leave. Unused days expire."),
        run(&Scene::new("How much holiday?", &[LEAVE]), cut, Writer::Judge, &[]),
    ] {
        assert!(answer.answer.starts_with("Staff get 26") && answer.origin == Some(Origin::Quoted));
        assert_eq!(told, ["reading 1", "page-0.md"]);
    }
}

#[test]
fn a_writer_that_does_not_know_makes_a_refusal() {
    for reply in
        ["I don't know.", "The text does not specify sick leave.", "Not covered: sick leave."]
    {
        assert!(written("How much sick leave?", LEAVE, reply).answer.is_refusal(), "{reply}");
    }
}

#[test]
fn a_text_that_the_gate_is_sure_of_and_the_judge_doubts_can_only_give_a_no() {
    let (yes_or_no, no) = ("Can I stay home on Fridays?", "No, all must come in on Fridays.");
    for (question, log_odds, gate, reply, is_answered) in [
        (yes_or_no, -7.0, 1.0, no, true),
        (yes_or_no, -7.0, 1.0, "Yes, all must come in on Fridays.", false),
        (yes_or_no, -7.0, -1.0, no, false),
        (yes_or_no, -12.0, 1.0, no, false),
        ("Who stays home on Fridays?", -7.0, 1.0, no, false),
    ] {
        let (scene, settings) =
            (Scene::new(question, &["All must come in on Fridays."]), Settings::checked());
        let shortlist = scene.ranked(&[("Fridays", gate)]);
        let excerpts = scene.excerpts(&shortlist, &[]);
        let mut model =
            Scripted { log_odds: vec![("Text:", log_odds)], reply, ..Scripted::default() };
        let case = case(&scene, &excerpts, &settings);
        let answer = case.answer(&mut model, Writer::Judge, &mut |_| ControlFlow::Continue(()));
        assert_eq!(answer.unwrap().answered, is_answered, "{question} {log_odds} {gate} {reply}");
    }
}

#[test]
fn a_yes_that_overlooks_the_askers_day_is_written_again_from_the_exception() {
    let page = "You can work remotely three days a week. Everyone comes in on Tuesdays.";
    let reply = "Yes, you can work remotely three days a week.";
    let overlooking = written("can i work remotely on tuesday", page, reply).answer;
    assert_eq!(overlooking.answer, "Everyone comes in on Tuesdays.");
    assert!(!overlooking.trace.prompt.unwrap().contains("three days"));
    assert_eq!(written("can i work remotely", page, reply).answer.answer, reply);
}

#[test]
fn a_part_that_is_not_covered_is_named_only_if_it_was_asked() {
    let question = "leave allowance and parking";
    let answer =
        written(question, LEAVE, "You get 26 days of leave.\nNot covered: parking.").answer;
    assert_eq!(answer.answer, "You get 26 days of leave.");
    assert!(answer.notes[0].ends_with("this part: parking") && answer.unanswered == [question]);
    let other = written(question, LEAVE, "You get 26 days of leave.\nNot covered: the deposit.");
    assert!(other.answer.notes.is_empty());
}

#[test]
fn a_row_that_the_question_names_comes_without_the_rest_of_its_table() {
    let page = "# Fares\n| Route | Price |\n|---|---|\n| Harbour | 12 |\n| Airport | 30 |";
    let reply = "The price of the Airport route is 30.";
    assert_eq!(written("What are the prices to the airport?", page, reply).answer.answer, reply);
    assert!(written("What are the prices?", page, reply).answer.answer.contains("Harbour"));
}

#[test]
fn a_list_that_the_writer_begins_or_samples_is_given_whole_from_the_document() {
    let page = "# Leaving\nTo leave:\n\n1. Tell your lead.\n2. Pack a crate.\n3. Return the key.";
    let steps = "To leave:\n1. Tell your lead.\n2. Pack a crate.\n3. Return the key.";
    for reply in
        ["Do this:\n1. Shout.", "1. Tell your lead.\n2. Go home now.", "Lead: tell\nKey: return"]
    {
        assert_eq!(written("quitting", page, reply).answer.answer, steps);
    }
    let sampled = written("How do I leave?", page, "You tell your lead first.").answer;
    assert_eq!(sampled.answer, format!("You tell your lead first.\n{steps}"));
    assert_eq!(sampled.citations.len(), 1);
    let all = "Tell your lead, pack a crate and return the key.";
    assert_eq!(written("How do I leave?", page, all).answer.answer, steps);
    assert_eq!(written("quitting", page, all).answer.answer, all);
    assert_eq!(
        written("Who gets the key?", page, "You must return the key.").answer.parts.len(),
        1
    );
}

#[test]
fn an_exception_that_the_writer_left_out_follows_the_answer() {
    let page = "The referral bonus is $2,000. This was discontinued in June.";
    let answer = written("How much is the bonus?", page, "The referral bonus is $2,000.").answer;
    assert_eq!(answer.answer, "The referral bonus is $2,000.\nThis was discontinued in June.");
}

#[test]
fn a_named_generator_writes_in_place_of_the_judge() {
    let mut generator = Scripted { reply: "You get 26 days of leave.", ..Scripted::default() };
    let scene = Scene::new("How much holiday?", &[LEAVE]);
    let Run { answer, model, .. } =
        run(&scene, liking("26"), Writer::Generator(&mut generator), &[]);
    assert_eq!(answer.answer, generator.reply);
    assert!(model.written.is_empty() && answer.trace.prompt.unwrap().contains("Staff get 26"));
}

#[test]
fn a_named_generator_that_does_not_know_leaves_the_quotation() {
    let mut generator = Scripted { reply: "I don't know.", ..Scripted::default() };
    let scene = Scene::new("How much holiday?", &[LEAVE]);
    let answer = run(&scene, liking("26"), Writer::Generator(&mut generator), &[]).answer;
    assert!(answer.answer.starts_with("Staff get 26") && answer.origin == Some(Origin::Quoted));
}

#[test]
fn the_listener_can_cancel_at_every_step() {
    let (scene, settings) = (Scene::new("How much holiday?", &[LEAVE]), Settings::checked());
    let excerpts = scene.excerpts(&[], &[]);
    for allowed in 0..6 {
        let mut model = Scripted { reply: "You get 26 days of leave.", ..liking("26") };
        let mut left = 0..allowed;
        let mut listener =
            |_: Update| left.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        let answer =
            case(&scene, &excerpts, &settings).answer(&mut model, Writer::Judge, &mut listener);
        assert!(answer.unwrap_err().is::<Cancelled>(), "{allowed}");
    }
}
