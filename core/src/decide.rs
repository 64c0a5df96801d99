//! Judges one attempt: the rule says what the provider advises, and the engine what is safe.

use std::time::Duration;

use crate::clearance::{Age, Assurance, Clearance};
use crate::policy::Findings;
use crate::policy::document::{Advice, Effect, Rule};
use crate::time::{MAX_MS, millis};
use crate::wait::{self, Wait};
use crate::{
    Action, Attempt, Cause, Decision, Details, Doubt, Failure, Misuse, Outcome, Policy, Reply,
    Response, Timestamp,
};

impl Policy {
    /// Says what to do about the response to an attempt, and whether the request took effect.
    ///
    /// ```
    /// use retrywise::{Action, Failure, Method, Outcome, Timestamp, zay};
    ///
    /// let attempt = zay().begin(Method::Post, Timestamp(0));
    /// let decision = zay().decide(Failure::Timeout, attempt.ending(Timestamp(10_000), 0.5))?;
    /// assert!(matches!(decision.action, Action::Retry { .. }));
    ///
    /// // By the next timeout, Zay is about to forget the key.
    /// let decision = zay().decide(Failure::Timeout, decision.next.ending(Timestamp(24_000), 0.5))?;
    /// assert!(matches!(decision.action, Action::Check { .. }));
    /// assert_eq!(decision.outcome, Outcome::Unknown);
    /// # Ok::<(), retrywise::Misuse>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Only for a wrong `attempt`. Nothing in `response` can cause one.
    pub fn decide<'a>(
        &self,
        response: impl Into<Response<'a>>,
        attempt: impl Into<Attempt>,
    ) -> Result<Decision, Misuse> {
        let attempt = attempt.into();
        attempt.validate()?;
        let (now, elapsed) = (attempt.now, attempt.elapsed_ms());
        // With no clock, the waits so far are the least that can have passed.
        let age = Age {
            elapsed: elapsed.unwrap_or(millis(attempt.sent_after)),
            exact: elapsed.is_some(),
        };
        let mut decision = self.judge(&response.into(), attempt, age);
        decision.carry_time(now, age);
        Ok(decision)
    }

    /// The decision is filled in where it lies, since each move of it costs a wasm caller a `memcpy`.
    #[inline(always)]
    pub(crate) fn judge(&self, response: &Response, attempt: Attempt, age: Age) -> Decision {
        let mut decision = Decision::new(self, Action::Fix, Cause::Rejected, attempt);
        let delay = self.weigh(response, age, &mut decision);
        let next = &mut decision.next;
        (next.number, next.last_delay) =
            (next.number.saturating_add(1), Duration::from_millis(delay));
        (next.now, next.random) = (None, 0.0);
        decision
    }

    /// Settles `decision` on the attempt in its `next`, and returns how long any later send must wait.
    fn weigh(&self, response: &Response, age: Age, decision: &mut Decision) -> u64 {
        let attempt = &mut decision.next;
        if attempt.number == 1 && attempt.doubt == Doubt::Unstated {
            attempt.doubt = Doubt::None;
        }
        let mut response = response;
        if let Response::Reply(reply) = response
            && (reply.is_success() || reply.status == 304 && attempt.method.is_read())
        {
            attempt.applied = true;
            if !reply.cut_off {
                decision.action = Action::Done { replayed: self.is_replayed(reply) };
                (decision.cause, decision.outcome) = (Cause::Success, Outcome::Applied);
                return 0;
            }
            response = &Response::Failed(Failure::Connection);
        }

        let mut findings = None;
        let matched = self.find_rule(response, attempt, &mut findings);
        let rule = matched.map(|(_, rule)| rule);
        let effect = rule.map_or(Effect::unexplained(response), |rule| rule.effect);
        // A 429 turns a send away, so the only doubt that it can raise is about one running now.
        let turned_away = matches!(response, Response::Reply(Reply { status: 429, .. }));
        let first_doubt =
            effect == Effect::Possible && !matches!(attempt.doubt, Doubt::Since { .. });
        attempt.note(effect, age);

        let asked = match response {
            Response::Reply(reply) => {
                wait::requested(&self.document().waits, reply.headers, attempt.now)
            }
            Response::Failed(_) => None,
        };
        let asked = asked.or(rule.and_then(|rule| rule.default_wait_ms).map(Wait::Ms));
        let assurance = match rule {
            Some(rule) if rule.safe_to_resend.contains(&attempt.method) => Assurance::Documented,
            _ if effect == Effect::Running || turned_away && first_doubt => Assurance::KeyHeld,
            _ => Assurance::None,
        };
        let delay;
        (decision.action, decision.cause, delay) =
            Case { policy: self, attempt, age, asked, assurance }.ruling(rule);
        (decision.asked_ms, decision.assurance) = (asked.and_then(Wait::ms), assurance);
        decision.outcome = Outcome::before(attempt);
        if attempt.applied && matches!(decision.action, Action::Stop { .. } | Action::Fix) {
            (decision.action, decision.cause) = (Action::Done { replayed: false }, Cause::BodyLost);
            return 0;
        }

        decision.rule_index = matched.map(|(index, _)| index);
        if let (Response::Reply(reply), Some(rule)) = (response, rule)
            && rule.action != Advice::Retry
        {
            let keyed = self.key_placement(attempt.method).is_some();
            decision.new_key = rule.new_key && keyed && decision.outcome == Outcome::NotApplied;
            decision.details = self.details(reply, rule, findings, attempt.now);
        }
        delay
    }

    fn is_replayed(&self, reply: &Reply) -> bool {
        let header = self.replay().and_then(|replay| replay.header.as_deref());
        let value = header.and_then(|name| reply.headers.first(name));
        value.is_some_and(|value| value.eq_ignore_ascii_case(b"true"))
    }

    fn details(
        &self,
        reply: &Reply,
        rule: &Rule,
        findings: Option<Findings>,
        now: Option<Timestamp>,
    ) -> Details {
        let clock_offset = now.filter(|_| rule.clock_sensitive).and_then(|ours| {
            Some(wait::server_time(reply.headers, now)? as i64 - ours.ms() as i64)
        });
        Details::extract(findings.unwrap_or_else(|| self.examine(reply)), reply.body, clock_offset)
    }
}

impl Effect {
    fn unexplained(response: &Response) -> Self {
        match response {
            Response::Failed(Failure::Unsent) => Self::None,
            Response::Failed(_) => Self::Possible,
            Response::Reply(_) => Self::Unreplayed,
        }
    }
}

impl Attempt {
    /// Adds what this send may have done. Doubt only ever grows.
    pub(crate) fn note(&mut self, effect: Effect, age: Age) {
        if effect == Effect::None || self.method.is_read() {
            return;
        }
        let (after, running, unreplayed) = match self.doubt {
            Doubt::Since { after, running, unreplayed } => (after, running, unreplayed),
            Doubt::None => (self.sent_after.min(Duration::from_millis(age.elapsed)), false, false),
            Doubt::Unstated => (Duration::ZERO, false, false),
        };
        self.doubt = Doubt::Since {
            after,
            running: running || effect == Effect::Running,
            unreplayed: unreplayed || effect == Effect::Unreplayed,
        };
    }
}

impl Decision {
    /// Gives `next` the time, as far as it is known.
    fn carry_time(&mut self, now: Option<Timestamp>, age: Age) {
        let Self { next, action, .. } = self;
        let delay = if matches!(action, Action::Stop { .. }) { 0 } else { millis(next.last_delay) };
        next.sent_after = Duration::from_millis((age.elapsed + delay).min(MAX_MS));
        if age.exact {
            // Anchoring afresh keeps later time counting after the clock has stepped back.
            next.started_at = now.and_then(|now| now.ms().checked_sub(age.elapsed)).map(Timestamp);
            // With no anchor, the figure would leave out the next attempt's own time.
            next.elapsed = next.started_at.map(|_| next.sent_after);
        } else if let Action::Retry { valid_for, .. }
        | Action::Wait { valid_for, .. }
        | Action::Check { valid_for, .. } = action
        {
            *valid_for = None;
        }
    }
}

/// A failed attempt, with its effect noted.
struct Case<'a> {
    policy: &'a Policy,
    attempt: &'a Attempt,
    age: Age,
    asked: Option<Wait>,
    assurance: Assurance,
}

impl Case<'_> {
    /// The action, why, and how long any later send must wait.
    fn ruling(&self, rule: Option<&Rule>) -> (Action, Cause, u64) {
        let Self { policy, attempt, .. } = *self;
        let asked = self.asked.and_then(Wait::ms);
        let floor = asked.unwrap_or(0);
        let stop = |cause, delay| {
            (Action::Stop { retry_after: asked.map(Duration::from_millis) }, cause, delay)
        };

        let Some(rule) = rule else { return stop(Cause::Unrecognised, floor) };
        let in_doubt = matches!(attempt.doubt, Doubt::Since { .. }) && !attempt.is_repeatable();
        match rule.action {
            Advice::Stop => return stop(Cause::Forbidden, floor),
            Advice::Fix if in_doubt => return stop(Cause::RejectedInDoubt, floor),
            Advice::Fix => return (Action::Fix, Cause::Rejected, 0),
            Advice::Retry => {}
        }

        let backoff = rule.backoff.as_ref().unwrap_or(policy.backoff());
        let (plain, limit) = (backoff.plain(attempt.number), policy.wait_allowed(attempt));
        let least = plain.max(floor);
        if attempt.number >= policy.attempts_allowed(attempt) {
            return stop(Cause::AttemptsExhausted, least);
        } else if self.asked == Some(Wait::Unmeasured) {
            return stop(Cause::WaitUnmeasured, least);
        } else if least > limit {
            return stop(Cause::WaitTooLong, least);
        }

        let ms =
            backoff.jittered(plain, floor, millis(attempt.last_delay), attempt.random).min(limit);
        let delay = Duration::from_millis(ms);
        match policy.clearance(attempt, self.assurance, self.age, ms) {
            Clearance::Never => stop(Cause::StillRunning, ms),
            Clearance::IfAbsent { within } => {
                let valid_for = within.map(Duration::from_millis);
                (Action::Check { after: delay, valid_for }, Cause::LookUpFirst, ms)
            }
            Clearance::Send { within } => {
                let valid_for = within.map(Duration::from_millis);
                let action = match asked {
                    Some(_) => Action::Wait { delay, valid_for },
                    None => Action::Retry { delay, valid_for },
                };
                (action, Cause::Resend, ms)
            }
        }
    }
}
