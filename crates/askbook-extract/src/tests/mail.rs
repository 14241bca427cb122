//! Saved e-mail, and pages saved as MHTML.

use super::Format::{Mail, SavedPage};
use super::{document, omitted, outline, refusal};

fn multipart(kind: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--={kind}\n{part}\n")).collect();
    format!("Content-Type: multipart/{kind};\n boundary=\"={kind}\"\n\n{parts}--={kind}--\n")
}

#[test]
fn a_message_is_decoded_and_its_subject_is_its_title() {
    let message = "From: Office <office@example.org>\nSubject: =?ISO-8859-1?Q?Caf=E9_hours?=\n\
        Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n\
        The caf=E9 clo=\nses at 14:00.\n";
    for end in ["\n", "\r\n"] {
        let message = message.replace('\n', end);
        assert_eq!(
            outline(Mail, &message),
            [
                "Subject: Café hours",
                "From: Office <office@example.org>",
                "The café closes at 14:00."
            ]
        );
        assert_eq!(document(Mail, &message).title.unwrap(), "Café hours");
    }
}

#[test]
fn one_form_of_a_message_is_read_with_what_it_forwards_and_attachments_are_counted() {
    // The base64 is of "<p>It is <s>5</s> 7 euros.</p>".
    let page = "Content-Type: text/html\nContent-Transfer-Encoding: base64\n\nPHA+SXQgaXMgPHM+NTwvcz4gNyBldXJvcy48L3A+";
    let forms = multipart("alternative", &["Content-Type: text/plain\n\nIt is 5 7 euros.", page]);
    let file = "Content-Type: text/plain\nContent-Disposition: attachment; filename=a.txt\n\nOld.";
    let forwarded = "Content-Type: message/rfc822\n\nSubject: Fees\n\nAgreed.";
    let message = multipart("mixed", &[&forms, file, forwarded]);
    assert_eq!(outline(Mail, &message), ["It is 7 euros.", "Subject: Fees", "Agreed."]);
    assert_eq!(omitted(Mail, &message), ["1 attachment", "1 struck-out passage"]);
}

#[test]
fn flowed_and_quoted_lines_are_joined_without_their_marks() {
    let message = "Content-Type: text/plain; format=flowed\n\n> Is it open on \n> Monday?\nYes, until \nJune.\n";
    assert_eq!(outline(Mail, message), ["Is it open on Monday?", "Yes, until June."]);
}

#[test]
fn what_is_no_readable_message_is_refused() {
    assert!(refusal(Mail, multipart("encrypted", &["\nx"])).contains("encrypted"));
    assert!(refusal(Mail, "Just some words.").contains("not what its extension says"));
}

#[test]
fn a_doc_is_read_if_it_is_a_page_and_otherwise_refused_with_the_remedy() {
    let page = "<html><body><h1>On call</h1><p>It starts on Tuesday.</p></body></html>";
    let parts = [&format!("Content-Type: text/html\n\n{page}"), "Content-Type: image/png\n\nx"];
    let archive = format!("Subject: Exported\n{}", multipart("related", &parts));
    let utf16 = format!("\u{FEFF}{page}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [page.into(), archive.into_bytes(), utf16] {
        assert_eq!(outline(SavedPage, bytes), ["# On call", "It starts on Tuesday."]);
    }
    for bytes in [&b"\xD0\xCF\x11\xE0\0\0\0"[..], b"{\\rtf1 <p>}"] {
        assert!(refusal(SavedPage, bytes).contains("Save it as DOCX"));
    }
}
