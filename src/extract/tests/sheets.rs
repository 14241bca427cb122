use super::Format::{Docx, Html, Odt, Xlsx};
use super::files::{docx, zipped};
use super::outline;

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
