//! What chat clients expect of OpenAI's routes.

use serde_json::{Value, json};

use crate::scratch::*;
use crate::serve::{LEAVE, start};
use crate::server::*;

const CHAT: &str = "/v1/chat/completions";

fn user(content: &str) -> Value {
    json!({ "role": "user", "content": content })
}

fn content(reply: &Value) -> &str {
    reply["choices"][0]["message"]["content"].as_str().unwrap()
}

#[test]
fn a_background_task_gets_a_harmless_reply_and_is_not_logged() {
    let (scratch, server) = start(&["--quote", "--log-unanswered", "log.jsonl"], "");
    for turns in [1, 500] {
        let history = "USER: Who painted Guernica?\n".repeat(turns);
        let task = format!("### Task:\nGive this chat a title.\n<chat_history>\n{history}");
        let reply = server.json(CHAT, json!({ "messages": [user(&task)] }));
        assert_eq!(serde_json::from_str::<Value>(content(&reply)).unwrap()["title"], "");
    }
    let review = scratch.run(&["review", "--log-unanswered", "log.jsonl", "--json"]).json();
    assert_eq!(review["waiting"], 0, "{review}");
}

#[test]
fn a_long_conversation_is_still_answered() {
    let (_scratch, server) = start(&["--quote"], "");
    let reply = json!({ "role": "assistant", "content": "Soup is at noon. ".repeat(60) });
    let turn = [user("When is soup?"), reply];
    let mut messages = Vec::from_iter(turn.into_iter().cycle().take(4000));
    messages.extend([user(&"A pasted page. ".repeat(1000)), user(LEAVE)]);
    holds(content(&server.json(CHAT, json!({ "messages": messages }))), &["21"]);
    let history = vec!["When is soup?"; 5000];
    says(&server.json("/api/ask", json!({ "question": LEAVE, "history": history })), &["21"]);

    let refused = server.send(CHAT, &[], json!({ "messages": [user(&"a".repeat(4 << 20))] }));
    assert_eq!(refused.status, 413);
    holds(&refused.body, &["new conversation"]);
}

#[test]
fn replies_have_usage_and_the_model_can_be_looked_up() {
    let (_scratch, server) = start(&["--quote"], "");
    let usage = server.json(CHAT, json!({ "messages": [user(LEAVE)] }))["usage"].take();
    let count = |name: &str| usage[format!("{name}_tokens")].as_u64().unwrap();
    assert!(count("prompt") > 0 && count("completion") > 0);
    assert_eq!(count("total"), count("prompt") + count("completion"));

    let stream = |options: Value| -> Vec<Value> {
        let chat = json!({ "messages": [user(LEAVE)], "stream": true, "stream_options": options });
        let body = server.send(CHAT, &[], chat).body;
        let events = body.strip_suffix("data: [DONE]\n\n").unwrap().split_terminator("\n\n");
        events.map(|event| serde_json::from_str(&event["data: ".len()..]).unwrap()).collect()
    };
    let chunks = stream(Value::Null);
    assert!(!chunks.is_empty() && chunks.iter().all(|chunk| chunk.get("usage").is_none()));
    let chunks = stream(json!({ "include_usage": true }));
    let (last, others) = chunks.split_last().unwrap();
    assert_eq!((&last["choices"], &last["usage"]), (&json!([]), &usage));
    assert!(!others.is_empty());
    assert!(others.iter().all(|chunk| chunk.get("usage") == Some(&Value::Null)));

    let listed = server.json("/v1/models", Value::Null)["data"][0].take();
    assert_eq!(server.json("/v1/models/askbook", Value::Null), listed);
    assert_eq!(server.send("/v1/models/other", &[], Value::Null).status, 404);
    assert_eq!(server.send(CHAT, &[], Value::Null).status, 405);
}

#[test]
fn only_the_origins_that_the_owner_names_get_cors() {
    let options = ["--quote", "--allow-origin", "https://Chat.example.org:443/"];
    let (scratch, server) = start(&options, "sesame");
    let preflight = |origin: &str| {
        read(server.connect(&format!(
            "OPTIONS {CHAT} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nOrigin: {origin}\r\n\
             Access-Control-Request-Method: POST\r\n\
             Access-Control-Request-Headers: authorization,x-stainless-os\r\n\r\n"
        )))
    };
    let allowed = "access-control-allow-origin: https://chat.example.org\r\n";
    let head = preflight("https://chat.example.org").head + "\r\n";
    for part in ["200 OK", allowed, "allow-methods: GET,POST", "authorization,x-stainless-os"] {
        holds(&head, &[part]);
    }
    for other in ["http://chat.example.org", "https://chat.example.org:8443", "null"] {
        let reply = preflight(other);
        assert!(reply.status == 403 && !reply.head.contains("access-control"), "{other}");
        holds(&reply.body, &["--allow-origin"]);
    }
    for (token, status) in [("sesame", 200), ("other", 401)] {
        let headers =
            ["Origin: https://chat.example.org", &format!("Authorization: Bearer {token}")];
        let reply = server.send("/v1/models", &headers, Value::Null);
        assert_eq!(reply.status, status);
        holds(&(reply.head + "\r\n"), &[allowed]);
    }
    for bad in ["*", "null", "chat.example.org", "https://example.org/chat", "https://*.org"] {
        scratch
            .run(&["serve", "--port", "0", "--allow-origin", bad])
            .fails_with(&["--allow-origin"]);
    }
}
