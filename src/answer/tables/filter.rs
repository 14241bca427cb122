//! What the judge may ask of a table: which rows, and one thing to give of them. It is data, and
//! can only be run over the rows that it is handed.

use crate::keeper::normalized;

#[derive(Debug, PartialEq)]
pub struct Filter {
    pub conditions: Vec<Condition>,
    pub give: Give,
}

#[derive(Debug, PartialEq)]
pub struct Condition {
    pub column: usize,
    pub comparison: &'static str,
    pub value: String,
}

/// Those that need numbers have their column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Give {
    List,
    Count,
    Total(usize),
    Average(usize),
    Highest(usize),
    Lowest(usize),
}

impl Filter {
    /// From the two lines that `table.jinja` shows.
    pub fn parse(reply: &str, columns: &[String]) -> Option<Self> {
        let column =
            |name: &str| columns.iter().position(|column| column.eq_ignore_ascii_case(name.trim()));
        let (rows, give) = reply.strip_prefix("Rows: ")?.split_once("\nGive: ")?;
        let (kind, of) = give.lines().next()?.split_once(' ').unwrap_or((give.trim(), ""));
        let mut give = match kind {
            "list" => Give::List,
            "count" => Give::Count,
            "total" => Give::Total(column(of)?),
            "average" => Give::Average(column(of)?),
            "highest" => Give::Highest(column(of)?),
            "lowest" => Give::Lowest(column(of)?),
            _ => return None,
        };
        let mut conditions = Vec::new();
        for text in rows.split(';').filter(|text| text.trim() != "all") {
            let comparison =
                [">=", "<=", "!=", "=", ">", "<"].into_iter().find(|sign| text.contains(sign))?;
            let (name, value) = text.split_once(comparison)?;
            match value.trim().trim_matches(['"', '\'']) {
                "max" => give = Give::Highest(column(name)?),
                "min" => give = Give::Lowest(column(name)?),
                value => conditions.push(Condition {
                    column: column(name)?,
                    comparison,
                    value: value.to_owned(),
                }),
            }
        }
        Some(Self { conditions, give })
    }
}

impl Give {
    pub fn column(self) -> Option<usize> {
        match self {
            Self::List | Self::Count => None,
            Self::Total(at) | Self::Average(at) | Self::Highest(at) | Self::Lowest(at) => Some(at),
        }
    }
}

impl Condition {
    /// None if the cell cannot be compared. A blank one meets no condition.
    pub fn holds_for(&self, row: &[String]) -> Option<bool> {
        let cell = &row[self.column];
        let is_equal = || normalized(cell) == normalized(&self.value);
        Some(match self.comparison {
            _ if cell.is_empty() => false,
            "=" => is_equal(),
            "!=" => !is_equal(),
            ">" => amount(cell)?.0 > amount(&self.value)?.0,
            "<" => amount(cell)?.0 < amount(&self.value)?.0,
            ">=" => amount(cell)?.0 >= amount(&self.value)?.0,
            _ => amount(cell)?.0 <= amount(&self.value)?.0,
        })
    }
}

/// A cell that is one number, with what stands before and after it, such as "£" or " kg". A comma
/// must set off thousands, so that 1,5 is not misread.
pub fn amount(cell: &str) -> Option<(f64, [&str; 2])> {
    let (start, end) =
        (cell.find(|c: char| c.is_ascii_digit())?, cell.rfind(|c: char| c.is_ascii_digit())? + 1);
    let (before, digits, after) = (&cell[..start], &cell[start..end], &cell[end..]);
    let whole = digits.split('.').next()?;
    let is_plain = whole.split(',').skip(1).all(|group| group.len() == 3)
        && !digits[whole.len()..].contains(',');
    let is_shortened = after.trim().len() == 1 && after.trim().eq_ignore_ascii_case("k")
        || ["M", "bn"].contains(&after.trim());
    let value: f64 = digits
        .replace(',', "")
        .parse()
        .ok()
        .filter(|_| is_plain && !is_shortened && !before.ends_with('.'))?;
    let is_negative = before.contains(['-', '−', '(']);
    Some((
        if is_negative { -value } else { value },
        [before.trim_matches(['-', '−', '(']), after.trim_end_matches(')')],
    ))
}
