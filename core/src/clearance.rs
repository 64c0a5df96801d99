//! Never twice: the one place that says whether a request may be sent again.

use serde::{Deserialize, Serialize};

use crate::time::millis;
use crate::{Attempt, Doubt, Policy};

/// What the latest response adds to the case for resending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Assurance {
    None,
    /// The provider has just shown that it holds the key.
    KeyHeld,
    /// The provider documents this resend as safe.
    Documented,
}

/// How old the doubt is when the question is asked.
#[derive(Clone, Copy)]
pub(crate) struct Age {
    /// Time since the first send that we know of.
    pub(crate) elapsed: u64,
    /// False if the true figure may be larger.
    pub(crate) exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clearance {
    /// It may go; `within` this many milliseconds, if it rests on the replay window.
    Send {
        within: Option<u64>,
    },
    /// It may go only once a look-up has found the operation absent.
    IfAbsent {
        within: Option<u64>,
    },
    Never,
}

impl Policy {
    /// Whether `attempt` may be sent, starting `delay` from now.
    pub(crate) fn clearance(
        &self,
        attempt: &Attempt,
        assurance: Assurance,
        age: Age,
        delay: u64,
    ) -> Clearance {
        const FREE: Clearance = Clearance::Send { within: None };
        let Doubt::Since { running, unreplayed, .. } = attempt.doubt else {
            return if attempt.applied && !attempt.method.is_read() {
                Clearance::Never
            } else {
                FREE
            };
        };
        let keyed = self.is_keyed(attempt);
        let documented = assurance == Assurance::Documented
            && (keyed || self.key_placement(attempt.method).is_none());
        // Once it has been applied, only a stored response is worth another send.
        if attempt.method.is_read() || !attempt.applied && (attempt.is_repeatable() || documented) {
            return FREE;
        }

        let left = self.window_left(attempt, age);
        let closed = left.is_some_and(|left| left < delay as i64);
        let outlasts_call = |left: i64| left as u64 >= self.longest_call(attempt);
        let open = !closed
            && (keyed && assurance == Assurance::KeyHeld
                || left.is_some_and(|left| age.exact || outlasts_call(left)));
        let within = left.filter(|_| open).map(|left| left as u64);

        let look_first = attempt.can_check
            && self.replay().is_some_and(|replay| replay.look_up_first.contains(&attempt.method));
        match () {
            () if open && !unreplayed && (attempt.applied || !look_first) => {
                Clearance::Send { within }
            }
            // A look-up cannot see a send that is still running.
            () if attempt.applied || running && closed => Clearance::Never,
            () => Clearance::IfAbsent { within: within.filter(|_| running) },
        }
    }

    /// How much longer a resend may start under the key's cover; negative once that has passed.
    pub(crate) fn window_left(&self, attempt: &Attempt, age: Age) -> Option<i64> {
        let Doubt::Since { after, .. } = attempt.doubt else { return None };
        let replay = self.replay().filter(|_| self.is_keyed(attempt))?;
        let usable = replay.window(attempt.path.as_deref())?.saturating_sub(replay.margin());
        Some(usable as i64 - age.elapsed.saturating_sub(millis(after)) as i64)
    }

    fn is_keyed(&self, attempt: &Attempt) -> bool {
        attempt.keyed != Some(false) && self.key_placement(attempt.method).is_some()
    }

    /// A window longer than this holds for a whole call, so the elapsed time need not be known.
    fn longest_call(&self, attempt: &Attempt) -> u64 {
        let round = millis(self.timeout()) + self.wait_allowed(attempt);
        round.saturating_mul(self.attempts_allowed(attempt))
    }
}
