//! What the prover tries at each turn. Plainer faults come first, so that they win ties.

use retrywise::Action;

use crate::driver::{Driver, Due};
use crate::exchange::TRANSIT_MS;
use crate::{Fault, FaultKind, Loss};

/// Longer than any client goes on asking.
pub(super) const OUTAGE_MS: u64 = 86_400_000;
/// The quickest that a process is replaced.
pub(super) const RESTART_MS: u64 = 100;

const LOSSES: [Loss; 2] = [Loss::Timeout, Loss::Connection];

/// Every fault that can make a difference to the send that is due.
pub(super) fn for_send(driver: &Driver, due: Due) -> Vec<Fault> {
    use FaultKind::*;
    let (world, model) = (&driver.world, driver.world.scenario.model);
    let variants = |kind: FaultKind| {
        (0..kind.replies(model).len()).map(move |variant| Fault { variant, ..kind.into() })
    };
    let lost = |kind: FaultKind| LOSSES.map(|loss| Fault::from(kind).losing(loss));

    let mut faults = vec![None.into(), Unsent.into()];
    faults.extend([LostReply, LostRequest].into_iter().flat_map(lost));
    faults.extend([ErrorBeforeCommit, RateLimit, Rejection].into_iter().flat_map(variants));
    faults.push(CutOff.into());

    let request = driver.request(due, Fault::default());
    let runs_after =
        |transit| model.answer_from_store(&request, world.now() + transit, world.record).is_none();
    // A request that the key store answers never runs, so it cannot commit, or be slow to.
    if runs_after(TRANSIT_MS) {
        faults.extend(variants(ErrorAfterCommit));
        faults.extend([ErrorAfterCommit, ErrorBeforeCommit].into_iter().flat_map(lost));
        for kind in [SlowCommit, ErrorAfterCommit, ErrorBeforeCommit] {
            let slow = Fault::from(kind).lasting(model.slowest_commit_ms);
            faults.extend([slow, slow.losing(Loss::Connection)]);
        }
    } else {
        faults.extend(runs_after(model.slowest_transit_ms).then_some(Fault::from(LateRequest)));
    }
    faults
}

/// The times at which a resend is most likely to go wrong.
pub(super) fn edges(driver: &Driver) -> Vec<u64> {
    let (world, model) = (&driver.world, driver.world.scenario.model);
    let mut edges = vec![world.busy_until];
    if let Action::Retry { valid_for: Some(valid_for), .. }
    | Action::Wait { valid_for: Some(valid_for), .. }
    | Action::Check { valid_for: Some(valid_for), .. } = driver.operation.decision().action
    {
        // The last moment that the policy allows.
        edges.push(world.now() + crate::clock::millis(valid_for));
    }
    if let Some(record) = world.record {
        // The first moments from which a slow request, and then any request, comes too late.
        edges.push(record.expires_at.saturating_sub(model.slowest_transit_ms));
        edges.push(record.expires_at);
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}
