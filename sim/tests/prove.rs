//! What the prover proves and finds. Proofs to the full attempt limit run in the optimised wasm, in
//! `tests/testing.test.js`; these stay short, for a debug build.

#![expect(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

use retrywise::Policy;
use retrywise::operation::LookUp::{self, Available, Unavailable};
use retrywise_sim::FaultKind::{self, Crash, ErrorAfterCommit, LateRequest, LostReply, SlowCommit};
use retrywise_sim::{
    Client, Counterexample, Error, Guarantee, Model, Proof, Scenario, Search, Verdict,
};
use serde_json::{Value, json};

struct Case {
    policy: Policy,
    model: Model,
    client: Client,
    search: Search,
}

impl Case {
    /// `changes` are laid over the built-in model of the policy's name.
    fn new(policy: Value, changes: Value, look_up: LookUp) -> Self {
        let policy = Policy::from_json(&policy.to_string()).unwrap();
        let mut model: serde_json::Map<_, _> =
            serde_json::from_str(Model::builtin_json(policy.name()).unwrap()).unwrap();
        model.extend(changes.as_object().unwrap().clone());
        let model = Model::from_json(&Value::from(model).to_string()).unwrap();
        let client = Client { look_up, max_attempts: Some(3), ..Client::default() };
        Self { policy, model, client, search: Search::default() }
    }

    fn builtin(name: &str, look_up: LookUp) -> Self {
        Self::new(json!({ "extends": name }), json!({}), look_up)
    }

    fn scenario(&self) -> Scenario<'_> {
        Scenario::new(&self.policy, &self.model, self.client).unwrap()
    }

    fn proof(&self) -> Proof {
        match self.scenario().prove(self.search).unwrap() {
            Verdict::Proved(proof) => proof,
            Verdict::Refuted(found) => panic!("{}:\n{}", self.policy.name(), found.story),
        }
    }

    /// Checks that the counterexample replays, and that its faults are of these kinds.
    fn breaks(&self, guarantee: Guarantee, kinds: &[FaultKind]) -> Counterexample {
        let Verdict::Refuted(found) = self.scenario().prove(self.search).unwrap() else {
            panic!("it was proved");
        };
        let faults = found.faults.iter().map(|fault| fault.kind);
        let faults: Vec<_> = faults.filter(|kind| *kind != FaultKind::None).collect();
        assert_eq!((found.violation.guarantee, &faults[..]), (guarantee, kinds), "{}", found.story);
        let replayed = self.scenario().trace(&found.faults).unwrap().retrywise;
        assert!(replayed.violations.contains(&found.violation));
        found
    }
}

#[test]
fn proves_every_built_in_that_has_a_model() {
    for name in Model::builtin_names() {
        let look_up = if name == "zay" { Available } else { Unavailable };
        let proof = Case::builtin(name, look_up).proof();
        assert!(proof.sequences > proof.states, "{name}");
    }
}

#[test]
fn finds_the_lost_5xx_after_a_commit_when_there_is_no_look_up() {
    let found =
        Case::builtin("zay", Unavailable).breaks(Guarantee::NeverTwice, &[ErrorAfterCommit]);
    assert!(found.faults[0].lost.is_some());
}

#[test]
fn finds_a_window_that_is_claimed_to_be_longer() {
    let policy = json!({ "extends": "zay", "replay": { "windowMs": 60_000 } });
    let case = Case::new(policy, json!({}), Unavailable);
    let found = case.breaks(Guarantee::NeverTwice, &[Crash]);
    let with_the_true_window = Case::builtin("zay", Unavailable).scenario().trace(&found.faults);
    assert_eq!(with_the_true_window.unwrap().retrywise.commits, 1);
}

#[test]
fn finds_a_margin_that_leaves_no_time_to_arrive() {
    let with_margin = |ms: u64| {
        let policy = json!({ "extends": "zay", "replay": { "marginMs": ms } });
        Case::new(policy, json!({ "commitThenFail": false }), Unavailable)
    };
    with_margin(1000).breaks(Guarantee::NeverTwice, &[Crash, LateRequest]);
    with_margin(2000).proof();
}

#[test]
fn finds_a_5xx_that_is_treated_as_safe() {
    let rule = json!({ "id": "server-error", "safeToResend": ["POST"] });
    let case = Case::new(json!({ "extends": "zay", "rules": [rule] }), json!({}), Available);
    assert_eq!(case.breaks(Guarantee::NeverTwice, &[ErrorAfterCommit]).faults[0].lost, None);
}

#[test]
fn finds_a_key_in_a_header_that_the_provider_does_not_read() {
    let policy = json!({ "extends": "weav", "key": { "header": "X-Request-Key" } });
    Case::new(policy, json!({}), Unavailable).breaks(Guarantee::NeverTwice, &[LostReply]);
}

#[test]
fn finds_a_false_outcome_and_the_new_key_that_follows_it() {
    let rule = json!({ "id": "server-error", "action": "fix", "effect": "none", "newKey": true, "safeToResend": [] });
    let case = Case::new(json!({ "extends": "zay", "rules": [rule] }), json!({}), Available);
    let found = case.breaks(Guarantee::HonestOutcome, &[ErrorAfterCommit]);
    let violations = case.scenario().trace(&found.faults).unwrap().retrywise.violations;
    assert_eq!(violations[1].guarantee, Guarantee::NoNewKeyInDoubt);
}

#[test]
fn finds_a_wait_that_the_policy_does_not_read() {
    let policy = json!({ "extends": "openai", "waits": [] });
    Case::new(policy, json!({}), Unavailable)
        .breaks(Guarantee::NeverSooner, &[FaultKind::RateLimit]);
}

#[test]
fn says_when_it_sets_the_look_up_race_aside_and_finds_it_on_request() {
    let mut case = Case::builtin("zay", Available);
    let proof = case.proof();
    assert!(proof.set_aside > 0);
    assert!(proof.assumptions.iter().any(|text| text.contains("absent look-up")));

    case.search.look_up_race = true;
    case.breaks(Guarantee::NeverTwice, &[ErrorAfterCommit, Crash]);
}

#[test]
fn a_look_up_cannot_see_a_running_send_that_no_key_holds() {
    Case::builtin("http", Available).breaks(Guarantee::NeverTwice, &[SlowCommit]);
    Case::new(json!({ "extends": "http" }), json!({ "slowestCommitMs": 1000 }), Available).proof();

    let outlives_its_key = json!({ "slowestCommitMs": 40_000 });
    Case::new(json!({ "extends": "zay" }), outlives_its_key, Available)
        .breaks(Guarantee::NeverTwice, &[SlowCommit, Crash]);
}

#[test]
fn a_repeatable_request_may_run_twice() {
    let mut case = Case::builtin("zay", LookUp::Unstated);
    case.client.repeatable = Some(true);
    assert!(case.proof().assumptions.iter().any(|text| text.contains("harmless")));
}

#[test]
fn gives_no_verdict_past_its_limit() {
    let search = Search { max_states: 50, ..Search::default() };
    let result = Case::builtin("weav", Available).scenario().prove(search);
    assert!(matches!(result, Err(Error::TooLarge { max_states: 50, .. })));
}
