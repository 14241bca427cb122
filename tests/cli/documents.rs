//! People's own files, from the folder to the citation.

use serde_json::json;

use crate::files::*;
use crate::scratch::*;

#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_indexed() {
    let scratch = Scratch::new(&[
        ("NOTES.MD", "The gym is in the basement."),
        ("old.doc", "x"),
        ("logo.svg", "x"),
        ("~$lock.docx", "x"),
    ]);
    scratch.write("docs/junk.txt", Vec::from_iter((0..=255).cycle().take(900)));
    scratch.write("docs/scan.pdf", pdf(&[PDF_IMAGE.into()], ""));
    scratch.write("docs/locked.pdf", pdf(&[pdf_text(50, 100, 10, "Secret.")], &pdf_password()));
    scratch.write(
        "docs/part.pdf",
        pdf(&[PDF_BROKEN.into(), pdf_text(50, 100, 10, "The safe is in room 4.")], ""),
    );
    for report in [scratch.json(&["index"]), scratch.json(&["index"]), scratch.json(&["status"])] {
        assert_eq!(
            (&report["documents"], report["problems"].as_array().unwrap().len()),
            (&json!(2), 5)
        );
        let expected = [
            "junk.txt",
            "binary",
            "locked.pdf",
            "password",
            "old.doc",
            "DOCX",
            "part.pdf",
            "page 1 is damaged",
            "scan.pdf",
            "only an image",
        ];
        holds(&report["problems"].to_string(), &expected);
    }
    assert_eq!(scratch.run(&[&["index", "--strict"], &ON_DOCS[..]].concat()).code, 1);
    says(&scratch.ask("Where is the safe?"), &["room 4"]);
    holds(&scratch.ask("Who painted Guernica?")["notes"].to_string(), &["could not be read"]);
    scratch.run(&["extract", "docs/locked.pdf"]).fails_with(&["locked.pdf", "password"]);
}

#[test]
fn hidden_ignored_and_excluded_files_are_skipped() {
    let names = ["keep.md", ".hidden.md", "ignored.md", "drafts/a.md", "b.tmp.md"];
    let scratch = Scratch::new(&names.map(|name| (name, "Text.")));
    scratch.write("docs/.gitignore", "ignored.md");
    scratch.write(".gitignore", "*");
    let hits =
        scratch.json(&["search", "text", "--exclude", "drafts", "--exclude", "*.tmp.md"])["hits"]
            .take();
    assert_eq!((hits.as_array().unwrap().len(), &hits[0]["path"]), (1, &json!("keep.md")));
}

#[test]
fn a_pdf_is_cited_by_page_and_a_text_file_by_line() {
    let scratch = Scratch::new(&[("z.txt", "Hello.\n\nThe gym is in the basement.")]);
    scratch.write(
        "docs/a.pdf",
        pdf(
            &[
                pdf_text(50, 100, 10, "Welcome."),
                String::new(),
                pdf_text(50, 100, 10, "The safe is in room 4."),
            ],
            "",
        ),
    );
    for (question, place) in
        [("Where is the safe?", json!([3, null])), ("Where is the gym?", json!([null, 3]))]
    {
        let citation = scratch.ask(question)["citations"][0].take();
        assert_eq!(json!([citation["page"], citation["line"]]), place);
    }
}

#[test]
fn front_matter_helps_a_page_be_found_and_is_never_quoted() {
    let page = "---\r\ntitle: Parking\r\nkeywords: garage\r\n---\r\nPermits cost 15 a month.\r\n";
    let scratch = Scratch::new(&[("p.md", page), ("q.md", "Soup is at noon.")]);
    let answer = scratch.ask("How much does a parking permit cost?");
    says(&answer, &["15"]);
    assert_eq!(
        (&answer["citations"][0]["line"], &answer["citations"][0]["heading"]),
        (&json!(5), &json!("Parking"))
    );
    assert_eq!(
        scratch.json(&["search", "garage", "--mode", "keyword"])["hits"][0]["text"],
        "Permits cost 15 a month."
    );
}

#[test]
fn a_row_deep_in_a_table_is_found_whole_in_every_format() {
    let row = |at: usize| match at {
        0 => ["site", "desks", "lockers"].map(String::from).into(),
        377 => ["Elm; annex", "18", "42"].map(String::from).into(),
        _ => vec![format!("Site {at}"), (100 + at).to_string(), (600 + at).to_string()],
    };
    let rows: Vec<Vec<String>> = (0..=400).map(row).collect();
    let lines = |open: &str, between: &str, close: &str| {
        Vec::from_iter(rows.iter().map(|row| format!("{open}{}{close}\n", row.join(between))))
    };
    let mut markdown = lines("| ", " | ", " |");
    markdown.insert(1, "|---|---|---|\n".into());
    for (name, content, line) in [
        ("t.csv", lines("\"", "\";\"", "\"").concat().into_bytes(), json!(378)),
        ("t.md", markdown.concat().into_bytes(), json!(379)),
        (
            "t.html",
            format!("<table>{}</table>", lines("<tr><td>", "<td>", "").concat()).into_bytes(),
            json!(378),
        ),
        ("t.docx", docx(&docx_table(&rows), &[]), json!(null)),
    ] {
        let scratch = Scratch::new(&[]);
        scratch.write(&format!("docs/{name}"), content);
        let answer = scratch.ask("How many lockers does the Elm annex have?");
        says(&answer, &["42"]);
        let citation = &answer["citations"][0];
        assert_eq!(
            (&citation["text"], &citation["line"]),
            (&json!("site: Elm; annex | desks: 18 | lockers: 42"), &line)
        );
    }
}

#[test]
fn embedded_data_is_left_out_and_unbroken_text_is_cut_to_fit() {
    let blob = "iVBORw0KGgo".repeat(190_000);
    let scratch = Scratch::new(&[(
        "key.md",
        &format!("![](data:image/png;base64,{blob}) {blob}\nThe spare key is in drawer 9."),
    )]);
    assert_eq!(scratch.json(&["index"])["passages"], 1);
    says(&scratch.ask("Where is the spare key?"), &["drawer 9"]);
    scratch.write("docs/key.md", "日本語文章".repeat(10_000));
    let hits = scratch.json(&["search", "日本", "-k", "1000", "--no-rerank"])["hits"].take();
    let lengths = hits
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["text"].as_str().unwrap().replace(' ', "").chars().count());
    assert!(lengths.clone().all(|length| length <= 128));
    assert_eq!(lengths.sum::<usize>(), 50_000);
}
