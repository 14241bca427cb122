//! Works out a date from a start and a span of time.

use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use regex::Regex;

use crate::language::english::dates;
use crate::language::english::numerals::in_digits;

pub struct Reckoning {
    /// In words, with its year if the start had one.
    pub date: String,
    pub working: String,
}

impl Reckoning {
    /// `proposed` is such as "10 March + 30 days". The start must be the question's or today, and the
    /// span must stand in the rule, which also says whether only working days count, and whether
    /// the date moves on to the first of a month.
    pub fn of(proposed: &str, question: &str, rule: &str, today: Date) -> Option<Self> {
        static PROPOSAL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(.+?) ([-+]) ([0-9]{1,3}) (?:\w+ )?(day|week|month|year)s?$")
                .expect("a valid pattern")
        });
        let [start, sign, count, unit] = PROPOSAL.captures(proposed.trim())?.extract().1;
        let rule = in_digits(rule).to_lowercase();
        let span = Regex::new(&format!(r"\b{count}\)?[ -](\w+ )?{unit}")).ok()?.captures(&rule)?;
        let counts_working_days =
            span.get(1).is_some_and(|kind| ["working ", "business "].contains(&kind.as_str()));
        let (start, has_year) = start_of(start, question, today)?;

        let steps = count.parse::<i32>().ok()? * if sign == "+" { 1 } else { -1 };
        let is_working_day =
            |day: &Date| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday);
        let end = match unit {
            // Which days are weekends depends on the year.
            "day" if counts_working_days && !has_year => return None,
            "day" if counts_working_days => {
                let mut days = start.series(steps.signum().days()).skip(1).filter(is_working_day);
                days.nth((steps.unsigned_abs() as usize).checked_sub(1)?)?
            }
            "day" => start.checked_add(steps.days()).ok()?,
            "week" => start.checked_add(steps.weeks()).ok()?,
            "month" => start.checked_add(steps.months()).ok()?,
            _ => start.checked_add(steps.years()).ok()?,
        };
        let shows_year = has_year || unit == "year";
        let written =
            |date: Date| date.strftime(if shows_year { "%-d %B %Y" } else { "%-d %B" }).to_string();
        let (kind, plural) = (
            if counts_working_days { "working " } else { "" },
            if count == "1" { "" } else { "s" },
        );
        let mut working =
            format!("{} {sign} {count} {kind}{unit}{plural} = {}", written(start), written(end));
        if counts_working_days {
            working += ", not allowing for public holidays";
        }
        static MOVES_ON: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(first|1st)( day)? of the (\w+ )?month").expect("a valid pattern")
        });
        let date =
            if MOVES_ON.is_match(&rule) { end.last_of_month().tomorrow().ok()? } else { end };
        if date != end {
            working += &format!(", and the first of the next month is {}", written(date));
        }
        Some(Self { date: written(date), working })
    }
}

/// The day, and whether its year is known.
fn start_of(proposed: &str, question: &str, today: Date) -> Option<(Date, bool)> {
    if proposed.eq_ignore_ascii_case("today") {
        return question.to_lowercase().contains("today").then_some((today, true));
    }
    let (start, asked) = (dates::find(proposed).pop()?, dates::find(question));
    let own = asked.iter().find(|asked| asked.day.is_some() && asked.covers(&start))?;
    // 03/04 is two days.
    let is_ambiguous = asked.iter().any(|other| other.bytes == own.bytes && other != own);
    let year = own.year.map_or(Some(today.year()), |year| year.try_into().ok())?;
    let date = Date::new(year, own.month.try_into().ok()?, own.day?.try_into().ok()?).ok()?;
    (!is_ambiguous).then_some((date, own.year.is_some()))
}

#[cfg(test)]
#[test]
fn a_date_follows_its_rule_and_starts_from_the_askers_own() {
    let friday = jiff::civil::date(2030, 1, 4);
    let date = |proposed, question, rule| {
        Reckoning::of(proposed, question, rule, friday).map(|it| it.date)
    };
    let cover = "Cover begins on the first of the month after thirty days.";
    assert_eq!(date("15 June + 30 days", "joined june 15", cover).unwrap(), "1 August");
    assert_eq!(
        date("31 August 2031 + 6 months", "from 31 Aug 2031", "It lasts six months.").unwrap(),
        "29 February 2032"
    );
    assert_eq!(
        date("today + 3 days", "if i ask today", "It takes 3 working days.").unwrap(),
        "9 January 2030"
    );
    assert_eq!(
        date("1 May - 2 weeks", "i leave on 1 may", "Give two weeks' notice.").unwrap(),
        "17 April"
    );
    assert_eq!(date("16 June + 30 days", "joined june 15", cover), None);
    assert_eq!(date("15 June + 30 weeks", "joined june 15", cover), None);
    assert_eq!(date("3 April 2030 + 30 days", "joined 03/04/2030", cover), None);
}
