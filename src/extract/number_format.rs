//! Writes a spreadsheet's number with the unit that its format gives it: 0.15 may be "15%".

use std::sync::LazyLock;

use regex::Regex;

/// A piece of a format code. The groups are: literal text in one of four spellings, then digits.
/// Colours, conditions and padding match in no group.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|\\(.)|([^0#])|([0#][0#,.]*)"#)
        .expect("a valid pattern")
});

/// The number is never rounded to the format's decimals, so that no digit is lost.
pub fn shown(number: f64, code: &str) -> String {
    // A spreadsheet keeps 15 digits, which hides the error in 0.1 + 0.2.
    let plain = |number: f64| format!("{number:.14e}").parse().unwrap_or(number).to_string();
    let (mut around, mut digits, mut scale) = ([String::new(), String::new()], Vec::new(), 1.0);
    for piece in PIECE.captures_iter(code).take_while(|piece| &piece[0] != ";") {
        scale *= if &piece[0] == "%" { 100.0 } else { 1.0 };
        digits.extend(piece.get(5).map(|found| found.as_str()));
        around[digits.len().min(1)].extend((1..5).find_map(|at| Some(piece.get(at)?.as_str())));
    }
    // Fractions, exponents and figures in thousands are better left as the plain number.
    let [digits] = digits[..] else { return plain(number) };
    if digits.contains(",.") || digits.ends_with(',') || around[1].contains('?') {
        return plain(number);
    }
    let zeros = |digits: &str| digits.matches('0').count();
    let (width, places) =
        digits.split_once('.').map_or((zeros(digits), 0), |(a, b)| (zeros(a), zeros(b)));
    // No real format has as many, and a formatting width past 65,535 is a panic.
    let (width, places) = (width.min(30), places.min(30));
    let size = plain(number.abs() * scale);
    let size = match size.split_once('.') {
        Some((whole, part)) => format!("{whole:0>width$}.{part:0<places$}"),
        None => format!("{size:0>width$}"),
    };
    let sign = if number < 0.0 { "-" } else { "" };
    format!("{sign}{}{size}{}", around[0].trim_start(), around[1].trim_end())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_keeps_its_unit_and_all_of_its_digits() {
        for (number, code, expected) in [
            (0.1 + 0.2, "General", "0.3"),
            (0.15, "0%", "15%"),
            (0.0725, "0.0%", "7.25%"),
            (1200.5, "#,##0.00\\ [$€-407];[Red]-#,##0.00\\ [$€-407]", "1200.50 €"),
            (-75.0, r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\)"#, "-$75"),
            (5.0, r#"0" % off""#, "5 % off"),
            (420.0, "00000", "00420"),
            (2_500_000.0, r#"0.0,,"M""#, "2500000"),
            (1.5, "# ?/?", "1.5"),
            (1500.0, "0.00E+00", "1500"),
        ] {
            assert_eq!(super::shown(number, code), expected, "{code}");
        }
    }
}
