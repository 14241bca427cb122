//! Word, OpenDocument text and PowerPoint.

use super::Format::{Docx, Odt, Pptx};
use super::files::{docx, zipped};
use super::{Format, document, fixture, outline};

fn omitted(format: Format, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let counts = document(format, bytes).omitted.into_iter();
    counts.map(|(kind, count)| format!("{count} {kind}")).collect()
}

fn run(text: &str) -> String {
    format!("<r><t>{text}</t></r>")
}

fn word(paragraphs: &[String], parts: &[(&str, &str)]) -> Vec<u8> {
    docx(&String::from_iter(paragraphs.iter().map(|runs| format!("<p>{runs}</p>"))), parts)
}

fn odt(styles: &str, body: &str) -> Vec<u8> {
    zipped(&[("content.xml", &format!("<d>{styles}<body>{body}</body></d>"))])
}

/// LibreOffice saved both from one document. The numbers are those that it shows.
#[test]
fn a_document_reads_alike_as_libreoffice_saves_it_in_either_format() {
    let expected = [
        "Policy TRV-118",
        "# Part I Terms",
        "1. Delivery is free.",
        "2. Payment",
        "  - 2.1 Pay within 45 days.",
        "Keep the goods at ≤ 5 degrees.",
        "  - 2.3 Late invoices carry:",
        "    - (a) a fee, and",
        "    - (b) interest.",
        "# Part II Staff",
        "Overtime pays 1 1/2 times the rate.",
        "☐ Approved ☒ Refused",
        "columns Benefit | Staff | Interns",
        "Benefit: Dental | Staff: ✓ | Interns: ✗",
    ];
    for (format, name) in [(Odt, "office/terms.odt"), (Docx, "office/terms.docx")] {
        let bytes = std::fs::read(fixture(name)).unwrap();
        assert_eq!(outline(format, &bytes), expected, "{name}");
        assert_eq!(omitted(format, &bytes), ["1 hidden passage", "1 struck-out passage"]);
    }
}

#[test]
fn words_lists_share_a_count_unless_one_restarts_it() {
    let numbering = "<n><abstractNum abstractNumId='1'>\
        <lvl ilvl='0'><start val='4'/><numFmt val='upperRoman'/><lvlText val='Article %1'/></lvl>\
        <lvl ilvl='1'><pStyle val='Clause'/><isLgl/><numFmt val='decimalZero'/><lvlText val='%1.%2'/></lvl>\
        <lvl ilvl='2'><start val='26'/><lvlRestart val='0'/><numFmt val='lowerLetter'/><lvlText val='%3)'/></lvl>\
        </abstractNum><abstractNum abstractNumId='2'><numStyleLink val='Legal'/></abstractNum>\
        <num numId='1'><abstractNumId val='1'/></num><num numId='2'><abstractNumId val='2'/></num>\
        <num numId='3'><abstractNumId val='1'/><lvlOverride ilvl='0'><startOverride val='9'/></lvlOverride></num></n>";
    let styles = "<s><style styleId='Legal'><pPr><numPr><numId val='1'/></numPr></pPr></style>\
        <style styleId='Clause'><basedOn val='Legal'/></style></s>";
    let item = |list: u8, level: u8, mark: &str, text: &str| {
        let numbering = format!("<numPr><ilvl val='{level}'/><numId val='{list}'/></numPr>");
        format!("<pPr>{numbering}<rPr>{mark}</rPr></pPr>{}", run(text))
    };
    let paragraphs = [
        item(1, 0, "", "A"),
        format!("<pPr><pStyle val='Clause'/></pPr>{}", run("B")),
        item(1, 2, "", "C"),
        item(1, 1, "<del/>", "Joined "),
        item(2, 1, "", "D"),
        item(1, 0, "<vanish/>", ""),
        item(1, 0, "", "E"),
        item(1, 2, "", "F"),
        item(3, 0, "", "G"),
        item(3, 0, "", "H"),
    ];
    let parts = [("word/numbering.xml", numbering), ("word/styles.xml", styles)];
    let expected = [
        "- Article IV A",
        "  - 4.00 B",
        "    - z) C",
        "  - 4.01 Joined D",
        "- Article VI E",
        "    - aa) F",
        "- Article IX G",
        "- Article X H",
    ];
    assert_eq!(outline(Docx, word(&paragraphs, &parts)), expected);
}

#[test]
fn word_text_is_left_out_however_it_was_struck_or_hidden() {
    let styles = "<s><style styleId='Out'><rPr><strike/></rPr></style>\
        <style styleId='Old'><basedOn val='Out'/></style>\
        <style styleId='Loop'><basedOn val='Loop'/><rPr><vanish/></rPr></style></s>";
    let with = |look: &str, text: &str| format!("<r><rPr>{look}</rPr><t>{text}</t></r>");
    let old = "<pPr><pStyle val='Old'/></pPr>";
    let paragraphs = [
        format!("{old}{}{}", run("Gone. "), with("<strike val='0'/>", "Kept.")),
        format!("{old}{}", with("<rStyle val='Out'/>", "Twice is not at all.")),
        [run("Leave is"), with("<dstrike/>", " 20 "), run("25"), with("<rStyle val='Loop'/>", "0")]
            .concat(),
        format!("<moveFrom>{}</moveFrom><moveTo>{}</moveTo>", run("There."), run("Here.")),
    ];
    let bytes = word(&paragraphs, &[("word/styles.xml", styles)]);
    assert_eq!(outline(Docx, &bytes), ["Kept.", "Twice is not at all.", "Leave is 25", "Here."]);
    assert_eq!(omitted(Docx, &bytes), ["1 hidden passage", "2 struck-out passage"]);
}

#[test]
fn words_fields_show_their_values_and_not_their_instructions_or_prompts() {
    let field = |form: &str, instruction: &str, result: &str| {
        let mark = |kind, form| format!("<r><fldChar fldCharType='{kind}'>{form}</fldChar></r>");
        let (begin, separate, end) = (mark("begin", form), mark("separate", ""), mark("end", ""));
        format!("{begin}{instruction}{separate}{result}{end}")
    };
    let code = |text: &str| format!("<r><instrText>{text}</instrText></r>");
    let list = "<ffData><ddList><result val='1'/><listEntry val='Elm'/><listEntry val='Oak'/></ddList></ffData>";
    let inner = field("", &code("MERGEFIELD grade"), &run("B"));
    let prompt = format!(
        "<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{}</sdtContent></sdt>",
        run("Click here")
    );
    let paragraphs = [
        run("Site:") + &field(list, &code("FORMDROPDOWN"), ""),
        field("", &(code("IF ") + &inner + &code(" = B 40 60")), &run("40")),
        field("", &(code("HYPER") + &code("LINK \"https://example.org\"")), &run("Rates")),
        field("", &code("SYMBOL 179 \\f \"Symbol\""), "") + &run("3"),
        run("Name:") + &prompt,
        "<r><fldChar fldCharType='begin'/></r>".into(),
        run("After a field that never ends."),
    ];
    let bytes = word(&paragraphs, &[]);
    let expected = ["Site: Oak", "40", "Rates", "≥3", "Name:", "After a field that never ends."];
    assert_eq!(outline(Docx, &bytes), expected);
    assert_eq!(document(Docx, &bytes).blocks[2].links[0].1.target, "https://example.org");
}

#[test]
fn an_equation_keeps_its_value() {
    let part = |name: &str, text: &str| format!("<{name}>{}</{name}>", run(text));
    let over = |a, b| format!("<f>{}{}</f>", part("num", a), part("den", b));
    for (before, math, expected) in [
        ("1", over("1", "2"), "1 1/2"),
        ("", over("a+b", "2c") + &run("5"), "(a+b)/(2c) 5"),
        ("", format!("<sSup>{}{}</sSup>", part("e", "10"), part("sup", "-3")), "10^(-3)"),
        ("", format!("<rad><deg/>{}</rad>", part("e", "x+1")), "√(x+1)"),
        ("", format!("<rad>{}{}</rad>", part("deg", "3"), part("e", "8")), "8^(1/3)"),
        ("", format!("{}<d>{}</d>", run("2"), part("e", "1+r")), "2(1+r)"),
        (
            "",
            format!(
                "<nary><naryPr><chr val='∑'/></naryPr>{}{}</nary>",
                part("sub", "i"),
                part("e", "x")
            ),
            "∑_i x",
        ),
    ] {
        let paragraph = format!("{}<oMath>{math}</oMath>", run(before));
        assert_eq!(outline(Docx, word(&[paragraph], &[])), [expected]);
    }
    let math = "<math><semantics><mrow><msqrt><mn>2</mn></msqrt><mo>+</mo><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></mrow><annotation>sqrt 2</annotation></semantics></math>";
    assert_eq!(
        outline(Odt, odt("", &format!("<p><frame><object>{math}</object></frame></p>"))),
        ["√2+x_1^2"]
    );
}

#[test]
fn what_cannot_be_rendered_is_marked_and_counted() {
    let picture = |text: &str| {
        format!("<r><drawing><inline><docPr descr='{text}'/><blip/></inline></drawing></r>")
    };
    let chart = "<r><drawing><graphicData uri='x/chart'/></drawing></r>";
    let diagram =
        "<r><drawing><graphicData uri='x/diagram'><relIds dm='d'/></graphicData></drawing></r>";
    let cell = |runs: &str| format!("<tc><p>{runs}</p></tc>");
    let body = format!(
        "<p>{one}<r><object/></r>{one}<r><sym font='Wingdings' char='F0FF'/></r>{one}{chart}</p>\
        <p>{one}{plain}{one}</p><p>{plain}</p><p>{diagram}</p><tbl><tr>{}{}{}</tr></tbl>",
        cell(&run("Gym")),
        cell(&picture("Tick")),
        cell(&picture("image1.png")),
        one = run("1"),
        plain = picture(""),
    );
    let parts = [
        ("word/_rels/document.xml.rels", "<r><Relationship Id='d' Target='data.xml'/></r>"),
        ("word/data.xml", "<m><pt><t><p><r><t>Apply</t></r></p></t></pt></m>"),
    ];
    let bytes = docx(&body, &parts);
    let expected =
        ["1[embedded object]1[symbol]1[chart]", "1[picture]1", "Apply", "Gym | Tick | [picture]"];
    assert_eq!(outline(Docx, &bytes), expected);
    assert_eq!(omitted(Docx, &bytes), ["1 chart", "1 embedded object", "2 picture", "1 symbol"]);
}

#[test]
fn the_headers_that_are_shown_are_read_once() {
    let link = |id: &str| format!("<Relationship Id='{id}' Target='{id}.xml'/>");
    let links = format!("<r>{}</r>", ["a", "b", "c"].map(link).concat());
    let page = format!("<fldSimple instr='PAGE'>{}</fldSimple>", run("7"));
    let header = |text: &str| format!("<hdr><p>{}{page}</p></hdr>", run(text));
    let (shown, unused) = (header("Valid from May | Page "), header("Draft"));
    let section = |id| {
        format!(
            "<sectPr><headerReference type='default' id='{id}'/><headerReference type='first' id='c'/></sectPr>"
        )
    };
    let body = format!("<p><pPr>{}</pPr>{}</p>{}", section("a"), run("Text."), section("b"));
    let parts = [
        ("word/_rels/document.xml.rels", links.as_str()),
        ("word/a.xml", &shown),
        ("word/b.xml", &shown),
        ("word/c.xml", &unused),
    ];
    assert_eq!(outline(Docx, docx(&body, &parts)), ["Valid from May", "Text."]);
}

#[test]
fn a_word_row_that_starts_late_keeps_its_columns() {
    let cells = |texts: &[&str]| {
        String::from_iter(texts.iter().map(|text| format!("<tc><p>{}</p></tc>", run(text))))
    };
    let table = format!(
        "<tbl><tr><trPr><tblHeader/></trPr>{}</tr><tr><trPr><gridBefore val='1'/></trPr>{}</tr></tbl>",
        cells(&["Grade", "Hotel", "Meals"]),
        cells(&["150", "40"])
    );
    assert_eq!(outline(Docx, docx(&table, &[]))[1], "Hotel: 150 | Meals: 40");
}

#[test]
fn an_open_document_list_restarts_unless_it_continues_another() {
    let styles = "<list-style name='L'><list-level-style-number level='1' num-format='A' num-suffix=')' start-value='26'/></list-style>";
    let list = |attributes: &str, item: &str| {
        format!("<list style-name='L' {attributes}><list-item {item}><p>x</p></list-item></list>")
    };
    let body = [
        list("id='first'", ""),
        list("", "start-value='3'"),
        list("continue-numbering='true'", ""),
        list("continue-list='first'", ""),
        list("continue-list='first'", ""),
        "<list style-name='L'><list-header><p>No number</p></list-header></list>".into(),
    ];
    let expected = ["- Z) x", "- C) x", "- D) x", "- AA) x", "- AB) x", "No number"];
    assert_eq!(outline(Odt, odt(styles, &body.concat())), expected);
}

#[test]
fn open_document_text_is_left_out_however_it_was_hidden_and_its_forms_are_read() {
    let body = "<forms><form><checkbox id='c' label='Agreed' current-state='checked'/>\
        <listbox id='l'><option label='Elm' selected='true'/><option label='Oak' current-selected='true'/></listbox></form></forms>\
        <tracked-changes><changed-region id='d'><deletion/></changed-region></tracked-changes>\
        <section display='none'><p>One</p></section><p><hidden-paragraph is-hidden='true'/>Two</p>\
        <p>It is <change-start change-id='d'/><span>20</span><change-end change-id='d'/>25<hidden-text is-hidden='true'>0</hidden-text>.</p>\
        <p><control control='c'/> at <control control='l'/><placeholder>Name</placeholder></p>\
        <p>See<frame><object-ole/><image/></frame></p>";
    let expected = ["It is 25.", "☒ Agreed at Oak", "See[embedded object]"];
    assert_eq!(outline(Odt, odt("", body)), expected);
}

/// As LibreOffice saves it. The second slide is hidden, and the fourth has no title.
#[test]
fn slides_keep_their_numbers_notes_and_tables() {
    let bytes = std::fs::read(fixture("office/deck.pptx")).unwrap();
    let expected = [
        "# Onboarding",
        "For new staff",
        "# Your first week",
        "- Collect your badge",
        "  - From room 12",
        "# Notes",
        "The desk opens at nine.",
        "# Slide 4",
        "columns Site | Desks | Lockers",
        "Site: Elm | Desks, Lockers: 18",
        "Site: Oak | Lockers: 4",
        "Chart: s",
        "columns | s",
        "a | s: 1",
        "b | s: 2",
    ];
    assert_eq!(outline(Pptx, &bytes), expected);
    let slides = document(Pptx, &bytes).blocks.into_iter().filter_map(|block| block.page);
    assert_eq!(Vec::from_iter(slides), [1, 1, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4]);
    assert_eq!(omitted(Pptx, &bytes), ["1 hidden slide", "1 struck-out passage"]);
}

#[test]
fn slides_are_read_in_the_decks_order_with_their_layouts_numbering() {
    let shape = |identity: &str, body: &str| {
        format!("<sp><nvSpPr>{identity}</nvSpPr><txBody>{body}</txBody></sp>")
    };
    let line = |properties: &str, text: &str| format!("<p>{properties}{}</p>", run(text));
    let body = "<nvPr><ph idx='1'/></nvPr>";
    let steps = [
        line("", "Ask"),
        line("<pPr lvl='1'/>", "Politely"),
        line("", "Wait"),
        line("<pPr><buNone/></pPr>", "Then"),
        line("", "Go"),
    ];
    let first = [
        shape(body, &steps.concat()),
        shape("<cNvPr hidden='1'/>", &line("", "Hidden")),
        shape("<nvPr><ph type='title'/></nvPr>", &line("", "Steps")),
    ];
    let layout =
        shape(body, "<lstStyle><lvl1pPr><buAutoNum type='alphaLcParenBoth'/></lvl1pPr></lstStyle>");
    let bytes = zipped(&[
        (
            "ppt/presentation.xml",
            "<presentation xmlns:r='r'><sldIdLst><sldId id='1' r:id='b'/><sldId id='2' r:id='a'/><sldId id='3' r:id='c'/></sldIdLst></presentation>",
        ),
        (
            "ppt/_rels/presentation.xml.rels",
            "<r><Relationship Id='a' Target='1.xml'/><Relationship Id='b' Target='/ppt/2.xml'/></r>",
        ),
        ("ppt/1.xml", &format!("<sld><grpSp>{}</grpSp></sld>", shape("", &line("", "Last")))),
        ("ppt/2.xml", &format!("<sld>{}</sld>", first.concat())),
        (
            "ppt/_rels/2.xml.rels",
            "<r><Relationship Id='l' Type='x/slideLayout' Target='../l.xml'/></r>",
        ),
        ("l.xml", &layout),
    ]);
    let expected = [
        "# Steps",
        "- (a) Ask",
        "  - Politely",
        "- (b) Wait",
        "Then",
        "- (a) Go",
        "# Slide 2",
        "Last",
    ];
    assert_eq!(outline(Pptx, &bytes), expected);
    let problems = super::Extractor::default().extract(Pptx, &bytes).unwrap().problems;
    assert!(problems[0].starts_with("its slide 3 is missing"));
}

/// Each box is (x, y, width, text), on a slide of 30 by 20, as PowerPoint and as OpenDocument.
fn slide_of(boxes: &[(i32, i32, i32, &str)]) -> [Vec<String>; 2] {
    let shapes = String::from_iter(boxes.iter().map(|(x, y, width, text)| {
        format!("<sp><spPr><xfrm><off x='{x}' y='{y}'/><ext cx='{width}' cy='2'/></xfrm></spPr><txBody><p>{}</p></txBody></sp>", run(text))
    }));
    let pptx = zipped(&[
        (
            "ppt/presentation.xml",
            "<presentation xmlns:r='r'><sldIdLst><sldId r:id='a'/></sldIdLst><sldSz cx='30' cy='20'/></presentation>",
        ),
        ("ppt/_rels/presentation.xml.rels", "<r><Relationship Id='a' Target='1.xml'/></r>"),
        ("ppt/1.xml", &format!("<sld>{shapes}</sld>")),
    ]);
    let frames = String::from_iter(boxes.iter().map(|(x, y, width, text)| {
        format!("<frame x='{x}cm' y='{y}cm' width='{width}cm' height='2cm'><text-box><p>{text}</p></text-box></frame>")
    }));
    let odp = zipped(&[
        (
            "content.xml",
            &format!("<d><body><presentation><page>{frames}</page></presentation></body></d>"),
        ),
        ("styles.xml", "<s><page-layout-properties page-width='30cm' page-height='20cm'/></s>"),
    ]);
    [outline(Pptx, pptx), outline(Odt, odp)]
}

#[test]
fn a_slides_boxes_are_read_as_they_stand_with_each_text_under_its_label() {
    let expected = [
        "# Slide 1",
        "Pick one.",
        "# Day",
        "It is 5.",
        "# ",
        "# Week",
        "It is 20.",
        "# ",
        "Pay first.",
    ];
    let others = [(0, 15, 25, "Pay first."), (0, 0, 25, "Pick one."), (31, 5, 9, "It was 3.")];
    for cards in [
        [(12, 8, 9, "It is 20."), (0, 5, 9, "Day"), (12, 5, 9, "Week"), (0, 8, 9, "It is 5.")],
        [(12, 8, 9, "It is 20."), (0, 5, 9, "Day"), (0, 8, 9, "Week"), (12, 5, 9, "It is 5.")],
    ] {
        assert_eq!(slide_of(&[&cards[..], &others].concat()), [expected, expected]);
    }
}

#[test]
fn lines_that_stand_side_by_side_in_cells_are_rows_and_a_table_in_a_cell_keeps_its_row() {
    let cell = |lines: &str| {
        format!(
            "<tc>{}</tc>",
            String::from_iter(lines.split('/').map(|line| format!("<p>{}</p>", run(line))))
        )
    };
    let row = |cells: &[&str]| {
        format!("<tr>{}</tr>", String::from_iter(cells.iter().map(|lines| cell(lines))))
    };
    let head = |names: &[&str]| row(names).replace("<tr>", "<tr><trPr><tblHeader/></trPr>");
    let table = |rows: &str| format!("<tbl>{}{rows}</tbl>", head(&["Item", "Cost"]));
    let read = |rows: &str| outline(Docx, docx(&table(rows), &[]))[1..].to_vec();
    assert_eq!(
        read(&row(&["Rope/Oars", "12/40"])),
        ["Item: Rope | Cost: 12", "Item: Oars | Cost: 40"]
    );
    assert_eq!(read(&row(&["Rope/blue", "ask/Kim"])), ["Item: Rope blue | Cost: ask Kim"]);
    let inner = format!("<tbl>{}{}</tbl>", head(&["Size", "Day"]), row(&["Small", "5"]));
    assert_eq!(
        read(&format!("<tr>{}<tc>{inner}</tc></tr>", cell("Kayak"))),
        ["Item: Kayak | Cost: (Size: Small, Day: 5)"]
    );
}
