//! Saved e-mail, and pages saved as MHTML.

use super::Format::{Doc, Mail, Outlook};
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
fn one_form_of_a_message_is_read_with_what_it_forwards_and_attaches() {
    // The base64 is of "<p>It is <s>5</s> 7 euros.</p>".
    let page = "Content-Type: text/html\nContent-Transfer-Encoding: base64\n\nPHA+SXQgaXMgPHM+NTwvcz4gNyBldXJvcy48L3A+";
    let forms = multipart("alternative", &["Content-Type: text/plain\n\nIt is 5 7 euros.", page]);
    let file = "Content-Type: text/plain\nContent-Disposition: attachment; filename=a.txt\n\nOld.";
    let forwarded = "Content-Type: message/rfc822\n\nSubject: Fees\n\nAgreed.";
    let message = multipart("mixed", &[&forms, file, forwarded]);
    assert_eq!(
        outline(Mail, &message),
        ["It is 7 euros.", "Subject: Fees", "Agreed.", "# Attachment a.txt", "Old."]
    );
    assert_eq!(omitted(Mail, &message), ["1 struck-out passage"]);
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
fn a_doc_that_is_a_page_is_read_as_one() {
    let page = "<html><body><h1>On call</h1><p>It starts on Tuesday.</p></body></html>";
    let parts = [&format!("Content-Type: text/html\n\n{page}"), "Content-Type: image/png\n\nx"];
    let archive = format!("Subject: Exported\n{}", multipart("related", &parts));
    let utf16 = format!("\u{FEFF}{page}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [page.into(), archive.into_bytes(), utf16] {
        assert_eq!(outline(Doc, bytes), ["# On call", "It starts on Tuesday."]);
    }
}

#[test]
fn an_attachment_that_cannot_be_read_is_named_and_the_mail_is_kept() {
    let attached = |name| format!("Content-Type: application/octet-stream; name={name}\n\nx");
    let message =
        multipart("mixed", &["\nSee these.", &attached("plan.docx"), &attached("logo.png")]);
    let read = super::Extractor::default().extract(Mail, message.as_bytes()).unwrap();
    assert!(read.problems[0].contains("plan.docx") && read.problems[0].contains("damaged"));
    assert_eq!(
        (outline(Mail, &message), omitted(Mail, &message)),
        (vec!["See these.".into()], vec!["1 attachment".into()])
    );
}

#[test]
fn a_mail_reads_as_a_mail_program_shows_it() {
    let picture = multipart(
        "alternative",
        &["\nShut on Friday.", "Content-Type: text/html\n\n<img src=a.png>"],
    );
    let event = "Content-Type: text/calendar\n\nBEGIN:VTIMEZONE\nDTSTART:19701025T030000\nEND:VTIMEZONE\n\
        BEGIN:VEVENT\nDTSTART;TZID=Europe/Oslo:20300304T140000\nLOCATION:Room 4\\, ea\n st\nEND:VEVENT";
    let base64 =
        "X.Spam: no\nContent-Type: text/plain\nContent-Transfer-Encoding: base64\n\nT3Blbi4";
    for (message, expected) in [
        (picture, &["Shut on Friday."][..]),
        (
            multipart("alternative", &["\nCome.", event]),
            &["Come.", "Starts: 2030-03-04 14:00 (Europe/Oslo)", "Place: Room 4, east"],
        ),
        (base64.to_owned(), &["Open."]),
        (format!("{base64}=\n-- \nSent to the list."), &["Open."]),
        (
            "To: a@example.org\nCc: Kim <k@example.org>\n\nOver:\n>= 9 kg\n> £50 too".to_owned(),
            &["To: a@example.org", "Cc: Kim <k@example.org>", "Over:", ">= 9 kg", "> £50 too"],
        ),
    ] {
        assert_eq!(outline(Mail, &message), expected, "{message}");
    }
}

#[test]
fn an_outlook_mail_gives_its_subject_and_text() {
    use std::io::Write;
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, std::io::Cursor::new(Vec::new()))
            .unwrap();
    for (property, text) in [("0037", "Keys"), ("1000", "A key costs £9.")] {
        let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        file.create_stream(format!("/__substg1.0_{property}001F"))
            .unwrap()
            .write_all(&bytes)
            .unwrap();
    }
    file.flush().unwrap();
    assert_eq!(
        outline(Outlook, file.into_inner().into_inner()),
        ["Subject: Keys", "A key costs £9."]
    );
    assert!(refusal(Outlook, "Some words").contains("damaged"));
}
