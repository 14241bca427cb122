//! Each command's output, exit codes and errors.

use serde_json::{Value, json};

use crate::scratch::*;

const VACATION: &str = "How many vacation days do Nordwind employees get?";
const TINY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tiny-qwen2");

fn has_fields(value: &Value, fields: &str) {
    for field in fields.split(' ') {
        assert!(value.get(field).is_some(), "no {field} in {value}");
    }
}

#[test]
fn the_sample_answers_with_its_source_in_both_pipelines() {
    let scratch = Scratch::new(&[]);
    for pipeline in ["checked", "basic"] {
        let run = scratch.run(&["ask", VACATION, "--pipeline", pipeline]);
        holds(&run.out, &["28", "Source: time-off.md:"]);
        holds(&run.out, &["28 paid vacation days"]);
        holds(&run.err, &["sample handbook"]);
    }
    let answer = scratch.run(&[&["ask", VACATION, "--json"], &SMALL_JUDGE[..]].concat()).json();
    has_fields(&answer, "question answer answered origin reason citations model seconds");
    let quoted = scratch.run(&["ask", VACATION, "--json"]).json();
    has_fields(&quoted["citations"][0], "id document path line page heading text score");
    assert_eq!((&answer["model"], &answer["sample"]), (&json!(GENERATOR), &json!(true)));
}

/// On x86 the portable kernel has no fused multiply-add, so its scores differ a little.
#[test]
fn the_portable_kernel_gives_the_same_answer_and_nearly_the_same_scores() {
    let scratch = Scratch::new(&[]);
    let [(fastest, fastest_score), (portable, portable_score)] = ["", "portable"].map(|kernel| {
        let mut command = scratch.command(&["ask", VACATION, "--json"]);
        let mut answer = finish(command.env("ASKBOOK_KERNEL", kernel), "").json();
        answer["seconds"].take();
        let confidence = answer["confidence"].take();
        assert_eq!(answer["citations"][0]["score"].take(), confidence);
        (answer, confidence.as_f64().unwrap())
    });
    assert_eq!(fastest, portable);
    assert!((fastest_score - portable_score).abs() < 0.002, "{portable_score} for {fastest_score}");
    let speed = finish(
        scratch.command(&["bench", "--model", TINY, "--json"]).env("ASKBOOK_KERNEL", "portable"),
        "",
    )
    .json();
    assert_eq!(speed["kernel"], "portable");
    has_fields(&speed, "model prompt_tokens_per_second generated_tokens_per_second");
}

#[test]
fn the_basic_prompt_has_the_rule_and_then_the_sentences() {
    let scratch = Scratch::new(&[("a.md", "The van is red. The bike is blue. Soup is at noon.")]);
    let prompt = |extra: &[&str]| {
        scratch
            .run(
                &[
                    &["ask", "What colour is the van?", "--pipeline", "basic", "--show-prompt"],
                    &ON_DOCS[..],
                    extra,
                ]
                .concat(),
            )
            .err
    };
    let system = "Answer in one short sentence.\nIf the answer is not in the context, say \"I don't know\".\nUse only this context:\nThe van is red.\nThe bike is blue.<|im_end|>";
    holds(&prompt(&[]), &[system, "user\nWhat colour is the van?<|im_end|>"]);
    assert!(!prompt(&["--no-rule"]).contains("know") && !prompt(&["--no-rag"]).contains("red"));
    scratch.write("own.jinja", "Facts: {{ context | join(' ') }}");
    holds(
        &prompt(&["--prompt", "own.jinja", "-k", "1"]),
        &["system\nFacts: The van is red.<|im_end|>", "What colour"],
    );
}

#[test]
fn evidence_that_does_not_fit_is_dropped_and_not_cited() {
    let page: String =
        (0..40).map(|at| format!("Locker {at} is by the stairs on floor {at}. ")).collect();
    let scratch = Scratch::new(&[("a.md", &page)]);
    let basic = ["--model", TINY, "--pipeline", "basic", "-k", "40", "--max-tokens", "8"];
    let answer = scratch.json(&[&["ask", "Where is locker 7?"], &basic[..]].concat());
    assert!((2..30).contains(&answer["citations"].as_array().unwrap().len()), "{answer}");
    holds(&answer["notes"].to_string(), &["cut short"]);
    scratch
        .run(&[&["ask", &"Where is it? ".repeat(120)], &basic[..], &ON_DOCS].concat())
        .fails_with(&["has room for", "shorter question"]);
}

#[test]
fn compare_shows_four_pipelines_in_every_format() {
    let scratch = Scratch::new(&[]);
    let comparison = scratch.run(&["compare", "--json"]).json();
    let rows = comparison["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 5);
    has_fields(&rows[0], "question truth without_rag with_rag with_rule checked");
    for (row, truth) in rows.iter().zip(["28", "Kestrel", "Wednesday"]) {
        says(&row["checked"], &[truth]);
        assert_eq!(row["without_rag"]["citations"], json!([]));
    }
    rows[3..].iter().for_each(|row| declines(&row["checked"]));
    holds(
        &scratch.run(&["compare", VACATION]).out,
        &["sample handbook", "Without RAG", "Checked", "28", "cosine 0."],
    );
}

#[test]
fn escape_codes_and_markup_are_shown_as_text() {
    let scratch = Scratch::new(&[(
        "\x1b[31m<i>.txt",
        "The door code is \x1b]0;x\x07<script>alert(1)</script> | *42*.",
    )]);
    let question = "What is the door code? <b>\x1b[2J";
    let run = |arguments: &[&str]| scratch.run(&[arguments, &ON_DOCS].concat());
    for run in [
        run(&["ask", question]),
        run(&["search", question]),
        run(&["compare", question]),
        scratch.run(&["extract", "docs/\x1b[31m<i>.txt"]),
    ] {
        assert!(run.code == 0 && !(run.out + &run.err).contains(['\x1b', '\x07']));
    }
    for format in ["markdown", "html"] {
        let report = run(&["compare", question, "--format", format]).out;
        assert!(
            report.contains("&lt;script")
                && !["<script", "<i>", "<b>", "\x1b"].iter().any(|raw| report.contains(raw)),
            "{report}"
        );
    }
}

#[test]
fn eval_grades_names_the_losing_stage_and_fails_the_checks_asked_for() {
    let scratch = Scratch::new(&[("leave.md", "Full-time staff get 26 days of leave.")]);
    scratch.write("q.csv", "\u{FEFF}Question;Answer\r\nHow many days of leave do staff get?;26\r\nWho painted Guernica?;\r\nWhere is the gym?;basement\r\n");
    let report = scratch.json(&["eval", "q.csv", "--calibrate"]);
    let of_each = |key: &str| {
        Value::from_iter(
            report["results"].as_array().unwrap().iter().map(|result| result[key].clone()),
        )
    };
    assert_eq!(of_each("verdict"), json!(["correct", "declined", "missed"]));
    assert_eq!(of_each("stage"), json!([null, null, "not_in_index"]));
    assert_eq!(
        (&report["summary"]["right"], &report["summary"]["wrong"]),
        (&json!(2.0 / 3.0), &json!(0.0))
    );
    assert_eq!(report["calibration"]["thresholds"][0]["wrong"], json!(2.0 / 3.0));

    scratch.write("saved.json", report.to_string());
    let eval = |extra: &[&str]| scratch.run(&[&["eval", "q.csv"], &ON_DOCS[..], extra].concat());
    assert_eq!(
        (
            eval(&["--min-right", "0.6", "--against", "saved.json"]).code,
            eval(&["--min-right", "0.7"]).code
        ),
        (0, 1)
    );
    scratch.write("docs/leave.md", "Full-time staff get 21 days of leave.");
    let worse = eval(&["--against", "saved.json"]);
    assert_eq!(worse.code, 1);
    holds(&worse.out, &["right", "33%", "worse  1: correct to wrong"]);
}

#[test]
fn records_keep_their_ids_and_are_scored_against_judgements() {
    let corpus = "{\"_id\": \"d1\", \"title\": \"Owls\", \"text\": \"Owls hunt mice.\"}\n{\"_id\": \"d2\", \"text\": \"Bread needs yeast.\"}";
    let scratch = Scratch::new(&[("corpus.jsonl", corpus)]);
    scratch.write("queries.jsonl", "{\"_id\": \"q\", \"text\": \"what do owls eat\"}\n{\"_id\": \"unjudged\", \"text\": \"x\"}");
    scratch.write("qrels.tsv", "query-id\tcorpus-id\tscore\nq\td2\t1\n");
    let ndcg =
        scratch.json(&["eval", "queries.jsonl", "--qrels", "qrels.tsv"])["summary"]["ndcg_at_10"]
            .as_f64()
            .unwrap();
    assert!((ndcg - 1.0 / 3f64.log2()).abs() < 1e-9);
    let context =
        scratch.run(&[&["search", "owls", "--context", "-k", "1"], &ON_DOCS[..]].concat());
    assert_eq!(context.out, "[d1] Owls\nOwls hunt mice.\n");
}

#[test]
fn bad_input_is_an_error_with_its_cause_and_remedy() {
    let scratch = Scratch::new(&[]);
    scratch.write("q.jsonl", "{\"question\": \"A?\", \"answers\": []}\n{\"question\": }");
    scratch.write("bad.jinja", "{% if %}");
    scratch.write("model/config.json", "{\"model_type\": \"gpt2\"}");
    scratch.write("newer.json", "{\"format\": 99, \"runs\": []}");
    let huge = "a ".repeat(5000);
    let cases: [(&[&str], &[&str]); 14] = [
        (
            &["ask", "Why?", "--docs", "missing"],
            &["cannot find the documents at missing", "--docs"],
        ),
        (&["ask", "Why?", "--docs", "docs", "--index", "i.db"], &["no text to search", "--docs"]),
        (&["ask", " \t"], &["blank"]),
        (&["ask", &huge], &["limit is 2000", "shorter"]),
        (&["ask", "Why?", "--index", "none.db"], &["no index at none.db", "--docs"]),
        (&["ask", VACATION, "--model", "model", "--no-rag"], &["its family is gpt2"]),
        (&["ask", "Why?", "--prompt", "bad.jinja"], &["bad.jinja", "Jinja template"]),
        (&["eval", "q.jsonl"], &["q.jsonl", "line 2"]),
        (&["eval", "--docs", "docs"], &["own questions"]),
        (&["eval", "--against", "newer.json"], &["newer askbook", "Upgrade"]),
        (&["ask", "Why?", "--pipeline", "basic", "--quote"], &["cannot quote"]),
        (&["ask", "How", "many"], &["'many'", "quotation marks"]),
        (&["status", "--rebuild"], &["changes nothing", "index --rebuild"]),
        (&["index", "--overlap", "500"], &["less than their size", "--overlap"]),
    ];
    for (arguments, expected) in cases {
        scratch.run(arguments).fails_with(expected);
    }
    finish(scratch.command(&["status"]).env("ASKBOOK_DOCS", ""), "")
        .fails_with(&["ASKBOOK_DOCS is set but empty"]);
}

#[test]
fn with_no_models_and_no_network_status_works_and_the_rest_says_what_is_missing() {
    let scratch = Scratch::new(&[("a.md", "One.")]);
    let offline = |arguments: &[&str]| {
        let mut command = scratch.command(arguments);
        finish(
            command
                .env("HF_HOME", scratch.path("hub"))
                .env_remove("HF_HUB_CACHE")
                .env("HF_HUB_OFFLINE", "1"),
            "",
        )
    };
    holds(
        &offline(&[&["status"], &ON_DOCS[..]].concat()).out,
        &["nothing yet", "not downloaded yet"],
    );
    assert!(!scratch.path("index.db").exists());
    assert_eq!(offline(&["extract", "docs/a.md"]).out, "One.\n");
    offline(&[&["ask", "Why?"], &ON_DOCS[..]].concat())
        .fails_with(&["all-MiniLM-L6-v2", "HF_HUB_OFFLINE"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut child = Scratch::new(&[])
        .command(&["extract", concat!(env!("CARGO_MANIFEST_DIR"), "/handbook/company.md")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = child.current_dir("/").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
#[ignore = "needs a hub that serves Qwen2.5-0.5B-Instruct"]
fn trained_qwen_answers_the_sample_and_obeys_the_rule() {
    let rows = Scratch::new(&[])
        .run(&["compare", "--json", "--model", "Qwen/Qwen2.5-0.5B-Instruct"])
        .json()["rows"]
        .take();
    for (at, truth) in ["28", "Kestrel", "Wednesday"].into_iter().enumerate() {
        says(&rows[at]["with_rule"], &[truth]);
    }
    declines(&rows[3]["with_rule"]);
}
