//! Pages and notes as wikis write them.

use super::Format::{Html, Markdown};
use super::{document, omitted, outline};

#[test]
fn what_css_hides_or_strikes_out_is_left_out_and_counted() {
    let page = "<style>/* a */ .old, p > .gone { color: red; text-decoration: line-through }
        .off { display: none } #on.off { display: block } @media print { p { display: none } }
        @media (min-width: 40em) { .wide { display: block } } a:hover { display: none }</style>
        <p>It is <span class=old>20</span> <i class=gone>21</i> <span style='text-decoration-line:line-through'>22</span> 25 days.
        <p hidden>One.<p class=off>Two.<p style='VISIBILITY: hidden'>Three.
        <p class=off id=on>Four.<p class='off wide'><a>Five.</a>";
    assert_eq!(outline(Html, page), ["It is 25 days.", "Four.", "Five."]);
    assert_eq!(omitted(Html, page), ["3 hidden element", "3 struck-out passage"]);
}

#[test]
fn what_a_click_unfolds_is_not_hidden() {
    for folded in [
        "<button aria-controls=a>More</button><hr><div id=a hidden>Yes.</div>",
        "<div role=tabpanel style='display:none'>Yes.</div>",
        "<div class='accordion-body' style='display:none'>Yes.</div>",
        "<div hidden=until-found>Yes.</div>",
        "<style>body{display:none}</style>Yes.",
    ] {
        assert_eq!(outline(Html, folded), ["Yes."], "{folded}");
    }
}

#[test]
fn markdown_leaves_out_what_its_html_hides_or_strikes_out() {
    let page = "It is <span style=\"text-decoration: line-through\">2<span>0</span> or so</span> 25<span hidden>0</span> days.\n\n<div hidden>\n\n- *Old*\n\n</div>\n\nNew.";
    assert_eq!(outline(Markdown, page), ["It is 25 days.", "New."]);
}

#[test]
fn a_hidden_row_or_cell_of_a_page_shifts_no_value() {
    let page = "<table><tr><th>Site<th hidden>Id<th>Old<th>Desks<tr style='display:none'><td>Ash<td>1<td>2<td>3\
        <tr><td>Elm<td hidden>4<td style='text-decoration:line-through'>5<td>18</table>";
    assert_eq!(outline(Html, page)[1..], ["Site: Elm | Desks: 18"]);
}

#[test]
fn a_cell_that_reaches_down_keeps_its_column_beside_a_short_row() {
    let page = "<table><tr><th>Site<th>Day<th>Note<tr><td>Elm<td>Mon<td rowspan=2>Shut<tr><td>Oak<tr><td>Ash<td>Tue<td>Open</table>";
    assert_eq!(
        outline(Html, page)[2..],
        ["Site: Oak | Note: Shut", "Site: Ash | Day: Tue | Note: Open"]
    );
}

#[test]
fn an_icon_in_a_cell_keeps_its_meaning() {
    for (icon, expected) in [
        ("<img src=a.svg alt='(tick)'>", "(tick)"),
        ("<img src=a.svg title='Not included'>", "Not included"),
        ("<svg aria-hidden=true><title>Yes</title></svg>", "Yes"),
        ("<i class='fa fa-check' aria-hidden=true></i>", "✓"),
        ("<span class='bi bi-x-lg'></span>", "✗"),
        ("<input type=checkbox checked>", "[x]"),
        ("<img src=a.png alt=a.png>", "[picture]"),
    ] {
        let page = format!("<table><tr><th>Perk<th>Team<tr><td>Gym<td>{icon}</table>");
        assert_eq!(outline(Html, page)[1], format!("Perk: Gym | Team: {expected}"));
    }
    let table = "| Perk | Basic | Team |\n|-|-|-|\n| Gym | ![No](n.png) | <img src=\"y.png\" alt=\"Yes\"> |";
    assert_eq!(outline(Markdown, table)[1], "Perk: Gym | Basic: No | Team: Yes");
}

#[test]
fn a_picture_in_prose_is_named_only_if_it_is_an_icon_or_parts_two_words() {
    for (page, expected) in [
        ("Press ![Save](a.png), then wait.", "Press Save, then wait."),
        ("![Warning](a.png) Hot.", "Warning Hot."),
        ("See ![The hall as seen from the street](a.png) here.", "See here."),
        ("Rooms 1![](a.png)2 are shut.", "Rooms 1 [picture] 2 are shut."),
        ("![Logo](a.png)\n\nWelcome.", "Welcome."),
    ] {
        assert_eq!(outline(Markdown, page), [expected]);
    }
    let page = "<p>Watch<iframe src=v></iframe>now.<p><video></video>";
    assert_eq!(outline(Html, page), ["Watch [embedded object] now."]);
    assert_eq!(omitted(Html, page), ["2 embedded object"]);
}

#[test]
fn a_fraction_or_an_items_own_number_is_as_shown() {
    let page = "<p>Pay is <math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math> times.<ol><li>a<li value=5>b<li>c</ol>";
    assert_eq!(outline(Html, page), ["Pay is 1 1/2 times.", "1. a", "5. b", "6. c"]);
}

#[test]
fn a_lettered_item_and_a_tick_in_a_font_of_signs_are_as_shown() {
    let page = "<ol type=a start=2><li><p><a href=x>Ask</a><li>Wait</ol><ol type=I start=4><li>Go</ol><p>Gym <span style='font-family:\"Wingdings\"'>ü</span> für <font face=Symbol>£</font> 5";
    assert_eq!(outline(Html, page), ["- b. Ask", "- c. Wait", "- IV. Go", "Gym ✓ für ≤ 5"]);
    assert_eq!(document(Html, page).blocks[0].links[0].1.text, "Ask");
}

#[test]
fn an_old_page_with_hundreds_of_unclosed_tags_is_read_whole() {
    for unclosed in [
        "<font size=2><p>",
        "<div>",
        "<p><b id=N><span>",
        "<ul><li>",
        "<table><tr><td>",
        "<center><blockquote><br>",
    ] {
        let rule = |n: u32| {
            format!("{}Rule {n} is <s>void</s> valid.\n", unclosed.replace('N', &n.to_string()))
        };
        let blocks = document(Html, (1..=700).map(rule).collect::<String>()).blocks;
        let read = Vec::from_iter(blocks.iter().map(|block| block.text.as_str())).join(" ");
        let expected = Vec::from_iter((1..=700).map(|n| format!("Rule {n} is valid."))).join(" ");
        assert!(read == expected, "{unclosed}");
        assert_eq!(blocks.last().unwrap().lines.last().unwrap().1, 700, "{unclosed}");
    }
}

#[test]
fn one_tilde_strikes_out_but_not_where_it_means_about() {
    for (page, expected) in [
        ("It is ~50~ 75 euros.", "It is 75 euros."),
        ("It takes ~5 to ~10 days.", "It takes ~5 to ~10 days."),
        ("It takes 5~7 or 10~12 days.", "It takes 5~7 or 10~12 days."),
    ] {
        assert_eq!(outline(Markdown, page), [expected]);
    }
}

#[test]
fn a_call_out_keeps_its_title_text_and_lines_without_its_marker() {
    for page in [
        "> [!WARNING]- Parking\n> It is *free*\n> on Sundays.",
        "!!! note \"Parking\"\n    It is *free*\n    on Sundays.",
        "???+ tip \"Parking\"\n\tIt is *free*\n\ton Sundays.",
        "=== \"Parking\"\n    It is *free*\n    on Sundays.",
        ":::tip[Parking]\nIt is *free*\non Sundays.\n:::",
        "::: warning Parking\nIt is *free*\non Sundays.\n:::",
    ] {
        assert_eq!(outline(Markdown, page), ["Parking", "It is free on Sundays."], "{page}");
        assert_eq!(document(Markdown, page).blocks[1].lines, [(0, 2), (11, 3)]);
    }
    assert_eq!(outline(Markdown, "> [!NOTE]\n> Ask.\n\n```\n:::tip\n```"), ["Ask.", ":::tip"]);
    assert_eq!(outline(Markdown, "!!! Never share keys !!!"), ["!!! Never share keys !!!"]);
}

#[test]
fn obsidians_comments_go_and_its_links_read_as_their_text() {
    let page = "%%\nNot agreed.\n\n# Old\n%%\nAsk %%or not%% [[People/Benefits|the team]] or [[HR/Gym#Fees]], ==today==. ^r1\n![[plan.png|300]]\n\n`[[a]] %%b%%` is 5%% of 9%%, as [[1]](x) says.";
    assert_eq!(
        outline(Markdown, page),
        ["Ask the team or Gym > Fees, today.", "[[a]] %%b%% is 5%% of 9%%, as [1] says."]
    );
    let block = &document(Markdown, page).blocks[0];
    assert_eq!((block.lines[0].1, block.links[0].1.target.as_str()), (6, "People/Benefits"));
    assert_eq!(
        outline(Markdown, "| Who | Site |\n|-|-|\n| [[Ann Lee\\|Ann]] | Elm |")[1],
        "Who: Ann | Site: Elm"
    );
}
