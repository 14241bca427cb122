//! Reads spreadsheets. Each format's reader fills a `Sheet` with what its cells show, and the
//! sheet's tables then go under its name.

mod biff;
mod cells;
pub mod number_format;
mod ods;
mod xls;
mod xls_sheet;
mod xlsx;
mod xlsx_layout;
mod xml;

use anyhow::Result;

use super::builder::Builder;
use crate::document::Extraction;

pub fn read_xlsx(bytes: &[u8]) -> Result<Extraction> {
    read(bytes, xlsx::read)
}

pub fn read_xls(bytes: &[u8]) -> Result<Extraction> {
    read(bytes, xls::read)
}

pub fn read_ods(bytes: &[u8]) -> Result<Extraction> {
    read(bytes, ods::read)
}

/// `add_sheets` returns the names of the sheets that are damaged.
fn read(
    bytes: &[u8],
    add_sheets: fn(&[u8], &mut Builder) -> Result<Vec<String>>,
) -> Result<Extraction> {
    let mut builder = Builder::default();
    let damaged = add_sheets(bytes, &mut builder)?;
    let problem = |name| format!("its sheet {name} is damaged. Open it and save it again");
    let problems = damaged.into_iter().map(problem).collect();
    Ok(Extraction { documents: vec![builder.finish()], problems })
}
