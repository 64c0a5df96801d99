//! Turns a running operation into stored state, and back.

use std::time::Duration;

use super::state::{DoubtKind, Status, StoredEffect};
use super::{Operation, Phase, Snapshot, State};
use crate::clearance::Assurance;
use crate::time::millis;
use crate::{Action, Cause, Doubt};

/// Machines' clocks may differ by this much before a stored time is no longer believed.
const CLOCK_TOLERANCE_MS: u64 = 1000;

impl Operation {
    /// Where the operation stands, for [`Step::Save`](super::Step::Save) or once it has finished.
    pub fn snapshot(&self) -> Snapshot {
        let wall = |time| self.timeline.to_wall(time).0;
        let (effect, doubt_since_ms, running, unreplayed) = match self.attempt.doubt {
            _ if self.attempt.applied => (StoredEffect::Applied, 0, false, false),
            Doubt::Since { after, running, unreplayed } => {
                (StoredEffect::Possible, wall(self.origin + millis(after)), running, unreplayed)
            }
            Doubt::None | Doubt::Unstated => (StoredEffect::None, 0, false, false),
        };
        let doubts = [
            (running, DoubtKind::Running),
            (unreplayed, DoubtKind::Unreplayed),
            (self.undated, DoubtKind::Undated),
        ];
        let sending = self.closed.is_none()
            && matches!(self.phase, Phase::Sign | Phase::Launch | Phase::Sending | Phase::Recover);
        Snapshot(State {
            version: 1,
            policy: self.policy.name().to_owned(),
            request: String::new(),
            key: self.keying.key.clone().unwrap_or_default(),
            sends: self.attempt.number - u64::from(!sending),
            status: self.closed.unwrap_or(if sending { Status::Sending } else { Status::Waiting }),
            effect,
            assurance: self.assurance,
            saved_at_ms: wall(self.timeline.now),
            not_before_ms: wall(self.not_before),
            last_delay_ms: millis(self.attempt.last_delay),
            doubt_since_ms,
            doubts: doubts.into_iter().filter_map(|(holds, kind)| holds.then_some(kind)).collect(),
            checksum: String::new(),
        })
    }

    pub(super) fn restore(&mut self, state: &State) {
        // A clock behind the one that saved the state would make the doubt look younger than it is.
        let behind = state.saved_at_ms.saturating_sub(self.timeline.now);
        self.timeline.now += behind;
        self.deadline = self.deadline.map(|deadline| deadline + behind);
        let skewed = behind > CLOCK_TOLERANCE_MS;
        self.undated |= skewed || state.doubts.contains(&DoubtKind::Undated);

        let doubted = state.effect == StoredEffect::Possible;
        self.origin =
            if doubted { state.doubt_since_ms.min(state.saved_at_ms) } else { state.saved_at_ms };
        if doubted {
            let unkeyed = matches!(self.attempt.doubt, Doubt::Since { unreplayed: true, .. });
            self.attempt.doubt = Doubt::Since {
                after: Duration::ZERO,
                running: state.doubts.contains(&DoubtKind::Running),
                unreplayed: unkeyed || state.doubts.contains(&DoubtKind::Unreplayed),
            };
        }
        self.attempt.applied = state.effect == StoredEffect::Applied;
        self.attempt.last_delay = Duration::from_millis(state.last_delay_ms);
        self.attempt.number = (state.sends + u64::from(state.status != Status::Sending)).max(1);
        self.attempt.sent_after = Duration::from_millis(state.saved_at_ms - self.origin);
        self.assurance = match state.assurance {
            // The key was held when the state was saved, which may be long ago.
            Assurance::KeyHeld if skewed => Assurance::None,
            assurance => assurance,
        };
        self.not_before = state.not_before_ms;

        let action = match state.status {
            _ if self.attempt.applied => Action::Done { replayed: false },
            Status::Sending => return self.phase = Phase::Recover,
            Status::Waiting => return,
            Status::Fix => Action::Fix,
            Status::Done | Status::Stop => Action::Stop { retry_after: None },
        };
        self.closed = Some(state.status);
        self.end_with(action, Cause::AlreadyFinished);
    }
}
