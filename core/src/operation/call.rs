use std::time::Duration;

use super::{Fingerprint, State};
use crate::{Method, Misuse, Policy};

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

/// A request, and how its caller wants it run.
#[derive(Clone, Copy, Default)]
pub struct Call<'a> {
    /// The request's method.
    pub method: Method,
    /// The request's path; needed if [`Policy::reads_path`].
    pub path: Option<&'a str>,
    /// The request's body; needed if there is a [`Policy::key_field`].
    pub body: &'a [u8],
    /// The key that the caller chose.
    pub key: Option<&'a str>,
    /// The value of the [`Policy::key_header`], if the request already has one. It is kept as it is.
    pub key_in_header: Option<&'a str>,
    /// What the provider's rate limit counts this request against; needed for pacing.
    pub resource: &'a str,
    /// Whether running it twice is harmless. Assumed for the methods that HTTP calls idempotent.
    pub repeatable: Option<bool>,
    /// A send made before this call, at an unknown time, may have taken effect.
    pub uncertain: bool,
    /// Whether the driver can answer [`Step::LookUp`](super::Step::LookUp).
    pub look_up: LookUp,
    /// Whether the driver wants [`Step::Save`](super::Step::Save).
    pub saves: bool,
    /// Whether the driver wants [`Step::Sign`](super::Step::Sign).
    pub signs: bool,
    /// Sends in all, those before a resume included, in place of the policy's figure.
    pub max_attempts: Option<u64>,
    /// The time limit for one attempt, in place of the policy's figure.
    pub timeout: Option<Duration>,
    /// The longest wait to sit out, in place of the policy's figure.
    pub max_wait: Option<Duration>,
    /// The time limit for this call, not counting a last look-up.
    pub deadline: Option<Duration>,
    /// A saved state to carry on from, and the fingerprint of this request.
    pub resume: Option<(&'a State, &'a Fingerprint)>,
}

impl Call<'_> {
    pub(super) fn validate(&self, policy: &Policy, repeatable: bool) -> Result<(), Misuse> {
        if self.timeout.is_some_and(|timeout| timeout < Duration::from_millis(1)) {
            return Err(Misuse::new("timeoutMs", "must be 1 ms or more"));
        }
        let risky =
            policy.replay().is_some_and(|replay| replay.look_up_first.contains(&self.method));
        if risky && !repeatable && self.look_up == LookUp::Unstated {
            let message = "is needed, because with this provider even a quick resend can apply a write \
                twice. Give `check` (a look-up), `repeatable: true` (running it twice is harmless) or \
                `check: false` (no look-up exists; rely on the provider's guide)";
            return Err(Misuse::new("check", message));
        }
        self.resume.map_or(Ok(()), |(state, request)| state.admits(policy, request))
    }
}
