//! The HTML reports of `eval` and `compare`.

use crate::scratch::*;

const QUESTIONS: &str = "question,answers
How many days of leave do staff get?,26
Who painted Guernica?,
Where is the <b>gym</b>?,<script>basement
";

fn handbook() -> Scratch {
    let scratch = Scratch::new(&[("leave.md", "Full-time staff get 26 days of leave.")]);
    scratch.write("q.csv", QUESTIONS);
    scratch
}

#[track_caller]
fn read_page(scratch: &Scratch) -> String {
    let page = std::fs::read_to_string(scratch.path("r.html")).unwrap();
    for raw in ["<script", "<b>", "src=", "href=", "url("] {
        assert!(!page.contains(raw), "{raw} in {page}");
    }
    page
}

#[test]
fn the_eval_report_has_the_changes_the_plot_and_the_failures() {
    let scratch = handbook();
    let saved = scratch.json(&["eval", "q.csv", "--html", "r.html"]);
    let page = read_page(&scratch);
    holds(&page, &["got 2 right and 0 wrong, and missed 1", "<svg", "<polyline", "that failed"]);
    holds(&page, &["that failed", "&lt;b&gt;gym", "&lt;script&gt;basement", "No passage"]);
    // What the declined questions would have come to with no threshold is not known.
    assert!(page.contains(">0.95</th>") && !page.contains(">0.00</th>"), "{page}");
    assert!(!page.contains("What changed"));

    scratch.write("saved.json", saved.to_string());
    scratch.write("docs/leave.md", "Full-time staff get 21 days of leave.");
    let options = ["eval", "q.csv", "--html", "r.html", "--against", "saved.json", "--calibrate"];
    assert_eq!(scratch.run(&[&options[..], &ON_DOCS].concat()).code, 1);
    let page = read_page(&scratch);
    holds(&page, &["1 got worse and 0 got better", "26 days", "21 days", "Too few questions"]);
    holds(&page, &[">0.00</th><td>0%</td><td>100%</td>"]);
}

#[test]
fn calibrate_suggests_nothing_from_too_few_questions() {
    let scratch = handbook();
    let text = scratch.run(&[&["eval", "q.csv", "--calibrate"], &ON_DOCS[..]].concat()).out;
    assert!(text.contains("Too few questions") && !text.contains("Suggested"), "{text}");
    let calibration = &scratch.json(&["eval", "q.csv", "--calibrate"])["calibration"];
    assert!(
        calibration["too_few_questions"] == true && calibration["suggested_min_score"].is_f64()
    );
}

#[test]
fn a_report_replaces_no_other_file_and_a_bad_place_is_named_before_the_run() {
    let scratch = handbook();
    scratch.run(&["eval", "--html", "q.csv"]).fails_with(&["not a report", "report.html"]);
    assert_eq!(std::fs::read_to_string(scratch.path("q.csv")).unwrap(), QUESTIONS);
    scratch.run(&["eval", "--html", "gone/r.html"]).fails_with(&["folder does not exist"]);
}

#[test]
fn the_comparison_concludes_explains_its_terms_and_says_what_it_left_out() {
    let scratch = handbook();
    scratch.write("one.csv", "question,answers\nHow many days of leave do staff get?,26\n");
    let options = ["compare", "Is it <b>?", "--questions", "one.csv", "--max-tokens", "8"];
    let run = scratch.run(&[&options[..], &["--output", "r.html"], &ON_DOCS].concat());
    assert_eq!(run.code, 0, "{}", run.err);
    let expected = [
        "Of 1 graded question",
        "(Checked) got 1 right and 0 wrong",
        "leave out 1 question with no known answer",
        "RAG stands for",
        "<dt>Checked</dt>",
        "cosine</strong> says",
        "not in the totals",
    ];
    holds(&read_page(&scratch), &expected);
}
