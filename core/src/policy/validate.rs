//! The mistakes in a policy that its types cannot rule out.

use super::builtin::DOCUMENTS;
use super::condition::{ResponseSet, validate_paths};
use super::document::{Advice, Effect, KeyPlacement, PathSettings, PolicyDocument, Replay, Rule};
use super::matching::MAX_BODY_TESTS;
use crate::Failure;
use crate::details::DETAIL_COUNT;
use crate::json::paths::MAX_PATHS;
use crate::json::{Builtin, Document, Problems};
use crate::load::MAX_PACED;
use crate::settling::Ending;
use crate::time::{MAX_MS, MAX_TIMER_MS};

const MAX_RULES: usize = 256;
/// The length of a key that is made for the caller.
const UUID_LENGTH: u64 = 36;

impl Document for PolicyDocument {
    const KIND: &'static str = "policy";
    const BUILTINS: &'static [Builtin] = DOCUMENTS;

    fn validate(&self, problems: &mut Problems) {
        problems.require(!self.name.is_empty(), "name", "is empty", "Name the provider");
        problems.range("maxAttempts", self.max_attempts, 1, MAX_MS);
        problems.range("timeoutMs", self.timeout_ms, 1, MAX_TIMER_MS);
        problems.header_name("requestIdHeader", self.request_id_header.as_deref());
        problems.range("settleMs", self.settle_ms, 0, MAX_TIMER_MS);
        problems.range("maxWaitMs", self.max_wait_ms, 0, MAX_TIMER_MS);
        if let Some(backoff) = &self.backoff {
            backoff.validate("backoff", problems);
        }
        if let Some(key) = &self.key {
            key.validate("key", problems);
            problems.require(!key.methods.is_empty(), "key.methods", WRITES_ONLY, SOME_WRITES);
            problems.require(
                key.is_placed(),
                "key.header",
                "is missing",
                "Give header or bodyField",
            );
        }
        problems.require(
            self.by_path.len() <= 100,
            "byPath",
            "has more than 100 entries",
            "List several paths in one",
        );
        for (index, entry) in self.by_path.iter().enumerate() {
            entry.validate(&format!("byPath[{index}]"), self.key.is_some(), problems);
        }
        if let Some(replay) = &self.replay {
            replay.validate(problems);
            let has_key =
                self.key.is_some() || self.by_path.iter().any(|entry| entry.key.is_some());
            problems.require(has_key, "key", "is missing", "Replay needs a key");
        }
        problems.require(self.waits.len() <= 16, "waits", "has more than 16 entries", "Use fewer");
        for (index, wait) in self.waits.iter().enumerate() {
            let header = format!("waits[{index}].header");
            problems.header_name(&header, wait.header.as_deref());
            problems.body_path(&format!("waits[{index}].body"), wait.body.as_deref());
            let is_placed = wait.header.is_some() != wait.body.is_some();
            problems.require(
                is_placed,
                &header,
                "is missing, or stands beside body",
                "Give header or body",
            );
            let other = wait.when.as_ref().map(|test| test.name.as_str());
            problems.header_name(&format!("waits[{index}].when.name"), other);
        }
        if let Some(details) = &self.details {
            problems.body_path("details.code", details.code.as_deref());
            problems.body_path("details.detail", details.detail.as_deref());
            problems.body_path("details.errors", details.errors.as_deref());
        }
        if let Some(pacing) = &self.pacing {
            problems.range("pacing.limit", Some(pacing.limit), 1, MAX_PACED);
            problems.range("pacing.perMs", Some(pacing.per_ms), 1, MAX_TIMER_MS);
        }
        if let Some(webhooks) = &self.webhooks {
            webhooks.validate_at("webhooks.", problems);
        }
        validate_rules(&self.rules, problems);
    }
}

const WRITES_ONLY: &str = "must list writes only";
const SOME_WRITES: &str = "Give a list such as [\"POST\"]";

impl KeyPlacement {
    fn validate(&self, path: &str, problems: &mut Problems) {
        let field = |name: &str| format!("{path}.{name}");
        problems.header_name(&field("header"), self.header.as_deref());
        problems.body_path(&field("bodyField"), self.body_field.as_deref());
        problems.range(&field("minLength"), self.min_length, 1, UUID_LENGTH);
        problems.range(&field("maxLength"), self.max_length, UUID_LENGTH, MAX_MS);
        validate_paths(&field("paths"), &self.paths, problems);
        let writes = !self.methods.iter().any(|one| one.is_read());
        problems.require(writes, &field("methods"), WRITES_ONLY, SOME_WRITES);
    }
}

impl PathSettings {
    fn validate(&self, path: &str, policy_has_key: bool, problems: &mut Problems) {
        let field = |name: &str| format!("{path}.{name}");
        problems.require(!self.path.is_empty(), &field("path"), "is empty", "List some paths");
        validate_paths(&field("path"), &self.path, problems);
        problems.range(&field("timeoutMs"), self.timeout_ms, 1, MAX_TIMER_MS);
        let Some(key) = &self.key else { return };
        key.validate(&field("key"), problems);
        problems.require(
            key.paths.is_empty(),
            &field("key.paths"),
            "has no place here",
            "Remove it",
        );
        let is_placed = policy_has_key || key.is_placed();
        problems.require(is_placed, &field("key.header"), "is missing", "Give header or bodyField");
    }
}

impl Replay {
    fn validate(&self, problems: &mut Problems) {
        let shortest = self.margin(0) + 1;
        problems.header_name("replay.header", self.header.as_deref());
        problems.range("replay.windowMs", self.window_ms, shortest, MAX_MS);
        for (index, window) in self.by_path.iter().enumerate() {
            let path = format!("replay.byPath[{index}]");
            validate_paths(&format!("{path}.path"), &window.path, problems);
            problems.range(&format!("{path}.windowMs"), Some(window.window_ms), shortest, MAX_MS);
        }
    }
}

fn validate_rules(rules: &[Rule], problems: &mut Problems) {
    if rules.is_empty() || rules.len() > MAX_RULES {
        return problems.add("rules", "must hold 1 to 256 rules", "Write some, or extend \"http\"");
    }
    // A rule with a mistake in it holds placeholders, so it proves nothing about later ones.
    let mut sound: Vec<(&Rule, ResponseSet)> = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        let path = format!("rules[{index}]");
        rule.validate(&path, problems);
        let unique =
            !rule.id.is_empty() && rules.iter().take(index).all(|other| other.id != rule.id);
        problems.require(
            unique,
            &format!("{path}.id"),
            "is empty or already used",
            "Choose another",
        );

        let when = format!("{path}.when");
        if problems.touch(&when) {
            continue;
        }
        let mut reachable = rule.when.responses();
        let shadow = sound.iter().filter(|(earlier, _)| earlier.when.covers(&rule.when)).find(
            |(_, taken)| {
                reachable.remove(taken);
                reachable == ResponseSet::default()
            },
        );
        if let Some((earlier, _)) = shadow.filter(|_| !rule.may_be_shadowed) {
            let message =
                format!("of \"{}\" can never match, since \"{}\" comes first", rule.id, earlier.id);
            problems.add(
                &when,
                &message,
                "Move the narrower rule up; to replace an inherited rule, use its id",
            );
        }
        sound.push((rule, rule.when.responses()));
    }
    let tests: Vec<_> = rules.iter().flat_map(|rule| &rule.when.body).collect();
    let is_new_path = |index: &usize| {
        let path = tests.get(*index).map(|test| &test.path);
        tests.iter().take(*index).all(|earlier| Some(&earlier.path) != path)
    };
    problems.require(
        tests.len() <= MAX_BODY_TESTS
            && (0..tests.len()).filter(is_new_path).count() + DETAIL_COUNT <= MAX_PATHS,
        "rules",
        "has more than 128 body tests, or tests more than 61 paths",
        "List several values in one test",
    );
}

impl Rule {
    fn validate(&self, path: &str, problems: &mut Problems) {
        let field = |name: &str| format!("{path}.{name}");
        self.when.validate_for_any_reply(&field("when"), problems);
        problems.range(&field("defaultWaitMs"), self.default_wait_ms, 0, MAX_MS);
        if let Some(backoff) = &self.backoff {
            backoff.validate(&field("backoff"), problems);
        }
        if problems.touch(&field("action")) {
            return;
        }
        let lost = self.when.error.iter().any(|failure| *failure != Failure::Unsent);
        problems.require(
            !(lost && self.effect == Effect::None),
            &field("effect"),
            "cannot be \"none\" for a timeout or a broken connection",
            "Use \"possible\": the request may have run",
        );
        problems.require(
            !(lost && self.ending == Some(Ending::Answered)),
            &field("ending"),
            "cannot be \"answered\" for a timeout or a broken connection",
            "Leave it out: the request may still land",
        );
        let retries = self.safe_to_resend.is_empty() || self.action == Advice::Retry;
        problems.require(
            retries,
            &field("safeToResend"),
            "needs the action \"retry\"",
            "Remove it",
        );
        let (fits_effect, remedy) = match self.effect {
            Effect::Applied => (matches!(self.action, Advice::Done | Advice::Stop), "Use \"done\""),
            Effect::Exists => (matches!(self.action, Advice::Stop | Advice::Fix), "Use \"stop\""),
            _ => (self.action != Advice::Done, "Use \"done\" only with the effect \"applied\""),
        };
        problems.require(fits_effect, &field("action"), "does not go with the effect", remedy);
        problems.require(
            self.when.error.is_empty() || !matches!(self.effect, Effect::Applied | Effect::Exists),
            &field("effect"),
            "needs a reply to say so",
            "Use \"possible\": the request may have run",
        );
        let fixes = !self.new_key || self.action == Advice::Fix;
        problems.require(fixes, &field("newKey"), "needs the action \"fix\"", "Remove it");
    }
}
