//! Reads an EPUB's chapters, in the order of its spine.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::archive::{Archive, DAMAGED, Element, parse, resolve};
use super::builder::Builder;
use super::html;
use crate::document::{Document, Extraction};

pub fn read(bytes: &[u8]) -> Result<Extraction> {
    let mut archive = Archive::open(bytes)?;
    let container = archive.required("META-INF/container.xml")?;
    let container = parse(&container)?;
    let package_path = container
        .root()
        .all("rootfile")
        .find_map(|file| file.attr("full-path"))
        .context(DAMAGED)?;
    let package = archive.required(package_path)?;
    let package = parse(&package)?;
    let files: HashMap<&str, &str> = package
        .root()
        .all("item")
        .filter_map(|item| item.attr("id").zip(item.attr("href")))
        .collect();
    let encrypted = archive.text("META-INF/encryption.xml")?.unwrap_or_default();

    let (mut builder, mut problems) = (Builder::default(), Vec::new());
    for chapter in package.root().all("itemref").filter_map(|item| files.get(item.attr("idref")?)) {
        let path = resolve(package_path, chapter);
        ensure!(!encrypted.contains(&path), "it is copy-protected. Use a copy without DRM");
        match archive.text(&path)? {
            Some(markup) => _ = html::read_page(&mut builder, &markup, None)?,
            None => problems.push(format!("its chapter {path} is missing. Get a complete copy")),
        }
    }
    let title = package
        .root()
        .all("title")
        .find_map(|title| title.text())
        .map(|title| title.trim().to_owned());
    Ok(Extraction { documents: vec![Document { title, ..builder.finish() }], problems })
}
