//! PDF: forms, accents, scripts that run from the right, page labels and tables.

use super::Format::Pdf;
use super::files::pdf_text;
use super::{document, outline};

/// A PDF with these further entries in its catalog, and these pages, each as its content and its
/// further entries. `/F` is Helvetica and `/B` its bold. In `/H`, the letters a to e are the first
/// five of Hebrew, f and g are shaped Arabic letters, and h has no known meaning.
fn pdf(catalog: &str, pages: &[(&str, &str)]) -> Vec<u8> {
    let font = |name, encoding| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}{encoding}>>");
    let stream = |text: &str| format!("<</Length {}>>\nstream\n{text}\nendstream", text.len());
    let kids: String = (0..pages.len()).map(|at| format!("{} 0 R ", 5 + 2 * at)).collect();
    let mut objects = vec![
        format!("<</Type/Catalog/Pages 2 0 R {catalog}>>"),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        format!(
            "<</Font<</F{}/B{}/H{}>>>>",
            font("Helvetica", "/Encoding/WinAnsiEncoding"),
            font("Helvetica-Bold", ""),
            font("Courier", "/ToUnicode 4 0 R")
        ),
        stream(
            "1 begincodespacerange <00> <FF> endcodespacerange \
            2 beginbfrange <20> <5A> <0020> <61> <65> <05D0> endbfrange \
            3 beginbfchar <66> <FEFC> <67> <FEB3> <68> <E123> endbfchar",
        ),
    ];
    for (content, entries) in pages {
        let content_id = objects.len() + 2;
        objects.push(format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources 3 0 R/Contents {content_id} 0 R {entries}>>"));
        objects.push(stream(content));
    }
    let objects = objects.iter().zip(1..).map(|(text, id)| format!("{id} 0 obj\n{text}\nendobj\n"));
    format!("%PDF-1.7\n{}trailer <</Root 1 0 R>>\n%%EOF\n", String::from_iter(objects)).into_bytes()
}

fn page(content: &str) -> Vec<String> {
    outline(Pdf, pdf("", &[(content, "")]))
}

fn text(font: &str, left: u32, top: u32, text: &str) -> String {
    pdf_text(left, top, 10, text).replace("/F", font)
}

/// Cells 100 points apart, each drawn `shift` points into its column.
fn row(font: &str, top: u32, shift: u32, cells: &[&str]) -> String {
    let left = |at: u32| 50 + 100 * at + if at > 0 { shift } else { 0 };
    cells.iter().zip(0..).map(|(cell, at)| text(font, left(at), top, cell)).collect()
}

#[test]
fn a_forms_values_stand_beside_their_labels() {
    let labels = [
        text("/F", 50, 100, "Rent"),
        text("/F", 50, 140, "Notice of ______ weeks is due."),
        text("/F", 50, 180, "Parking:")
            + &text("/F", 165, 180, "Yes")
            + &text("/F", 215, 180, "No"),
        text("/F", 50, 220, "Site"),
        text("/F", 50, 300, "PIN:"),
    ];
    let field = |left: u32, top: u32, width: u32, entries: &str| {
        let area = format!("{left} {} {} {}", 797 - top, left + width, 809 - top);
        format!("<</Subtype/Widget/Rect[{area}]{entries}>>")
    };
    let fields = [
        field(200, 100, 100, "/Parent<</FT/Tx/V<FEFF20AC0039>>>"),
        field(93, 140, 33, "/FT/Tx/V(six)"),
        field(150, 180, 10, "/FT/Btn/V/No/AS/Off"),
        field(200, 180, 10, "/FT/Btn/V/No/AS/No"),
        field(50, 234, 100, "/FT/Ch/V(2)/Opt[[(1)(Elm)][(2)(Oak)]]"),
        field(50, 270, 100, "/FT/Tx/V(Caf\\351 \\200)/TU(Firm)"),
        field(200, 300, 100, "/FT/Tx/V(1234)/Ff 8192"),
        field(50, 340, 100, "/FT/Tx/V(Hidden)/F 2"),
    ];
    let bytes = pdf("", &[(&labels.concat(), &format!("/Annots[{}]", fields.concat()))]);
    let expected = [
        "Rent: €9",
        "Notice of six weeks is due.",
        "Parking: ☐ Yes ☒ No",
        "Site: Oak",
        "Firm: Café •",
        "PIN:",
    ];
    assert_eq!(outline(Pdf, bytes), expected);
}

#[test]
fn a_flattened_forms_values_return_to_their_labels() {
    let content = [
        text("/F", 50, 100, "Rent:"),
        text("/F", 50, 130, "Notice ____________"),
        text("/F", 50, 160, "Sign below."),
        text("/F", 200, 101, "1,340"),
        text("/F", 90, 129, "Six weeks"),
    ];
    assert_eq!(page(&content.concat()), ["Rent: 1,340", "Notice Six weeks", "Sign below."]);
}

#[test]
fn an_accent_joins_the_letter_that_it_is_drawn_over_and_no_other() {
    // In Helvetica an accent is 333 units wide, e is 556 and c is 500.
    let content = "BT /F 10 Tf 50 700 Td [(pr) -111 (\\264) 444 (e fac) 416 (\\270) -83 (ade, it\\264s 2^n)] TJ ET";
    assert_eq!(page(content), ["pré façade, it´s 2^n"]);
}

#[test]
fn text_from_the_right_is_in_reading_order_however_it_is_drawn() {
    assert_eq!(page(&text("/H", 50, 100, ".(ed) 25 cba")), ["אבג 25 (דה)."]);
    // The first word is drawn first, at the right. Courier's letters are 6 points wide.
    assert_eq!(page(&(text("/H", 68, 100, "cba") + &text("/H", 50, 100, "ed"))), ["אבג דה"]);
    assert_eq!(page(&text("/H", 50, 100, "SAY cba TWICE")), ["SAY אבג TWICE"]);
    assert_eq!(page(&text("/H", 50, 100, "fg")), ["سلا"]);
    let table = row("/H", 100, 0, &["dc", "ba"]) + &row("/H", 114, 0, &["18", "ee"]);
    assert_eq!(page(&table)[1], "אב: הה | גד: 18");
}

#[test]
fn actual_text_replaces_what_is_drawn_and_an_unknown_glyph_leaves_a_mark() {
    let content = "BT /F 10 Tf 50 700 Td (Pay ) Tj /Span<</ActualText(1\\275)>>BDC (112) Tj EMC ( or ) Tj \
        /Span<</MCID 0>>BDC (x) Tj EMC ( or 2) Tj /H 10 Tf (hh) Tj /F 10 Tf (5) Tj ET";
    let tags = "/StructTreeRoot<</K[<</K<</Pg 5 0 R/K 0/ActualText(twice)>>>> 1 0 R]>>";
    let read = document(Pdf, pdf(tags, &[(content, "")]));
    assert_eq!(read.blocks[0].text, "Pay 1½ or twice or 2[symbol]5");
    assert_eq!(read.omitted["symbol"], 1);
}

#[test]
fn a_page_has_its_printed_number_where_that_differs_from_its_place() {
    let labels = |catalog: &str, first: u32| {
        let content = |at| {
            text("/F", 50, 200, "Text.") + &text("/F", 50, 780, &format!("Page {}", first + at))
        };
        let contents = [0, 1, 2, 3].map(content);
        let bytes = pdf(catalog, &contents.each_ref().map(|content| (content.as_str(), "")));
        Vec::from_iter(
            document(Pdf, bytes)
                .blocks
                .into_iter()
                .map(|block| block.page_label.unwrap_or_default()),
        )
    };
    let tree = "/PageLabels<</Kids[<</Nums[0<</S/r/St 4>> 2<</S/D/St 3>>]>> <</Nums[3<</S/A/P(App-)>>]>>]>>";
    assert_eq!(labels(tree, 1), ["iv", "v", "", "App-A"]);
    assert_eq!(labels("", 211), ["211", "212", "213", "214"]);
    assert_eq!(labels("", 1), [""; 4]);
}

#[test]
fn a_value_keeps_its_column_however_many_cells_are_empty() {
    let table = [
        row("/B", 100, 0, &["", "Sign", "Order", "Read"]),
        row("/F", 118, 40, &["Chief", "X", "", "X"]),
        row("/F", 136, 40, &["Intern"]),
        row("/F", 154, 40, &["Buyer", "", "X"]),
        text("/F", 50, 200, "Ask if in doubt."),
    ];
    let expected = ["Chief | Sign: X | Read: X", "Intern", "Buyer | Order: X", "Ask if in doubt."];
    assert_eq!(page(&table.concat())[1..], expected);
}

#[test]
fn rules_divide_cells_that_nearly_touch_and_join_lines_that_are_drawn_across() {
    let rules = "48 710 42 -14 re 90 710 100 -14 re 48 696 42 -44 re 90 696 100 -30 re 90 666 100 -14 re S\n";
    let cells = [
        text("/B", 50, 100, "Benefits") + &text("/B", 94, 100, "Terms"),
        text("/F", 50, 114, "Dental") + &text("/F", 94, 114, "After three months"),
        text("/F", 50, 126, "Cover") + &text("/F", 94, 126, "Of service"),
        text("/F", 94, 144, "Adults only"),
    ];
    let expected = [
        "Benefits: Dental Cover | Terms: After three months Of service",
        "Benefits: Dental Cover | Terms: Adults only",
    ];
    assert_eq!(page(&(rules.to_owned() + &cells.concat()))[1..], expected);
}

#[test]
fn a_table_keeps_its_names_on_later_pages_and_a_new_table_has_its_own() {
    let names = row("/F", 100, 0, &["Town", "Hotel", "Meals"]);
    let pages = [
        names.clone() + &row("/F", 118, 0, &["Ash", "130", "17"]),
        row("/F", 200, 0, &["Elm", "", "18"]),
        names + &row("/F", 118, 0, &["Oak", "150", "19"]),
        row("/B", 100, 0, &["Grade", "Rail", "Air"]) + &row("/F", 118, 0, &["A", "1", "2"]),
    ];
    let bytes = pdf("", &pages.each_ref().map(|content| (content.as_str(), "")));
    let expected = [
        "columns Town | Hotel | Meals",
        "Town: Ash | Hotel: 130 | Meals: 17",
        "Town: Elm | Meals: 18",
        "Town: Oak | Hotel: 150 | Meals: 19",
        "columns Grade | Rail | Air",
        "Grade: A | Rail: 1 | Air: 2",
    ];
    assert_eq!(outline(Pdf, &bytes), expected);
    let numbers = document(Pdf, &bytes).blocks.into_iter().filter_map(|block| block.page);
    assert_eq!(Vec::from_iter(numbers), [1, 1, 2, 3, 4, 4]);
}

#[test]
fn a_clause_keeps_its_number_and_a_compound_its_hyphen() {
    let lines = [
        text("/F", 50, 100, "2.1") + &text("/F", 86, 100, "Staff who post bids do so in the post-"),
        text("/F", 86, 112, "award phase, and each award is pub-"),
        text("/F", 86, 124, "lished."),
        text("/F", 50, 136, "2.2") + &text("/F", 86, 136, "Bids are sealed."),
    ];
    let expected = [
        "- 2.1 Staff who post bids do so in the post-award phase, and each award is published.",
        "- 2.2 Bids are sealed.",
    ];
    assert_eq!(page(&lines.concat()), expected);
}

#[test]
fn a_heading_can_be_told_by_its_colour_and_outlined_text_is_read_once() {
    let blue = |content: String| format!("0 0 1 rg {content} 0 g\n");
    let content = [
        blue(pdf_text(50, 100, 18, "Leave")),
        blue(text("/F", 50, 140, "Sick leave")),
        text("/F", 50, 160, "Tell your manager on the first day."),
        format!("2 Tr {}", text("/F", 50, 200, "Jury duty")),
    ];
    let expected =
        ["# Leave", "# Sick leave", "Tell your manager on the first day.", "# Jury duty"];
    assert_eq!(page(&content.concat()), expected);
}

#[test]
fn words_that_a_line_is_drawn_through_are_left_out_but_not_underlined_ones() {
    let words = [
        text("/F", 50, 100, "The fee is"),
        text("/F", 100, 100, "40"),
        text("/F", 115, 100, "55 euros."),
    ]
    .concat();
    let line = |left, right, y| format!("{words} {left} {y} m {right} {y} l S");
    assert_eq!(page(&line(100, 111, 703)), ["The fee is 55 euros."]);
    let annotated = "/Annots[<</Subtype/StrikeOut/Rect[100 698 111 709]>>]";
    assert_eq!(outline(Pdf, pdf("", &[(&words, annotated)])), ["The fee is 55 euros."]);
    for other in [line(100, 111, 698), line(10, 590, 703)] {
        assert_eq!(page(&other), ["The fee is 40 55 euros."]);
    }
}

#[test]
fn three_columns_of_prose_are_read_one_after_the_other_however_they_are_drawn() {
    let lines = |name| {
        [
            &format!("The {name} crew meets on"),
            "the first day of the month",
            "and rows out to the buoy",
            "before the tide has turned.",
        ]
        .map(str::to_owned)
    };
    let columns = ["red", "tan", "sky"].map(lines);
    let draw = |(column, line): (usize, usize)| {
        text("/F", 50 + 160 * column as u32, 100 + 12 * line as u32, &columns[column][line])
    };
    for order in [|at: usize| (at / 4, at % 4), |at: usize| (at % 3, at / 3)] {
        assert_eq!(
            page(&String::from_iter((0..12).map(order).map(draw))),
            columns.clone().map(|lines| lines.join(" "))
        );
    }
}

#[test]
#[ignore = "needs Tesseract"]
fn tesseract_reads_a_scan_and_a_picture_with_their_tables_and_they_are_cited_as_such() {
    for (format, name) in [(Pdf, "notice.pdf"), (super::Format::Picture, "notice.png")] {
        let bytes = std::fs::read(super::fixture("scans").join(name)).unwrap();
        let expected = [
            "The boathouse is locked at nine in the evening, and the key is kept by the warden. A lost key costs 35 euros.",
            "columns Boat | Hire | Deposit",
            "Boat: Kayak | Hire: 14 | Deposit: 60",
            "Boat: Canoe | Hire: 22 | Deposit: 85",
        ];
        assert_eq!(outline(format, &bytes), expected);
        assert_eq!(
            document(format, &bytes).blocks[0].page_label.as_deref(),
            Some("1 (read by OCR)")
        );
    }
    assert!(super::refusal(super::Format::Picture, "/a/list/of/files").contains("damaged"));
}
