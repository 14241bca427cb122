//! AsciiDoc, reStructuredText, MDX's tabs and RTF.

use super::Format::{AsciiDoc, Doc, Markdown, Rst, Rtf};
use super::{document, fixture, omitted, outline, refusal};

#[test]
fn asciidoc_reads_as_it_is_rendered() {
    let page = "= Boats\n:fee: 12 euros\n:old:\n:old!:\n\n// It was 9.\nHire is *{fee}*, [.line-through]#free# with a\nhttps://example.org/map[map].\n\n\
        ifdef::old[]\nNo hire.\nendif::[]\n\n////\nDraft\n////\n\n. Sign\n** in ink\n. Pay\n\nKayak:: One seat\n\n----\nrun *now*\n----\n";
    assert_eq!(
        outline(AsciiDoc, page),
        [
            "# Boats",
            "Hire is 12 euros, with a map.",
            "1. Sign",
            "  - in ink",
            "2. Pay",
            "Kayak: One seat",
            "run *now*"
        ]
    );
    assert_eq!(omitted(AsciiDoc, page), ["2 comment", "1 struck-out passage"]);
    let hire = &document(AsciiDoc, page).blocks[1];
    assert_eq!((hire.lines[0].1, hire.links[0].1.target.as_str()), (7, "https://example.org/map"));
}

#[test]
fn an_asciidoc_table_flows_its_cells_into_rows() {
    let rows = [
        "columns Boat | Day | Week",
        "Boat: Kayak | Day: 5 | Week: 20",
        "Boat: Kayak | Day, Week: ask",
    ];
    for table in [
        "[%header,cols=\"1,2*\"]\n|===\n|Boat\n|Day\n|Week\n.2+|Kayak\n|5\n|20\n2+|ask\n|===",
        "|===\n| Boat | Day | Week\n\n.2+| Kayak | 5 | 20\n2+^| ask\n|===",
    ] {
        assert_eq!(outline(AsciiDoc, table), rows);
    }
    assert_eq!(outline(AsciiDoc, ",===\nBoat,Day\n\nKayak,5\n,===")[1], "Boat: Kayak | Day: 5");
    assert_eq!(outline(AsciiDoc, "[%header]\n|===\n|Size|Day\n|s|5\n|===")[1], "Size: s | Day: 5");
}

#[test]
fn rst_reads_as_it_is_rendered() {
    let page = "=====\nBoats\n=====\n\nFees\n----\n\n.. It was\n   9 euros.\n\nHire is **|fee|**, with\na `map <https://example.org>`_.\n\n\
        .. |fee| replace:: 12 euros\n\n#. Sign\n\n   - in ink\n\n#. Pay\n\n.. note:: Bring\n   a towel.\n\nKayak\n   One seat\n\nType::\n\n   run *now*\n";
    assert_eq!(
        outline(Rst, page),
        [
            "# Boats",
            "# Fees",
            "Hire is 12 euros, with a map.",
            "1. Sign",
            "  - in ink",
            "2. Pay",
            "Bring a towel.",
            "Kayak: One seat",
            "Type:",
            "run *now*"
        ]
    );
    assert_eq!(omitted(Rst, page), ["1 comment"]);
}

#[test]
fn each_kind_of_rst_table_keeps_its_values_under_their_names() {
    for table in [
        "+-------+-----+------+\n| Boat  | Day | Week |\n+=======+=====+======+\n| Sea   |     | 20   |\n| kayak |     |      |\n+-------+-----+------+",
        "=====  ===  ====\nBoat   Day  Week\n=====  ===  ====\nSea kayak   20\n=====  ===  ===="
            .replace("=====  ", "=========  ")
            .replace("Boat   ", "Boat       ")
            .replace("kayak   ", "kayak       ")
            .as_str(),
        ".. list-table::\n   :header-rows: 1\n\n   * - Boat\n     - Day\n     - Week\n   * - Sea\n       kayak\n     -\n     - 20",
        ".. csv-table::\n   :header: \"Boat\", \"Day\", \"Week\"\n\n   \"Sea kayak\",,20",
    ] {
        assert_eq!(outline(Rst, table)[1..], ["Boat: Sea kayak | Week: 20"], "{table}");
    }
    let spans = "+---+---+---+\n| A | B | C |\n+===+===+===+\n| x | 1     |\n+   +---+---+\n|   | 2 | 3 |\n+---+---+---+";
    assert_eq!(outline(Rst, spans)[1..], ["A: x | B, C: 1", "A: x | B: 2 | C: 3"]);
}

#[test]
fn a_tabs_label_heads_its_own_text_and_no_more() {
    let expected = ["# Oslo", "Room 4.", "# ", "# Rome", "Room 9.", "# ", "All are locked."];
    for (format, page) in [
        (
            Markdown,
            "import Tabs from 'x'; \n\n<Tabs>\n  <Tab title=\"Oslo\">\n      Room 4.\n  </Tab>\n  <TabItem value=\"r\" label='Rome' default>\n\nRoom 9.\n\n</TabItem>\n</Tabs>\n\nAll are locked.",
        ),
        (
            Rst,
            ".. tabs::\n\n   .. tab:: Oslo\n\n      Room 4.\n\n   .. tab:: Rome\n\n      Room 9.\n\nAll are locked.",
        ),
    ] {
        assert_eq!(outline(format, page), expected);
    }
    assert_eq!(outline(Markdown, "<TabItem value=\"Oslo\">Room 4.</TabItem>"), ["- Oslo: Room 4."]);
}

#[test]
fn rtf_reads_in_its_code_pages_without_what_is_hidden_struck_or_deleted() {
    let page = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset2 Wingdings;}}{\info{\author Kim}}{\*\unknown x}
        \'a35 {\strike 9 }{\v 8 }{\deleted 7 }caf\u233e {\f1\'e4\'e0} {\f2\'fc} \u-10179?\u-8704?\par{\pict\bin2 }}}}";
    assert_eq!(outline(Doc, page), ["£5 café да ✓ 😀"]);
    assert!(refusal(Rtf, r"{\rtf1 Half of {it").contains("cut short"));
    assert!(refusal(Rtf, "Plain words").contains("not what its extension says"));
    assert!(refusal(Rtf, format!(r"{{\rtf1{}", "{".repeat(5000))).contains("nested"));
}

#[test]
fn rtf_and_binary_word_files_keep_their_headings_lists_and_tables() {
    for (format, name, first) in [(Rtf, "club.rtf", "1."), (Doc, "club.doc", "-")] {
        let lines = outline(format, std::fs::read(fixture("office").join(name)).unwrap());
        let step = format!("{first} Fill in the form.");
        for line in [
            "# Fees",
            "The fee is £55 a year, paid at the café.",
            &step,
            "Boat: Kayak | Deposit: 20",
        ] {
            assert!(lines.iter().any(|own| own == line), "{line} is not in {lines:?}");
        }
    }
    assert!(refusal(Doc, b"\xD0\xCF\x11\xE0\0\0\0").contains("Save it as DOCX"));
}
