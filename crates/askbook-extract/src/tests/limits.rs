//! Each limit that `docs/documents.md` states.

use std::path::Path;

use super::Format::{Delimited, Html, Mail, Markdown, Ods, Records, Text};
use super::files::zipped;
use super::{Extractor, Format, document, omitted, refusal};
use crate::document::BlockKind;

#[test]
fn a_text_file_has_a_lower_limit_than_one_that_is_parsed_in_a_child() {
    let refusal =
        |name, size| Format::of(Path::new(name), size).err().map(|error| error.to_string());
    for name in ["a.csv", "a.md", "a.txt", "a.html", "a.jsonl", "a.eml", "a.mht"] {
        assert_eq!(refusal(name, 64 << 20), None);
        assert!(refusal(name, 100 << 20).unwrap().contains("larger than 64 MB"));
    }
    assert_eq!(refusal("a.pdf", 100 << 20), None);
}

#[test]
fn what_a_parser_needs_memory_for_is_counted_before_it_runs() {
    assert!(refusal(Text, "\n".repeat(2_000_001)).contains("over 2000000 lines"));
    assert!(
        refusal(Mail, format!("To: a\n{}", "\n".repeat(1_000_000))).contains("over 1000000 lines")
    );
    assert!(refusal(Markdown, "*a".repeat(2_000_001)).contains("signs of markup"));
    let short_rows =
        format!("{}\n{}\n{}", "|a".repeat(2000), "|-".repeat(2000), "b\n".repeat(1000));
    assert!(refusal(Markdown, short_rows).contains("signs of markup"));
    assert!(refusal(Delimited, ",".repeat(12_000_001)).contains("over 12000000 cells"));
    assert!(
        refusal(Html, format!("<p {}>", "a ".repeat(10_001))).contains("attributes in one tag")
    );
}

#[test]
fn a_page_of_too_many_elements_is_refused() {
    let tag = format!("<br {}>", Vec::from_iter(('a'..='t').map(String::from)).join(" "));
    assert!(refusal(Html, tag.repeat(100_000)).contains("over 2000000 elements"));
}

#[test]
fn a_table_is_no_wider_than_a_spreadsheet() {
    assert_eq!(document(Delimited, "1,".repeat(16_384)).blocks.len(), 1);
    assert!(refusal(Delimited, "1,".repeat(16_385)).contains("16384 columns"));
    let cell = "<table-cell number-columns-repeated='4000000000'><p>1</p></table-cell>";
    let content =
        format!("<table><table-row number-rows-repeated='4000000000'>{cell}</table-row></table>");
    assert!(refusal(Ods, zipped(&[("content.xml", &content)])).contains("16384 columns"));
}

#[test]
fn a_small_file_that_repeats_its_parts_without_end_is_refused() {
    let merged = format!(
        "<table><tr><td rowspan=0>{}<td>1{}",
        "word ".repeat(100_000),
        "<tr><td>2".repeat(400)
    );
    assert!(refusal(Html, merged).contains("comes to over 320 MB"));
    let linked = format!("<p><a href=/{}>{}", "x".repeat(4000), "<p>a".repeat(50_000));
    assert!(refusal(Html, linked).contains("comes to over 320 MB"));
}

#[test]
fn many_lines_above_a_rule_are_a_paragraph_and_no_heading() {
    let blocks = document(Markdown, "A line of prose.\n".repeat(1000) + "---\nMore.").blocks;
    assert_eq!((&blocks[0].kind, blocks[0].lines.len()), (&BlockKind::Paragraph, 1000));
    let kind =
        |length| document(Html, format!("<h1>{}</h1>", "é".repeat(length))).blocks.remove(0).kind;
    assert_eq!([kind(300), kind(301)], [BlockKind::Heading(1), BlockKind::Paragraph]);
}

#[test]
fn what_is_stored_with_every_passage_or_row_is_cut() {
    let long = "é".repeat(2000);
    let page = document(
        Markdown,
        format!("---\ntitle: {long}\ntags: {long}\n---\n|{long}|b|\n|-|-|\n|1|2|"),
    );
    assert_eq!((page.title.unwrap().chars().count(), page.keywords.chars().count()), (300, 1000));
    assert_eq!(page.blocks[0].text, long);
    assert_eq!(page.blocks[2].kind, BlockKind::Row(format!("{}: 1 | b: 2", "é".repeat(300))));
}

#[test]
fn a_link_with_an_overlong_target_keeps_its_text() {
    let page = format!("See [the form](/{}).", "x".repeat(4096));
    let block = document(Markdown, &page).blocks.remove(0);
    assert_eq!((block.text.as_str(), block.links.len()), ("See the form.", 0));
    assert_eq!(omitted(Markdown, &page), ["1 overlong link target"]);
}

#[test]
fn an_overlong_record_or_id_costs_only_its_line() {
    let record = |id: &str, text: &str| format!("{{\"id\": \"{id}\", \"text\": \"{text}\"}}\n");
    let lines =
        record("a", &"x".repeat(4 << 20)) + &record(&"x".repeat(4097), "b") + &record("c", "d");
    let read = Extractor::default().extract(Records, lines.as_bytes()).unwrap();
    assert_eq!(read.documents.len(), 1);
    assert!(read.problems[0].starts_with("line 1 is larger than 4 MB"));
    assert!(read.problems[1].starts_with("line 2 has an id of over 4096 bytes"));
}
