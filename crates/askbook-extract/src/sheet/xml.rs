//! Streams the XML parts of a workbook. A sheet's part is too large to hold as a tree.

use std::borrow::Cow;
use std::io::{BufReader, Cursor};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::archive::{Archive, DAMAGED};

/// Names are without their namespaces.
pub enum Step<'a> {
    Open(&'a str, Attributes<'a>),
    Close(&'a str),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub struct Attributes<'a>(&'a BytesStart<'a>);

impl<'a> Attributes<'a> {
    pub fn get(self, name: &str) -> Option<Cow<'a, str>> {
        let mut all = self.0.attributes();
        let mut all = all.with_checks(false).map_while(Result::ok);
        let found = all.find(|attribute| attribute.key.local_name().as_ref() == name)?;
        found.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    pub fn number<T: FromStr>(self, name: &str) -> Option<T> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn is_true(self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "1" || value == "true")
    }
}

pub struct Parts<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Parts<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Archive::open(bytes)?.check_size()?;
        Ok(Self(ZipArchive::new(Cursor::new(bytes)).map_err(|_| anyhow!(DAMAGED))?))
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.index_for_name(path).is_some()
    }

    pub fn text(&mut self, path: &str) -> Option<String> {
        std::io::read_to_string(self.0.by_name(path).ok()?).ok()
    }

    /// Visits a part from start to end. One that is missing has no steps.
    pub fn walk(&mut self, path: &str, visit: impl FnMut(Step)) -> Result<()> {
        if self.has(path) { self.stream(path, visit).context(DAMAGED) } else { Ok(()) }
    }

    fn stream(&mut self, path: &str, mut visit: impl FnMut(Step)) -> Option<()> {
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(self.0.by_name(path).ok()?));
        reader.config_mut().expand_empty_elements = true;
        let (mut buffer, mut depth) = (Vec::new(), 0usize);
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).ok()? {
                Event::Start(tag) => {
                    depth += 1;
                    visit(Step::Open(tag.local_name().as_ref(), Attributes(&tag)));
                }
                Event::End(tag) => {
                    depth = depth.checked_sub(1)?;
                    visit(Step::Close(tag.local_name().as_ref()));
                }
                Event::Text(text) => visit(Step::Text(&text)),
                Event::CData(text) => visit(Step::Text(&text)),
                Event::GeneralRef(entity) => match entity.resolve_char_ref().ok()? {
                    Some(c) => visit(Step::Text(c.encode_utf8(&mut [0; 4]))),
                    None => visit(Step::Text(resolve_xml_entity(&entity)?)),
                },
                Event::Eof => return (depth == 0).then_some(()),
                _ => {}
            }
        }
    }
}
