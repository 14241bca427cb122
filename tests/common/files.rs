//! Writes small PDF and Office files for tests.

use std::io::{Cursor, Write};

pub fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A Word document with this body, and any further parts.
pub fn docx(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let document = format!("<document><body>{body}</body></document>");
    zipped(&[&[("word/document.xml", document.as_str())], parts].concat())
}

pub fn docx_table(rows: &[Vec<String>]) -> String {
    let cell = |text: &String| format!("<tc><p><r><t>{text}</t></r></p></tc>");
    let rows =
        rows.iter().map(|row| format!("<tr>{}</tr>", row.iter().map(cell).collect::<String>()));
    format!("<tbl>{}</tbl>", rows.collect::<String>())
}

/// Content that draws one line of text, `top` points from the top of the page.
pub fn pdf_text(left: u32, top: u32, size: u32, text: &str) -> String {
    format!("BT /F {size} Tf {left} {} Td ({text}) Tj ET\n", 800 - top)
}

pub const PDF_IMAGE: &str = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q";
pub const PDF_BROKEN: &str = "broken";

/// A PDF with these page contents, and these further entries in its trailer.
pub fn pdf(pages: &[String], trailer: &str) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|at| format!("{} 0 R ", 4 + 2 * at)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
            .to_owned(),
    ];
    for content in pages {
        let resources = "/MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >>";
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R {resources} /Contents {} 0 R >>",
            objects.len() + 2
        ));
        let filter = if content == PDF_BROKEN { "/Filter /FlateDecode" } else { "" };
        objects.push(format!(
            "<< /Length {} {filter} >>\nstream\n{content}\nendstream",
            content.len()
        ));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (at, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", at + 1);
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF\n").into_bytes()
}

/// Trailer entries that lock a PDF with a password that nobody has.
pub fn pdf_password() -> String {
    let key = "ab".repeat(32);
    format!(
        "/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{key}> /U <{key}> >> /ID [<00> <00>]"
    )
}
