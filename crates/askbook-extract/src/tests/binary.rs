use super::Format::{Docx, Epub, Odt, Pdf, Xlsx};
use super::files::*;
use super::{Extractor, document, outline, refusal};

pub fn word_file() -> Vec<u8> {
    let item = |level: u8, text: &str| {
        format!(
            "<p><pPr><numPr><ilvl val='{level}'/><numId val='1'/></numPr></pPr><r><t>{text}</t></r></p>"
        )
    };
    let body = [
        "<p><pPr><pStyle val='U1'/></pPr><r><t>Leave</t></r></p>",
        "<p><r><t>It is </t></r><del><r><delText>21</delText></r></del><ins><r><t>26</t></r></ins>",
        "<hyperlink id='r1'><r><t> days</t></r></hyperlink><r><t>.</t><footnoteReference id='2'/></r></p>",
        &item(0, "Ask"),
        &item(1, "politely"),
        &item(0, "Wait"),
        &docx_table(&[vec!["Site".into(), "Desks".into()], vec!["Elm".into(), "18".into()]]),
    ];
    let numbering = "<n><abstractNum abstractNumId='5'><lvl ilvl='0'><start val='1'/><numFmt val='decimal'/></lvl></abstractNum><num numId='1'><abstractNumId val='5'/></num></n>";
    let parts = [
        ("word/styles.xml", "<s><style styleId='U1'><name val='heading 1'/></style></s>"),
        ("word/numbering.xml", numbering),
        (
            "word/footnotes.xml",
            "<f><footnote id='2'><p><r><t>Pro rata.</t><footnoteReference id='2'/></r></p></footnote></f>",
        ),
        (
            "word/_rels/document.xml.rels",
            "<r><Relationship Id='r1' Target='https://example.org'/></r>",
        ),
    ];
    docx(&body.concat(), &parts)
}

pub fn open_document() -> Vec<u8> {
    let content = "<d><list-style name='L'><list-level-style-number level='1'/></list-style><body><tracked-changes><p>21</p></tracked-changes>\
        <h>Leave</h><p>It is<s/>26 <a href='https://example.org'>days</a>.<note><note-citation>1</note-citation><p>Pro rata.</p></note></p>\
        <list style-name='L'><list-item><p>Ask</p><list><list-item><p>politely</p></list-item></list></list-item><list-item><p>Wait</p></list-item></list>\
        <table><table-row><table-cell><p>Site</p></table-cell><table-cell><p>Desks</p></table-cell></table-row>\
        <table-row><table-cell><p>Elm</p></table-cell><table-cell><p>18</p></table-cell></table-row></table></body></d>";
    zipped(&[("content.xml", content)])
}

pub fn book() -> Vec<u8> {
    zipped(&[
        ("META-INF/container.xml", "<c><rootfile full-path='b/p.opf'/></c>"),
        (
            "b/p.opf",
            "<p><item id='x' href='part%202.xhtml'/><item id='y' href='../1.xhtml'/><itemref idref='y'/><itemref idref='x'/></p>",
        ),
        (
            "1.xhtml",
            "<html><head><title/></head><body><h1>Leave</h1><p>It is 26 <a href='https://example.org'>days</a>.</p><p>Pro rata.</p></body></html>",
        ),
        (
            "b/part 2.xhtml",
            "<ol><li>Ask<ul><li>politely</li></ul></li><li>Wait</li></ol><table><tr><td>Site</td><td>Desks</td></tr><tr><td>Elm</td><td>18</td></tr></table>",
        ),
    ])
}

pub fn report() -> Vec<u8> {
    let frame = |page: u32| {
        pdf_text(50, 30, 8, "Staff guide") + &pdf_text(280, 780, 8, &format!("Page {page}"))
    };
    let lines = |left: u32, top: u32, lines: &[&str]| -> String {
        lines.iter().zip(0..).map(|(line, at)| pdf_text(left, top + 12 * at, 10, line)).collect()
    };
    let first = pdf_text(50, 110, 18, "Leave")
        + &lines(
            50,
            140,
            &[
                "Everyone may take a long sab-",
                "batical after five years, if the",
                "team can spare them and the",
            ],
        )
        + &lines(
            320,
            140,
            &[
                "budget allows it. Part-time and",
                "full-time staff are alike. Part-",
                "time staff are paid pro rata for",
            ],
        );
    let table = [("Site", "Desks"), ("Elm", "18")].into_iter().zip(0..).map(|((a, b), at)| {
        pdf_text(50, 200 + 14 * at, 10, a) + &pdf_text(200, 200 + 14 * at, 10, b)
    });
    let second = lines(50, 110, &["all of it. Ask early."])
        + &lines(50, 140, &["1. Ask", "2. Wait"])
        + &table.collect::<String>();
    pdf(&[frame(1) + &first, frame(2) + &second], "")
}

#[test]
fn word_open_document_and_epub_keep_headings_lists_tables_notes_and_links() {
    let expected = [
        "# Leave",
        "It is 26 days.",
        "Pro rata.",
        "1. Ask",
        "  - politely",
        "2. Wait",
        "columns Site | Desks",
        "Site: Elm | Desks: 18",
    ];
    for (format, bytes) in [(Docx, word_file()), (Odt, open_document()), (Epub, book())] {
        assert_eq!(outline(format, &bytes), expected, "{format:?}");
        assert_eq!(document(format, &bytes).blocks[1].links[0].1.target, "https://example.org");
    }
}

#[test]
fn a_word_processors_superscript_or_struck_out_text_never_joins_a_number() {
    let runs = "<r><rPr><strike/></rPr><t>25</t></r><r><t>28</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>1</t></r>";
    let content = "<d><style name='up'><text-properties text-position='super 58%'/></style>\
        <style name='out'><text-properties text-line-through-style='solid'/></style>\
        <body><p><span style-name='out'>25</span>28<span style-name='up'>1</span></p></body></d>";
    assert_eq!(outline(Docx, docx(&format!("<p>{runs}</p>"), &[])), ["28^1"]);
    assert_eq!(outline(Odt, zipped(&[("content.xml", content)])), ["28^1"]);
}

#[test]
fn a_pdf_reads_across_columns_and_pages_without_its_running_header() {
    let expected = [
        "Staff guide",
        "# Leave",
        "Everyone may take a long sabbatical after five years, if the team can spare them and the budget allows it.",
        "Part-time and full-time staff are alike. Part-time staff are paid pro rata for all of it.",
        "Ask early.",
        "1. Ask",
        "2. Wait",
        "columns Site | Desks",
        "Site: Elm | Desks: 18",
    ];
    assert_eq!(outline(Pdf, report()), expected);
}

#[test]
fn a_pdfs_unread_pages_are_named_and_the_others_keep_their_numbers() {
    let fact = |text| pdf_text(50, 100, 10, text);
    for (second, problem) in [
        ("", None),
        (PDF_IMAGE, Some("page 2 is only an image")),
        (PDF_BROKEN, Some("page 2 is damaged")),
    ] {
        let read = Extractor::default()
            .extract(Pdf, &pdf(&[fact("One."), second.into(), fact("Three.")], ""))
            .unwrap();
        assert_eq!(
            Vec::from_iter(read.documents[0].blocks.iter().map(|block| block.page)),
            [Some(1), Some(3)]
        );
        assert_eq!(read.problems.len(), usize::from(problem.is_some()), "{second}");
        assert!(problem.is_none_or(|problem| read.problems[0].starts_with(problem)));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_its_cause() {
    assert!(
        refusal(Pdf, pdf(&[PDF_IMAGE.into(), PDF_IMAGE.into()], ""))
            .starts_with("pages 1-2 are only an image")
    );
    assert!(
        refusal(Pdf, pdf(&[pdf_text(50, 100, 10, "One.")], &pdf_password())).contains("password")
    );
    assert!(refusal(Docx, b"\xD0\xCF\x11\xE0 and so on").contains("encrypted"));
    assert!(refusal(Docx, docx(&"<sdt>".repeat(100_000), &[])).contains("nested over"));
    for format in [Pdf, Docx, Odt, Epub, Xlsx] {
        assert!(refusal(format, "<html>Not found</html>").contains("damaged"));
    }
    let mut bomb = docx("", &[]);
    let directory = bomb.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bomb[directory + 24..][..4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert!(refusal(Docx, bomb).contains("inflates to over"));
}

#[cfg(unix)]
#[test]
fn a_parser_that_crashes_or_hangs_costs_only_its_file() {
    let run = |script: &str| {
        let mut command = std::process::Command::new("sh");
        let patience = std::time::Duration::from_secs(2);
        crate::isolate::in_child(command.args(["-c", script]), &[0; 1 << 20], patience)
            .unwrap_err()
            .to_string()
    };
    assert!(run("kill -KILL $$").contains("crashed"));
    assert!(run("kill -TERM $$").contains("interrupted"));
    assert!(run("exec sleep 100").contains("took over 2 seconds"));
}
