//! Decides whether a failed API call is safe to resend, and says whether it happened.
//!
//! ```
//! use retrywise::{Action, Outcome, weav};
//!
//! let response = http::Response::builder().status(409).body(r#"{"code":4090001}"#)?;
//! let decision = weav().decide(&response, 1)?;
//! assert_eq!((decision.action, decision.outcome), (Action::Fix, Outcome::NotApplied));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Policy`] holds one provider's rules as data. [`Policy::decide`] judges one attempt;
//! [`operation::Operation`] runs a whole call for a driver such as `retrywise-reqwest`. Nothing here
//! does I/O, reads a clock or draws entropy: time and randomness are arguments.
//!
//! # Guarantees
//!
//! 1. A write is resent only when that cannot apply it twice.
//! 2. The [`Outcome`] is honest: nothing lowers `Unknown` to `NotApplied`.
//! 3. Every send has the same key and bytes, and a fresh signature.
//! 4. No resend comes sooner than the server asked.
//! 5. No new key is advised while the outcome is in doubt.
//!
//! They hold while the provider keeps its documented promises, a look-up sees the provider's own
//! writes, and every send is reported.

mod attempt;
mod backoff;
mod cause;
mod clearance;
mod date;
mod decide;
mod decision;
mod details;
mod error;
mod json;
pub mod load;
pub mod operation;
mod policy;
mod response;
pub mod signing;
mod time;
mod wait;
pub mod webhooks;

pub use attempt::{Attempt, Doubt, Method};
pub use cause::Cause;
pub use decision::{Action, Decision, Outcome};
pub use details::{Details, Excerpt};
pub use error::{InvalidDocument, Misuse, Problem};
pub use policy::Policy;
pub use policy::builtin::{
    adyen, anthropic, github, http, http_idempotency_key, openai, paypal, square, stripe, weav, zay,
};
pub use response::{Failure, Headers, Reply, Response};
pub use time::{Moment, Timestamp};

/// The default size limit for a buffered request, a buffered response or a webhook body.
pub const MAX_BODY_BYTES: usize = 32 << 20;
/// The size limit for a policy, scheme, schedule or state document.
pub const MAX_DOCUMENT_BYTES: usize = 1 << 20;
/// How much of an error body is examined.
pub const EXAMINED_BODY_BYTES: usize = 64 << 10;
