use std::time::Duration;

use crate::clearance::Assurance;
use crate::policy::document::Rule;
use crate::{Attempt, Cause, Details, Doubt, Policy};

/// What the caller should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The result is here.
    Done {
        /// The provider returned a stored result.
        replayed: bool,
    },
    /// Resend after a backoff.
    Retry {
        /// How long to wait.
        delay: Duration,
        /// Where safety rests on a window, how long from now the resend may still start. After
        /// that, decide again.
        valid_for: Option<Duration>,
    },
    /// Resend after a time that the server named.
    Wait {
        /// How long to wait: at least what the server asked.
        delay: Duration,
        /// As for [`Action::Retry`].
        valid_for: Option<Duration>,
    },
    /// Change the request; [`Decision::details`] says how.
    Fix,
    /// Wait, look the operation up, and resend once with the same key only if it is absent.
    Check {
        /// How long to wait before looking.
        after: Duration,
        /// While an earlier send may still be running, how long from now the resend may start.
        valid_for: Option<Duration>,
    },
    /// Out of attempts, time or budget, or a resend is not allowed.
    Stop {
        /// How long the server asked to wait, if it did.
        retry_after: Option<Duration>,
    },
}

impl Action {
    /// The action's name, as in `retry`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done { .. } => "done",
            Self::Retry { .. } => "retry",
            Self::Wait { .. } => "wait",
            Self::Fix => "fix",
            Self::Check { .. } => "check",
            Self::Stop { .. } => "stop",
        }
    }
}

/// Whether the request took effect, over all the sends so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It did. That is not to say that a payment was paid.
    Applied,
    /// It did not.
    NotApplied,
    /// It may have.
    Unknown,
}

impl Outcome {
    /// The outcome's name, as in `not_applied`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::NotApplied => "not_applied",
            Self::Unknown => "unknown",
        }
    }

    /// What the sends before `next` add up to.
    pub(crate) fn before(next: &Attempt) -> Self {
        match next.doubt {
            _ if next.applied => Self::Applied,
            Doubt::None => Self::NotApplied,
            Doubt::Unstated | Doubt::Since { .. } => Self::Unknown,
        }
    }
}

/// The answer to one attempt.
#[derive(Clone, Debug)]
#[must_use]
pub struct Decision {
    /// What to do.
    pub action: Action,
    /// Whether the request took effect.
    pub outcome: Outcome,
    /// The corrected request needs a new key. True only when the outcome is `NotApplied`.
    pub new_key: bool,
    /// Why the engine chose this action.
    pub cause: Cause,
    /// What the provider said about a request that it refused.
    pub details: Details,
    /// The attempt to pass with the next response. It carries time and doubt forward.
    pub next: Attempt,
    pub(crate) policy: Policy,
    pub(crate) rule_index: Option<usize>,
    /// The wait that the server asked for.
    pub(crate) asked_ms: Option<u64>,
    pub(crate) assurance: Assurance,
}

impl Decision {
    #[inline(always)]
    pub(crate) fn new(policy: &Policy, action: Action, cause: Cause, next: Attempt) -> Self {
        Self {
            action,
            outcome: Outcome::before(&next),
            new_key: false,
            cause,
            details: Details::default(),
            next,
            policy: policy.clone(),
            rule_index: None,
            asked_ms: None,
            assurance: Assurance::None,
        }
    }

    /// The id of the rule that matched, or the cause's name if none did.
    pub fn rule(&self) -> &str {
        self.matched().map_or(self.cause.name(), |rule| &rule.id)
    }

    /// The position in the policy of the rule that matched.
    pub fn rule_index(&self) -> Option<usize> {
        self.rule_index
    }

    /// What happened and what to do about it, for a person.
    pub fn reason(&self) -> String {
        let skew = self.details.clock_offset_ms.map(|offset| {
            let side = if offset < 0 { "behind" } else { "ahead of" };
            format!("The server's clock is {} s {side} this one.", offset.unsigned_abs() / 1000)
        });
        let gives_up = matches!(self.action, Action::Stop { .. } | Action::Fix);
        let in_doubt = self.outcome == Outcome::Unknown;
        let look_up = in_doubt && (gives_up || matches!(self.action, Action::Check { .. }));
        let sentences = [
            self.matched().map(|rule| rule.reason.as_str()),
            skew.as_deref(),
            Some(self.cause.text()),
            self.new_key.then_some("Send the corrected request under a new key."),
            (in_doubt && gives_up)
                .then_some("The outcome is unknown: look the operation up first."),
            self.policy.document().look_up.as_deref().filter(|_| look_up),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn matched(&self) -> Option<&Rule> {
        self.policy.document().rules.get(self.rule_index?)
    }
}
