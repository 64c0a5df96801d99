//! Sends webhooks on a schedule. There is no queue here: store each state, and call again when due.

mod resolver;
mod sender;
mod webhook;

pub use sender::{Sender, SenderBuilder};
pub use webhook::{DeliveryRecord, DeliveryReport, Webhook};
