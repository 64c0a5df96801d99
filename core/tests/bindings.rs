//! The shapes that cross to JavaScript, checked without a wasm runtime.

#![cfg(test)]

use std::time::Duration;

use retrywise::bindings::{
    self, BreakerSettings, DeliveryUpdate, Given, PacingSettings, PolicyFacts, Problem, Step,
};
use retrywise::load::{Governor, Rate};
use retrywise::operation::{Call, Fingerprint, Limits, Operation, Snapshot};
use retrywise::webhooks::Delivery;
use retrywise::{Moment, Policy, Reply, Timestamp, http, weav, zay};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn given(object: &Value) -> Given {
    let value_of = |value: &Value| match value {
        Value::Bool(flag) => bindings::Value::Flag(*flag),
        Value::String(text) => bindings::Value::Text(text.clone()),
        number => bindings::Value::Number(number.as_f64().unwrap()),
    };
    let options = object.as_object().unwrap().iter();
    Given(options.map(|(name, value)| (name.clone(), value_of(value))).collect())
}

fn settings<T: DeserializeOwned>(object: &Value) -> T {
    given(object).read().unwrap()
}

#[test]
fn a_caller_sets_only_the_fields_of_a_call_that_are_options() {
    let options = given(&json!({ "uncertain": true, "saves": true, "settleMs": 5 }));
    let call: Call = options.read().unwrap();
    assert_eq!(call.uncertain, Some(true));
    assert_eq!((call.saves, call.limits), (false, Limits::default()));
    // Anyone else who reads a call through serde must not lose its key in silence.
    assert!(serde_json::from_str::<Call>(r#"{"key": "k"}"#).is_err());
}

#[test]
fn an_option_can_be_text() {
    #[derive(serde::Deserialize)]
    struct Named<'a> {
        name: Option<&'a str>,
    }
    assert_eq!(given(&json!({ "name": "n" })).read::<Named>().unwrap().name, Some("n"));
}

#[test]
fn an_option_of_the_wrong_type_is_never_taken_as_left_out() {
    let wrong = given(&json!({ "uncertain": "yes" }));
    assert_eq!(wrong.read::<Call>().unwrap_err().field, "options");
    assert!(given(&json!({ "maxAttempts": true })).read::<Limits>().is_err());
}

#[test]
fn limits_are_read_by_their_javascript_names() {
    let limits: Limits =
        settings(&json!({ "maxAttempts": 1e30, "timeoutMs": 1500.7, "settleMs": 0 }));
    assert_eq!(limits.max_attempts, Some(u64::MAX));
    assert_eq!(limits.timeout, Some(Duration::from_millis(1500)));
    assert_eq!((limits.settle, limits.deadline), (Some(Duration::ZERO), None));
}

#[test]
fn settings_that_are_left_out_come_from_the_defaults_or_the_policy() {
    let breaker = settings::<BreakerSettings>(&json!({ "failures": 2 })).complete(None);
    assert_eq!((breaker.failures, breaker.open_for), (2, Duration::from_secs(30)));

    let pacing = |policy| settings::<PacingSettings>(&json!({ "limit": 7 })).complete(policy);
    assert_eq!(pacing(zay()).unwrap().rate, Some(Rate { limit: 7, per: Duration::from_secs(60) }));
    assert_eq!(pacing(http()).unwrap_err().field, "pacing");
}

#[test]
fn facts_leave_out_what_a_policy_lacks() {
    let facts = json!(PolicyFacts::from(http()));
    assert_eq!((&facts["name"], facts.get("keyHeader")), (&json!("http"), None));
    assert_eq!(json!(PolicyFacts::from(weav()))["hasWebhooks"], true);
}

#[test]
fn a_problem_has_a_position_only_in_text_that_the_user_wrote() {
    let invalid = Policy::from_json("{\"extends\": \"zay\",\n \"maxAtempts\": 3}").unwrap_err();
    let [written, made] = [true, false].map(|written| json!(Problem::list(&invalid, written)[0]));
    assert_eq!((&written["line"], &written["column"]), (&json!(2), &json!(2)));
    assert_eq!((made.get("line"), &made["suggestion"]), (None, &json!("maxAttempts")));
}

#[test]
fn a_decisions_words_leave_out_what_differs_under_one_wording() {
    let decide = |seconds| {
        let headers = [("retry-after", seconds)];
        weav().decide(Reply { headers: &headers, ..Reply::status(429) }, 5).unwrap()
    };
    let (sooner, later) = (decide("1"), decide("2"));
    assert_eq!(sooner.wording(), later.wording());
    assert_eq!(json!(sooner.words()), json!(later.words()));
    assert_eq!(json!(later)["retryAfterMs"], 2000);
}

#[test]
fn a_snapshot_held_as_text_seals_to_the_same_state() {
    let now = Moment::from(Timestamp(1000));
    let mut operation = Operation::start(weav(), &Call::default(), now, [7; 16]).unwrap();
    let step = Step::of(operation.poll(&mut Governor::default(), now), &operation);
    assert_eq!(json!(step), json!({ "kind": "send", "number": 1, "timeoutMs": 10_000 }));

    let request = Fingerprint::of("POST", "https://example.com/", b"{}");
    let held = Snapshot::from_json(&operation.snapshot().to_json()).unwrap();
    assert_eq!(held.seal(&request), operation.snapshot().seal(&request));
}

#[test]
fn a_delivery_update_has_a_delay_only_if_an_attempt_is_to_come() {
    let mut state = Delivery::of("evt_1", None).unwrap();
    let decision = state.handle_response(
        weav().webhooks().unwrap(),
        Reply::status(500),
        Duration::ZERO,
        Moment::default(),
    );
    let update = json!(DeliveryUpdate { decision: decision.into(), state: &state });
    assert_eq!(update["decision"]["delayMs"], 120_000);
    assert_eq!(update["state"]["nextAtMs"], 120_000);

    let decision = state.handle_refusal();
    let update = json!(DeliveryUpdate { decision: decision.into(), state: &state });
    assert_eq!(update["decision"]["rule"], decision.verdict.name());
    assert_eq!(update["decision"].get("delayMs"), None);
}
