//! When a webhook is sent again, and what a sender must keep between attempts.
//!
//! ```
//! use std::time::Duration;
//! use retrywise::{Action, Reply, weav};
//!
//! let schedule = weav().webhooks().unwrap();
//! assert_eq!(schedule.slots().count(), 18);
//! let decision = schedule.decide(Reply::status(500), 1)?;
//! assert_eq!(decision.action, Action::Retry { delay: Duration::from_secs(120), valid_for: None });
//! # Ok::<(), retrywise::Misuse>(())
//! ```

mod delivery;
mod document;
mod schedule;
mod target;

pub use delivery::{Delivery, DeliveryStatus, RECORDED_REPLY_BYTES};
pub(crate) use document::ScheduleDocument;
pub use schedule::{Arrival, DeliveryAttempt, DeliveryDecision, Schedule, Slot, Verdict};
pub use target::{Refusal, Targets};
