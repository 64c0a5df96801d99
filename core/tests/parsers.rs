//! Headers, bodies and addresses, against independent implementations where there are any.

#![cfg(test)]

use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use retrywise::signing::{Message, Scheme, Signer, VerifyError};
use retrywise::webhooks::Targets;
use retrywise::{Action, Attempt, Reply, Timestamp, weav};
use serde_json::{Value, json};

/// The wait that Weav's policy reads from a Retry-After at time `now`.
fn asked(retry_after: &str, now: Timestamp) -> Option<Duration> {
    let reply = Reply { headers: &[("retry-after", retry_after)], ..Reply::status(429) };
    match weav().decide(reply, Attempt::from(5).ending(now, 0.0)).unwrap().action {
        Action::Stop { retry_after } => retry_after,
        other => panic!("the last attempt gave {other:?}"),
    }
}

fn stamping(unit: &str) -> Signer {
    let scheme = json!({
        "extends": "weav", "algorithm": "hmac-sha256", "template": "{body}",
        "encoding": "hex", "keyEncoding": "text", "timestampUnit": unit,
    });
    Signer::new(Scheme::from_json(&scheme.to_string()).unwrap(), &["SECRET"]).unwrap()
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        ".{0,8}".prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let members = prop::collection::btree_map("code|sent_at|.{0,4}", inner.clone(), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            members.prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

    #[test]
    fn http_dates_agree_with_httpdate(seconds in 0..253_402_300_000u64) {
        let date = httpdate::fmt_http_date(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds));
        prop_assert_eq!(asked(&date, Timestamp(0)), Some(Duration::from_secs(seconds)));
    }

    #[test]
    fn decimal_waits_are_rounded_up_and_the_largest_taken(micros in prop::collection::vec(0..1u64 << 40, 1..4)) {
        let header: Vec<_> = micros.iter().map(|us| format!("{}.{:06}", us / 1_000_000, us % 1_000_000)).collect();
        let longest = micros.iter().max().unwrap().div_ceil(1000);
        prop_assert_eq!(asked(&header.join(", "), Timestamp(0)), Some(Duration::from_millis(longest)));
    }

    #[test]
    fn a_body_is_read_as_serde_json_reads_it(errors in any_json(), other in any_json(), pretty: bool) {
        let body = json!({ "a": other, "errors": [errors], "z": other });
        let text = if pretty { format!("{body:#}") } else { body.to_string() };
        let details = weav().decide(Reply { body: text.as_bytes(), ..Reply::status(422) }, 1).unwrap().details;
        prop_assert_eq!((details.code, details.errors.unwrap().value()), (None, json!([errors])));
    }

    #[test]
    fn stamping_sets_one_field_and_round_trips(data in any_json(), seconds in 0..253_402_300_000u64) {
        let (signer, now) = (stamping("rfc3339"), Timestamp(seconds * 1000));
        let body = signer.scheme().stamp(json!({ "data": data }).to_string().as_bytes(), now).unwrap().unwrap();
        prop_assert_eq!(&serde_json::from_slice::<Value>(&body).unwrap()["data"], &data);
        let headers = signer.sign(&Message::body(&body), now).unwrap();
        prop_assert_eq!(signer.verify(&headers, &Message::body(&body), now).unwrap().timestamp, Some(now));
    }

    #[test]
    fn changing_any_byte_of_a_signed_header_is_refused(
        name in prop::sample::select(&["standard-webhooks", "stripe", "github", "slack", "shopify"][..]),
        header: prop::sample::Index,
        position: prop::sample::Index,
        byte in 0x21..0x7fu8,
    ) {
        let signer = Signer::new(Scheme::named(name).unwrap(), &["whsec_c2VjcmV0"]).unwrap();
        let (message, now) = (Message { id: Some("m1"), ..Message::body(b"{}") }, Timestamp(1_800_000_000_000));
        let signed = signer.sign(&message, now).unwrap();
        let mut headers: Vec<_> = signed.into_iter().map(|(name, value)| (name, value.into_bytes())).collect();
        let value = &mut header.get_mut(&mut headers).1;
        let old = std::mem::replace(position.get_mut(value), byte);
        // Hex is read in either case, and base64's padding carries nothing.
        prop_assume!(!old.eq_ignore_ascii_case(&byte) && old != b'=');
        prop_assert!(signer.verify(&headers, &message, now).is_err());
    }
}

#[test]
fn a_two_digit_year_is_at_most_fifty_years_ahead() {
    let year_2027 = Timestamp(1_798_761_600_000);
    assert!(
        asked("Friday, 01-Jan-77 00:00:00 GMT", year_2027)
            > Some(Duration::from_secs(49 * 365 * 86_400))
    );
    assert_eq!(asked("Sunday, 01-Jan-78 00:00:00 GMT", year_2027), Some(Duration::ZERO));
}

#[test]
fn a_date_with_no_clock_to_measure_it_stops() {
    let reply = Reply {
        headers: &[("retry-after", "Sun, 06 Nov 2094 08:49:37 GMT")],
        ..Reply::status(429)
    };
    assert_eq!(weav().decide(reply, 1).unwrap().action, Action::Stop { retry_after: None });
}

#[test]
fn rfc_3339_offsets_and_fractions_are_read() {
    let signer = stamping("rfc3339");
    let (body, now) =
        (br#"{"sent_at":"2027-01-15T10:30:00.25+02:30"}"#, Timestamp(1_800_000_000_250));
    let headers = signer.sign(&Message::body(body), now).unwrap();
    assert_eq!(signer.verify(&headers, &Message::body(body), now).unwrap().timestamp, Some(now));
    assert!(!format!("{signer:?}").contains("SECRET"));
}

#[test]
fn an_http_request_is_verified_in_one_call() {
    let signer = Signer::new(Scheme::named("square").unwrap(), &["SECRET"]).unwrap();
    let url = "https://example.com/hook";
    let headers =
        signer.sign(&Message { url: Some(url), ..Message::body(b"{}") }, Timestamp(0)).unwrap();
    let request =
        |url| http::Request::post(url).header(headers[0].0, &headers[0].1).body("{}").unwrap();
    assert!(signer.verify_request(&request(url), Timestamp(0)).is_ok());
    assert_eq!(
        signer.verify_request(&request("https://example.com/other"), Timestamp(0)),
        Err(VerifyError::Mismatch)
    );
}

#[test]
fn only_public_addresses_pass_by_default() {
    let passes =
        |targets: Targets, address: &str| targets.check_address(address.parse().unwrap()).is_ok();
    let special = "0.1.2.3 10.0.0.1 100.64.0.1 169.254.0.1 172.31.0.1 192.0.0.1 192.168.0.1 198.19.0.1 203.0.113.1 \
        224.0.0.1 255.255.255.255 :: ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 fc00::1 fe80::1 ff02::1";
    for address in special.split_whitespace() {
        assert!(!passes(Targets::Loopback, address) && passes(Targets::Any, address), "{address}");
    }
    for address in ["127.0.0.1", "::1"] {
        assert!(
            !passes(Targets::Public, address) && passes(Targets::Loopback, address),
            "{address}"
        );
    }
    for address in ["100.128.0.1", "172.32.0.1", "2600::1", "64:ff9b::6480:1"] {
        assert!(passes(Targets::Public, address), "{address}");
    }
}
