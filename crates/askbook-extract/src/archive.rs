//! The zip of XML that DOCX, PPTX, ODT, EPUB and XLSX all are.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, ensure};
use roxmltree::{Node, ParsingOptions};
use zip::ZipArchive;
use zip::result::ZipError;

use super::encoding::decode;
use super::limits::{LARGEST_INFLATED, ensure_shallow};

pub const DAMAGED: &str =
    "it is damaged, or not what its extension says. Open it and save it again";
pub const ENCRYPTED: &str = "it is encrypted. Save a copy without the password";

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// How many more bytes may be inflated.
    allowance: u64,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        // Office wraps an encrypted file in the container that its old formats used.
        ensure!(
            !bytes.starts_with(b"\xD0\xCF\x11\xE0"),
            "it is encrypted, or in an old Office format. Save a copy in today's format, without a password"
        );
        Ok(Self {
            zip: ZipArchive::new(Cursor::new(bytes)).map_err(|_| anyhow!(DAMAGED))?,
            allowance: LARGEST_INFLATED,
        })
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        let found = self.inflate(name, &mut bytes)?;
        found.then(|| decode(&bytes, None).map_err(|_| anyhow!(DAMAGED))).transpose()
    }

    pub fn required(&mut self, name: &str) -> Result<String> {
        self.text(name)?.context(DAMAGED)
    }

    /// Holds every XML part to the limit, for a reader that inflates them by itself.
    pub fn check_size(&mut self) -> Result<()> {
        let names = (0..self.zip.len())
            .filter_map(|at| Some(self.zip.by_index_raw(at).ok()?.name().ok()?.to_string()));
        for name in names.filter(|name| name.ends_with(".xml")).collect::<Vec<_>>() {
            self.inflate(&name, &mut std::io::sink())?;
        }
        Ok(())
    }

    fn inflate(&mut self, name: &str, into: &mut impl std::io::Write) -> Result<bool> {
        let too_large = || {
            format!(
                "it inflates to over {} MB. Split it into smaller files",
                LARGEST_INFLATED >> 20
            )
        };
        let part = match self.zip.by_name(name) {
            Err(ZipError::FileNotFound) => return Ok(false),
            part => part.map_err(|_| anyhow!(DAMAGED))?,
        };
        ensure!(part.size() <= self.allowance, too_large());
        // The stated size can lie.
        let size = std::io::copy(&mut part.take(self.allowance + 1), into)
            .map_err(|_| anyhow!(DAMAGED))?;
        self.allowance = self.allowance.checked_sub(size).with_context(too_large)?;
        Ok(true)
    }
}

pub fn parse(xml: &str) -> Result<roxmltree::Document<'_>> {
    // The parser recurses, so the depth is checked before it runs.
    let mut depth = 0usize;
    for tag in xml.split('<').skip(1).filter(|tag| !tag.starts_with(['?', '!'])) {
        let is_empty = tag.split_once('>').is_some_and(|(inside, _)| inside.ends_with('/'));
        depth = if tag.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!is_empty)
        };
        ensure_shallow(depth)?;
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    roxmltree::Document::parse_with_options(xml, options).map_err(|_| anyhow!(DAMAGED))
}

/// The archive's name for a URL that is relative to the part `base`.
pub fn resolve(base: &str, url: &str) -> String {
    let url = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
    let mut parts: Vec<&str> = base.split('/').collect();
    parts.pop();
    for part in url.split('/') {
        match part {
            ".." => _ = parts.pop(),
            "." | "" => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Elements and attributes are matched without their namespaces, which differ between versions.
pub trait Element<'a, 'x>: Sized {
    fn name(self) -> &'x str;
    fn attr(self, name: &str) -> Option<&'a str>;
    fn child(self, name: &str) -> Option<Self>;
    fn all(self, name: &'static str) -> impl Iterator<Item = Self>;
}

impl<'a, 'x: 'a> Element<'a, 'x> for Node<'a, 'x> {
    fn name(self) -> &'x str {
        self.tag_name().name()
    }

    fn attr(self, name: &str) -> Option<&'a str> {
        self.attributes()
            .find(|attribute| attribute.name() == name)
            .map(|attribute| attribute.value())
    }

    fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name() == name)
    }

    fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }
}

/// All the text in an element, shown or not.
pub fn raw_text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect()
}
