//! Takes the tags of site generators and wikis (Liquid, Jinja, Hugo, MDX, Obsidian) out of
//! Markdown, keeping the words that they would have put on the page.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::picture;

/// Tags that steer the generator, and whose arguments are not words for the reader.
const SILENT: [&str; 21] = [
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
    "hint",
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
        r"(?P<opens>^ *```|^ *~~~|\{/\*|%%)",
        r"(?P<code>`[^`\n]+`)",
        r"(?:\{%|\{\{[<%])-?\s*(?P<name>[/\w]+)(?P<arguments>[^%>{}]*(?:[%>][^%>{}]+)*?)(?:%\}\}?|>\}\})",
        r"(?P<link>\]\()\s*\{\{(?P<target>[^{}]*)\}\}",
        r"!?\[\[(?P<page>[^\[\]\s][^\[\]\n]*)\]\]",
        r"==(?P<highlighted>[^=\s](?:[^=\n]*[^=\s])?)==",
        r"(?:^| )\^(?:[0-9]*[a-zA-Z][a-zA-Z0-9-]*|[0-9]{6})$",
        r"\{:[^{}\n]*\}| \{#[\w-]+\}$",
        r#"^import .* from ['"].*['"];?[ \t]*$|^export (?:const|default) .*$"#,
        r"^(?P<hashes>#{2,6})(?P<heading>[^\s#])",
        r"(?P<first>(?:\A|\n\n)#)(?P<title>\p{Lu})",
    ];
    Regex::new(&format!("(?m){}", alternatives.join("|"))).expect("a valid pattern")
});

/// What opens a stretch that is taken whole, what closes it, and how much of it is kept.
static SPANS: LazyLock<[(&str, Regex, Keep); 6]> = LazyLock::new(|| {
    [
        ("```", "(?m)^ *```", Keep::All),
        ("~~~", "(?m)^ *~~~", Keep::All),
        ("raw", r"\{%-?\s*endraw\s*-?%\}", Keep::Inside),
        ("comment", r"\{%-?\s*endcomment\s*-?%\}", Keep::Nothing),
        ("{/*", r"\*/\}", Keep::Nothing),
        ("%%", "%%", Keep::Nothing),
    ]
    .map(|(opens, closes, keep)| (opens, Regex::new(closes).expect("a valid pattern"), keep))
});

enum Keep {
    All,
    Inside,
    Nothing,
}

static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'"#).expect("a valid pattern"));

/// Markdown without the tags, and the line of the original that each byte came from.
pub struct Cleaned {
    pub text: String,
    /// (byte of `text`, line of the file), in order
    lines: Vec<(usize, u32)>,
}

impl Cleaned {
    pub fn new(source: &str, first_line: u32) -> Self {
        let mut cleaned = Self { text: String::new(), lines: vec![(0, first_line)] };
        cleaned.add(source);
        cleaned
    }

    fn add(&mut self, source: &str) {
        // A span that has no end is looked for once, or many of them would take quadratic time.
        let (mut done, mut is_endless) = (0, [false; 6]);
        while let Some(found) = TAG.captures_at(source, done) {
            let whole = found.get_match();
            self.copy(&source[done..whole.start()]);
            done = whole.end();
            let (before, after) = (&source[..whole.start()], &source[done..]);
            let opens =
                found.name("opens").or(found.name("name")).map(|opens| opens.as_str().trim());
            let span = SPANS.iter().zip(&mut is_endless).find(|(span, _)| Some(span.0) == opens);
            let is_percentage =
                opens == Some("%%") && before.ends_with(|c: char| c.is_ascii_digit());
            if let Some(((_, closes, keep), is_endless @ false)) = span.filter(|_| !is_percentage) {
                if let Some(end) = closes.find_at(source, done) {
                    let all = &source[whole.start()..end.end()];
                    match keep {
                        Keep::All => self.copy(all),
                        Keep::Inside => self.copy(&source[done..end.start()]),
                        Keep::Nothing => self.advance(all.matches('\n').count() as u32),
                    }
                    done = end.end();
                    continue;
                }
                *is_endless = true;
            }
            self.replace(&found, before.ends_with(|c: char| c.is_ascii_alphanumeric()), after);
        }
        self.copy(&source[done..]);
    }

    fn replace(&mut self, found: &Captures, follows_word: bool, after: &str) {
        let whole = found.get_match().as_str();
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        if let Some(page) = part("page").filter(|_| !follows_word && !after.starts_with('(')) {
            self.text += &wiki_link(page, whole.starts_with('!'));
        } else if let Some(text) = part("highlighted").filter(|_| !follows_word) {
            self.add(text);
        } else if ["code", "opens", "page", "highlighted"]
            .into_iter()
            .any(|name| part(name).is_some())
        {
            self.copy(whole);
        } else if let Some((hashes, rest)) =
            part("hashes").zip(part("heading")).or(part("first").zip(part("title")))
        {
            self.copy(&format!("{hashes} {rest}"));
        } else {
            self.text += part("link").unwrap_or_default();
            let spoken = part("name").is_none_or(|name| !SILENT.contains(&name));
            let arguments = part("arguments").or(part("target")).filter(|_| spoken);
            if let Some(quoted) = arguments.and_then(|arguments| QUOTED.captures(arguments)) {
                self.text += &quoted.extract::<1>().1[0].replace('\n', " ");
            }
            self.advance(whole.matches('\n').count() as u32);
        }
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

/// `[[Folder/Page#Heading|text]]` as HTML, which reads alike in Markdown and in HTML within it. An
/// embedded note is named like a linked one, and an embedded picture has a size for its text.
fn wiki_link(inside: &str, is_embedded: bool) -> String {
    let (target, text) = inside.split_once('|').unwrap_or((inside, ""));
    let target = target.trim_end_matches('\\');
    let (page, heading) = target.split_once('#').unwrap_or((target, ""));
    let parts = [page.rsplit('/').next().unwrap_or(page), heading];
    let parts = parts.into_iter().filter(|part| !part.is_empty() && !part.starts_with('^'));
    let text = if text.is_empty() { Vec::from_iter(parts).join(" > ") } else { text.to_owned() };
    match target {
        "_TOC_" | "_TOSP_" => String::new(),
        _ if is_embedded && picture::is_file_name(page) => "![]()".to_owned(),
        _ => format!(r#"<a href="{}">{text}</a>"#, target.replace('"', "&quot;")),
    }
}
