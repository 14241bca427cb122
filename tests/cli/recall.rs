//! What the documents themselves say about where an answer is, and words that must be left alone.

use crate::scratch::*;

const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

#[test]
fn an_acronym_that_the_documents_define_finds_its_long_form_and_the_reverse() {
    let scratch = Scratch::new(&[
        (
            "terms.md",
            "A purchase order request (POR) buys goods.\n\nSLT means senior leadership team.",
        ),
        ("rules.md", "The bursar signs each purchase order request.\n\nThe SLT meets in room 12."),
    ]);
    says(&scratch.ask("Who signs a POR?"), &["bursar"]);
    says(&scratch.ask("In which room does the senior leadership team meet?"), &["room 12"]);
}

#[test]
fn a_named_file_or_date_is_the_only_source() {
    let scratch = Scratch::new(&[
        ("lease_north.txt", "The rent is 900 euros a month."),
        ("lease_south.txt", "The rent is 700 euros a month."),
        ("notes/2031-05-04.md", "Ada took the minutes."),
        ("notes/2031-04-05.md", "Ben took the minutes."),
    ]);
    for (question, path) in [
        ("How much is the rent in lease_south.txt?", "lease_south.txt"),
        ("Who took the minutes on May 4th, 2031?", "notes/2031-05-04.md"),
        ("Who took the minutes on 5 April 2031?", "notes/2031-04-05.md"),
    ] {
        let citations = scratch.ask(question)["citations"].take();
        let paths = Vec::from_iter(citations.as_array().unwrap().iter().map(|hit| &hit["path"]));
        assert_eq!(paths, [path], "{question}");
    }
    declines(&scratch.ask("Who took the minutes on 9 June 2031?"));
}

#[test]
fn the_current_edition_answers_unless_another_is_asked_for() {
    let scratch = Scratch::new(&[
        ("mileage-2029.md", "# Mileage 2029\nThe mileage rate is 30 cents."),
        ("mileage-2031.md", "# Mileage 2031\nThe mileage rate is 38 cents."),
        ("meals.md", "# Meals\nThis page is superseded.\n\nThe meal allowance is 20 euros."),
        ("travel.md", "# Travel\nThe meal allowance is 28 euros."),
    ]);
    for (question, right, other) in [
        ("What is the mileage rate?", "38", "30"),
        ("What was the mileage rate in 2029?", "30", "38"),
        ("How much is the meal allowance?", "28", "20"),
    ] {
        let text = scratch.ask(question)["answer"].to_string();
        assert!(text.contains(right) && !text.contains(other), "{question} {text}");
    }
}

#[test]
fn a_real_word_is_never_respelt() {
    let scratch = Scratch::new(&[("plan.md", "The launch is at noon, or when we deem it ready.")]);
    for mode in ["hybrid", "keyword"] {
        for question in ["Is lunch at noon?", "What is the per diem?"] {
            let answer = scratch.json(&["ask", question, "--mode", mode]);
            assert!(answer["understood_as"].is_null(), "{answer}");
        }
    }
}

#[test]
fn chinese_and_japanese_are_found_by_their_words() {
    let scratch = Scratch::new(&[
        ("a.md", "食堂每天中午十二点开门。"),
        ("b.md", "停车场在大楼的后面。"),
        ("c.md", "健康診断は毎年四月に行います。"),
    ]);
    for (query, path) in [("停车场在哪里？", "b.md"), ("健康診断はいつですか", "c.md")]
    {
        let found =
            scratch.json(&["search", query, "--mode", "keyword", "--embedder", MULTILINGUAL]);
        assert_eq!(found["hits"][0]["path"], path);
    }
}
