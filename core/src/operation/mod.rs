//! One whole call, as a state machine that any driver can run.
//!
//! The driver calls [`Operation::poll`], does the [`Step`] that it gets, reports what it saw through
//! a `handle_*` method, and polls again. It makes no choice of its own.
//!
//! ```
//! use retrywise::load::Governor;
//! use retrywise::operation::{Call, Operation, Step};
//! use retrywise::{Failure, Moment, Outcome, Reply, Response, weav};
//!
//! let mut responses = [Failure::Timeout.into(), Response::from(Reply::status(201))].into_iter();
//! let (mut governor, mut now) = (Governor::default(), Moment::default());
//! let mut operation = Operation::start(weav(), &Call::default(), now, [7; 16])?;
//! loop {
//!     match operation.poll(&mut governor, now) {
//!         Step::Send { .. } => drop(operation.handle_response(responses.next().unwrap(), &mut governor, now)),
//!         Step::Sleep(delay) => now.wall.0 += delay.as_millis() as u64,
//!         _ => break,
//!     }
//! }
//! assert_eq!(operation.decision().outcome, Outcome::Applied);
//! # Ok::<(), retrywise::Misuse>(())
//! ```

mod call;
mod key;
mod poll;
mod report;
mod resume;
mod state;

use std::time::Duration;

pub use call::{Call, LookUp};
pub use state::{Fingerprint, Snapshot, State};

use crate::clearance::{Age, Assurance};
use crate::time::{MAX_TIMER_MS, Timeline, millis};
use crate::{Action, Attempt, Cause, Decision, Doubt, Misuse, Moment, Outcome, Policy};
use key::Keying;
use state::Status;

/// What the driver must do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Wait for at least this long.
    Sleep(Duration),
    /// Look the operation up, and call [`Operation::handle_look_up`].
    LookUp {
        /// After this, the look-up is inconclusive.
        timeout: Duration,
    },
    /// Store [`Operation::snapshot`], or report [`Interruption::SaveFailed`].
    Save {
        /// The time left before the call's deadline.
        timeout: Option<Duration>,
    },
    /// Sign the request afresh, or report [`Interruption::SignFailed`].
    Sign {
        /// The time left before the call's deadline.
        timeout: Option<Duration>,
    },
    /// Send the request once, now, and call [`Operation::handle_response`].
    Send {
        /// The attempt's number; the first is 1.
        number: u64,
        /// When to cut the attempt off, its body included.
        timeout: Duration,
    },
    /// The call is over; see [`Operation::decision`].
    Finish,
}

/// What a look-up found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The operation exists.
    Found,
    /// The provider answered that it does not.
    Absent,
    /// Anything else. It never permits a resend.
    Inconclusive,
}

/// Why a driver could not finish a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// The caller aborted. A send under way is left in doubt.
    Aborted,
    /// The state was not saved.
    SaveFailed,
    /// The request was not signed.
    SignFailed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Resumed from a send whose end was never recorded.
    Recover,
    Due,
    Clear,
    LookingUp,
    Admit,
    Sign,
    Launch,
    Sending,
    /// About to end as unknown, with a look-up to try first.
    LastLook,
    LookingLast,
    Finished,
}

/// What holds only until the next send.
#[derive(Clone, Debug, Default)]
struct Round {
    look_ups: u64,
    absent_at: Option<u64>,
    /// It is a retry that the budget has yet to pay for.
    unpaid: bool,
    /// It has its place under pacing.
    booked: bool,
    /// The breaker has let it through.
    admitted: bool,
}

/// One call in progress. All times are on its `timeline`.
#[derive(Clone, Debug)]
pub struct Operation {
    policy: Policy,
    keying: Keying,
    resource: String,
    saves: bool,
    signs: bool,
    has_own_key: bool,
    timeout: u64,
    deadline: Option<u64>,

    timeline: Timeline,
    /// The time from which `attempt` counts.
    origin: u64,
    /// The send under way, or the next one.
    attempt: Attempt,
    assurance: Assurance,
    /// The doubt began at an unknown time before `origin`.
    undated: bool,
    not_before: u64,
    /// The end of the sleep that the driver was last given.
    wake_at: u64,
    /// The end of the latest shared cool-down that this call has sat out, on the governor's line.
    cooled_until: u64,
    /// The last reply said something that a resume could not assume.
    unsaved_news: bool,
    counted: bool,

    phase: Phase,
    round: Round,
    /// Set once no resume could send again.
    closed: Option<Status>,
    decision: Decision,
}

impl Operation {
    /// Prepares a call. `entropy` must be cryptographically random: the key is made from it.
    ///
    /// # Errors
    ///
    /// If the call is not safe to make as it stands. Nothing must be sent.
    pub fn start(
        policy: &Policy,
        call: &Call,
        now: Moment,
        entropy: [u8; 16],
    ) -> Result<Self, Misuse> {
        let mut attempt = Attempt {
            method: call.method,
            path: call.path.map(Into::into),
            repeatable: call.repeatable,
            can_check: call.look_up == LookUp::Available,
            doubt: Doubt::None,
            max_attempts: call.max_attempts,
            max_wait: Some(call.max_wait.unwrap_or(policy.patience())),
            ..Attempt::from(1)
        };
        attempt.validate()?;
        call.validate(policy, attempt.is_repeatable())?;
        let keying = key::choose(policy, call, entropy)?;
        attempt.keyed = Some(keying.key.is_some());
        let uncertain = call.uncertain && !call.method.is_read();
        if uncertain {
            attempt.doubt =
                Doubt::Since { after: Duration::ZERO, running: false, unreplayed: keying.fresh };
        }

        let timeline = Timeline::starting(now);
        let undecided = Action::Stop { retry_after: None };
        let mut operation = Self {
            policy: policy.clone(),
            keying,
            resource: call.resource.to_owned(),
            saves: call.saves,
            signs: call.signs,
            has_own_key: call.key_in_header.is_some(),
            timeout: millis(call.timeout.unwrap_or(policy.timeout())).min(MAX_TIMER_MS),
            deadline: call.deadline.map(|deadline| timeline.now + millis(deadline)),
            origin: timeline.now,
            assurance: Assurance::None,
            undated: uncertain,
            not_before: timeline.now,
            wake_at: 0,
            cooled_until: 0,
            unsaved_news: false,
            counted: false,
            phase: Phase::Due,
            round: Round::default(),
            closed: None,
            decision: Decision::new(policy, undecided, Cause::Aborted, attempt.clone()),
            attempt,
            timeline,
        };
        if let Some((state, _)) = call.resume {
            operation.restore(state);
        }
        Ok(operation)
    }

    /// The one key of every send, wherever it is carried.
    pub fn key(&self) -> Option<&str> {
        self.keying.key.as_deref()
    }

    /// The header that the driver must add to every send.
    pub fn key_header(&self) -> Option<(&str, &str)> {
        self.policy.key_header().zip(self.keying.header_value.as_deref())
    }

    /// The body that the driver must send in place of the caller's, with the key written into it.
    pub fn body(&self) -> Option<&[u8]> {
        self.keying.body.as_deref()
    }

    /// Whether the driver may follow a redirect. Keys and signatures must not travel to another
    /// place, and a write's redirect leaves it in doubt.
    pub fn follows_redirects(&self) -> bool {
        self.attempt.method.is_read() && !self.signs && !self.has_own_key
    }

    /// The latest decision; after [`Step::Finish`], the final one.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    fn age(&self) -> Age {
        Age { elapsed: self.timeline.now.saturating_sub(self.origin), exact: !self.undated }
    }

    fn time_left(&self) -> Option<u64> {
        self.deadline.map(|deadline| deadline.saturating_sub(self.timeline.now))
    }

    /// Ends the call for a reason of our own, leaving the outcome as it is.
    fn give_up(&mut self, cause: Cause, retry_after: Option<u64>) {
        let (action, cause) = match self.attempt.applied {
            true => (Action::Done { replayed: false }, Cause::BodyLost),
            false => (Action::Stop { retry_after: retry_after.map(Duration::from_millis) }, cause),
        };
        self.end_with(action, cause);
    }

    /// Ends the call with a decision that no rule made.
    fn end_with(&mut self, action: Action, cause: Cause) {
        self.conclude(Decision::new(&self.policy, action, cause, self.attempt.clone()));
    }

    fn conclude(&mut self, decision: Decision) {
        let looks = decision.outcome == Outcome::Unknown
            && self.attempt.can_check
            && decision.cause != Cause::Aborted;
        self.phase = if looks { Phase::LastLook } else { Phase::Finished };
        if decision.outcome == Outcome::Applied {
            self.closed = Some(Status::Done);
        }
        self.decision = decision;
    }
}
