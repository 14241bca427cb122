//! The routes that list the documents and show one, and how the chat route shows sources.

use serde_json::{Value, json};

use crate::scratch::*;
use crate::server::*;
use crate::wait::wait_until;

const GUIDE: &str = "# Guide
Read this first. Ask the [desk](https://example.org/desk).
## Travel
Bring:
1. A ticket.
   - Print it.
2. A hat.
### Fares
| Way | Fare |
|---|---|
| Bus | 2 euros |
| Tram | 3 euros |
## To come
## Meals
Soup is at noon. Read this first. Tea is at four.
";

fn serve(files: &[(&str, &str)]) -> (Scratch, Server) {
    let scratch = Scratch::new(files);
    let server = Server::start(&scratch, &ON_DOCS, "");
    (scratch, server)
}

fn with_field<'a>(segment: &'a Value, field: &str) -> Vec<&'a Value> {
    segment["parts"].as_array().unwrap().iter().filter_map(|part| part.get(field)).collect()
}

#[test]
fn a_document_comes_with_its_headings_lists_tables_and_links() {
    let (_scratch, server) = serve(&[("guide.md", GUIDE)]);
    let heading =
        |level: u8, text: &str| json!({ "kind": "heading", "level": level, "text": text });
    let item = |marker: &str, depth: u8, text: &str| json!({ "kind": "item", "marker": marker, "depth": depth, "text": text });
    let links = json!([{ "text": "desk", "target": "https://example.org/desk" }]);
    let parts = json!([
        { "kind": "text", "text": "Read this first. Ask the desk.", "links": links },
        heading(1, "Travel"),
        { "kind": "text", "text": "Bring:" },
        item("1.", 0, "A ticket."),
        item("-", 1, "Print it."),
        item("2.", 0, "A hat."),
        heading(2, "Fares"),
        { "kind": "table", "columns": ["Way", "Fare"], "rows": [["Bus", "2 euros"], ["Tram", "3 euros"]] },
        heading(1, "To come"),
        heading(1, "Meals"),
        { "kind": "text", "text": "Soup is at noon. Read this first. Tea is at four." },
    ]);
    let mut read = server.json("/api/document", json!({ "path": "guide.md" }));
    read["parts"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|part| _ = part.as_object_mut().unwrap().remove("number"));
    assert_eq!(read["contents"][0], json!({ "text": "Travel", "level": 1, "number": 2 }));
    read["contents"].take();
    assert_eq!(
        read,
        json!({ "path": "guide.md", "title": "Guide", "parts": parts, "segment": 1, "segments": 1, "found": false, "contents": null, "linked": {} })
    );
}

#[test]
fn a_hit_is_marked_in_its_own_place_and_still_after_an_edit() {
    let (scratch, server) = serve(&[("guide.md", GUIDE)]);
    let open = |id: &Value, text: &str| {
        server.json("/api/document", json!({ "path": "guide.md", "id": id, "text": text }))
    };
    let meals = server.json("/api/search", json!({ "query": "soup" }))["hits"][0]["id"].take();
    assert_eq!(
        with_field(&open(&meals, "Read this first."), "marked"),
        [&json!(["Soup is at noon. ", "Read this first.", " Tea is at four."])]
    );
    assert_eq!(with_field(&open(&meals, "A ticket.\n  - Print it.\n2. A hat."), "marked").len(), 3);
    let row = open(&meals, "Way: Tram | Fare: 3 euros");
    assert_eq!(with_field(&row, "marked_rows"), [&json!([1])]);

    scratch.write("docs/guide.md", "Soup is at one. Tea is at four.");
    wait_until(|| server.json("/api/status", Value::Null)["passages"] == 1);
    assert_eq!(
        with_field(&open(&meals, "Tea is at four."), "marked"),
        [&json!(["Soup is at one. ", "Tea is at four.", ""])]
    );
    assert_eq!(open(&meals, "Soup is at noon.")["found"], false);
}

#[test]
fn a_long_document_comes_in_segments_that_lose_nothing_and_keep_paragraphs_whole() {
    // Sentence 400, counted from 0, is the second of paragraph 133.
    let paragraphs =
        Vec::from_iter((0..150).map(|n| format!("Room {n} is open. Go in. Sit down.")));
    let (_scratch, server) = serve(&[("rooms.txt", &paragraphs.join("\n\n"))]);
    let open = |segment: u32| {
        server.json("/api/document", json!({ "path": "rooms.txt", "segment": segment }))
    };
    let (first, second) = (open(1), open(2));
    assert_eq!(first["segments"], 2);
    assert_eq!(
        json!([with_field(&first, "text"), with_field(&second, "text")].concat()),
        json!(paragraphs)
    );
    assert_eq!([open(0), open(u32::MAX)], [first, second]);
    for (text, segment) in [("Room 132 is open.", 1), ("Room 133 is open.", 2)] {
        let opened = server.json("/api/document", json!({ "path": "rooms.txt", "text": text }));
        assert_eq!(opened["segment"], segment);
        assert_eq!(with_field(&opened, "marked")[0][1], text);
    }
}

#[test]
fn a_long_row_stays_a_row_and_a_table_without_names_stays_a_table() {
    let long = "word ".repeat(200);
    let named = format!("| Item | Note |\n|---|---|\n| Pen | {long}|\n");
    let bare = "| | |\n|---|---|\n| Bus | 2 |\n| Tram | 3 |\n";
    let (_scratch, server) = serve(&[("named.md", &named), ("bare.md", bare)]);
    let rows = |path: &str| {
        server.json("/api/document", json!({ "path": path }))["parts"][0]["rows"].take()
    };
    assert_eq!(rows("named.md"), json!([["Pen", long.trim()]]));
    assert_eq!(rows("bare.md"), json!([["Bus", "2"], ["Tram", "3"]]));
}

#[test]
fn every_document_can_be_listed_and_found_by_name() {
    let scratch = Scratch::new(&[("zz.md", "# Zebra Care\nFeed it.")]);
    (0..520).for_each(|n| scratch.write(&format!("docs/{n:03}.md"), "# Note\nHello."));
    let server = Server::start(&scratch, &ON_DOCS, "");
    let zebra = json!([{ "path": "zz.md", "title": "Zebra Care" }]);
    let first = server.json("/api/documents", json!({}));
    assert_eq!((first["documents"].as_array().unwrap().len(), &first["total"]), (100, &json!(521)));
    assert_eq!(server.json("/api/documents", json!({ "skip": 520 }))["documents"], zebra);
    assert_eq!(server.json("/api/documents", json!({ "query": "care ZEB" }))["documents"], zebra);
}

#[test]
fn only_indexed_text_is_served_and_only_with_the_token() {
    let scratch = Scratch::new(&[("guide.md", GUIDE), ("old.doc", "Not read.")]);
    scratch.write("beside.md", "Not among the documents.");
    let server = Server::start(&scratch, &ON_DOCS, "sesame");
    let status = |route, headers: &[&str], path: &str| {
        server.send(route, headers, json!({ "path": path })).status
    };
    let token = ["Authorization: Bearer sesame"];
    assert_eq!(status("/api/document", &token, "guide.md"), 200);
    for path in ["../beside.md", scratch.path("beside.md").to_str().unwrap(), "old.doc", "", "\0"] {
        assert_eq!(status("/api/document", &token, path), 404, "{path}");
    }
    for route in ["/api/document", "/api/documents"] {
        assert_eq!(status(route, &[], "guide.md"), 401);
    }
}

#[test]
fn the_chat_route_shows_a_paragraph_and_its_quotations_once() {
    let page = "# Meals\nSoup is served at noon. Wash your hands. Tea is served at four.";
    let (_scratch, server) = serve(&[("meals.md", page)]);
    let question = "When is soup served? When is tea served?";
    let chat = json!({ "messages": [{ "role": "user", "content": question }] });
    let reply = server.json("/v1/chat/completions", chat);
    assert_eq!(reply["askbook"]["citations"].as_array().unwrap().len(), 2);
    let content = reply["choices"][0]["message"]["content"].as_str().unwrap();
    for words in ["at noon", "Wash your hands", "at four", "Source:"] {
        assert_eq!(content.matches(words).count(), 1, "{words} in {content}");
    }
}

#[test]
fn only_a_pdf_among_the_documents_is_given_whole_and_only_if_that_is_allowed() {
    use crate::files::{pdf, pdf_text};
    let scratch = Scratch::new(&[("leave.md", "Staff get 26 days of leave.")]);
    for name in ["docs/open.pdf", "docs/draft.pdf", "outside.pdf"] {
        scratch.write(name, pdf(&[pdf_text(50, 100, 10, "The safe is in room 4.")], ""));
    }
    let status = |server: &Server, path: &str| {
        crate::server::read(server.open("/api/original", &[], &json!({ "path": path }))).status
    };
    let options = [&ON_DOCS[..], &["--exclude", "draft.pdf", "--allow-originals"]].concat();
    let server = Server::start(&scratch, &options, "");
    let paths = ["open.pdf", "draft.pdf", "../outside.pdf", "leave.md"];
    assert_eq!(paths.map(|path| status(&server, path)), [200, 404, 404, 404]);
    assert_eq!(status(&Server::start(&scratch, &ON_DOCS, ""), "open.pdf"), 404);
}
