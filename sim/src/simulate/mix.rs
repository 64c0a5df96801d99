use std::collections::BTreeMap;

use fastrand::Rng;
use serde::Deserialize;

use super::Simulation;
use crate::error::require;
use crate::model::Document;
use crate::{Error, Fault, FaultKind, Loss};

/// The chance of each fault, for each send. One left out never happens.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Mix(pub BTreeMap<FaultKind, f64>);

impl Default for Mix {
    /// A bad day, on which about one send in five goes wrong.
    fn default() -> Self {
        Self(BTreeMap::from([
            (FaultKind::Unsent, 0.01),
            (FaultKind::LostRequest, 0.03),
            (FaultKind::LostReply, 0.03),
            (FaultKind::ErrorBeforeCommit, 0.04),
            (FaultKind::ErrorAfterCommit, 0.02),
            (FaultKind::SlowCommit, 0.02),
            (FaultKind::RateLimit, 0.04),
            (FaultKind::Rejection, 0.01),
            (FaultKind::Crash, 0.005),
            (FaultKind::LookUpFails, 0.02),
        ]))
    }
}

impl Mix {
    pub(super) fn validate(&self) -> Result<(), Error> {
        let chances = self.0.values().all(|chance| (0.0..=1.0).contains(chance));
        require(chances, "mix", "must hold chances from 0 to 1")?;
        let total: f64 = self.for_sends().map(|(_, chance)| chance).sum();
        require(total <= 1.0 + 1e-9, "mix", "gives one send's faults chances that add up to over 1")
    }

    fn for_sends(&self) -> impl Iterator<Item = (FaultKind, f64)> {
        self.0
            .iter()
            .map(|(kind, chance)| (*kind, *chance))
            .filter(|(kind, _)| kind.strikes_a_send())
    }

    fn chance(&self, kind: FaultKind) -> f64 {
        self.0.get(&kind).copied().unwrap_or(0.0)
    }
}

/// What may follow a send, in the order that a client meets it, and how long each can last.
const BETWEEN_SENDS: &[(FaultKind, u64)] =
    &[(FaultKind::Crash, 60_000), (FaultKind::LookUpFails, 5000), (FaultKind::Pause, 30_000)];

/// One operation's faults, without end.
#[derive(Clone)]
pub(super) struct Draws<'a> {
    model: &'a Document,
    mix: &'a Mix,
    rng: Rng,
    between: std::slice::Iter<'static, (FaultKind, u64)>,
}

impl<'a> Draws<'a> {
    /// Each operation has its own generator, so that any one can be run again alone.
    pub(super) fn new(model: &'a Document, simulation: &'a Simulation, index: u64) -> Self {
        let stream = Rng::with_seed(simulation.seed).u64(..).wrapping_add(index);
        let rng = Rng::with_seed(stream).fork();
        Self { model, mix: &simulation.mix, rng, between: [].iter() }
    }

    fn for_send(&mut self) -> Fault {
        let mut left = self.rng.f64();
        let drawn = self.mix.for_sends().find(|(_, chance)| {
            left -= chance;
            left < 0.0
        });
        let kind = drawn.map_or(FaultKind::None, |(kind, _)| kind);
        let ms = match kind {
            FaultKind::SlowCommit => self.rng.u64(..=self.model.slowest_commit_ms),
            FaultKind::LateRequest => self.rng.u64(..=self.model.slowest_transit_ms),
            _ => self.rng.u64(..=self.model.slowest_commit_ms.min(200)),
        };
        let is_lost = match kind {
            FaultKind::LostRequest | FaultKind::LostReply => true,
            FaultKind::None | FaultKind::Unsent => false,
            // The network drops a failure's reply as readily as any other.
            _ => self.rng.f64() < self.mix.chance(FaultKind::LostReply),
        };
        let lost = is_lost.then(|| if self.rng.bool() { Loss::Timeout } else { Loss::Connection });
        // Drawn as a u64, so that 32-bit wasm and 64-bit hosts agree.
        let variant = self.rng.u64(..kind.replies(self.model).len().max(1) as u64) as usize;
        Fault { kind, ms: Some(ms), lost, variant, jitter: self.jitter() }
    }

    /// In thousandths, which read well and survive JSON exactly.
    fn jitter(&mut self) -> f64 {
        f64::from(self.rng.u32(..1000)) / 1000.0
    }
}

impl Iterator for Draws<'_> {
    type Item = Fault;

    fn next(&mut self) -> Option<Fault> {
        while let Some(&(kind, longest)) = self.between.next() {
            if self.rng.f64() < self.mix.chance(kind) {
                let fault = Fault::from(kind).lasting(self.rng.u64(..=longest));
                return Some(Fault { jitter: self.jitter(), ..fault });
            }
        }
        self.between = BETWEEN_SENDS.iter();
        Some(self.for_send())
    }
}
