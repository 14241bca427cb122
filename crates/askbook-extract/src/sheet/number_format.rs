//! Writes an Excel cell's value as its number format shows it: 0.15 may be "15%".

use std::sync::LazyLock;

use calamine::DataRef;
use regex::Regex;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::cells::{Font, Sheet};

/// As in Excel.
const LONGEST_CODE: usize = 255;
/// Past this, a number has more digits than a spreadsheet keeps.
const LARGEST_FORMATTED: f64 = 1e15;

/// A decimal point with no decimals after it, which would read as the end of a sentence.
static BARE_POINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\d)\.(\D|$)").expect("a valid pattern"));

/// A time and the date after it. ssfmt takes every "m" after an hour for minutes.
static TIME_THEN_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^([^dy;]*h:mm(?::ss(?:\.0+)?)?(?:\\? ?(?:AM/PM|A/P))?)([^;]*m[^;]*)(?:;@)?$")
        .expect("a valid pattern")
});

/// A number in the format of this code.
pub fn shown_number(number: f64, code: Option<&str>) -> String {
    Style::new(164, code, Font::default(), false).number(number).trim().to_owned()
}

/// How a cell is shown.
#[derive(Default)]
pub struct Style {
    /// In the parts that are written one after the other. None for "General", and for a code that
    /// cannot be followed.
    format: Option<Vec<NumberFormat>>,
    /// It shows thousands or millions.
    is_scaled: bool,
    /// The format `;;;` is a well-known way to hide a value.
    is_blank: bool,
    has_optional_decimals: bool,
    options: FormatOptions,
    font: Font,
}

impl Style {
    /// `code` is the workbook's own code for the format of this `id`, if it has one.
    pub fn new(id: u32, code: Option<&str>, font: Font, is_1904: bool) -> Self {
        // Where the look is left to the computer that opens the file, a date is in ISO form, which
        // nobody misreads, and money has no sign.
        let is_local_date =
            |code: &str| code.contains("[$-F800]") || code.contains("[$-x-sysdate]");
        let code = match (id, code) {
            (14, _) | (27..=31 | 36 | 50..=58, None) => "yyyy-mm-dd",
            (22, _) => "yyyy-mm-dd hh:mm",
            (_, Some(code)) if is_local_date(code) => "yyyy-mm-dd",
            (_, Some(code)) => code,
            (32..=35, None) => "hh:mm",
            (5 | 6 | 41 | 42, None) => "#,##0",
            (7 | 8 | 43 | 44, None) => "#,##0.00",
            (_, None) => ssfmt::format_code_from_id(id).unwrap_or("General"),
        };
        let is_followed =
            code.len() <= LONGEST_CODE && !["general", "@"].contains(&&*code.to_lowercase());
        let code = if is_followed { with_digits(code) } else { String::new() };
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let time_then_date =
            TIME_THEN_DATE.captures(&code).map(|found| found.extract::<2>().1.to_vec());
        let parts = time_then_date
            .filter(|parts| parts[1].contains(['d', 'y', 'D', 'Y']))
            .unwrap_or(vec![&code]);
        Self {
            format: is_followed
                .then(|| parts.iter().map(|part| NumberFormat::parse(part).ok()).collect())
                .flatten(),
            is_scaled: code.match_indices(',').any(|(at, _)| {
                code[..at].ends_with(['0', '#']) && !code[at + 1..].starts_with(['0', '#'])
            }),
            is_blank: code == ";;;",
            has_optional_decimals: code.contains(".#"),
            options: FormatOptions { date_system, ..FormatOptions::default() },
            font,
        }
    }

    /// Adds a cell of this style to the sheet.
    pub fn show(&self, value: &DataRef, place: (u32, u32), sheet: &mut Sheet) {
        let text = match value {
            DataRef::Empty => return,
            _ if self.is_blank => return sheet.omit("hidden cell"),
            DataRef::SharedString(text) => return sheet.add(place, text, self.font),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                return sheet.add(place, text, self.font);
            }
            DataRef::Int(number) => self.number(*number as f64),
            DataRef::Float(number) => self.number(*number),
            DataRef::DateTime(moment) => self.number(moment.as_f64()),
            DataRef::Bool(truth) => truth.to_string().to_uppercase(),
            DataRef::Error(error) => error.to_string(),
        };
        sheet.add(place, &text, self.font);
    }

    fn number(&self, number: f64) -> String {
        let format = self.format.as_ref().filter(|_| number.abs() < LARGEST_FORMATTED);
        // Excel rounds the decimal 1.005 up, though the nearest binary number is just below it.
        // And ssfmt cuts a whole number of thousands off, where it rounds any other.
        let nudged = if number.fract() == 0.0 && !self.is_scaled {
            number
        } else {
            number * (1.0 + 2.0 * f64::EPSILON)
        };
        let shown = format.and_then(|parts| {
            parts
                .iter()
                .map(|part| part.try_format(nudged, &self.options).ok())
                .collect::<Option<String>>()
        });
        let shown = shown.map(|shown| match self.has_optional_decimals {
            true => BARE_POINT.replace(&shown, "$1$2").into_owned(),
            false => shown,
        });
        // A date that is out of range comes back empty.
        shown.filter(|shown| !shown.is_empty()).unwrap_or_else(|| general(number))
    }
}

/// The code with digits for each "General" outside quotes, as ssfmt loses one that follows text.
fn with_digits(code: &str) -> String {
    let parts = code.split('"').enumerate().map(|(at, part)| match at % 2 {
        0 => part.replace("General", "0.#########"),
        _ => part.to_owned(),
    });
    Vec::from_iter(parts).join("\"")
}

/// Excel shows as many digits as fit the column, up to ten. No whole digit or cent is given up
/// here, as it may be part of an account number or a sum.
fn general(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < LARGEST_FORMATTED {
        return (number as i64).to_string();
    }
    let rounded = match number.abs() {
        1e8..LARGEST_FORMATTED => format!("{number:.2}"),
        1e-9..1e8 => format!("{number:.9e}"),
        _ => {
            return ssfmt::format_default(number, "General").unwrap_or_else(|_| number.to_string());
        }
    };
    rounded.parse().unwrap_or(number).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_reads_as_its_cell_shows_it() {
        for (number, code, expected) in [
            (0.1 + 0.2, "General", "0.3"),
            (100.0 / 3.0, "General", "33.33333333"),
            (4_006_381_333_931.0, "General", "4006381333931"),
            (100.0 / 3.0, "0.00", "33.33"),
            (1.005, "0.00", "1.01"),
            (12.0, r#""Room "General"#, "Room 12"),
            (0.15, "0%", "15%"),
            (0.0726, "0.0%", "7.3%"),
            (1200.5, "#,##0.00\\ [$€-407];[Red]-#,##0.00\\ [$€-407]", "1,200.50 €"),
            (-75.0, r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\)"#, "$(75.00)"),
            (5.0, r#"0" % off""#, "5 % off"),
            (420.0, "00000", "00420"),
            (2_500_000.0, r#"0.0,,"M""#, "2.5M"),
            (1_950_000.0, r#"$0,,"M""#, "$2M"),
            (-2_600.0, r#"#,##0,"k""#, "-3k"),
            (45_566.75, "h:mm AM/PM, mmmm d, yyyy", "6:00 PM, October 1, 2024"),
            (45_566.75, r"hh:mm\ dd/mm/yyyy;@", "18:00 01/10/2024"),
            (1.5, "# ?/?", "1 1/2"),
            (1500.0, "0.00E+00", "1.50E+03"),
            (45_292.0, "d mmmm yyyy", "1 January 2024"),
            (1.5, "[h]:mm", "36:00"),
        ] {
            let shown = Style::new(164, Some(code), Font::default(), false).number(number);
            assert_eq!(shown.trim(), expected, "{code}");
        }
    }

    #[test]
    fn a_date_whose_look_is_left_to_the_computer_is_in_iso_form() {
        let shown = |is_1904| Style::new(14, None, Font::default(), is_1904).number(45_292.0);
        assert_eq!([shown(false), shown(true)], ["2024-01-01", "2028-01-02"]);
    }
}
