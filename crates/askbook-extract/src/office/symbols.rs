//! Fonts that draw signs in the places of letters: in Symbol "£" shows as "≤", and in Wingdings
//! "ü" shows as a tick.

use std::ops::RangeInclusive;

/// Programs move a symbol font's 256 codes to this part of Unicode's private use area.
const MOVED: RangeInclusive<u32> = 0xF000..=0xF0FF;

/// Runs of signs, each with its first code. A space is a code with no sign here.
type Table = &'static [(u32, &'static str)];

/// Adobe's Symbol encoding, less the pieces that large brackets are built of.
const SYMBOL: Table = &[
    (0x21, "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"),
    (0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xF1, "⟩∫"),
];
/// The dingbats that carry meaning in a document. Variants of a sign are given its common form.
const WINGDINGS: Table = &[
    (0x21, "✎✂✂    ☎☎✉✉"),
    (0x36, "⌛"),
    (0x3F, "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚐✈☼💧❄"),
    (0x6C, "●○■☐☐❑❒◆◆◆❖◆☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐✦✦★"),
    (0xD7, "◄➢▲▼←→↑↓←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☑"),
];
const WINGDINGS_2: Table = &[
    (0x27, "☎☎ ☐"),
    (0x3C, "👍👎"),
    (0x4F, "✗✓☒☑☒☒⊗⊗⊘⊘"),
    (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x95, "·••●○○○◉◉◉▪▪■☐☐☐☐▣"),
    (0xCD, "✗✗✗✗✗✗✗"),
    (0xEA, "★"),
];
const WINGDINGS_3: Table =
    &[(0x21, "←→↑↓↖↗↙↘"), (0x66, "←→↑↓↖↗↙↘↔↕▲▼△▽◄►◁▷"), (0x7C, "◄►▲"), (0x80, "▼▲▼◄►")];
const WEBDINGS: Table = &[(0x33, "◄►▲▼"), (0x61, "✓ ☐   ■"), (0x6E, "●   ✗"), (0x78, "⊘")];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Font {
    #[default]
    Text,
    Symbols(Table),
}

impl Font {
    pub fn named(name: &str) -> Self {
        let mut name = name.to_ascii_lowercase();
        name.retain(|c| c.is_ascii_alphanumeric());
        match name.trim_end_matches("regular") {
            "symbol" | "symbolmt" => Self::Symbols(SYMBOL),
            "wingdings" => Self::Symbols(WINGDINGS),
            "wingdings2" => Self::Symbols(WINGDINGS_2),
            "wingdings3" => Self::Symbols(WINGDINGS_3),
            "webdings" => Self::Symbols(WEBDINGS),
            "zapfdingbats" | "monotypesorts" => {
                Self::Symbols(&[(0x33, "✓✓✗✗✗✗"), (0x6C, "●○■☐❐❑❒")])
            }
            "marlett" => Self::Symbols(&[(0x61, "✓✓"), (0x72, "✗")]),
            "mtextra" => Self::Symbols(&[]),
            _ => Self::Text,
        }
    }

    /// What the character shows as in this font, if that is known.
    pub fn shown(self, c: char) -> Option<char> {
        let is_moved = MOVED.contains(&c.into());
        let code = u32::from(c) - if is_moved { *MOVED.start() } else { 0 };
        match self {
            _ if code == 0x20 => Some(' '),
            Self::Symbols(table) if code <= 0xFF && !c.is_whitespace() => {
                let (first, signs) = table.iter().rfind(|run| run.0 <= code)?;
                signs.chars().nth((code - first) as usize).filter(|&sign| sign != ' ')
            }
            // Word's bullet, which often outlives its font when text is pasted.
            _ if c == '\u{F0B7}' => Some('•'),
            _ if is_private(c) => None,
            _ => Some(c),
        }
    }
}

/// Whether only a font can say what the character means.
pub fn is_private(c: char) -> bool {
    ('\u{E000}'..='\u{F8FF}').contains(&c)
}

pub fn check_box(is_checked: bool) -> &'static str {
    if is_checked { "☒" } else { "☐" }
}
