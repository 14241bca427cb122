//! Finding tables, their headers and their captions. CSV stands in for any sheet.

use super::Format::{Delimited, Html, Markdown};
use super::{document, outline};

/// The outline without its rows of column names. `/` ends a line.
fn rows(sheet: &str) -> Vec<String> {
    let mut lines = outline(Delimited, sheet.replace(" / ", "\n").replace('¶', ""));
    lines.retain(|line| !line.starts_with("columns "));
    lines
}

fn last(page: &str) -> String {
    outline(Html, format!("<table>{page}</table>")).pop().unwrap()
}

#[test]
fn a_table_under_another_has_its_own_column_names() {
    let expected = ["Room: Atlas | Seats: 12", "Room: Birch | Seats: 6", "Parking: Yard | Fee: 18"];
    for gap in ["¶", ",", "¶ / ¶"] {
        let sheet = format!("Room,Seats / Atlas,12 / Birch,6 / {gap} / Parking,Fee / Yard,18");
        assert_eq!(rows(&sheet), expected);
    }
    assert_eq!(
        rows("Room,Seats / Atlas,12 / Birch,6 / ¶ / Contact,Role / Ann,Porter")[2],
        "Contact: Ann | Role: Porter"
    );
    assert_eq!(
        rows("Room,Seats / Atlas,12 / Birch,6 / ¶ / Parking,Fee,Bays / Yard,18,4"),
        [expected[0], expected[1], "Parking: Yard | Fee: 18 | Bays: 4"]
    );
    assert_eq!(
        last("<tr><th>Room<th>Seats<tr><td>Atlas<td>12<tr><th>Parking<th>Fee<tr><td>Yard<td>18"),
        expected[2]
    );
}

#[test]
fn an_empty_row_or_a_repeated_header_within_a_table_changes_nothing() {
    let expected =
        ["Room: Atlas | Seats: 12", "Room: Birch | Seats: none", "Room: Cedar | Seats: 20"];
    for sheet in [
        "Room,Seats / Atlas,12 / ¶ / Birch,none / Cedar,20",
        "Room,Seats / ¶ / Atlas,12 / ¶ / Birch,none / ¶ / Cedar,20",
        "Room,Seats / Atlas,12 / Room,Seats / Birch,none / Cedar,20",
    ] {
        assert_eq!(rows(sheet), expected, "{sheet}");
    }
    assert_eq!(rows("Name,Site / Ann,Elm / ¶ / Bob,Oak / Cy,Ash")[2], "Name: Cy | Site: Ash");
}

#[test]
fn each_block_of_a_sheet_is_under_its_own_caption_and_the_title_of_all() {
    let expected = [
        "# Sales by region",
        "# Year 2030",
        "Region: West | Sales: 44",
        "# Year 2029",
        "Region: West | Sales: 31",
        "Figures are in thousands.",
    ];
    for header in ["Region,Sales / ", ""] {
        let sheet = format!(
            "Sales by region / ¶ / Year 2030 / Region,Sales / West,44 / ¶ / Year 2029 / {header}West,31 / ¶ / Figures are in thousands."
        );
        assert_eq!(rows(&sheet), expected);
        let blocks = document(Delimited, sheet.replace(" / ", "\n").replace('¶', "")).blocks;
        let kind = |text| &blocks.iter().find(|block| block.text == text).unwrap().kind;
        assert_eq!(kind("Year 2030"), kind("Year 2029"));
        assert_ne!(kind("Year 2030"), kind("Sales by region"));
    }
}

#[test]
fn a_table_without_a_caption_does_not_take_that_of_the_one_before() {
    assert_eq!(
        rows("Meeting rooms / Room,Seats / Atlas,12 / ¶ / Parking,Fee / Yard,18"),
        ["# Meeting rooms", "Room: Atlas | Seats: 12", "# Parking", "Parking: Yard | Fee: 18"]
    );
}

#[test]
fn tables_side_by_side_are_read_one_after_the_other() {
    assert_eq!(
        rows("Room,Seats,,Parking,Fee / Atlas,12,,Yard,18 / Birch,6,,Garage,35"),
        [
            "Room: Atlas | Seats: 12",
            "Room: Birch | Seats: 6",
            "Parking: Yard | Fee: 18",
            "Parking: Garage | Fee: 35"
        ]
    );
    assert_eq!(
        rows("Staff,,,Interns, / Years,Days,,Years,Days / 1,25,,1,20 / 5,30,,,"),
        [
            "# Staff",
            "Years: 1 | Days: 25",
            "Years: 5 | Days: 30",
            "# Interns",
            "Years: 1 | Days: 20"
        ]
    );
}

#[test]
fn an_empty_column_within_a_table_does_not_part_values_from_their_row() {
    assert_eq!(
        rows("Site,Desks,,Rent,Area / Elm,18,,900,40 / Oak,7,,500,25")[1],
        "Site: Oak | Desks: 7 | Rent: 500 | Area: 25"
    );
    assert_eq!(
        rows("Name,Team,,Town,Role / Ann,IT,,Leeds,Lead / Bob,HR,,York,Clerk")[1],
        "Name: Bob | Team: HR | Town: York | Role: Clerk"
    );
}

#[test]
fn groups_above_the_column_names_label_the_values() {
    let expected =
        "Pitch: Tent | Summer (Day): 2 | Summer (Week): 9 | Winter (Day): 1 | Winter (Week): 5";
    for header in
        [",Summer,,Winter, / Pitch,Day,Week,Day,Week", "Pitch,Summer,,Winter, / ,Day,Week,Day,Week"]
    {
        assert_eq!(rows(&format!("{header} / Tent,2,9,1,5")), [expected]);
    }
    for cell in ["th", "td"] {
        let header = "<tr><td><td colspan=2>Summer<td colspan=2>Winter<tr><td>Pitch<td>Day<td>Week<td>Day<td>Week";
        let page = header.replace("td", cell) + "<tr><td>Tent<td>2<td>9<td>1<td>5";
        assert_eq!(last(&page), expected);
    }
    let three = "<tr><th rowspan=3>Site<th colspan=2>2024<tr><th colspan=2>Rent<tr><th>Net<th>Gross<tr><td>Elm<td>8<td>9";
    assert_eq!(last(three), "Site: Elm | 2024 (Rent, Net): 8 | 2024 (Rent, Gross): 9");
}

#[test]
fn a_header_that_is_not_marked_is_known_by_the_rows_below_it() {
    for (names, expected) in [
        (["Item", "Under 2 kg", "Over 2 kg"], "Item: Tube | Under 2 kg: €6 | Over 2 kg: €11"),
        (["Item", "0-2 kg", "2-5 kg"], "Item: Tube | 0-2 kg: €6 | 2-5 kg: €11"),
        (["Item", "2024", "2025"], "Item: Tube | 2024: €6 | 2025: €11"),
        (["", "1", "2"], "Tube | 1: €6 | 2: €11"),
        (["Card", "€1", "€2"], "Tube | €6 | €11"),
    ] {
        let data = "<tr><td>Box<td>€4<td>€9<tr><td>Tube<td>€6<td>€11";
        assert_eq!(last(&format!("<tr><td>{}{data}", names.join("<td>"))), expected);
    }
    assert_eq!(
        outline(Markdown, "| | Fee |\n|-|-|\n| Yard | 18 |\n| Bay | 9 |")[2],
        "Bay | Fee: 9"
    );
}

#[test]
fn a_list_of_facts_has_no_header() {
    assert_eq!(rows("Owner:,Ann / Desks:,18"), ["Owner: | Ann", "Desks: | 18"]);
}

#[test]
fn a_label_over_some_rows_goes_with_each_of_them() {
    let expected =
        ["Europe", "Europe | City: Oslo | Rate: 90", "Asia", "Asia | City: Seoul | Rate: 70"];
    assert_eq!(rows("City,Rate / Europe, / Oslo,90 / ¶ / Asia, / Seoul,70"), expected);
    let page = "<table><tr><th>City<th>Rate<tr><td colspan=2>Europe<tr><td>Oslo<td>90<tr><td colspan=2>Asia<tr><td>Seoul<td>70</table>";
    assert_eq!(outline(Html, page)[1..], expected);
    assert_eq!(rows("City,Rate / Bern, / Oslo,90"), ["City: Bern", "City: Oslo | Rate: 90"]);
}

#[test]
fn within_a_page_a_caption_opens_each_of_its_rows() {
    let block = |year, sales| {
        format!("<tr><th colspan=2>{year}<tr><th>Region<th>Sales<tr><td>West<td>{sales}")
    };
    assert_eq!(last(&(block(2030, 44) + &block(2029, 31))), "2029 | Region: West | Sales: 31");
}
