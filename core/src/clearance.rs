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
        let Doubt::Since { after, running, unreplayed } = attempt.doubt else {
            return if attempt.applied && !attempt.method.is_read() {
                Clearance::Never
            } else {
                FREE
            };
        };
        let takes_key = self.key_placement(attempt.method).is_some();
        let keyed = takes_key && attempt.keyed != Some(false);
        let documented = assurance == Assurance::Documented && keyed == takes_key;
        // Once it has been applied, only a stored response is worth another send.
        if attempt.method.is_read() || !attempt.applied && (attempt.is_repeatable() || documented) {
            return FREE;
        }

        let replay = self.replay().filter(|_| keyed);
        let usable = replay.and_then(|replay| {
            Some(replay.window(attempt.path.as_deref())?.saturating_sub(replay.margin()))
        });
        let spent = age.elapsed.saturating_sub(millis(after));
        let closed = usable.is_some_and(|usable| spent + delay > usable);
        let open = !closed
            && (keyed && assurance == Assurance::KeyHeld
                || usable.is_some_and(|usable| age.exact || usable >= self.longest_call(attempt)));
        let within = usable.filter(|_| open).map(|usable| usable - spent);

        let look_first = attempt.can_check
            && replay.is_some_and(|replay| replay.look_up_first.contains(&attempt.method));
        match () {
            () if open && !unreplayed && (attempt.applied || !look_first) => {
                Clearance::Send { within }
            }
            // A look-up cannot see a send that is still running.
            () if attempt.applied || running && closed => Clearance::Never,
            () => Clearance::IfAbsent { within: within.filter(|_| running) },
        }
    }

    /// A window longer than this holds for a whole ordinary call, so the elapsed time need not be known.
    fn longest_call(&self, attempt: &Attempt) -> u64 {
        let round = millis(self.timeout()) + millis(self.patience());
        round.saturating_mul(self.attempts_allowed(attempt))
    }
}
