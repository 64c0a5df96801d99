//! An operation's steps, with their times in milliseconds, and its state before it is sealed.

use serde::Serialize;

use crate::json::{self, Document, Problems};
use crate::operation::{self, Operation, Snapshot, State};
use crate::time::millis;
use crate::{InvalidDocument, Unsettled};

/// What the driver must do next.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Step {
    /// Wait.
    Sleep {
        /// For at least this long.
        ms: u64,
        /// The earlier send that the wait is for, if it is for one.
        #[serde(skip_serializing_if = "Option::is_none")]
        settling: Option<Unsettled>,
    },
    /// Wait for the call that this one follows to end.
    Follow {
        /// After this, stop waiting and poll again.
        #[serde(skip_serializing_if = "Option::is_none")]
        timeout_ms: Option<u64>,
    },
    /// Wait for a turn to send.
    Hold {
        /// The governor wakes the call by this.
        ticket: u64,
        /// After this, stop waiting and poll again.
        timeout_ms: u64,
    },
    /// Compare and set the id's row, and wait for that even after an abort.
    Write {
        /// After this, the store has failed.
        timeout_ms: u64,
    },
    /// Get the id's row.
    Read {
        /// After this, the store has failed.
        timeout_ms: u64,
    },
    /// Look the operation up.
    LookUp {
        /// After this, the look-up is inconclusive.
        timeout_ms: u64,
    },
    /// Store the state, and wait for that even after an abort or the deadline.
    Save {
        /// After this, the save has failed.
        timeout_ms: u64,
        /// The time left before the deadline, when the save may be asked to cancel itself.
        #[serde(skip_serializing_if = "Option::is_none")]
        cancel_after_ms: Option<u64>,
    },
    /// Sign the request afresh.
    Sign {
        /// After this, signing has failed.
        timeout_ms: u64,
    },
    /// Send the request once, now.
    Send {
        /// The attempt's number; the first is 1.
        number: u64,
        /// When to cut the attempt off, its body included.
        timeout_ms: u64,
    },
    /// The call is over.
    Finish,
}

impl Step {
    /// The step that `operation` has just given.
    pub fn of(step: operation::Step, operation: &Operation) -> Self {
        match step {
            operation::Step::Sleep(delay) => {
                Self::Sleep { ms: millis(delay), settling: operation.settling() }
            }
            operation::Step::Follow { timeout } => Self::Follow { timeout_ms: timeout.map(millis) },
            operation::Step::Hold { ticket, timeout } => {
                Self::Hold { ticket: ticket.0, timeout_ms: millis(timeout) }
            }
            operation::Step::Write { timeout } => Self::Write { timeout_ms: millis(timeout) },
            operation::Step::Read { timeout } => Self::Read { timeout_ms: millis(timeout) },
            operation::Step::LookUp { timeout } => Self::LookUp { timeout_ms: millis(timeout) },
            operation::Step::Save { timeout, cancel_after } => Self::Save {
                timeout_ms: millis(timeout),
                cancel_after_ms: cancel_after.map(millis),
            },
            operation::Step::Sign { timeout } => Self::Sign { timeout_ms: millis(timeout) },
            operation::Step::Send { number, timeout } => {
                Self::Send { number, timeout_ms: millis(timeout) }
            }
            operation::Step::Finish => Self::Finish,
        }
    }
}

impl Snapshot {
    /// As text that a binding can hold, with nothing to free, until someone asks for the state.
    #[doc(hidden)]
    pub fn to_json(&self) -> String {
        json::to_text(self)
    }

    /// Reads what [`Self::to_json`] wrote.
    #[doc(hidden)]
    pub fn from_json(text: &str) -> Result<Self, InvalidDocument> {
        Ok(json::load(text)?.0)
    }
}

impl Document for Snapshot {
    const KIND: &'static str = State::KIND;
    const VERSION: u64 = State::VERSION;

    /// It has no checksum until it is sealed.
    fn validate(&self, _: &mut Problems) {}
}
