//! The way to each send: wait, look up, pass the governor, save, sign, and check once more.

use std::time::Duration;

use super::{Finding, Operation, Phase, Step};
use crate::clearance::Clearance;
use crate::load::Governor;
use crate::time::MAX_TIMER_MS;
use crate::{Action, Cause, Failure, Moment};

/// Look-ups before one send, counting those that were inconclusive or went stale.
pub(super) const MAX_LOOK_UPS: u64 = 4;
/// How long "absent" is believed. A slow send may take effect, and its key expire, after the look-up.
const ABSENT_FOR_MS: u64 = 5000;

impl Operation {
    /// The next step. Polling again means that a sleep, save or sign has completed; a send or
    /// look-up that was never reported counts as lost.
    pub fn poll(&mut self, governor: &mut Governor, now: Moment) -> Step {
        self.tick(now);
        let shared_now = governor.clock(now);
        if let Some(account) = governor.account.as_mut().filter(|_| !self.counted) {
            account.earn(shared_now);
            self.counted = true;
        }
        loop {
            if std::mem::take(&mut self.unsaved_news) && self.saves {
                return Step::Save { timeout: self.hook_timeout() };
            }
            let step = match self.phase {
                Phase::Recover => self.recover(now),
                Phase::Due => self.wait(),
                Phase::Clear => self.clear(),
                Phase::Admit => self.admit(governor, shared_now),
                Phase::Sign => {
                    self.phase = Phase::Launch;
                    self.signs.then(|| Step::Sign { timeout: self.hook_timeout() })
                }
                Phase::Launch => self.launch(),
                Phase::LastLook => self.look_up(Phase::LookingLast, self.timeout),
                Phase::Finished => Some(Step::Finish),
                Phase::Sending => {
                    let _ = self.handle_response(Failure::Connection, governor, now);
                    None
                }
                Phase::LookingUp | Phase::LookingLast => {
                    self.handle_look_up(Finding::Inconclusive, now);
                    None
                }
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    /// A finished sleep counts in full, whatever the clocks say.
    pub(super) fn tick(&mut self, now: Moment) {
        self.timeline.now = self.timeline.advance(now).max(std::mem::take(&mut self.wake_at));
    }

    fn recover(&mut self, now: Moment) -> Option<Step> {
        self.judge(&Failure::Connection.into(), now);
        self.round.unpaid = false;
        None
    }

    fn wait(&mut self) -> Option<Step> {
        let wait = self.not_before.saturating_sub(self.timeline.now);
        // Before any reply, a wait can only have come from a stored state.
        let asked = self
            .decision
            .asked_ms
            .or((self.decision.rule_index.is_none() && wait > 0).then_some(wait));
        if self.attempt.number > self.policy.attempts_allowed(&self.attempt) {
            self.give_up(Cause::AttemptsExhausted, asked);
        } else if wait > self.policy.wait_allowed(&self.attempt) {
            self.give_up(Cause::WaitTooLong, asked);
        } else if self.time_left().is_some_and(|left| left <= wait) {
            self.give_up(Cause::Deadline, asked);
        } else {
            self.phase = Phase::Clear;
            return self.sleep(wait);
        }
        None
    }

    fn sleep(&mut self, ms: u64) -> Option<Step> {
        (ms > 0).then(|| {
            self.wake_at = self.timeline.now + ms;
            Step::Sleep(Duration::from_millis(ms))
        })
    }

    /// The clearance for a send that starts now, with a fresh "absent" counted in.
    fn clearance(&self) -> Clearance {
        let absent = self.round.absent_at.is_some_and(|at| self.timeline.now - at <= ABSENT_FOR_MS);
        match self.policy.clearance(&self.attempt, self.assurance, self.age(), 0) {
            Clearance::IfAbsent { within } if absent => Clearance::Send { within },
            clearance => clearance,
        }
    }

    fn clear(&mut self) -> Option<Step> {
        match self.clearance() {
            _ if self.time_left() == Some(0) => self.give_up(Cause::Deadline, None),
            Clearance::Send { .. } => self.phase = Phase::Admit,
            Clearance::Never => self.give_up(Cause::StillRunning, None),
            Clearance::IfAbsent { within } if !self.attempt.can_check => {
                let action = Action::Check {
                    after: Duration::ZERO,
                    valid_for: within.map(Duration::from_millis),
                };
                self.end_with(action, Cause::LookUpFirst);
            }
            Clearance::IfAbsent { .. } if self.round.look_ups >= MAX_LOOK_UPS => {
                self.give_up(Cause::CheckInconclusive, None);
            }
            Clearance::IfAbsent { .. } => {
                return self.look_up(Phase::LookingUp, self.attempt_timeout());
            }
        }
        None
    }

    fn look_up(&mut self, phase: Phase, timeout: u64) -> Option<Step> {
        self.phase = phase;
        self.round.look_ups += 1;
        Some(Step::LookUp { timeout: Duration::from_millis(timeout) })
    }

    fn admit(&mut self, governor: &mut Governor, shared_now: u64) -> Option<Step> {
        if !self.pay(governor, shared_now) {
            return None;
        }
        if let Some(pacer) = &mut governor.pacer {
            let cool_until = pacer.cool_until(&self.resource);
            if cool_until > shared_now.max(self.cooled_until) {
                // Any place that was booked will have passed by then.
                (self.cooled_until, self.round.booked) = (cool_until, false);
                self.decision.asked_ms = Some(cool_until - shared_now);
                self.not_before = self.timeline.now + (cool_until - shared_now);
                self.phase = Phase::Due;
                return None;
            }
            if !std::mem::replace(&mut self.round.booked, true) {
                let patience = self.time_left().unwrap_or(MAX_TIMER_MS).min(MAX_TIMER_MS);
                let Some(wait) = pacer.book(&self.resource, shared_now, patience) else {
                    self.give_up(Cause::Deadline, None);
                    return None;
                };
                self.phase = Phase::Clear;
                return self.sleep(wait);
            }
        }
        if let Some(circuit) = governor.circuit.as_mut().filter(|_| !self.round.admitted)
            && let Err(open_for) = circuit.admit(shared_now, self.timeout)
        {
            self.give_up(Cause::CircuitOpen, Some(open_for));
            return None;
        }
        self.round.admitted = true;
        self.phase = Phase::Sign;
        self.saves.then(|| Step::Save { timeout: self.hook_timeout() })
    }

    /// Charges a retry to the budget, or gives up.
    pub(super) fn pay(&mut self, governor: &mut Governor, shared_now: u64) -> bool {
        let unpaid = std::mem::take(&mut self.round.unpaid);
        let paid = !unpaid
            || governor.account.as_mut().is_none_or(|account| account.try_spend(shared_now));
        if !paid {
            self.give_up(Cause::BudgetExhausted, self.decision.asked_ms);
        }
        paid
    }

    /// Hooks take time, so safety is tested last.
    fn launch(&mut self) -> Option<Step> {
        let (Clearance::Send { within }, 1..) = (self.clearance(), self.attempt_timeout()) else {
            self.phase = Phase::Clear;
            return None;
        };
        let margin = self.policy.replay().map_or(0, |replay| replay.margin());
        let timeout = self.attempt_timeout().min(within.map_or(u64::MAX, |within| within + margin));
        self.attempt.sent_after = Duration::from_millis(self.age().elapsed);
        self.phase = Phase::Sending;
        Some(Step::Send { number: self.attempt.number, timeout: Duration::from_millis(timeout) })
    }

    fn attempt_timeout(&self) -> u64 {
        self.timeout.min(self.time_left().unwrap_or(u64::MAX))
    }

    fn hook_timeout(&self) -> Option<Duration> {
        self.time_left().map(|left| Duration::from_millis(left.min(MAX_TIMER_MS)))
    }
}
