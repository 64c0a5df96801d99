//! Recognises states that have the same future, however they were reached.

use retrywise::operation::Snapshot;

use crate::VirtualClock;
use crate::driver::{Driver, Due};

/// Compared in full, so that no collision can hide a state.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity(Vec<u8>);

impl Identity {
    /// Just before a send, an operation's snapshot is all that it knows.
    pub(super) fn of(driver: &Driver, due: Due, interruptions_left: u64) -> Self {
        let mut identity = Self(Vec::with_capacity(512));
        let now = driver.world.clock.now().wall.0;
        for number in driver.world.outlook().into_iter().chain([due.timeout, interruptions_left]) {
            identity.0.extend(number.to_le_bytes());
        }
        identity.add(&driver.operation.snapshot(), now);
        if let Some(saved) = driver.saved.as_ref().filter(|_| interruptions_left > 0) {
            identity.add(&saved.snapshot, now);
        }
        identity
    }

    /// Takes the snapshot as opaque text, so that a field added to it cannot be overlooked.
    /// Each time in it is counted from `now`: only differences of time bear on a decision.
    fn add(&mut self, snapshot: &Snapshot, now: u64) {
        let text = snapshot.to_text();
        for run in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            match time_in(run) {
                Some(time) => {
                    self.0.push(b'@');
                    self.0.extend(time.wrapping_sub(now).to_le_bytes());
                }
                None => self.0.extend(run),
            }
        }
    }
}

/// No count or length of time in a snapshot is as large as a date.
fn time_in(run: &[u8]) -> Option<u64> {
    let number = run.iter().try_fold(0_u64, |number, byte| {
        number.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?.into())
    });
    number.filter(|number| *number >= VirtualClock::START.0)
}
