use super::Format::{Delimited, Html, Markdown, Records, Text};
use super::{Extractor, document, outline, refusal};

#[test]
fn every_usual_encoding_gives_the_same_text_and_binary_junk_is_refused() {
    let text = "Café allowance: €12";
    let utf16 = |bom: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("{bom}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let encodings: [Vec<u8>; 5] = [
        format!("\u{FEFF}{text}\r\n").into_bytes(),
        utf16("\u{FEFF}", u16::to_le_bytes),
        utf16("\u{FEFF}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
        b"Caf\xE9 allowance: \x8012".to_vec(),
    ];
    for bytes in encodings {
        assert_eq!(outline(Text, bytes), [text]);
    }
    let junk: Vec<u8> =
        (0..600u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    assert!(refusal(Text, junk).contains("binary data"));
}

#[test]
fn front_matter_gives_the_title_and_keywords_and_keeps_line_numbers() {
    for end in ["\n", "\r\n"] {
        let page = document(
            Markdown,
            "---\ntitle: \"Parking\"\nkeywords: [garage, car]\n---\nPermits cost 15 a month.\n"
                .replace('\n', end),
        );
        assert_eq!(
            (page.title.as_deref(), page.keywords.as_str()),
            (Some("Parking"), "garage, car")
        );
        assert_eq!((page.blocks.len(), &page.blocks[0].lines[..]), (1, &[(0, 5)][..]));
    }
    assert_eq!(
        outline(Markdown, "---\nThis is prose: keep it.\n\n---\n"),
        ["This is prose: keep it."]
    );
}

#[test]
fn template_tags_leave_their_words_and_links() {
    let source = "import X from './x'\n\nAsk in {% channel \"it-help\" %}. Use [the form]({% page\n\"/f\" %}).\n{% comment %}\nSecret.\n{% endcomment %}\n\n##Salary\nType `{% raw %}` or <your name>, ~~never~~ {{ 7*7 }}.";
    assert_eq!(
        outline(Markdown, source),
        ["Ask in it-help. Use the form.", "# Salary", "Type {% raw %} or <your name>, {{ 7*7 }}."]
    );
    let blocks = document(Markdown, source).blocks;
    assert_eq!(
        (blocks[0].links[0].1.text.as_str(), blocks[0].links[0].1.target.as_str()),
        ("the form", "/f")
    );
    assert_eq!(blocks[2].lines[0].1, 10);
}

#[test]
fn a_table_of_plain_cells_gets_column_names_only_if_its_first_row_looks_like_them() {
    let table = |rows: &[[&str; 2]]| {
        let rows = rows.iter().map(|[a, b]| format!("<tr>\n\n<td>{a}</td><td>{b}</td></tr>"));
        format!("<table>{}</table>\n\nAfter.", rows.collect::<String>())
    };
    for format in [Markdown, Html] {
        let named = outline(format, table(&[["Site", "Desks"], ["Elm", "18"]]));
        assert_eq!(named, ["columns Site | Desks", "Site: Elm | Desks: 18", "After."]);
        assert_eq!(
            outline(format, table(&[["Oak", "12"], ["Elm", "18"]])),
            ["Oak | 12", "Elm | 18", "After."]
        );
        assert_eq!(outline(format, table(&[["Oak", "north"], ["Elm", "south"]]))[1], "Elm | south");
    }
}

#[test]
fn a_web_page_keeps_its_content_and_loses_its_frame() {
    let page = "<title>Leave</title><script>alert(1)</script><header>Sign in</header><nav>Home</nav>\n<main><h1>Leave</h1>\n<ol start=3><li><p>Ask &amp; wait<ul><li>twice</ul></ol>\n<table><tr><th>Site<th>Day<tr><td rowspan=2>Elm<td>Mon<tr><td>Tue</table></main><footer>Legal</footer>";
    let expected = [
        "# Leave",
        "3. Ask & wait",
        "  - twice",
        "columns Site | Day",
        "Site: Elm | Day: Mon",
        "Site: Elm | Day: Tue",
    ];
    assert_eq!(outline(Html, page), expected);
    assert_eq!(document(Html, page).blocks[1].lines[0].1, 3);
    assert!(refusal(Html, "<script>app()</script>").contains("holds no text"));
}

#[test]
fn a_sheet_is_read_whatever_its_separator_and_title() {
    for separator in [",", ";", "\t", "|"] {
        let sheet =
            "Sites~~\n\nsite~desks~lockers\n\"Elm; annex, north\"~18~42\n".replace('~', separator);
        let expected = [
            "Sites",
            "columns site | desks | lockers",
            "site: Elm; annex, north | desks: 18 | lockers: 42",
        ];
        assert_eq!(outline(Delimited, &sheet), expected);
        assert_eq!(document(Delimited, &sheet).blocks[2].lines, [(0, 4)]);
    }
    assert_eq!(outline(Delimited, "Oak,12\nElm,18"), ["Oak | 12", "Elm | 18"]);
    assert!(refusal(Delimited, "a,b\n\"Elm,18\nOak,12\n").contains("line 2 opens a quote"));
}

#[test]
fn the_column_names_are_found_under_a_row_of_groups_and_an_empty_corner_is_no_group() {
    let last = |sheet: &str| outline(Delimited, sheet).pop().unwrap();
    assert_eq!(
        last("Place,Size,\nsite,desks,rent\nElm,18,900"),
        "site: Elm | desks: 18 | rent: 900"
    );
    assert_eq!(last(",desks,rent\nOak,7,500\nElm,18,900"), "Elm | desks: 18 | rent: 900");
}

#[test]
fn a_bad_record_is_named_and_the_others_are_read() {
    let read = Extractor::default()
        .extract(Records, b"{\"id\": 1, \"text\": \"One.\"}\n{oops\n{\"text\": \"Two.\"}")
        .unwrap();
    assert_eq!(read.documents.len(), 2);
    assert!(matches!(&read.problems[..], [problem] if problem.starts_with("line 2 is not JSON")));
}

#[test]
fn a_row_of_units_belongs_to_the_column_names() {
    let last = |sheet: &str| outline(Delimited, sheet).pop().unwrap();
    assert_eq!(
        last("site,rent,area\n,euros,(m2)\nElm,900,40"),
        "site: Elm | rent (euros): 900 | area (m2): 40"
    );
    assert_eq!(last("site,rent\n,Free\nElm,900"), "site: Elm | rent: 900");
    let tall = "<table><tr><th rowspan=2>Site<th colspan=2>Rent<tr><td>2024<td>2025<tr><td>Elm<td>8<td>9</table>";
    assert_eq!(outline(Html, tall).pop().unwrap(), "Site: Elm | Rent (2024): 8 | Rent (2025): 9");
}

#[test]
fn a_superscript_or_struck_out_text_never_joins_a_number() {
    let text = "It is <del>25 <b>or so</b></del> <strike>26</strike> 28<sup>1</sup> days since 2019.<sup>2</sup> on 4 m<sup>2</sup>.";
    for format in [Markdown, Html] {
        assert_eq!(outline(format, text), ["It is 28^1 days since 2019.^2 on 4 m2."]);
    }
}

#[test]
fn code_keeps_its_lines_and_an_open_task_its_box() {
    let code = ["cd app\nmake deploy \\\n  now"];
    assert_eq!(outline(Markdown, "```sh\r\ncd app\r\n\r\nmake  deploy \\\r\n  now\r\n```"), code);
    assert_eq!(outline(Html, "<pre>cd <b>app</b><br>make deploy \\\n  now</pre>"), code);
    assert_eq!(outline(Markdown, "- [ ] Keys\n- [x] Desk"), ["- [ ] Keys", "- Desk"]);
}

#[test]
fn a_question_on_a_button_is_the_heading_of_its_answer() {
    let page = "<h2><button aria-expanded=false>Leave</button><button>Copy</button></h2><button>Can I save it?</button><div>Yes.</div><button>Send</button>";
    assert_eq!(outline(Html, page), ["# Leave", "# Can I save it?", "Yes."]);
    assert_eq!(
        outline(Html, "<p>It is 120 <button>Why?</button> euros.</p>"),
        ["It is 120 euros."]
    );
}

#[test]
fn an_empty_cell_keeps_its_place() {
    let rows = document(Markdown, "| Role | VPN | Admin |\n|-|-|-|\n| Auditor | | yes |").blocks;
    assert_eq!(rows[1].text, "Auditor |  | yes");
}

#[test]
fn legacy_text_keeps_its_currency_signs_and_its_own_alphabet() {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};
    for (encoding, text) in [
        (WINDOWS_1252, "It is £5 a day."),
        (WINDOWS_1252, "Pay £20, €30 or ¥400 for 3 m³."),
        (WINDOWS_1252, "£5"),
        (
            WINDOWS_1250,
            "Urlop wypoczynkowy przysługuje każdemu pracownikowi, który złoży wniosek w Łodzi.",
        ),
        (WINDOWS_1250, "Dovolená činí pět týdnů a žádost se podává měsíc předem."),
        (WINDOWS_1251, "Отпуск составляет двадцать восемь дней."),
        (SHIFT_JIS, "有給休暇は年に二十日です。"),
    ] {
        assert_eq!(outline(super::Format::Text, encoding.encode(text).0), [text]);
    }
}
