//! All that one operation happens in: the time, the provider's state, the audit and the log.

use retrywise::operation::Finding;
use retrywise::{Decision, Failure, Outcome};

use crate::audit::Audit;
use crate::exchange::{Answer, Record, Send, TRANSIT_MS, Work};
use crate::{Event, EventKind, Fault, FaultKind, Guarantee, Ruling, Scenario, VirtualClock, story};

/// The earliest commit, which may lie ahead.
#[derive(Clone, Copy)]
struct Commit {
    at: u64,
    frees_key: bool,
}

#[derive(Clone)]
pub(crate) struct World<'a> {
    pub(crate) scenario: &'a Scenario<'a>,
    pub(crate) clock: VirtualClock,
    pub(crate) audit: Audit,
    pub(crate) sends: u64,
    pub(crate) look_ups: u64,
    /// Those still to come from a running send included.
    pub(crate) commits: u64,
    /// A running send committed and failed between an absent look-up and the resend's arrival.
    pub(crate) raced: bool,
    pub(crate) record: Option<Record>,
    /// When the last running send ends.
    pub(crate) busy_until: u64,
    first_commit: Option<Commit>,
    /// Since the last send.
    saw_absent: bool,
    look_ups_fail_until: u64,
    log: Option<Vec<Event>>,
}

impl<'a> World<'a> {
    pub(crate) fn new(scenario: &'a Scenario<'a>) -> Self {
        Self {
            scenario,
            clock: VirtualClock::default(),
            audit: Audit::default(),
            sends: 0,
            look_ups: 0,
            commits: 0,
            raced: false,
            record: None,
            busy_until: 0,
            first_commit: None,
            saw_absent: false,
            look_ups_fail_until: 0,
            log: None,
        }
    }

    pub(crate) fn logged(self) -> Self {
        Self { log: Some(Vec::new()), ..self }
    }

    pub(crate) fn now(&self) -> u64 {
        self.clock.ms()
    }

    /// Sends the request, and moves on to when the client learns how that went.
    pub(crate) fn send(&mut self, send: &Send) -> Result<Answer<'a>, Failure> {
        let patient = send.at >= self.audit.asked_until;
        let too_soon = "A send came sooner than the provider asked.";
        self.audit.require(patient, Guarantee::NeverSooner, too_soon);

        self.sends += 1;
        let exchange = self.scenario.model.exchange(send, self.record);
        let (number, answered) = (self.sends, exchange.answer.map(|answer| answer.reply.status));
        self.note(send.at, exchange.ends_at, || EventKind::Send {
            number,
            fault: send.fault,
            answered,
        });
        if let Some(work) = exchange.work {
            self.run(work, exchange.arrives_at);
        }
        self.saw_absent = false;
        self.clock.sleep_ms(exchange.ends_at - send.at);
        if let Ok(answer) = exchange.seen {
            self.audit.asked_until = self.now() + answer.reply.asked_ms();
        }
        exchange.seen
    }

    fn run(&mut self, work: Work, arrives_at: u64) {
        let number = self.sends;
        self.busy_until = self.busy_until.max(work.until);
        if let Some(record) = work.record {
            self.record = Some(record);
            self.note(arrives_at, record.expires_at, || EventKind::Window { number });
        }
        if !work.commits {
            return;
        }
        self.raced |= self.saw_absent
            && self.first_commit.is_some_and(|first| first.frees_key && first.at <= arrives_at);
        if self.first_commit.is_none_or(|first| work.until < first.at) {
            self.first_commit = Some(Commit { at: work.until, frees_key: work.frees_key });
        }
        self.commits += 1;
        let harmless = self.commits == 1 || self.scenario.is_repeatable();
        self.audit.require(harmless, Guarantee::NeverTwice, "The write took effect twice.");
        self.note(work.until, work.until, || EventKind::Commit { number, duplicate: false });
    }

    pub(crate) fn look_up(&mut self, timeout: u64, outage: Option<Fault>) -> Finding {
        if let Some(outage) = outage {
            self.look_ups_fail_until = self.now() + outage.duration_ms(self.scenario.model) + 1;
        }
        let finding = if self.now() < self.look_ups_fail_until || timeout < 2 * TRANSIT_MS {
            Finding::Inconclusive
        } else if self.has_committed(self.now() + TRANSIT_MS) {
            Finding::Found
        } else {
            Finding::Absent
        };
        self.look_ups += 1;
        self.saw_absent = finding == Finding::Absent;
        self.spend(timeout.min(2 * TRANSIT_MS), EventKind::LookUp { finding });
        finding
    }

    /// Lets the time of a crash or a pause go by.
    pub(crate) fn interrupt(&mut self, fault: Fault) {
        let crashes = fault.kind == FaultKind::Crash;
        self.audit.knows_applied &= !crashes;
        let kind = if crashes { EventKind::Crash } else { EventKind::Pause };
        self.spend(fault.duration_ms(self.scenario.model), kind);
    }

    pub(crate) fn spend(&mut self, ms: u64, kind: EventKind) {
        self.note(self.now(), self.now() + ms, || kind);
        self.clock.sleep_ms(ms);
    }

    /// Notes what the client saw of the last send, and audits its decision.
    pub(crate) fn hear(&mut self, seen: Result<Answer, Failure>, decision: Option<&Decision>) {
        let number = self.sends;
        self.note(self.now(), self.now(), || EventKind::Reply {
            number,
            status: seen.ok().map(|answer| answer.reply.status),
            error: seen.err(),
            replayed: seen.is_ok_and(|answer| answer.replayed),
            decision: decision.map(Ruling::from),
        });
        if let Some(decision) = decision {
            self.judge(decision.outcome, decision.new_key);
        }
    }

    pub(crate) fn end(&mut self, outcome: Outcome, decision: Option<&Decision>) {
        self.judge(outcome, decision.is_some_and(|decision| decision.new_key));
        self.note(self.now(), self.now(), || EventKind::End {
            outcome,
            decision: decision.map(Ruling::from),
        });
    }

    fn judge(&mut self, outcome: Outcome, new_key: bool) {
        self.audit.claim(outcome, self.has_committed(self.now()), self.commits > 0);
        let sound = !new_key || outcome == Outcome::NotApplied && self.commits == 0;
        let message = "A new key was advised for a write that may have taken effect.";
        self.audit.require(sound, Guarantee::NoNewKeyInDoubt, message);
    }

    fn has_committed(&self, by: u64) -> bool {
        self.first_commit.is_some_and(|first| first.at <= by)
    }

    fn note(&mut self, at_ms: u64, end_ms: u64, kind: impl FnOnce() -> EventKind) {
        if let Some(log) = &mut self.log {
            log.push(Event { at_ms, end_ms, kind: kind(), text: String::new() });
        }
    }

    /// The log in order of time. Only now is it known which commit came first.
    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        let (mut events, mut committed) = (self.log.take().unwrap_or_default(), false);
        events.sort_by_key(|event| event.at_ms);
        for event in &mut events {
            if let EventKind::Commit { duplicate, .. } = &mut event.kind {
                *duplicate = std::mem::replace(&mut committed, true);
            }
            event.text = story::describe(&event.kind, event.end_ms - event.at_ms);
        }
        events
    }

    /// All that can bear on what happens next, with times counted from now.
    pub(crate) fn outlook(&self) -> [u64; 12] {
        let ahead = |time: u64| time.saturating_sub(self.now());
        let record = self.record.filter(|record| record.expires_at > self.now());
        [
            record.map_or(0, |record| ahead(record.expires_at)),
            record.map_or(0, |record| ahead(record.ready_at)),
            record.and_then(|record| record.error).map_or(0, |variant| variant as u64 + 1),
            self.commits.min(1),
            self.first_commit.map_or(0, |first| ahead(first.at)),
            self.first_commit.is_some_and(|first| first.frees_key).into(),
            self.saw_absent.into(),
            ahead(self.busy_until),
            ahead(self.look_ups_fail_until),
            ahead(self.audit.asked_until),
            self.audit.doubted.into(),
            self.audit.knows_applied.into(),
        ]
    }
}
