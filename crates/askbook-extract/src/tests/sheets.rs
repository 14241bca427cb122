use super::Format::{Docx, Html, Ods, Odt, Xls, Xlsx};
use super::files::{docx, zipped};
use super::{omitted, outline, refusal};

fn text(place: &str, text: &str) -> String {
    format!("<c r='{place}' t='inlineStr'><is><t>{text}</t></is></c>")
}

pub fn workbook() -> Vec<u8> {
    let sheet = format!(
        "<worksheet><sheetData><row r='1'>{}</row><row r='3'>{}{}{}</row><row r='4'>{}<c r='C4' s='1'><v>45292</v></c><c r='XFD4' s='2'><v>0.30000000000000004</v></c></row></sheetData></worksheet>",
        text("B1", "Our vans"),
        text("B3", "Van"),
        text("C3", "Bought"),
        text("XFD3", "Share"),
        text("B4", "Red")
    );
    workbook_of(&sheet)
}

fn workbook_of(sheet: &str) -> Vec<u8> {
    let schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    zipped(&[
        (
            "_rels/.rels",
            &format!(
                "<Relationships><Relationship Id='r1' Type='{schemas}/officeDocument' Target='xl/workbook.xml'/></Relationships>"
            ),
        ),
        (
            "xl/workbook.xml",
            &format!(
                "<workbook xmlns:r='{schemas}'><sheets><sheet name='Fleet' sheetId='1' r:id='r1'/></sheets></workbook>"
            ),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &format!(
                "<Relationships><Relationship Id='r1' Type='{schemas}/worksheet' Target='worksheets/s.xml'/></Relationships>"
            ),
        ),
        (
            "xl/styles.xml",
            "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/><xf numFmtId='9'/></cellXfs></styleSheet>",
        ),
        ("xl/worksheets/s.xml", sheet),
    ])
}

#[test]
fn a_workbook_has_dates_as_dates_and_a_title_above_its_header() {
    let expected = [
        "# Fleet",
        "Our vans",
        "columns Van | Bought | Share",
        "Van: Red | Bought: 2024-01-01 | Share: 30%",
    ];
    assert_eq!(outline(Xlsx, workbook()), expected);
}

#[test]
fn a_merged_cell_counts_for_each_of_its_rows_and_columns() {
    let page = "<table><tr><td>Perk<td>UK<td>US<tr><td rowspan=2>Leave<td colspan=2>28<tr><td>3<td>4</table>";
    let cell =
        |look: &str, text: &str| format!("<tc><tcPr>{look}</tcPr><p><r><t>{text}</t></r></p></tc>");
    let rows = [
        ["Perk", "UK", "US"].map(|name| cell("", name)).concat(),
        cell("<vMerge val='restart'/>", "Leave") + &cell("<gridSpan val='2'/>", "28"),
        cell("<vMerge/>", "") + &cell("", "3") + &cell("", "4"),
    ];
    let word = docx(&format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>")), &[]);
    let cell = |span: u8, text: &str| {
        format!("<table-cell number-columns-spanned='{span}'><p>{text}</p></table-cell>")
    };
    let rows = [
        ["Perk", "UK", "US"].map(|name| cell(1, name)).concat(),
        cell(1, "Leave") + &cell(2, "28") + "<covered-table-cell/>",
        format!("<covered-table-cell/>{}{}", cell(1, "3"), cell(1, "4")),
    ];
    let rows = rows.join("</table-row><table-row>");
    let open = zipped(&[(
        "content.xml",
        &format!("<d><body><table><table-row>{rows}</table-row></table></body></d>"),
    )]);
    let rows = [
        text("A1", "Perk") + &text("B1", "UK") + &text("C1", "US"),
        text("A2", "Leave") + &text("B2", "28"),
        text("B3", "3") + &text("C3", "4"),
    ];
    let sheet = workbook_of(&format!(
        "<worksheet><sheetData><row>{}</row></sheetData><mergeCells><mergeCell ref='A2:A3'/><mergeCell ref='B2:C2'/></mergeCells></worksheet>",
        rows.join("</row><row>")
    ));
    for (format, bytes) in [(Html, page.into()), (Docx, word), (Odt, open), (Xlsx, sheet)] {
        let read = outline(format, bytes);
        assert_eq!(
            read[read.len() - 2..],
            ["Perk: Leave | UK, US: 28", "Perk: Leave | UK: 3 | US: 4"],
            "{format:?}"
        );
    }
}

fn sheet_of(rows: &[String], after: &str) -> Vec<u8> {
    workbook_of(&format!("<worksheet><sheetData>{}</sheetData>{after}</worksheet>", rows.concat()))
}

fn row(number: u32, attributes: &str, texts: [&str; 2]) -> String {
    let cells = text(&format!("A{number}"), texts[0]) + &text(&format!("B{number}"), texts[1]);
    format!("<row r='{number}' {attributes}>{cells}</row>")
}

/// The expected values are those that `make_sheets.py` puts in, under the formats that it gives.
#[test]
fn a_workbook_reads_as_it_is_shown_in_each_format_that_libreoffice_saves() {
    let expected = [
        "# Prices",
        "Pitch: Tent | Summer (Day): 20 | Summer (Week): 1,200.50 € | Winter (Day): 12 | Winter (Week): 15",
        "Extra: Sauna | Code: 00417 | From: 1 Mar 2030 | Share: 33.3%",
        "Extra: Boat | From: 1 May 2030 | Share: 50.0%",
        "# Staff",
        "Name: Ann | Site: Elm | Keys: ✓",
        "Name: Bob | Site: Oak",
    ];
    let left_out =
        ["1 comment", "1 hidden column", "1 hidden row", "1 hidden sheet", "1 struck-out cell"];
    for (format, extension) in [(Xlsx, "xlsx"), (Xls, "xls"), (Ods, "ods")] {
        let path =
            format!("{}/../../tests/fixtures/sheets/camp.{extension}", env!("CARGO_MANIFEST_DIR"));
        let bytes = std::fs::read(path).unwrap();
        let mut read = outline(format, &bytes);
        read.retain(|line| !line.starts_with("columns "));
        assert_eq!(read, expected, "{format:?}");
        assert_eq!(omitted(format, &bytes), left_out, "{format:?}");
    }
}

#[test]
fn buttons_without_a_condition_are_no_filter_and_a_filter_reaches_only_its_own_rows() {
    let rows = [
        row(1, "", ["Site", "Desks"]),
        row(2, "hidden='1'", ["Elm", "18"]),
        row(3, "", ["Oak", "7"]),
        row(4, "hidden='1'", ["Ash", "2"]),
    ];
    let read = |filter| outline(Xlsx, sheet_of(&rows, filter)).split_off(2);
    assert_eq!(read("<autoFilter ref='A1:B3'/>"), ["Site: Oak | Desks: 7"]);
    assert_eq!(
        read(
            "<autoFilter ref='A1:B3'><filterColumn colId='0'><filters/></filterColumn></autoFilter>"
        ),
        ["Site: Elm | Desks: 18", "Site: Oak | Desks: 7"]
    );
}

#[test]
fn a_merged_cell_whose_first_row_is_hidden_still_labels_the_others() {
    let rows = [
        row(1, "", ["Site", "Desks"]),
        row(2, "hidden='1'", ["Elm", "18"]),
        row(3, "", ["", "20"]),
    ];
    let sheet = sheet_of(&rows, "<mergeCells><mergeCell ref='A2:A3'/></mergeCells>");
    assert_eq!(outline(Xlsx, sheet)[2..], ["Site: Elm | Desks: 20"]);
}

#[test]
fn within_a_cell_struck_out_words_go_and_a_superscript_joins_no_number() {
    let runs = "<r><rPr><strike/></rPr><t>25 </t></r><r><t>28</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>1</t></r>";
    let cells = format!("<row><c t='inlineStr'><is>{runs}</is></c><c><f>1+1</f><v/></c></row>");
    let sheet = sheet_of(&[cells], "");
    assert_eq!(outline(Xlsx, &sheet), ["# Fleet", "28^1"]);
    assert_eq!(omitted(Xlsx, &sheet), ["1 uncalculated formula"]);
}

#[test]
fn an_xls_that_is_another_format_is_read_as_what_it_is() {
    let rows = [row(1, "", ["Site", "Desks"]), row(2, "", ["Elm", "18"])];
    let page = "<html><table><tr><td>Site<td>Desks<tr><td>Elm<td>18</table>";
    for bytes in [sheet_of(&rows, ""), page.into(), "Site\tDesks\nElm\t18".into()] {
        assert_eq!(outline(Xls, bytes).pop().unwrap(), "Site: Elm | Desks: 18");
    }
    assert!(refusal(Xls, b"\xD0\xCF\x11\xE0 and so on").contains("damaged"));
    let locked =
        zipped(&[("META-INF/manifest.xml", "<m><encryption-data/></m>"), ("content.xml", "?")]);
    assert!(refusal(Ods, locked).contains("encrypted"));
}

#[test]
fn a_chart_on_a_sheet_gives_its_figures() {
    let lines = outline(Xlsx, std::fs::read(super::fixture("sheets/chart.xlsx")).unwrap());
    assert_eq!(
        lines[4..],
        [
            "# Sheet, chart",
            "Chart: Hires by month",
            "columns | Hires",
            "May | Hires: 40",
            "June | Hires: 65"
        ]
    );
}

#[test]
fn narrow_columns_between_a_tables_columns_do_not_part_it() {
    let rows = [
        ["Van", "Cost", "Sold", "Note"],
        ["Red", "900", "", ""],
        ["Tan", "700", "300", "Dented"],
        ["Sky", "800", "", ""],
    ];
    let rows = String::from_iter(rows.iter().zip(1..).map(|(row, number)| {
        let cells = row
            .iter()
            .zip(["A", "C", "E", "G"])
            .map(|(cell, column)| text(&format!("{column}{number}"), cell));
        format!("<row r='{number}'>{}</row>", String::from_iter(cells))
    }));
    let columns =
        String::from_iter([2, 4, 6].map(|at| format!("<col min='{at}' max='{at}' width='1.5'/>")));
    let lines = outline(
        Xlsx,
        workbook_of(&format!(
            "<worksheet><cols>{columns}</cols><sheetData>{rows}</sheetData></worksheet>"
        )),
    );
    assert_eq!(lines[3], "Van: Tan | Cost: 700 | Sold: 300 | Note: Dented");
}

#[test]
fn an_ods_cell_is_read_however_deep_its_spans() {
    let cell = format!(
        "<table-cell><p>{}Deep{}</p></table-cell>",
        "<span>".repeat(250),
        "</span>".repeat(250)
    );
    let content = format!(
        "<document-content><body><spreadsheet><table name='S'><table-row>{cell}</table-row></table></spreadsheet></body></document-content>"
    );
    assert_eq!(outline(Ods, zipped(&[("content.xml", &content)])), ["# S", "Deep"]);
}
