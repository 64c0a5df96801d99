pub(crate) mod builtin;
mod by_path;
pub(crate) mod condition;
pub(crate) mod document;
mod matching;
mod validate;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::backoff::Backoff;
use crate::load::Rate;
use crate::settling::DEFAULT_SETTLE_MS;
use crate::time::{MAX_TIMER_MS, millis};
use crate::wait::{WaitFormat, WaitSource};
use crate::webhooks::Schedule;
use crate::{Attempt, Doubt, Headers, InvalidDocument, Method, Timestamp, json};
use condition::any_path_matches;
use document::{PolicyDocument, Replay};
pub(crate) use matching::BodyMatches;
use matching::Matcher;

const MAX_REQUEST_ID_BYTES: usize = 255;

/// One provider's retry rules. Cheap to clone.
#[derive(Clone)]
pub struct Policy(Arc<Compiled>);

struct Compiled {
    document: PolicyDocument,
    text: String,
    backoff: Backoff,
    matcher: Matcher,
    webhooks: Option<Schedule>,
}

impl Policy {
    /// Reads a policy document.
    ///
    /// ```
    /// let policy = retrywise::Policy::from_json(r#"{"extends": "zay", "maxAttempts": 3}"#)?;
    /// assert_eq!(policy.max_attempts(), 3);
    ///
    /// let error = retrywise::Policy::from_json(r#"{"extends": "zay", "maxAtempts": 3}"#);
    /// assert_eq!(error.unwrap_err().problems[0].suggestion, Some("maxAttempts"));
    /// # Ok::<(), retrywise::InvalidDocument>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Lists every mistake in the document.
    pub fn from_json(text: &str) -> Result<Self, InvalidDocument> {
        Self::read(text, &builtin::DOCUMENTS)
    }

    pub(crate) fn read(text: &str, builtins: &dyn json::Library) -> Result<Self, InvalidDocument> {
        let (mut document, tree) = json::load_with::<PolicyDocument>(text, builtins)?;
        document.normalise();
        Ok(Self(Arc::new(Compiled {
            text: tree.to_string(),
            backoff: document.backoff.take().unwrap_or_default(),
            webhooks: document.webhooks.take().map(Schedule::compile),
            matcher: Matcher::compile(&document),
            document,
        })))
    }

    /// The policy as a document that stands alone: whatever it extends is written out.
    pub fn to_json(&self) -> &str {
        &self.0.text
    }

    /// The JSON Schema of a complete policy document.
    #[cfg(feature = "schema")]
    pub fn schema() -> schemars::Schema {
        schemars::generate::SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<PolicyDocument>()
    }

    /// The first attempt of a request that is about to be sent.
    pub fn begin(&self, method: impl Into<Method>, now: impl Into<Timestamp>) -> Attempt {
        let started_at = Some(now.into());
        Attempt { method: method.into(), started_at, doubt: Doubt::None, ..Attempt::from(1) }
    }

    /// The provider's name.
    pub fn name(&self) -> &str {
        &self.0.document.name
    }

    /// Sends in all, the first included.
    pub fn max_attempts(&self) -> u64 {
        self.0.document.max_attempts.unwrap_or(3)
    }

    /// The time limit for one attempt, except at a path that has its own.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.0.document.timeout_ms.unwrap_or(30_000))
    }

    /// How long a send may still land, from its start, after somebody has given up on it.
    pub fn settle(&self) -> Duration {
        Duration::from_millis(self.settle_ms(&Attempt::default()))
    }

    /// The provider's rate limit for one resource, if it has published one.
    pub fn rate(&self) -> Option<Rate> {
        let pacing = self.0.document.pacing.as_ref()?;
        Some(Rate { limit: pacing.limit, per: Duration::from_millis(pacing.per_ms) })
    }

    /// When the provider resends its webhooks.
    pub fn webhooks(&self) -> Option<&Schedule> {
        self.0.webhooks.as_ref()
    }

    /// The request header that carries the key, in lower case. A path may have another: see
    /// [`Self::key_header_for`].
    pub fn key_header(&self) -> Option<&str> {
        self.0.document.key.as_ref()?.header.as_deref()
    }

    /// The field of a request's JSON body that can carry the key.
    pub fn key_field(&self) -> Option<&str> {
        self.0.document.key.as_ref()?.body_field.as_deref()
    }

    /// The response headers that may hold the provider's id for a request, in lower case.
    pub fn request_id_headers(&self) -> impl Iterator<Item = &str> {
        let stated = self.0.document.request_id_header.as_deref();
        let usual = ["x-request-id", "request-id"].into_iter().filter(move |_| stated.is_none());
        stated.into_iter().chain(usual)
    }

    /// The provider's id for the request that got these headers, which its support will ask for.
    pub fn request_id(&self, headers: &dyn Headers) -> Option<String> {
        let id = self.request_id_headers().find_map(|name| headers.first(name))?;
        (id.len() <= MAX_REQUEST_ID_BYTES).then(|| String::from_utf8_lossy(id).into_owned())
    }

    /// The response headers that a decision on `status` can depend on, in lower case. With
    /// [`Self::reads_body`] and [`Self::reads_path`], it lets a binding skip needless copying.
    #[doc(hidden)]
    pub fn headers_read(&self, status: u16) -> Vec<&str> {
        let mut names = Vec::from_iter(self.replay().and_then(|replay| replay.header.as_deref()));
        if self.is_always_done(status) {
            return names;
        }
        let waits = self.0.document.waits.iter();
        let waits =
            waits.flat_map(|wait| [wait.header.as_ref(), wait.when.as_ref().map(|t| &t.name)]);
        let tests =
            self.rules_for(status).flat_map(|rule| &rule.when.headers).map(|test| &test.name);
        names.push("date");
        for name in waits.flatten().chain(tests) {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names
    }

    /// Whether a decision on `status` can depend on the body.
    #[doc(hidden)]
    pub fn reads_body(&self, status: u16) -> bool {
        let retries = |rule: &document::Rule| rule.action == document::Advice::Retry;
        let names_wait = self.0.document.waits.iter().any(|wait| wait.body.is_some());
        self.rules_for(status).any(|rule| !rule.when.body.is_empty() || !retries(rule))
            || names_wait && !self.is_always_done(status)
    }

    fn is_always_done(&self, status: u16) -> bool {
        crate::Reply::status(status).is_success() && self.rules_for(status).next().is_none()
    }

    /// Whether any rule is about a 2xx.
    pub(crate) fn names_success(&self) -> bool {
        self.0.matcher.names_success
    }

    /// Whether anything can depend on the request's path.
    #[doc(hidden)]
    pub fn reads_path(&self) -> bool {
        let document = &self.0.document;
        !document.by_path.is_empty()
            || document.rules.iter().any(|rule| !rule.when.path.is_empty())
            || document.key.as_ref().is_some_and(|key| !key.paths.is_empty())
            || self.replay().is_some_and(|replay| !replay.by_path.is_empty())
    }

    pub(crate) fn document(&self) -> &PolicyDocument {
        &self.0.document
    }

    pub(crate) fn backoff(&self) -> &Backoff {
        &self.0.backoff
    }

    pub(crate) fn replay(&self) -> Option<&Replay> {
        self.0.document.replay.as_ref()
    }

    /// Whether a lost reply to this method may hide a failure that the provider does not replay.
    pub(crate) fn looks_up_first(&self, method: Method) -> bool {
        self.replay().is_some_and(|replay| replay.look_up_first.contains(&method))
    }

    pub(crate) fn attempts_allowed(&self, attempt: &Attempt) -> u64 {
        attempt.max_attempts.unwrap_or(self.max_attempts())
    }

    pub(crate) fn timeout_ms(&self, attempt: &Attempt) -> u64 {
        attempt.timeout.map_or_else(|| self.stated_timeout_ms(attempt), millis).min(MAX_TIMER_MS)
    }

    /// The policy's own time limit for this request, whatever its caller allows.
    pub(crate) fn stated_timeout_ms(&self, attempt: &Attempt) -> u64 {
        self.path_timeout_ms(attempt).unwrap_or(millis(self.timeout()))
    }

    /// A caller who allows a send more time than the policy expects it to land in knows better.
    pub(crate) fn settle_ms(&self, attempt: &Attempt) -> u64 {
        match (attempt.settle, self.0.document.settle_ms) {
            (Some(own), _) => millis(own).min(MAX_TIMER_MS),
            (None, Some(stated)) if attempt.timeout.is_none() => {
                stated.max(self.path_timeout_ms(attempt).unwrap_or(0))
            }
            (None, stated) => stated.unwrap_or(DEFAULT_SETTLE_MS).max(self.timeout_ms(attempt)),
        }
    }

    /// The longest wait that a driver sits out, unless its caller says.
    pub(crate) fn default_max_wait(&self) -> Duration {
        Duration::from_millis(self.0.document.max_wait_ms.unwrap_or(60_000))
    }

    /// A caller of `decide` may be a queue, so with no limit given, only a timer's applies.
    pub(crate) fn wait_allowed(&self, attempt: &Attempt) -> u64 {
        let limit = attempt.max_wait.map(millis).or(self.0.document.max_wait_ms);
        limit.unwrap_or(MAX_TIMER_MS).min(MAX_TIMER_MS)
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Policy").field(&self.name()).finish()
    }
}

impl PolicyDocument {
    /// Lower-cases header names, completes each path's key, and makes sure that no policy can
    /// ignore Retry-After.
    fn normalise(&mut self) {
        let tests = self.rules.iter_mut().flat_map(|rule| &mut rule.when.headers);
        tests.for_each(|test| test.name.make_ascii_lowercase());
        for wait in &mut self.waits {
            wait.header.iter_mut().for_each(|name| name.make_ascii_lowercase());
            wait.when.iter_mut().for_each(|test| test.name.make_ascii_lowercase());
        }
        self.by_path.iter_mut().for_each(|entry| entry.complete_key(self.key.as_ref()));
        let keys = self.by_path.iter_mut().flat_map(|entry| &mut entry.key).chain(&mut self.key);
        let replayed = self.replay.as_mut().and_then(|replay| replay.header.as_mut());
        let names = keys.flat_map(|key| &mut key.header).chain(replayed);
        names.chain(&mut self.request_id_header).for_each(|name| name.make_ascii_lowercase());

        // If the policy lists it in another format, the standard one is only the fallback.
        let is_listed = |wait: &WaitSource| {
            wait.header.as_deref() == Some("retry-after") && wait.when.is_none()
        };
        let position = self.waits.iter().rposition(is_listed).map_or(0, |listed| listed + 1);
        let is_standard =
            |wait: &WaitSource| is_listed(wait) && wait.format == WaitFormat::RetryAfter;
        if !self.waits.iter().any(is_standard) {
            self.waits.insert(position, WaitSource::retry_after());
        }
    }
}

impl Replay {
    /// The time that a resend is left to reach the provider. A long window can spare enough for
    /// one that is held up in a queue.
    pub(crate) fn margin(&self, window: u64) -> u64 {
        self.margin_ms.unwrap_or((window / 12).clamp(5000, 300_000))
    }

    pub(crate) fn window(&self, path: Option<&str>) -> Option<u64> {
        let particular = self.by_path.iter().find(|window| any_path_matches(&window.path, path));
        particular.map(|window| window.window_ms).or(self.window_ms)
    }
}
