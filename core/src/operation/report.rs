//! What a driver reports back.

use super::poll::MAX_LOOK_UPS;
use super::state::Status;
use super::{Finding, Interruption, Operation, Phase, Round};
use crate::load::Governor;
use crate::policy::document::Effect;
use crate::time::{MAX_MS, millis};
use crate::{Action, Cause, Decision, Doubt, Failure, Moment, Response};

impl Operation {
    /// Reports the end of a [`Step::Send`](super::Step::Send), and returns the decision on it.
    pub fn handle_response<'a>(
        &mut self,
        response: impl Into<Response<'a>>,
        governor: &mut Governor,
        now: Moment,
    ) -> &Decision {
        if self.phase != Phase::Sending {
            return &self.decision;
        }
        let (response, shared_now) = (response.into(), governor.clock(now));
        self.tick(now);
        self.judge(&response, now);

        let status = match response {
            Response::Reply(reply) => Some(reply.status),
            Response::Failed(_) => None,
        };
        if let Some(circuit) = &mut governor.circuit {
            circuit.record(status.is_none_or(|status| status >= 500), shared_now);
        }
        // An in-flight 429 is about one key, not the resource.
        let limited = status == Some(429)
            && self.decision.matched().is_none_or(|rule| rule.effect != Effect::Running);
        if let (Some(pacer), Some(asked), true) =
            (&mut governor.pacer, self.decision.asked_ms, limited)
        {
            self.cooled_until = shared_now + asked;
            pacer.cool_down(&self.resource, self.cooled_until);
        }
        // A check is charged later, so that the budget never holds back a look-up.
        if matches!(self.decision.action, Action::Retry { .. } | Action::Wait { .. }) {
            self.pay(governor, shared_now);
        }
        &self.decision
    }

    pub(super) fn judge(&mut self, response: &Response, now: Moment) {
        let kinds = |doubt| match doubt {
            Doubt::Since { running, unreplayed, .. } => (running, unreplayed),
            Doubt::None | Doubt::Unstated => (false, false),
        };
        let attempt = self.attempt.clone().ending(now.wall, now.jitter());
        let decision = self.policy.judge(response, attempt, self.age());
        self.unsaved_news = !decision.next.applied
            && (decision.asked_ms.is_some()
                || kinds(decision.next.doubt) != kinds(self.attempt.doubt));
        self.attempt = decision.next.clone();
        self.assurance = decision.assurance;
        self.not_before = (self.timeline.now + millis(self.attempt.last_delay)).min(MAX_MS);
        self.round = Round { unpaid: true, ..Round::default() };

        self.closed = match (decision.action, decision.cause) {
            (Action::Fix, _) => Some(Status::Fix),
            // A named wait on a refusal is the provider's word that it may be tried again then.
            (_, Cause::Forbidden)
                if decision.asked_ms.is_some() && self.attempt.doubt == Doubt::None =>
            {
                None
            }
            (_, Cause::Forbidden | Cause::Unrecognised | Cause::RejectedInDoubt) => {
                Some(Status::Stop)
            }
            _ => None,
        };
        let goes_on = match decision.action {
            Action::Retry { .. } | Action::Wait { .. } => true,
            Action::Check { .. } => self.attempt.can_check,
            Action::Done { .. } | Action::Fix | Action::Stop { .. } => false,
        };
        if goes_on {
            (self.phase, self.decision) = (Phase::Due, decision);
        } else {
            self.conclude(decision);
        }
    }

    /// Reports the end of a [`Step::LookUp`](super::Step::LookUp).
    pub fn handle_look_up(&mut self, finding: Finding, now: Moment) {
        self.tick(now);
        match (self.phase, finding) {
            (Phase::LookingUp | Phase::LookingLast, Finding::Found) => {
                self.attempt.applied = true;
                self.end_with(Action::Done { replayed: false }, Cause::Found);
            }
            (Phase::LookingLast, _) => self.phase = Phase::Finished,
            (Phase::LookingUp, Finding::Absent) => {
                (self.round.absent_at, self.phase) = (Some(self.timeline.now), Phase::Clear);
            }
            (Phase::LookingUp, Finding::Inconclusive) => {
                let more = self.round.look_ups < MAX_LOOK_UPS;
                let pause = self
                    .policy
                    .backoff()
                    .plain(self.round.look_ups)
                    .min(self.policy.wait_allowed(&self.attempt));
                self.not_before = self.timeline.now + if more { pause } else { 0 };
                self.phase = Phase::Due;
            }
            _ => {}
        }
    }

    /// Reports a step that could not be finished. Nothing more is sent.
    pub fn handle_interruption(&mut self, interruption: Interruption, now: Moment) {
        // A sleep that was cut short does not count in full.
        self.wake_at = 0;
        self.unsaved_news = false;
        self.tick(now);
        let cause = match interruption {
            Interruption::Aborted => Cause::Aborted,
            Interruption::SaveFailed | Interruption::SignFailed if self.time_left() == Some(0) => {
                Cause::Deadline
            }
            Interruption::SaveFailed => Cause::SaveFailed,
            Interruption::SignFailed => Cause::SignFailed,
        };
        match self.phase {
            Phase::LastLook | Phase::LookingLast if cause == Cause::Aborted => {
                self.phase = Phase::Finished
            }
            Phase::LastLook | Phase::LookingLast | Phase::Finished => {}
            Phase::Sending | Phase::Recover => {
                let lost = self.policy.judge(
                    &Failure::Connection.into(),
                    self.attempt.clone(),
                    self.age(),
                );
                self.attempt = lost.next;
                self.assurance = lost.assurance;
                self.give_up(cause, None);
            }
            _ => self.give_up(cause, None),
        }
    }
}
