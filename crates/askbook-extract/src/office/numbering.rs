//! Counts a list's items, and writes each one's number as it is shown: "3.", "2.2" or "(iv)".

use super::symbols::Font;

/// OpenDocument has ten levels, and Word and PowerPoint nine.
pub const LEVELS: usize = 10;
/// Characters of a label's template. Word allows no more.
const LONGEST_TEMPLATE: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numerals {
    Decimal,
    /// 01, 02.
    Padded,
    /// 1st, 2nd.
    Ordinal,
    /// One, Two.
    Words,
    /// First, Second.
    OrdinalWords,
    /// After z come aa and bb if `doubled`, and otherwise aa and ab.
    Letters {
        upper: bool,
        doubled: bool,
    },
    Roman {
        upper: bool,
    },
    None,
}

impl Numerals {
    /// A number that these numerals cannot write is written in digits.
    pub fn write(self, number: u32) -> String {
        const WORDS: &str = "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve \
            Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen Twenty";
        const ORDINALS: &str = "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth \
            Eleventh Twelfth Thirteenth Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth \
            Nineteenth Twentieth";
        let word = |all: &str| all.split(' ').nth(number as usize - 1).unwrap_or_default().into();
        let cased = |text: String, upper| if upper { text.to_uppercase() } else { text };
        match (self, number) {
            (Self::None, _) => String::new(),
            (Self::Padded, _) => format!("{number:02}"),
            (Self::Words, 1..=20) => word(WORDS),
            (Self::OrdinalWords, 1..=20) => word(ORDINALS),
            (Self::Ordinal | Self::OrdinalWords, _) => match (number % 100, number % 10) {
                (11..=13, _) | (_, 0 | 4..) => format!("{number}th"),
                (_, last) => format!("{number}{}", ["st", "nd", "rd"][last as usize - 1]),
            },
            (Self::Letters { upper, doubled }, 1..=702) => cased(letters(number, doubled), upper),
            (Self::Roman { upper }, 1..=3999) => cased(roman(number), upper),
            _ => number.to_string(),
        }
    }
}

/// For numbers up to 702, which is zz.
fn letters(number: u32, doubled: bool) -> String {
    let letter = |index: u32| char::from(b'a' + index as u8).to_string();
    match ((number - 1) / 26, (number - 1) % 26) {
        (rounds, last) if doubled || rounds == 0 => letter(last).repeat(rounds as usize + 1),
        (rounds, last) => letter(rounds - 1) + &letter(last),
    }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, signs) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text += &signs.repeat((number / value) as usize);
        number %= value;
    }
    text
}

/// What stands before a list item.
#[derive(Clone, Debug, PartialEq)]
pub enum Marker {
    /// Nothing, as before a further paragraph of an item.
    Blank,
    Bullet,
    Label(String),
}

impl Marker {
    /// A bullet that is a tick, a cross or a box says something, and so is kept.
    pub fn bullet(sign: &str, font: Font) -> Self {
        match sign.trim().chars().next().map(|sign| font.shown(sign)) {
            None => Self::Blank,
            Some(Some(sign)) if "✓✔✅✗✘❌☐☑☒".contains(sign) => {
                Self::Label(sign.into())
            }
            Some(_) => Self::Bullet,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// The marker of every item, if the level is not numbered.
    pub fixed: Option<Marker>,
    pub numerals: Numerals,
    /// The label, with `%1` to `%10` for the numbers of the levels.
    pub template: String,
    pub start: u32,
    /// Only an item at one of this many outermost levels restarts the count.
    pub restarted_by: usize,
    /// Outer levels are written in digits, as in "Section 2.1" under "Article II".
    pub legal: bool,
}

impl Level {
    /// The template, within the bound on its length.
    pub fn template(text: &str) -> String {
        text.chars().take(LONGEST_TEMPLATE).collect()
    }
}

impl Default for Level {
    fn default() -> Self {
        Self {
            fixed: Some(Marker::Bullet),
            numerals: Numerals::Decimal,
            template: String::new(),
            start: 1,
            restarted_by: LEVELS,
            legal: false,
        }
    }
}

pub type Levels = [Level; LEVELS];

/// The last number at each level of one list.
#[derive(Clone, Copy, Default)]
pub struct Counters([Option<u32>; LEVELS]);

impl Counters {
    /// Counts an item at `level`, which is from 0. `restart` sets its number.
    pub fn next(&mut self, levels: &Levels, level: usize, restart: Option<u32>) -> Marker {
        let (level, counts) = (level.min(LEVELS - 1), &mut self.0);
        let own = &levels[level];
        let following = counts[level].map_or(own.start, |last| last.saturating_add(1));
        counts[level] = Some(restart.unwrap_or(following));
        for inner in (level + 1..LEVELS).filter(|&inner| level < levels[inner].restarted_by) {
            counts[inner] = None;
        }
        if let Some(marker) = &own.fixed {
            return marker.clone();
        }
        let mut label = own.template.clone();
        // From the innermost, so that `%10` is not taken for `%1`.
        for at in (0..LEVELS).rev() {
            let slot = format!("%{}", at + 1);
            if at > level {
                label = label.replace(&slot, "");
                continue;
            }
            // An outer level that has had no item yet counts as having had its first.
            let number = *counts[at].get_or_insert(levels[at].start);
            let numerals = match levels[at].numerals {
                Numerals::Letters { .. } | Numerals::Roman { .. } if own.legal => Numerals::Decimal,
                numerals => numerals,
            };
            // The NUL keeps a number that is already written from lengthening the slot before it.
            label = label.replace(&slot, &format!("\0{}", numerals.write(number)));
        }
        match label.replace('\0', "").trim() {
            "" => Marker::Blank,
            label => Marker::Label(label.to_owned()),
        }
    }
}
