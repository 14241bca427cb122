//! The package of a Word or PowerPoint file: XML parts that find each other by relationships.

use std::collections::HashMap;

use anyhow::{Context, Result};
use roxmltree::Node;

use super::chart::Chart;
use super::paragraph::Paragraph;
use crate::archive::{Archive, DAMAGED, Element, parse, raw_text, resolve};

pub struct Part {
    pub xml: String,
    relationships: HashMap<String, Relationship>,
}

struct Relationship {
    /// The last word of its type, such as "styles".
    kind: String,
    /// As written, which for a link is its URL.
    target: String,
    /// The target as a name in the archive.
    name: String,
}

impl Part {
    pub fn read(archive: &mut Archive, name: &str) -> Result<Option<Self>> {
        let Some(xml) = archive.text(name)? else { return Ok(None) };
        Ok(Some(Self { xml, relationships: relationships(archive, name)? }))
    }

    /// The package's main part, which is at `usual` if the package does not say.
    pub fn main(archive: &mut Archive, usual: &str) -> Result<Self> {
        let package = Self { xml: String::new(), relationships: relationships(archive, "")? };
        Self::read(archive, package.related("officeDocument").unwrap_or(usual))?.context(DAMAGED)
    }

    /// The part of this kind, which is at `usual` if this part does not say. If there is none, an
    /// empty one.
    pub fn companion(&self, archive: &mut Archive, kind: &str, usual: &str) -> Result<Self> {
        let empty = || Self { xml: "<none/>".into(), relationships: HashMap::new() };
        Ok(Self::read(archive, self.related(kind).unwrap_or(usual))?.unwrap_or_else(empty))
    }

    /// The name of the part of this kind.
    pub fn related(&self, kind: &str) -> Option<&str> {
        let all = self.relationships.values().filter(|relationship| relationship.kind == kind);
        all.map(|relationship| relationship.name.as_str()).min()
    }

    /// The name of the part that the element refers to.
    pub fn referred_to(&self, element: Node) -> Option<&str> {
        Some(&self.relationship(element, "id")?.name)
    }

    /// Where the element links to, or nothing.
    pub fn link(&self, element: Node) -> &str {
        self.relationship(element, "id").map_or("", |link| &link.target)
    }

    fn relationship(&self, element: Node, attribute: &str) -> Option<&Relationship> {
        // A slide has both an `id` and an `r:id`.
        let ids = element.attributes().filter(|found| found.name() == attribute);
        self.relationships.get(ids.max_by_key(|id| id.namespace().is_some())?.value())
    }

    /// Adds a `graphicData` that is no shape, picture or table, and says whether it was one such.
    pub fn graphic(&self, archive: &mut Archive, data: Node, paragraph: &mut Paragraph) -> bool {
        match data.attr("uri").and_then(|uri| uri.rsplit('/').next()) {
            Some("chart" | "chartex") => paragraph.chart(self.chart(archive, data)),
            Some("ole") => paragraph.unread("embedded object"),
            Some("diagram") => match self.diagram(archive, data) {
                Some(texts) => texts.iter().for_each(|text| paragraph.own_line(text)),
                None => paragraph.unread("diagram"),
            },
            _ => return false,
        }
        true
    }

    fn chart(&self, archive: &mut Archive, data: Node) -> Option<Chart> {
        let xml = archive.text(self.referred_to(data.child("chart")?)?).ok()??;
        Chart::of_ooxml(parse(&xml).ok()?.root())
    }

    /// The text of each box of a SmartArt diagram.
    fn diagram(&self, archive: &mut Archive, data: Node) -> Option<Vec<String>> {
        let name = &self.relationship(data.child("relIds")?, "dm")?.name;
        let xml = archive.text(name).ok()??;
        let model = parse(&xml).ok()?;
        let text = |point: Node| Vec::from_iter(point.all("p").map(raw_text)).join(" ");
        Some(model.root().all("pt").map(text).collect())
    }
}

fn relationships(archive: &mut Archive, part: &str) -> Result<HashMap<String, Relationship>> {
    let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    let Some(xml) = archive.text(&format!("{folder}_rels/{file}.rels"))? else {
        return Ok(HashMap::new());
    };
    let read = |node: Node| {
        let target = node.attr("Target")?;
        let relationship = Relationship {
            kind: node.attr("Type").unwrap_or_default().rsplit('/').next()?.to_owned(),
            target: target.to_owned(),
            name: resolve(if target.starts_with('/') { "" } else { part }, target),
        };
        Some((node.attr("Id").unwrap_or_default().to_owned(), relationship))
    };
    Ok(parse(&xml)?.root().all("Relationship").filter_map(read).collect())
}

/// Of an `AlternateContent`, the newer form, unless only the older one has text.
pub fn alternative<'a>(content: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
    let forms = [content.child("Choice"), content.child("Fallback")].into_iter().flatten();
    forms.clone().find(|form| form.all("t").next().is_some()).or(forms.into_iter().next())
}
