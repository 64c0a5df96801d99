//! The retry loop that a careful engineer writes by hand, to compare with.
//!
//! It keeps one key and its count of attempts, even across a crash. It retries network errors, 429
//! and 5xx, doubles its backoff from 1 s, and sits out any wait that it is asked for. It has no
//! look-up, knows of no window, and takes anything but a 2xx to mean that nothing happened.

use retrywise::Outcome;

use crate::exchange::Send;
use crate::fault::Script;
use crate::world::World;
use crate::{EventKind, Fault, FaultKind};

const LONGEST_BACKOFF_MS: u64 = 30_000;

pub(crate) fn run<'a>(
    mut world: World<'a>,
    faults: impl IntoIterator<Item = Fault>,
) -> (World<'a>, Outcome) {
    let (scenario, mut script) = (world.scenario, Script::new(faults));
    let (mut outcome, mut backoff) = (Outcome::NotApplied, 1000);
    let mut next_wait = Some(0);
    loop {
        while let Some(crash) = script.take(FaultKind::Crash) {
            world.interrupt(crash);
            // The job never finished, so its queue runs it again.
            next_wait = Some(0);
        }
        let Some(wait) = next_wait.filter(|_| world.sends < scenario.max_attempts()) else { break };
        if wait > 0 {
            world.spend(wait, EventKind::Wait);
        }
        while script.take(FaultKind::LookUpFails).is_some() {}
        while let Some(pause) = script.take(FaultKind::Pause) {
            world.interrupt(pause);
        }

        let (fault, timeout) = (script.for_send(), scenario.timeout_ms());
        let seen =
            world.send(&Send { at: world.now(), timeout, keyed: true, differs: false, fault });
        world.hear(seen, None);

        let reply = seen.ok().filter(|_| fault.kind != FaultKind::CutOff).map(|seen| seen.reply);
        let status = reply.map(|reply| reply.status);
        outcome =
            if matches!(status, Some(..300)) { Outcome::Applied } else { Outcome::NotApplied };
        let jittered = backoff + (backoff as f64 * fault.jitter / 4.0) as u64;
        let asked = seen.map_or(0, |seen| seen.reply.asked_ms());
        next_wait = matches!(status, None | Some(429 | 500..)).then_some(jittered.max(asked));
        backoff = (backoff * 2).min(LONGEST_BACKOFF_MS);
    }
    world.end(outcome, None);
    (world, outcome)
}
