//! Calendar dates in a text, however they are written.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let month = r"(?P<month>jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\b\.?";
    let (day, year) = (r"(?P<day>\d\d?)(st|nd|rd|th)?\b", r"(?P<year>(19|20)\d\d)");
    let forms = [
        format!(r"\b{year}[-/. ]?(?P<month>[01]\d)[-/. ]?(?P<day>[0-3]\d)\b"),
        format!(r"\b(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{year}\b"),
        format!(r"\b(?P<month>\d\d?)[-/](?P<day>\d\d?)[-/]{year}\b"),
        format!(r"\b{day}( of)?[- ]{month}(,?[- ]{year})?"),
        format!(r"\b{month}[- ](the )?{day}(,?[- ]{year})?"),
        format!(r"\b{month}[- ]{year}\b"),
    ];
    forms.iter().map(|form| pattern(form)).collect()
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Date {
    pub year: Option<u32>,
    pub month: u32,
    pub day: Option<u32>,
    /// Where it stands in its text.
    pub bytes: Range<usize>,
}

impl Date {
    /// Whether the other date falls within this one: "May 2031" covers "14 May 2031". A missing
    /// year matches any.
    pub fn covers(&self, other: &Self) -> bool {
        let year_agrees = self.year.zip(other.year).is_none_or(|(own, other)| own == other);
        year_agrees
            && self.month == other.month
            && self.day.is_none_or(|day| other.day == Some(day))
    }
}

/// Every interpretation of every date: 03/04/2030 has two.
pub fn find(text: &str) -> Vec<Date> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    let text = text.replace('_', " ");
    let mut dates: Vec<Date> = Vec::new();
    for found in FORMS.iter().flat_map(|form| form.captures_iter(&text)) {
        let number = |name: &str| found.name(name)?.as_str().parse::<u32>().ok();
        let name = found["month"].to_lowercase();
        let by_name = MONTHS.iter().position(|month| name.starts_with(month));
        let month = by_name.map(|at| at as u32 + 1).or(number("month")).unwrap_or(0);
        let (day, bytes) = (number("day"), found.get_match().range());
        // "March 2030" is no date of its own within "12 March 2030".
        let is_part = day.is_none() && dates.iter().any(|date| date.bytes.contains(&bytes.start));
        if (1..=12).contains(&month) && day.is_none_or(|day| day <= 31) && !is_part {
            dates.push(Date { year: number("year"), month, day, bytes });
        }
    }
    dates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_the_same_however_it_is_written() {
        let names = |question: &str, path: &str| {
            find(question).iter().any(|asked| find(path).iter().any(|date| asked.covers(date)))
        };
        for question in [
            "on 14 May 2031",
            "May 14th, 2031",
            "the 14th of May",
            "14.5.2031",
            "5/14/2031",
            "in May 2031",
        ] {
            for path in ["notes/2031-05-14.md", "minutes_20310514.docx", "14 May 2031.txt"] {
                assert!(names(question, path), "{question}, {path}");
            }
            assert!(!names(question, "notes/2031-04-05.md"), "{question}");
        }
        assert!(!names("on 14 May 2031", "notes/2031-05-15.md"));
        assert!(find("I may take 14 days in 2031").is_empty());
    }
}
