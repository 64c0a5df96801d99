use std::fmt;
use std::time::Duration;

use serde::Deserialize;

use super::{Fingerprint, State};
use crate::attempt::check_limits;
use crate::bindings::given;
use crate::records::check_id;
use crate::{Attempt, Doubt, Method, Misuse, MisuseCode, Policy};

/// Whether the caller can find out if an operation happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LookUp {
    /// The caller has not said. A policy may refuse such a write, as Zay's does.
    #[default]
    Unstated,
    /// There is a look-up.
    Available,
    /// There is none: rely on the provider's guide.
    Unavailable,
}

/// The limits of one call. Each that is left out comes from the policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Limits {
    /// Sends in all, the first and those before a resume included.
    pub max_attempts: Option<u64>,
    /// The time limit for one send, look-up, save or signature.
    #[serde(rename = "timeoutMs", deserialize_with = "given::milliseconds")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    pub timeout: Option<Duration>,
    /// The longest wait to sit out at a time. Default: the policy's, or a minute.
    #[serde(rename = "maxWaitMs", deserialize_with = "given::milliseconds")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    pub max_wait: Option<Duration>,
    /// The time limit for the call, not counting a save under way or a last look-up. Default: none.
    #[serde(rename = "deadlineMs", deserialize_with = "given::milliseconds")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    pub deadline: Option<Duration>,
    /// How long a send may still land, from its start, after somebody has given up on it.
    #[serde(rename = "settleMs", deserialize_with = "given::milliseconds")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    pub settle: Option<Duration>,
}

impl Limits {
    /// These limits, with each that is left out taken from `fallback`.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        Self {
            max_attempts: self.max_attempts.or(fallback.max_attempts),
            timeout: self.timeout.or(fallback.timeout),
            max_wait: self.max_wait.or(fallback.max_wait),
            deadline: self.deadline.or(fallback.deadline),
            settle: self.settle.or(fallback.settle),
        }
    }

    /// Checks the limits as starting a call would, so that a client can refuse them at once.
    ///
    /// # Errors
    ///
    /// If one is out of range.
    pub fn validate(&self) -> Result<(), Misuse> {
        check_limits(self.max_attempts, self.timeout)
    }
}

/// A request, and how its caller wants it run. End the struct with `..Call::default()`.
// JavaScript's caller sets, by name, each field that serde does not skip. The driver fills the rest.
#[derive(Clone, Copy, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(
    feature = "schema",
    schemars(rename = "CallSettings", description = "What a caller says about one call.")
)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Call<'a> {
    /// The request's method.
    #[serde(skip)]
    pub method: Method,
    /// The request's path, for policies whose rules or retention depend on it.
    #[serde(skip)]
    pub path: Option<&'a str>,
    /// The request's body; needed if the policy can carry a key there.
    #[serde(skip)]
    pub body: &'a [u8],
    /// The key that the caller chose.
    // Most payments have one, so it crosses as an argument, which is quicker.
    #[serde(skip)]
    pub key: Option<&'a str>,
    /// The value of the [`Policy::key_header_for`], if the request already has one. It is kept as it is.
    #[serde(skip)]
    pub key_in_header: Option<&'a str>,
    /// What the provider's rate limit counts this request against; needed for pacing.
    #[serde(skip)]
    pub resource: &'a str,
    /// Whether running it twice is harmless. Assumed for the methods that HTTP calls idempotent.
    #[serde(skip)]
    pub repeatable: Option<bool>,
    /// `true`: a send made before this call may have taken effect. Give its `key` too. `false`: none
    /// was made. If it is left out, a `key` of your own may have been used before, and is looked up
    /// where a repeat would run again.
    pub uncertain: Option<bool>,
    /// Whether the driver can answer [`Step::LookUp`](super::Step::LookUp).
    #[serde(skip)]
    pub look_up: LookUp,
    /// Whether the driver wants [`Step::Save`](super::Step::Save).
    #[serde(skip)]
    pub saves: bool,
    /// Whether the driver wants [`Step::Sign`](super::Step::Sign).
    #[serde(skip)]
    pub signs: bool,
    /// How many sends, and how much time.
    #[serde(skip)]
    pub limits: Limits,
    /// A saved state to carry on from, and the fingerprint of this request.
    #[serde(skip)]
    pub resume: Option<(&'a State, &'a Fingerprint)>,
    /// The id to run it under, in the driver's store, and the fingerprint of this request.
    #[serde(skip)]
    pub id: Option<(&'a str, &'a Fingerprint)>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _non_exhaustive: (),
}

impl Call<'_> {
    /// The call's first attempt, if the call is safe to make as it stands.
    pub(super) fn first_attempt(&self, policy: &Policy) -> Result<Attempt, Misuse> {
        self.limits.validate()?;
        let mut attempt = Attempt {
            method: self.method,
            path: self.path.map(Into::into),
            repeatable: self.repeatable,
            can_check: self.look_up == LookUp::Available,
            doubt: Doubt::None,
            max_attempts: self.limits.max_attempts,
            max_wait: Some(self.limits.max_wait.unwrap_or(policy.default_max_wait())),
            timeout: self.limits.timeout,
            settle: self.limits.settle,
            ..Attempt::from(1)
        };
        policy.fill_in_repeatable(&mut attempt);
        let needs_look_up = policy.looks_up_first(self.method) && !attempt.is_repeatable();
        if needs_look_up && self.look_up == LookUp::Unstated {
            return Err(check_required());
        }
        if let Some((state, request)) = self.resume {
            state.admits(policy, request)?;
        }
        if let Some((id, _)) = self.id {
            check_id(id)?;
            if self.saves || self.resume.is_some() {
                return Err(Misuse::new(
                    "id",
                    "takes the place of save and resume; give one or the other",
                ));
            }
        }
        Ok(attempt)
    }
}

fn check_required() -> Misuse {
    let in_rust = "is needed, because with this provider even a quick resend can apply a write \
        twice. Give `check` (a look-up), `repeatable(true)` (running it twice is harmless) or \
        `no_check()` (no look-up exists; rely on the provider's guide)";
    let in_javascript = "is needed, because with this provider even a quick resend can apply a \
        write twice. Give `check` (a look-up), `repeatable: true` (running it twice is harmless) \
        or `check: false` (no look-up exists; rely on the provider's guide)";
    Misuse::of_kind(MisuseCode::CheckRequired, "check", in_rust).worded_in_javascript(in_javascript)
}

/// Leaves out the path and the body, which may hold secrets.
impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("method", &self.method)
            .field("key", &self.key)
            .field("look_up", &self.look_up)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
