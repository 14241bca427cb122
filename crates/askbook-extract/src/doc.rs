//! Reads binary Word files, which office_oxide turns into HTML.

use std::io::Cursor;

use anyhow::{Result, anyhow};
use office_oxide::DocumentFormat;

use super::builder::Builder;
use super::html;
use crate::document::Document;

pub fn read(bytes: &[u8]) -> Result<Document> {
    let read =
        office_oxide::Document::from_reader(Cursor::new(bytes.to_vec()), DocumentFormat::Doc);
    let page = read
        .map_err(|_| {
            anyhow!("it is damaged, encrypted or no Word file. Save it as DOCX, without a password")
        })?
        .to_html();
    // It numbers clause 2.1 as 1, so no number is kept.
    let mut builder = Builder::default();
    builder.omit_many(
        "automatic list number",
        page.split("<ol")
            .skip(1)
            .map(|list| list.split("</ol>").next().unwrap_or(list).matches("<li").count())
            .sum(),
    );
    html::read_page(&mut builder, &page.replace("<ol", "<ul").replace("</ol>", "</ul>"), None)?;
    Ok(builder.finish())
}
