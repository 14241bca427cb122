//! The formats that can be read, and which one a file has.

use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::limits;

#[cfg(not(feature = "pdf"))]
pub const WITHOUT_PDF: &str = "this askbook was built without PDF. Save the file as DOCX or text, or build askbook with the `pdf` feature";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Markdown,
    Text,
    AsciiDoc,
    Rst,
    Rtf,
    Html,
    Records,
    Delimited,
    Pdf,
    Docx,
    Odt,
    Pptx,
    Epub,
    Xlsx,
    Xls,
    Ods,
    Mail,
    Outlook,
    /// Binary, or a web page or RTF under that name.
    Doc,
    Picture,
    /// A web page in one file with its pictures.
    SavedPage,
}

impl Format {
    /// The format of a file of this name and size, or why it cannot be read.
    pub fn of(path: &Path, size: u64) -> Result<Self> {
        let format = match extension(path).as_str() {
            "md" | "markdown" | "mdx" | "mdown" | "mkd" => Self::Markdown,
            "txt" | "text" | "" => Self::Text,
            "adoc" | "asciidoc" => Self::AsciiDoc,
            "rst" => Self::Rst,
            "rtf" => Self::Rtf,
            "html" | "htm" | "xhtml" => Self::Html,
            "jsonl" | "ndjson" => Self::Records,
            "csv" | "tsv" | "tab" => Self::Delimited,
            #[cfg(feature = "pdf")]
            "pdf" => Self::Pdf,
            #[cfg(not(feature = "pdf"))]
            "pdf" => bail!(WITHOUT_PDF),
            "docx" | "docm" | "dotx" => Self::Docx,
            "odt" | "ott" | "odp" | "otp" => Self::Odt,
            "pptx" | "pptm" | "ppsx" => Self::Pptx,
            "epub" => Self::Epub,
            "xlsx" | "xlsm" | "xltx" => Self::Xlsx,
            "xls" => Self::Xls,
            "ods" | "ots" => Self::Ods,
            "eml" => Self::Mail,
            "msg" => Self::Outlook,
            "doc" => Self::Doc,
            "mht" | "mhtml" => Self::SavedPage,
            "png" | "jpg" | "jpeg" | "tif" | "tiff" => Self::Picture,
            other => {
                let remedy = match other {
                    "pages" => "Save it as DOCX",
                    "xlsb" | "numbers" => "Save it as XLSX or CSV",
                    "ppt" | "key" => "Save it as PPTX",
                    "zip" | "gz" | "tgz" | "tar" | "7z" => "Unpack it",
                    _ => "Export it as PDF or text",
                };
                bail!("askbook cannot read .{other} files. {remedy}, or exclude it");
            }
        };
        limits::ensure_small_enough(size, !format.is_binary())?;
        Ok(format)
    }

    pub(super) fn is_binary(self) -> bool {
        matches!(
            self,
            Self::Pdf
                | Self::Docx
                | Self::Odt
                | Self::Pptx
                | Self::Epub
                | Self::Xlsx
                | Self::Xls
                | Self::Ods
                | Self::Doc
                | Self::Rtf
                | Self::Outlook
        )
    }

    /// Whether it may hold a scan, and whatever else only a child process should read.
    pub(super) fn may_hold_scans(self) -> bool {
        matches!(self, Self::Pdf | Self::Picture | Self::Mail | Self::Outlook)
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
