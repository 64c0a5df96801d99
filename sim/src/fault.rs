use std::iter::Peekable;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::clock::LONGEST_MS;
use crate::error::require;
use crate::model::{Document, Reply};

/// What goes wrong. The last three happen between sends, and each of the others to one send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// Nothing: the request arrives, and so does its reply.
    #[default]
    None,
    /// The connection is refused, so the client knows that nothing was sent.
    Unsent,
    /// The request never arrives.
    LostRequest,
    /// The request spends `ms` on its way; by default, the model's `slowestTransitMs`.
    LateRequest,
    /// The provider handles the request, and its reply never arrives.
    LostReply,
    /// The reply's status and headers arrive, and its body breaks off.
    CutOff,
    /// A 5xx, with nothing done.
    ErrorBeforeCommit,
    /// A 5xx, though the write took effect.
    ErrorAfterCommit,
    /// The write takes effect after `ms`; by default, the model's `slowestCommitMs`.
    SlowCommit,
    /// A rate limit, before the key is consulted.
    RateLimit,
    /// A 4xx, before the key is consulted.
    Rejection,
    /// The process dies, and another resumes from the saved state `ms` later; by default, 1000.
    Crash,
    /// The process freezes for `ms` while signing the next send; by default, 1000.
    Pause,
    /// The next look-up fails, and so does any other within `ms` of it.
    LookUpFails,
}

/// How a client finds out that no reply is coming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    /// The connection drops at once. The provider carries on with whatever it received.
    Connection,
    /// The client waits until its time is up.
    Timeout,
}

/// One thing that goes wrong. A list of them is used up in order; after that, nothing does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a fault")]
pub struct Fault {
    /// What it is.
    pub kind: FaultKind,
    /// How long the provider works on the request, unless the kind says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    /// Loses the reply, whatever it was. A lost request or reply is a timeout by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<Loss>,
    /// Which of the model's server errors, rate limits or rejections; the first is 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variant: usize,
    /// The random number in `[0, 1)` that the client draws for its next backoff.
    #[serde(default, skip_serializing_if = "is_default")]
    pub jitter: f64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl FaultKind {
    pub(crate) fn strikes_a_send(self) -> bool {
        !matches!(self, Self::Crash | Self::Pause | Self::LookUpFails)
    }

    /// The replies that `variant` chooses among.
    pub(crate) fn replies(self, model: &Document) -> &[Reply] {
        match self {
            Self::ErrorBeforeCommit | Self::ErrorAfterCommit => &model.replies.server_errors,
            Self::RateLimit => &model.replies.rate_limits,
            Self::Rejection => &model.replies.rejections,
            _ => &[],
        }
    }
}

impl Fault {
    /// This fault, lasting `ms`.
    #[must_use]
    pub fn lasting(self, ms: u64) -> Self {
        Self { ms: Some(ms), ..self }
    }

    /// This fault, with its reply lost.
    #[must_use]
    pub fn losing(self, loss: Loss) -> Self {
        Self { lost: Some(loss), ..self }
    }

    pub(crate) fn duration_ms(&self, model: &Document) -> u64 {
        self.ms.unwrap_or(match self.kind {
            FaultKind::SlowCommit => model.slowest_commit_ms,
            FaultKind::LateRequest => model.slowest_transit_ms,
            FaultKind::Crash | FaultKind::Pause => 1000,
            _ => 0,
        })
    }

    pub(crate) fn loss(&self) -> Option<Loss> {
        let always = matches!(self.kind, FaultKind::LostRequest | FaultKind::LostReply);
        self.lost.or(always.then_some(Loss::Timeout))
    }

    pub(crate) fn validate(&self, model: &Document) -> Result<(), Error> {
        let variants = self.kind.replies(model).len().max(1);
        let range = format!("must be below {variants}, for this kind of fault in this model");
        require(self.variant < variants, "fault.variant", &range)?;
        require(
            self.ms.is_none_or(|ms| ms <= LONGEST_MS),
            "fault.ms",
            "must be at most ten years",
        )?;
        let has_reply = self.kind.strikes_a_send() && self.kind != FaultKind::Unsent;
        require(has_reply || self.lost.is_none(), "fault.lost", "needs a request that is sent")?;
        require((0.0..1.0).contains(&self.jitter), "fault.jitter", "must be at least 0 and below 1")
    }
}

/// The faults still to come.
pub(crate) struct Script<I: Iterator>(Peekable<I>);

impl<I: Iterator<Item = Fault>> Script<I> {
    pub(crate) fn new(faults: impl IntoIterator<IntoIter = I>) -> Self {
        Self(faults.into_iter().peekable())
    }

    /// The next fault, if it is of this kind.
    pub(crate) fn take(&mut self, kind: FaultKind) -> Option<Fault> {
        self.0.next_if(|fault| fault.kind == kind)
    }

    /// The fault for the next send, passing over any that have missed their moment.
    pub(crate) fn for_send(&mut self) -> Fault {
        self.0.find(|fault| fault.kind.strikes_a_send()).unwrap_or_default()
    }
}
