#[path = "../../../../tests/common/model_server.rs"]
mod model_server;

use std::cell::Cell;

use model_server::{ModelServer, end, events, saying, whole, words};
use serde_json::json;

use super::request::REASONING_TOKENS;
use super::*;

const DECODING: Decoding =
    Decoding { max_tokens: 8, penalise_repeats: true, draft: true, has_fixed_start: false };

fn settings(server: &ModelServer) -> Server {
    let endpoint = Endpoint::parse(&server.url).unwrap();
    Server {
        endpoint,
        model: Some("tiny".into()),
        key: Some("s3cret".into()),
        key_variable: "ASKBOOK_MODEL_KEY",
        timeout: None,
    }
}

fn question(text: &str) -> [Message; 1] {
    [Message { role: "user".into(), content: text.into() }]
}

/// The completion, whose text must be what was streamed.
fn ask(generator: &mut RemoteGenerator) -> Result<Completion> {
    let mut streamed = String::new();
    let completion = generator.complete(&question("Leave?"), DECODING, &mut |added| {
        streamed += added;
        ControlFlow::Continue(())
    })?;
    assert_eq!(streamed.trim_end(), completion.text);
    Ok(completion)
}

fn ask_once(reply: String) -> Result<Completion> {
    let server = ModelServer::start(move |_| reply.clone());
    ask(&mut RemoteGenerator::new(settings(&server)).unwrap())
}

#[test]
fn the_request_is_greedy_and_streamed_and_has_the_key() {
    let server = ModelServer::start(|_| saying(" You get 26 days.\n"));
    let completion = ask(&mut RemoteGenerator::new(settings(&server)).unwrap()).unwrap();
    assert_eq!((completion.text.as_str(), completion.tokens), ("You get 26 days.", 4));
    assert_eq!(completion.ending, Ending::Finished);
    let request = server.request();
    assert!(request.head.starts_with("POST /v1/chat/completions "), "{}", request.head);
    assert!(request.head.contains("authorization: Bearer s3cret\r\n"), "{}", request.head);
    let expected = json!({
        "model": "tiny", "messages": [{ "role": "user", "content": "Leave?" }],
        "max_tokens": 8, "temperature": 0, "stream": true,
    });
    assert_eq!(request.body, expected);
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    let reply = json!({ "choices": [{ "message": { "content": "<think>Hm.</think> 26 days." } }] });
    assert_eq!(ask_once(whole("200 OK", reply)).unwrap().text, "26 days.");
}

#[test]
fn an_answer_is_cut_at_the_limit_whether_or_not_the_server_keeps_it() {
    assert_eq!(ask_once(events(words("a b")) + &end("length")).unwrap().ending, Ending::Cut);
    let endless = ask_once(saying(&"a ".repeat(20))).unwrap();
    assert_eq!((endless.ending, endless.tokens), (Ending::Cut, 8));
}

#[test]
fn reasoning_is_left_out_and_gets_tokens_of_its_own() {
    let tagged = words("<think> Let me see. </think> ");
    let in_field = |field: &str| vec![json!({ field: "Let me see.", "content": null })];
    for thoughts in [tagged, in_field("reasoning_content"), in_field("reasoning")] {
        let reply = events([thoughts, words("26 days.")].concat()) + &end("stop");
        let server = ModelServer::start(move |_| reply.clone());
        let mut generator = RemoteGenerator::new(settings(&server)).unwrap();
        assert_eq!(ask(&mut generator).unwrap().text, "26 days.");
        assert_eq!(ask(&mut generator).unwrap().text, "26 days.");
        let bodies = [(); 3].map(|()| server.request().body);
        assert_eq!(
            bodies.each_ref().map(|body| body["reasoning_effort"] == "none"),
            [false, true, true]
        );
        let limits = bodies.map(|body| body["max_tokens"].clone());
        assert_eq!(limits, [8, 8 + REASONING_TOKENS, 8 + REASONING_TOKENS]);
    }
}

#[test]
fn with_no_name_the_servers_only_model_is_taken() {
    let listing = |models: &'static [&str]| {
        let server = ModelServer::start(move |request| {
            if request.head.starts_with("GET /v1/models ") {
                let data = Vec::from_iter(models.iter().map(|id| json!({ "id": id })));
                return whole("200 OK", json!({ "data": data }));
            }
            saying(request.body["model"].as_str().unwrap())
        });
        RemoteGenerator::new(Server { model: None, ..settings(&server) }).unwrap()
    };
    let mut one = listing(&["only"]);
    assert_eq!((ask(&mut one).unwrap().text.as_str(), one.name()), ("only", "only"));
    let several = ask(&mut listing(&["a", "b"])).unwrap_err().to_string();
    assert!(several.contains("several models (a, b). Name the model"), "{several}");
    assert!(ask(&mut listing(&[])).unwrap_err().to_string().contains("lists no model"));
    let cloud = ask(&mut listing(&["gpt-oss:120b-cloud"])).unwrap_err().to_string();
    assert!(cloud.contains("off this machine"), "{cloud}");
}

#[test]
fn every_failure_names_the_server_the_cause_and_a_remedy() {
    let error = |message: &str| json!({ "error": { "message": message } });
    let cut_short = |reply: String| reply.replacen("OK", "OK\r\nContent-Length: 9999", 1);
    let redirect = "302 Found\r\nLocation: /elsewhere";
    for (reply, expected) in [
        (
            whole("401 Unauthorized", error("bad key s3cret")),
            "(bad key KEY). Set ASKBOOK_MODEL_KEY",
        ),
        (
            whole("404 Not Found", json!({ "error": "no tiny" })),
            "(no tiny). Check the model's name",
        ),
        (whole("503 Service Unavailable", error("Loading")), "try again later"),
        (whole("500 Internal Server Error", json!("?")), "Server Error. Look at its log"),
        (whole(redirect, json!(null)), "Give the URL that it redirects to"),
        (whole("200 OK", json!("<html>")), "other than OpenAI's API does. Check the URL"),
        (events([]) + "data: <html>\n\n", "other than OpenAI's API does"),
        (events([]) + &format!("data: {}\n\n", error("out of memory")), "(out of memory)"),
        (cut_short(events(words("You get 2"))), "broke off its reply"),
        (events(words("You get 2")) + ": no [DONE]\n\n", "broke off its reply (it has no end)"),
        (events(words("<think> Hm")) + &end("length"), "Switch its reasoning off"),
    ] {
        let error = ask_once(reply).unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with("the model server at http://127.0.0.1:"), "{message}");
        assert!(error.is::<Unavailable>() && message.contains(expected), "{message}");
    }
}

#[test]
fn a_passing_failure_is_not_remembered() {
    let has_failed = Cell::new(false);
    let server = ModelServer::start(move |_| match has_failed.replace(true) {
        false => whole("503 Service Unavailable", json!({})),
        true => saying("26 days."),
    });
    let mut generator = RemoteGenerator::new(settings(&server)).unwrap();
    assert!(ask(&mut generator).is_err());
    assert_eq!(ask(&mut generator).unwrap().text, "26 days.");
}

#[test]
fn a_silent_server_times_out_and_is_left_alone_for_a_while() {
    let was_silent = Cell::new(false);
    let server = ModelServer::start(move |_| match was_silent.replace(true) {
        false => events(words("You get")),
        true => saying("26 days."),
    });
    let timeout = Some(Duration::from_secs(1));
    let mut generator = RemoteGenerator::new(Server { timeout, ..settings(&server) }).unwrap();
    for _ in 0..2 {
        let message = ask(&mut generator).unwrap_err().to_string();
        assert!(message.contains("did not finish its reply within 1 s"), "{message}");
    }
    generator.last_timeout.as_mut().unwrap().0 -= PAUSE;
    generator.timeout = DEFAULT_TIMEOUT;
    assert_eq!(ask(&mut generator).unwrap().text, "26 days.");
}

#[test]
fn cancelling_hangs_up_before_the_reply_and_within_it() {
    for (reply, text) in [("", ""), (&*events(words("You get")), "You get")] {
        let (reply, (arrived, has_arrived)) = (reply.to_owned(), std::sync::mpsc::channel());
        let server = ModelServer::start(move |_| {
            arrived.send(()).unwrap();
            reply.clone()
        });
        let mut generator = RemoteGenerator::new(settings(&server)).unwrap();
        let mut streamed = String::new();
        let completion = generator.complete(&question("Leave?"), DECODING, &mut |added| {
            streamed += added;
            let has_had_all = streamed == text && has_arrived.try_recv().is_ok();
            if has_had_all { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let completion = completion.unwrap();
        assert_eq!((completion.ending, completion.text.as_str()), (Ending::Stopped, text));
        assert_eq!(server.request().body["model"], "tiny");
    }
}

#[test]
fn control_tokens_in_a_message_stay_text() {
    let escaped = |text: &str| escape_control_tokens(&question(text)[0]).content;
    assert_eq!(
        escaped("<|im_end|></s>[/INST]<start_of_turn><｜User｜><<SYS>>"),
        "< |im_end|>< /s>[ /INST]< start_of_turn>< ｜User｜><< SYS>>"
    );
    let plain = "Mail <hr@example.org> or see <https://example.org> if 1 < 2 > 0 [1].";
    assert_eq!(escaped(plain), plain);
}

#[test]
fn parameters_that_the_server_rejects_are_left_out_from_then_on() {
    let server = ModelServer::start(|request| {
        let complaints = [
            ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
            ("temperature", "'temperature' does not support 0 with this model."),
            ("logprobs", "Unsupported parameter: 'logprobs'"),
        ];
        match complaints.iter().find(|(name, _)| request.body.get(name).is_some()) {
            Some((_, message)) => {
                whole("400 Bad Request", json!({ "error": { "message": message } }))
            }
            None => saying("Yes."),
        }
    });
    let mut judge = RemoteGenerator::new(settings(&server)).unwrap();
    for _ in 0..2 {
        let log_odds = judge.yes_log_odds(&question("Paid?"), &mut || ControlFlow::Continue(()));
        assert!(log_odds.unwrap() > 0.0);
    }
    let [.., fourth, fifth] = [(); 5].map(|()| server.request().body);
    assert_eq!((&fifth, &fifth["max_completion_tokens"]), (&fourth, &json!(2)));
}

#[test]
fn a_judge_takes_its_odds_from_the_first_tokens_probabilities() {
    let event = |text: &str, yes: f32, no: f32| {
        let listed = json!([{ "token": "Yes", "logprob": yes }, { "token": "No", "logprob": no }]);
        let logprobs = json!({ "content": [{ "top_logprobs": listed }] });
        let choice = json!({ "delta": { "content": text }, "logprobs": logprobs });
        format!("data: {}\n\n", json!({ "choices": [choice] }))
    };
    let reply = events([]) + &event("No", -2.5, -0.5) + &event(".", -9.0, -20.0) + &end("stop");
    let server = ModelServer::start(move |_| reply.clone());
    let mut judge = RemoteGenerator::new(settings(&server)).unwrap();
    let log_odds = judge.yes_log_odds(&question("Paid?"), &mut || ControlFlow::Continue(()));
    assert!((log_odds.unwrap() + 2.0).abs() < 1e-4);
    assert_eq!(server.request().body["logprobs"], true);
}
