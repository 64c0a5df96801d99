//! The named types that cross to another language, where the core has no public type of that shape.
//!
//! They live here so that they can be tested natively, and so that `cargo xtask types` can write
//! their TypeScript. They are no part of the Rust API, and may change in any release.

mod facts;
pub(crate) mod given;
mod operation;
mod policy;
mod problem;
#[cfg(feature = "schema")]
mod schemas;
mod settings;
mod webhooks;

pub use facts::{PolicyFacts, ReplyNeeds, ScheduleFacts, SchemeFacts, SizeLimits};
pub use given::{Given, Value};
pub use operation::Step;
pub use policy::read_policy;
pub use problem::Problem;
#[cfg(feature = "schema")]
pub use schemas::{add_documents, add_results, add_settings};
pub use settings::{BreakerSettings, BudgetSettings, PacingSettings};
pub use webhooks::{Arrival, DeliveryDecision, DeliveryUpdate, Slot};
