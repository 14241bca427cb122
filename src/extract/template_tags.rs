//! Takes the tags of site generators (Liquid, Jinja, Hugo, MDX) out of Markdown, keeping the words
//! that they would have put on the page.

use std::sync::LazyLock;

use regex::Regex;

/// Tags that steer the generator, and whose arguments are not words for the reader.
const SILENT: [&str; 20] = [
    "assign",
    "block",
    "capture",
    "case",
    "else",
    "elsif",
    "elif",
    "extends",
    "figure",
    "for",
    "highlight",
    "if",
    "image",
    "img",
    "import",
    "include",
    "render",
    "set",
    "unless",
    "when",
];

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"(?P<code>^ *```(?s:.*?)^ *```|^ *~~~(?s:.*?)^ *~~~|`[^`\n]+`)",
        r"\{%-?\s*raw\s*-?%\}(?P<raw>(?s:.*?))\{%-?\s*endraw\s*-?%\}",
        r"\{%-?\s*comment\s*-?%\}(?s:.*?)\{%-?\s*endcomment\s*-?%\}",
        r"(?:\{%|\{\{[<%])-?\s*(?P<name>[/\w]+)(?P<arguments>[^%>{}]*(?:[%>][^%>{}]+)*?)(?:%\}\}?|>\}\})",
        r"(?P<link>\]\()\s*\{\{(?P<target>[^{}]*)\}\}",
        r"\{/\*(?s:.*?)\*/\}",
        r"\{:[^{}\n]*\}| \{#[\w-]+\}$",
        r#"^import .* from ['"].*['"];?$|^export (?:const|default) .*$"#,
        r"^(?P<hashes>#{2,6})(?P<heading>[^\s#])",
        r"(?P<first>(?:\A|\n\n)#)(?P<title>\p{Lu})",
    ];
    Regex::new(&format!("(?m){}", alternatives.join("|"))).expect("a valid pattern")
});

static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'"#).expect("a valid pattern"));

/// Markdown without the tags, and the line of the original that each byte came from.
#[derive(Default)]
pub struct Cleaned {
    pub text: String,
    /// (byte of `text`, line of the file), in order
    lines: Vec<(usize, u32)>,
}

impl Cleaned {
    pub fn new(source: &str, first_line: u32) -> Self {
        let mut cleaned = Self { text: String::new(), lines: vec![(0, first_line)] };
        let mut done = 0;
        for found in TAG.captures_iter(source) {
            let whole = found.get_match();
            cleaned.copy(&source[done..whole.start()]);
            done = whole.end();
            let part = |name: &str| found.name(name).map(|part| part.as_str());
            if let Some(kept) = part("code").or(part("raw")) {
                cleaned.copy(kept);
            } else if let Some((hashes, rest)) =
                part("hashes").zip(part("heading")).or(part("first").zip(part("title")))
            {
                cleaned.copy(&format!("{hashes} {rest}"));
            } else {
                cleaned.text += part("link").unwrap_or_default();
                let spoken = part("name").is_none_or(|name| !SILENT.contains(&name));
                let arguments = part("arguments").or(part("target")).filter(|_| spoken);
                if let Some(quoted) = arguments.and_then(|arguments| QUOTED.captures(arguments)) {
                    cleaned.text += &quoted.extract::<1>().1[0].replace('\n', " ");
                }
                cleaned.advance(whole.as_str().matches('\n').count() as u32);
            }
        }
        cleaned.copy(&source[done..]);
        cleaned
    }

    pub fn line_at(&self, byte: usize) -> u32 {
        self.lines[self.lines.partition_point(|start| start.0 <= byte) - 1].1
    }

    fn copy(&mut self, text: &str) {
        for line in text.split_inclusive('\n') {
            self.text += line;
            self.advance(u32::from(line.ends_with('\n')));
        }
    }

    fn advance(&mut self, lines: u32) {
        if lines > 0 {
            self.lines.push((self.text.len(), self.lines[self.lines.len() - 1].1 + lines));
        }
    }
}
