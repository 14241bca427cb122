//! Tokens, and what counts as the hub refusing the default generator.

use std::fs::File;
use std::iter::repeat;
use std::time::{Duration, SystemTime};

use super::mock::*;
use crate::hub::{Hub, Refused, catalogue};

const QWEN: &str = catalogue::GENERATOR.repository;
const STAND_IN: &str = catalogue::STAND_IN_GENERATOR.repository;
const DAY: Duration = Duration::from_hours(24);

fn refuse_qwen(request: &Request) -> Reply {
    if request.path.contains(QWEN) { Reply::Status(403) } else { Reply::Good }
}

fn generator(mock: &Mock) -> String {
    mock.hub.fetch_generator(None, |_| Ok(())).unwrap().0
}

fn is_remembered(mock: &Mock) -> bool {
    mock.hub.default_generator() == STAND_IN
}

fn refused_at(time: SystemTime) -> Mock {
    let mock = Mock::new();
    mock.prefetch(STAND_IN);
    let marker = File::create(mock.hub.marker(QWEN, "refused"));
    marker.unwrap().set_modified(time).unwrap();
    mock
}

#[test]
fn only_a_refused_default_is_replaced_and_the_refusal_is_remembered() {
    let mock = Mock::new();
    mock.server.always(Reply::Status(503));
    assert!(mock.hub.fetch_generator(None, |_| Ok(())).is_err());
    assert!(!is_remembered(&mock));

    mock.server.script(refuse_qwen);
    assert_eq!(generator(&mock), STAND_IN);
    mock.server.script(refuse_qwen);
    mock.take_notes();
    assert_eq!(generator(&mock), STAND_IN);
    assert!(mock.server.requests().is_empty());
    assert_contains(&mock.take_notes().concat(), &[STAND_IN, "refused", QWEN, "7 days"]);

    assert!(mock.hub.fetch_generator(Some(QWEN), |_| Ok(())).unwrap_err().is::<Refused>());
    assert_eq!(mock.server.requests().len(), 1);
}

#[test]
fn a_gated_model_whose_files_the_hub_keeps_refusing_is_refused() {
    let mock = Mock::new();
    mock.server.script(|request| match request.is_listing() {
        true => Reply::Good,
        false => refuse_qwen(request),
    });
    assert_eq!(generator(&mock), STAND_IN);
    assert!(!mock.take_notes().concat().contains("Downloading Qwen"));
    assert_contains(
        &mock.hub.fetch(QWEN).unwrap_err().to_string(),
        &["accept its licence", "HF_TOKEN"],
    );
}

#[test]
fn one_403_for_a_file_is_tried_again_even_after_other_failures() {
    let mock = Mock::new();
    mock.server.in_turn(Request::gets_weights, [503, 503, 403].map(Reply::Status));
    assert_eq!(generator(&mock), QWEN);
}

#[test]
fn a_file_host_that_keeps_answering_403_is_no_refusal_and_never_sees_the_token() {
    let (mock, file_host) = (Mock::with_variables(&[("HF_TOKEN", "hf_good")]), Server::start());
    let redirect = Reply::Redirect { origin: file_host.origin.clone() };
    mock.server.in_turn(Request::gets_weights, repeat(redirect));
    file_host.always(Reply::Status(403));
    let error = mock.hub.fetch_generator(None, |_| Ok(())).unwrap_err();
    assert_contains(&error.to_string(), &["403", "firewall"]);
    assert!(!is_remembered(&mock));

    file_host.in_turn(Request::gets_weights, [Reply::Status(403), Reply::CutAfter(4)]);
    assert_eq!(generator(&mock), QWEN);
    assert_eq!(file_host.weights_offsets(), [0, 0, 4]);
    assert!(file_host.requests().iter().all(|request| request.authorization.is_none()));
    let has_token = |request: &Request| request.authorization.as_deref() == Some("Bearer hf_good");
    assert!(mock.server.requests().iter().all(has_token));
}

#[test]
fn a_proxy_that_refuses_every_model_is_not_remembered() {
    let mock = Mock::new();
    mock.server.always(Reply::Status(403));
    assert!(mock.hub.fetch_generator(None, |_| Ok(())).is_err());
    assert!(!is_remembered(&mock));
}

#[test]
fn a_stale_token_is_named_and_is_no_refusal() {
    let mock = Mock::with_variables(&[("HF_TOKEN", "hf_stale")]);
    mock.server.always(Reply::Status(401));
    let error = mock.hub.fetch_generator(None, |_| Ok(())).unwrap_err();
    assert_contains(&error.to_string(), &["rejected the token in HF_TOKEN", "Replace"]);
    assert!(!is_remembered(&mock));
    assert_eq!(mock.server.count(STAND_IN), 0);
}

#[test]
fn a_refusal_is_remembered_for_a_week() {
    let now = SystemTime::now();
    for (time, expected) in
        [(now - 6 * DAY, STAND_IN), (now - 8 * DAY, QWEN), (now + 400 * DAY, QWEN)]
    {
        assert_eq!(generator(&refused_at(time)), expected);
    }
}

#[test]
fn an_old_refusal_is_renewed_if_the_hub_repeats_it_or_is_down() {
    for status in [403, 503] {
        let mock = refused_at(SystemTime::now() - 8 * DAY);
        mock.server.always(Reply::Status(status));
        assert_eq!(generator(&mock), STAND_IN);
        assert!(mock.server.count(QWEN) > 0 && is_remembered(&mock));
    }
}

#[test]
fn offline_an_old_refusal_stands() {
    let mock = refused_at(SystemTime::now() - 8 * DAY);
    let hub = Hub { offline: true, ..mock.hub.clone() };
    assert_eq!(hub.default_generator(), STAND_IN);
    assert_eq!(hub.fetch_generator(None, |_| Ok(())).unwrap().0, STAND_IN);
}

#[test]
fn a_model_that_its_configuration_rules_out_is_refused_before_its_weights() {
    let mock = Mock::new();
    let error = mock.hub.fetch_if(MODEL, |_| anyhow::bail!("its family is gpt2")).unwrap_err();
    assert_contains(&format!("{error:#}"), &[MODEL, "its family is gpt2"]);
    assert!(!mock.server.requests().iter().any(Request::gets_weights));
    assert!(mock.hub.local(MODEL).is_none());
}
