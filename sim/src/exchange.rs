//! One send: through the network, the provider's key store and its ledger, and back.

use retrywise::{Failure, Headers};

use crate::model::{Document, Reply};
use crate::{Fault, FaultKind, Loss};

/// How long a message takes, one way, when nothing delays it.
pub(crate) const TRANSIT_MS: u64 = 50;

/// What the provider remembers under a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    /// Until then, the request is in flight.
    pub(crate) ready_at: u64,
    pub(crate) expires_at: u64,
    /// Which server error it replays, if not the success.
    pub(crate) error: Option<usize>,
}

/// A request as it leaves the client.
pub(crate) struct Send {
    pub(crate) at: u64,
    pub(crate) timeout: u64,
    /// It carries a key where the provider looks for one.
    pub(crate) keyed: bool,
    /// That key was first used for a different request.
    pub(crate) differs: bool,
    pub(crate) fault: Fault,
}

/// A reply as the provider sends it.
#[derive(Clone, Copy)]
pub(crate) struct Answer<'a> {
    pub(crate) reply: &'a Reply,
    pub(crate) replayed: bool,
    /// A header to set to `true`.
    marker: Option<&'a str>,
}

/// The provider ran the request, rather than answer from its key store or turn it away.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub(crate) until: u64,
    pub(crate) commits: bool,
    /// It fails, and the key is then free for another run.
    pub(crate) frees_key: bool,
    pub(crate) record: Option<Record>,
}

pub(crate) struct Exchange<'a> {
    pub(crate) arrives_at: u64,
    pub(crate) work: Option<Work>,
    /// What the provider answered, whether or not the client hears it.
    pub(crate) answer: Option<Answer<'a>>,
    pub(crate) seen: Result<Answer<'a>, Failure>,
    pub(crate) ends_at: u64,
}

impl Document {
    /// The one definition of what a fault does, for the simulator, the prover and the fake.
    pub(crate) fn exchange(&self, send: &Send, record: Option<Record>) -> Exchange<'_> {
        let Send { at, timeout, fault, .. } = *send;
        let transit = match fault.kind {
            FaultKind::LateRequest => fault.duration_ms(self),
            _ => TRANSIT_MS,
        };
        let gives_up_after = match fault.loss() {
            Some(Loss::Connection) => (transit + TRANSIT_MS).min(timeout),
            _ => timeout,
        };
        let arrives_at = at + transit;
        // Hanging up does not call back a request that is on its way.
        let arrives = !matches!(fault.kind, FaultKind::Unsent | FaultKind::LostRequest);
        let served = arrives.then(|| self.serve(send, arrives_at, record));
        let (answer, work) = (served.map(|(answer, _)| answer), served.and_then(|(_, work)| work));

        let back_at = work.map_or(arrives_at, |work| work.until) + TRANSIT_MS;
        let (seen, ends_at) = match (answer, fault.loss()) {
            _ if fault.kind == FaultKind::Unsent => (Err(Failure::Unsent), at + TRANSIT_MS),
            (Some(answer), None) if back_at <= at + timeout => (Ok(answer), back_at),
            _ if gives_up_after < timeout => (Err(Failure::Connection), at + gives_up_after),
            _ => (Err(Failure::Timeout), at + timeout),
        };
        Exchange { arrives_at, work, answer, seen, ends_at }
    }

    fn serve(&self, send: &Send, now: u64, record: Option<Record>) -> (Answer<'_>, Option<Work>) {
        let Send { fault, .. } = send;
        let failure = fault.kind.replies(self).get(fault.variant);
        let stored = self.answer_from_store(send, now, record);
        match (failure, stored) {
            (Some(reply), _)
                if matches!(fault.kind, FaultKind::RateLimit | FaultKind::Rejection) =>
            {
                (reply.into(), None)
            }
            // Whatever the key store would have said, something in front of it can fail.
            (Some(reply), Some(_)) => (reply.into(), None),
            (None, Some(stored)) => (stored, None),
            (_, None) => {
                (failure.unwrap_or(&self.replies.success).into(), Some(self.run(send, now)))
            }
        }
    }

    pub(crate) fn answer_from_store(
        &self,
        send: &Send,
        now: u64,
        record: Option<Record>,
    ) -> Option<Answer<'_>> {
        let idempotency = self.idempotency.as_ref().filter(|_| send.keyed)?;
        let record = record.filter(|record| now < record.expires_at)?;
        if let Some(refusal) = idempotency.key_reused.as_ref().filter(|_| send.differs) {
            return Some(refusal.into());
        }
        if now < record.ready_at {
            return idempotency.in_flight.as_ref().map(Answer::from);
        }
        let error = record.error.and_then(|variant| self.replies.server_errors.get(variant));
        let (reply, marker) =
            (error.unwrap_or(&self.replies.success), idempotency.replayed_header.as_deref());
        Some(Answer { reply, replayed: true, marker })
    }

    fn run(&self, Send { fault, keyed, .. }: &Send, now: u64) -> Work {
        let takes = if fault.kind == FaultKind::LateRequest { 0 } else { fault.duration_ms(self) };
        let until = now + takes;
        let commits = fault.kind != FaultKind::ErrorBeforeCommit;
        // Where a commit cannot fail, the 5xx comes from a gateway, and the success is stored.
        let fails = !commits || fault.kind == FaultKind::ErrorAfterCommit && self.commit_then_fail;

        let idempotency = self.idempotency.as_ref().filter(|_| *keyed);
        let frees_key = fails && idempotency.is_some_and(|keys| !keys.stores_errors);
        let record = idempotency.map(|keys| Record {
            ready_at: until,
            expires_at: now + if frees_key { keys.window_ms.min(takes) } else { keys.window_ms },
            error: fails.then_some(fault.variant),
        });
        Work { until, commits, frees_key, record: record.filter(|record| record.expires_at > now) }
    }
}

impl<'a> From<&'a Reply> for Answer<'a> {
    fn from(reply: &'a Reply) -> Self {
        Self { reply, replayed: false, marker: None }
    }
}

impl<'a> Answer<'a> {
    pub(crate) fn headers(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let own = self.reply.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        own.chain(self.marker.map(|name| (name, "true")))
    }

    /// Half of the body, if it is cut off.
    pub(crate) fn body(self, cut_off: bool) -> &'a [u8] {
        let body = self.reply.body.as_slice();
        if cut_off { body.split_at(body.len() / 2).0 } else { body }
    }
}

impl Headers for Answer<'_> {
    fn for_each_value<'a>(&'a self, name: &str, visit: &mut dyn FnMut(&'a [u8])) {
        let named = self.headers().filter(|(found, _)| found.eq_ignore_ascii_case(name));
        named.for_each(|(_, value)| visit(value.as_bytes()));
    }
}
