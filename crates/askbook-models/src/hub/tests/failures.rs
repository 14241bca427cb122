//! Each failure keeps its cause, gives a remedy, and is waited out where that can help.

use std::iter::repeat;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::mock::*;
use crate::hub::Hub;

/// Self-signed for 127.0.0.1, with the Ed25519 key whose 32 bytes are all zero.
const CERTIFICATE: &str = "\
-----BEGIN CERTIFICATE-----
MIIBPzCB8qADAgECAhRunupjOPF4URMdWAgRyvV004jM0DAFBgMrZXAwDzENMAsG
A1UEAwwEbW9jazAgFw0yNjEyMjYxMDQ3NDJaGA8yMTI2MTIwMjEwNDc0MlowDzEN
MAsGA1UEAwwEbW9jazAqMAUGAytlcAMhADtqJ7zOtqQtYqOo0CpvDXNlMhV3HeJD
pjrASKGLWdopo14wXDAdBgNVHQ4EFgQUjDDJfn/VRgzjuWLbTNdYee7Nir0wHwYD
VR0jBBgwFoAUjDDJfn/VRgzjuWLbTNdYee7Nir0wDwYDVR0RBAgwBocEfwAAATAJ
BgNVHRMEAjAAMAUGAytlcANBAPbsZ+IGaZzEMvvecUwkHKf9pRxoF/KsgunxUfHB
weX22DfEIE1LpSjWDsWS9szijYLtuq5XwROg9Dmsy/YBug4=
-----END CERTIFICATE-----";
const ED25519_PKCS8_PREFIX: &[u8] =
    b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// Returns its origin.
fn start_untrusted_server() -> String {
    let certificate = CertificateDer::from_pem_slice(CERTIFICATE.as_bytes()).unwrap();
    let key = PrivatePkcs8KeyDer::from([ED25519_PKCS8_PREFIX, &[0; 32]].concat());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key.into());
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            rustls::ServerConnection::new(config.clone()).unwrap().complete_io(&mut stream).ok();
        }
    });
    origin
}

#[test]
fn a_rate_limit_is_waited_out_for_as_long_as_it_asks() {
    let mock = Mock::new();
    mock.server.in_turn(Request::gets_weights, [Reply::RateLimited { retry_after: "42" }]);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.seconds_waited(), [42]);
    assert_contains(&mock.take_notes().concat(), &["Waiting 42 s", "limiting requests"]);
}

#[test]
fn waiting_for_a_rate_limit_is_bounded() {
    for (reply, waits) in [
        (Reply::RateLimited { retry_after: "3600" }, &[][..]),
        (Reply::RateLimited { retry_after: "18446744073709551615" }, &[]),
        (Reply::RateLimited { retry_after: "300" }, &[300, 300]),
        (Reply::RateLimited { retry_after: "0" }, &[1; 5]),
        (Reply::RateLimited { retry_after: "soon" }, &[10, 20, 40, 80, 160]),
        (Reply::Status(429), &[10, 20, 40, 80, 160]),
    ] {
        let mock = Mock::new();
        mock.server.in_turn(Request::gets_weights, repeat(reply));
        assert_contains(&mock.fetch_error(), &["limiting requests", "Try again later", "HF_TOKEN"]);
        assert_eq!(mock.seconds_waited(), waits);
    }
}

#[test]
fn a_hub_that_is_down_is_tried_three_times() {
    let mock = Mock::new();
    mock.server.always(Reply::Status(503));
    assert_contains(&mock.fetch_error(), &["503", "Try again later"]);
    assert_eq!(mock.server.requests().len(), 3);
}

#[test]
fn an_untrusted_certificate_is_named_and_not_retried() {
    let origin = start_untrusted_server();
    let untrusted_hub = Mock::with_variables(&[("HF_ENDPOINT", &origin)]);
    let untrusted_file_host = Mock::new();
    untrusted_file_host.server.in_turn(Request::gets_weights, [Reply::Redirect { origin }]);
    for mock in [untrusted_hub, untrusted_file_host] {
        assert_contains(&mock.fetch_error(), &["certificate of the hub", "SSL_CERT_FILE"]);
        assert!(mock.seconds_waited().is_empty());
    }
}

#[test]
fn a_dns_failure_is_named() {
    let mock = Mock::with_variables(&[("HF_ENDPOINT", "http://hub.invalid")]);
    assert_contains(&mock.fetch_error(), &["DNS", "no such name", "HF_ENDPOINT"]);

    let mock = Mock::new();
    let redirect = Reply::Redirect { origin: "http://files.invalid".into() };
    mock.server.in_turn(Request::gets_weights, repeat(redirect));
    assert_contains(&mock.fetch_error(), &["DNS", "file host"]);
}

#[test]
fn a_silent_hub_is_named() {
    let mut mock = Mock::new();
    mock.hub.timeout = Duration::from_millis(50);
    mock.server.always(Reply::Silent);
    assert_contains(&mock.fetch_error(), &["sent nothing for 0.05 s", "HTTPS_PROXY"]);
}

#[test]
fn a_stalled_transfer_is_named_and_resumed() {
    let mock = Mock::with_variables(&[("HF_HUB_DOWNLOAD_TIMEOUT", "1")]);
    mock.server.in_turn(Request::gets_weights, [Reply::StallAfter(4)]);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
    assert_eq!(mock.server.weights_offsets().last(), Some(&4));
    assert_contains(&mock.take_notes().concat(), &["sent nothing for 1 s"]);
}

#[test]
fn a_page_in_place_of_the_listing_and_a_malformed_endpoint_are_named() {
    let mock = Mock::new();
    mock.server.always(Reply::Whole("<p>Please log in</p>"));
    assert_contains(&mock.fetch_error(), &["log-in page", "proxy"]);

    let mock = Mock::with_variables(&[("HF_ENDPOINT", "hub.invalid")]);
    assert_contains(&mock.fetch_error(), &["HF_ENDPOINT is not an address"]);
}

#[test]
fn too_little_disk_is_said_before_any_file_is_requested() {
    let mut mock = Mock::new();
    // The model has 13 bytes.
    mock.hub.system.free_bytes = |_| Some(12);
    assert_contains(&mock.fetch_error(), &["a/b", "it needs", "Free another", "HF_HOME"]);
    assert_eq!(mock.server.count("/resolve/"), 0);

    mock.leave_partial(&WEIGHTS[..1]);
    assert_eq!(mock.fetch_weights(), WEIGHTS);
}

#[test]
fn free_space_is_known_for_a_folder_that_is_yet_to_be_made() {
    let mock = Mock::new();
    assert!(Hub::free_bytes(&mock.home.path().join("not/yet")).is_some_and(|free| free > 0));
}
