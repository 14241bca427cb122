use askbook_extract::{Extractor, Format};
use proptest::prelude::*;

use super::*;
use crate::document::Sentence;
use crate::language::sentences;
use crate::testing::seeded;

fn count_tokens(text: &str) -> usize {
    text.split_whitespace().map(|word| word.chars().count().div_ceil(6)).sum()
}

fn chunked(format: Format, text: &str, tokens: usize, overlap: usize) -> Vec<Passage> {
    let documents = Extractor::default().extract(format, text.as_bytes()).unwrap().documents;
    Chunker { chunking: Chunking { tokens, overlap }, capacity: 254, count_tokens }
        .passages("staff-guide.md", &documents)
        .unwrap()
}

fn all_sentences(passages: &[Passage]) -> Vec<&Sentence> {
    let mut all: Vec<&Sentence> = passages.iter().flat_map(|passage| &passage.sentences).collect();
    all.sort_by_key(|sentence| sentence.number);
    all.dedup_by_key(|sentence| sentence.number);
    all
}

fn texts(format: Format, text: &str) -> Vec<String> {
    all_sentences(&chunked(format, text, 128, 0))
        .iter()
        .map(|sentence| sentence.text.clone())
        .collect()
}

#[test]
fn abbreviations_numbers_and_addresses_do_not_end_a_sentence() {
    let expected = [
        "Ask Dr. Lee, e.g. By phone, for 3.5 days.",
        "The U.S. Army and J. Doe use form No. 7 in the U.S.",
        "The form is at https://example.org/a?B=1 today!",
        "Es war im 19. Jahrhundert.",
        "No. 6 is the side gate.",
        "Is it free?",
        "No.",
    ];
    assert_eq!(texts(Format::Markdown, &expected.join(" ")), expected);
}

#[test]
fn hard_wrapped_prose_and_one_fact_a_line_both_come_out_whole() {
    let wrapped = "Everyone who has worked here for more than a year may ask the office of\nHuman Resources for a permit. It costs\nnothing.\n\nDesks: 18\nLockers: 42\nThe van is red\nThe bike is blue\n";
    let expected = [
        "Everyone who has worked here for more than a year may ask the office of Human Resources for a permit.",
        "It costs nothing.",
        "Desks: 18",
        "Lockers: 42",
        "The van is red",
        "The bike is blue",
    ];
    assert_eq!(texts(Format::Text, wrapped), expected);
    let lines: Vec<_> = all_sentences(&chunked(Format::Text, wrapped, 128, 0))
        .iter()
        .map(|s| s.line.unwrap())
        .collect();
    assert_eq!(lines, [1, 2, 5, 6, 7, 8]);
}

#[test]
fn a_list_item_carries_its_lead_in_into_a_later_passage() {
    let items: String = (1..=12).map(|at| format!("- thing number {at}\n")).collect();
    let passages = chunked(
        Format::Markdown,
        &format!("## Costs\nNo receipt is needed for:\n\n{items}"),
        24,
        0,
    );
    assert!(passages.len() > 2);
    for passage in passages {
        assert!(
            passage
                .in_context()
                .starts_with("staff guide > Costs\nNo receipt is needed for:\n- thing")
        );
    }
}

#[test]
fn a_heading_with_nothing_under_it_is_not_lost() {
    assert_eq!(
        texts(Format::Markdown, "# Site\n## Closed on Mondays\n## Hours\nFrom 9."),
        ["Closed on Mondays", "From 9."]
    );
}

#[test]
fn ids_survive_edits_elsewhere_and_a_short_record_keeps_its_own() {
    let id = |text: &str| chunked(Format::Markdown, text, 128, 0).pop().unwrap().id;
    assert_eq!(id("# A\nOne.\n# B\nTwo."), id("# A\nOne.\n\nMore.\n# B\nTwo."));
    let records = format!(
        "{{\"_id\": 7, \"text\": \"Short.\"}}\n{{\"id\": \"b\", \"text\": \"{}\"}}",
        "The same. ".repeat(40)
    );
    let passages = chunked(Format::Records, &records, 16, 0);
    assert_eq!((passages[0].id.as_str(), passages[1].document.as_str()), ("7", "b"));
    assert_eq!(
        passages.iter().map(|passage| &passage.id).collect::<HashSet<_>>().len(),
        passages.len()
    );
}

fn prose() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        8 => "[A-Za-z]{1,9} ",
        3 => "[.!?,:;。] ?",
        1 => "(Dr\\. |U\\.S\\. |3\\.5 |é|🧾|\n|\n\n|\n- |\n1\\. )",
        1 => "[一-龥]{1,150}",
    ];
    proptest::collection::vec(piece, 0..200).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn sentences_are_exact_spans_with_only_white_space_between(text in prose()) {
        let mut done = 0;
        for range in sentences(&text) {
            prop_assert!(text[done..range.start].trim().is_empty());
            prop_assert!(!range.is_empty() && text[range.clone()].trim() == &text[range.clone()]);
            done = range.end;
        }
        prop_assert!(text[done..].trim().is_empty());
    }

    #[test]
    fn passages_lose_no_text_and_stay_within_their_budget(text in prose(), tokens in 16usize..80, overlap in 0usize..16) {
        let passages = chunked(Format::Text, &text, tokens, overlap);
        let blocks = Extractor::default().extract(Format::Text, text.as_bytes()).unwrap().documents.remove(0).blocks;
        let kept: String = all_sentences(&passages).iter().flat_map(|sentence| sentence.text.split(' ')).collect();
        prop_assert_eq!(kept, blocks.iter().flat_map(|block| block.text.split(' ')).collect::<String>());
        for passage in &passages {
            prop_assert!(passage.sentences.iter().map(|sentence| count_tokens(&sentence.text)).sum::<usize>() <= tokens);
            prop_assert!(count_tokens(&passage.in_context()) <= 254);
        }
    }
}

#[test]
fn records_with_one_id_get_different_ones_whatever_the_others_are_called() {
    let record = |id| format!("{{\"id\": \"{id}\", \"text\": \"One.\"}}\n");
    let passages = chunked(Format::Records, &["faq", "faq-2", "faq"].map(record).concat(), 128, 0);
    assert_eq!(
        Vec::from_iter(passages.iter().map(|passage| &passage.id)),
        ["faq", "faq-2", "faq-3"]
    );
}

/// How many passages of `after` have a text that none of `before` has.
fn new_passages(format: Format, before: &str, after: &str) -> usize {
    let texts = |text| {
        HashSet::<String>::from_iter(chunked(format, text, 128, 0).iter().map(Passage::in_context))
    };
    texts(after).difference(&texts(before)).count()
}

#[test]
fn a_row_added_at_the_top_of_a_long_table_changes_at_most_five_passages() {
    for words in 1..40 {
        let row = |at: usize| format!("R{at},{}\n", "desk ".repeat(words));
        let table =
            |first: usize| format!("Room,Has\n{}", String::from_iter((first..400).map(row)));
        let changed = new_passages(Format::Delimited, &table(1), &table(0));
        assert!((1..=5).contains(&changed), "{changed} with rows of {words} words");
    }
}

#[test]
fn a_sentence_added_inside_one_endless_paragraph_moves_only_its_neighbours() {
    let prose = |without: usize| {
        let kept = (0..1000).filter(|&at| at != without);
        String::from_iter(kept.map(|at| format!("Desk {at} faces the window. ")))
    };
    for added in [0, 1, 17, 500, 998] {
        assert!((1..=8).contains(&new_passages(Format::Text, &prose(added), &prose(usize::MAX))));
    }
}

#[test]
fn a_document_with_too_many_sentences_is_refused() {
    let block = askbook_extract::Block { text: "Go! ".repeat(500_001), ..Default::default() };
    let chunker =
        Chunker { chunking: Chunking { tokens: 128, overlap: 0 }, capacity: 254, count_tokens };
    let passages =
        chunker.passages("a.md", &[Document { blocks: vec![block], ..Default::default() }]);
    assert!(passages.unwrap_err().to_string().contains("over 500000 sentences"));
}
