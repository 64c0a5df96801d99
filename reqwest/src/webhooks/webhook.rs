//! What a sender takes and gives.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use retrywise::webhooks::{Delivery, DeliveryDecision};
use retrywise::{Failure, Timestamp};

/// One event, bound for one endpoint. Its `Debug` output has no URL, header or body in it.
#[derive(Clone)]
pub struct Webhook<'a> {
    /// The endpoint.
    pub url: &'a str,
    /// The event's id, the same for every attempt.
    pub id: &'a str,
    /// The event, already serialised.
    pub body: Bytes,
    /// More headers. The content type is JSON unless it is set here.
    pub headers: HeaderMap,
    /// From the last attempt; none for the first.
    pub state: Option<Delivery>,
    /// Send now, even if the delivery is over or not yet due. The count continues.
    pub repost: bool,
}

impl<'a> Webhook<'a> {
    /// An event that has had no attempt yet.
    pub fn new(url: &'a str, id: &'a str, body: impl Into<Bytes>) -> Self {
        Self { url, id, body: body.into(), headers: HeaderMap::new(), state: None, repost: false }
    }
}

impl fmt::Debug for Webhook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Webhook")
            .field("id", &self.id)
            .field("state", &self.state)
            .field("repost", &self.repost)
            .finish_non_exhaustive()
    }
}

/// Where a delivery stands after [`Sender::deliver`](super::Sender::deliver).
#[derive(Clone, Debug)]
#[must_use = "store `state`, and deliver again when it is due"]
#[non_exhaustive]
pub struct DeliveryReport {
    /// Whether to send it again, and when.
    pub decision: DeliveryDecision,
    /// The state for the next attempt.
    pub state: Delivery,
    /// None if nothing was sent: it was not due, was already over, or the endpoint was refused.
    pub record: Option<DeliveryRecord>,
}

/// One attempt at a delivery.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeliveryRecord {
    /// The first is 1, and a repost continues the count.
    pub attempt: u64,
    /// When it was signed and sent.
    pub sent_at: Timestamp,
    /// How long the status took to come.
    pub duration: Duration,
    /// The status, or why none came.
    pub status: Result<StatusCode, Failure>,
    /// The first 2 KB of the reply.
    pub reply: String,
}
