//! Drives the real operation, as fetch and reqwest do, but through a [`World`].

use std::rc::Rc;

use retrywise::load::{Governor, Protections};
use retrywise::operation::{Operation, Step};
use retrywise::{Moment, Outcome, Reply, Response};

use crate::clock::millis;
use crate::exchange::Send;
use crate::fault::Script;
use crate::saved::Saved;
use crate::world::World;
use crate::{Error, EventKind, Fault, FaultKind, Guarantee};

/// A send that the operation has asked for.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub(crate) timeout: u64,
}

#[derive(Clone)]
pub(crate) struct Driver<'a> {
    pub(crate) world: World<'a>,
    pub(crate) operation: Operation,
    pub(crate) saved: Option<Rc<Saved>>,
    governor: Governor,
    jitter: f64,
    /// Since the last wait or send.
    signed: bool,
}

impl<'a> Driver<'a> {
    pub(crate) fn start(world: World<'a>) -> Result<Self, Error> {
        let operation = world.scenario.start(world.clock.now(), None)?;
        // Operations are independent here, and a budget or breaker could only end one early.
        let governor = Governor::new(Protections::NONE)?;
        Ok(Self { world, operation, saved: None, governor, jitter: 0.0, signed: false })
    }

    /// Runs one whole operation.
    pub(crate) fn run(
        world: World<'a>,
        faults: impl IntoIterator<Item = Fault>,
    ) -> Result<(World<'a>, Outcome), Error> {
        let (mut driver, mut script) = (Self::start(world)?, Script::new(faults));
        while let Some(due) = driver.advance(&mut script)? {
            driver.send(due, script.for_send());
        }
        Ok((driver.world, driver.operation.decision().outcome))
    }

    /// Does every step up to the next send. `None` means that the operation is over.
    pub(crate) fn advance(
        &mut self,
        script: &mut Script<impl Iterator<Item = Fault>>,
    ) -> Result<Option<Due>, Error> {
        loop {
            let now = self.moment();
            let step = self.operation.poll(&mut self.governor, now);
            // A crash just before a save is a lost reply and then a crash, so it needs no case.
            if !matches!(step, Step::Save { .. })
                && let Some(crash) = script.take(FaultKind::Crash)
            {
                self.crash(crash)?;
                continue;
            }
            match step {
                Step::Save { .. } => {
                    self.saved = Some(Rc::new(Saved::new(self.operation.snapshot())))
                }
                Step::Sleep(delay) => {
                    self.world.spend(millis(delay), EventKind::Wait);
                    self.signed = false;
                }
                Step::LookUp { timeout } => {
                    let outage = script.take(FaultKind::LookUpFails);
                    let finding = self.world.look_up(millis(timeout), outage);
                    self.operation.handle_look_up(finding, self.moment());
                }
                Step::Sign { .. } => {
                    while script.take(FaultKind::LookUpFails).is_some() {}
                    while let Some(pause) = script.take(FaultKind::Pause) {
                        self.world.interrupt(pause);
                    }
                    self.signed = true;
                }
                Step::Send { timeout, .. } => return Ok(Some(Due { timeout: millis(timeout) })),
                Step::Finish => {
                    let decision = self.operation.decision();
                    self.world.end(decision.outcome, Some(decision));
                    return Ok(None);
                }
            }
        }
    }

    pub(crate) fn request(&self, Due { timeout }: Due, fault: Fault) -> Send {
        let keyed = self.world.scenario.keyed;
        Send { at: self.world.now(), timeout, keyed, differs: false, fault }
    }

    pub(crate) fn send(&mut self, due: Due, fault: Fault) {
        let stale = "A send was not signed after the last wait.";
        self.world.audit.require(std::mem::take(&mut self.signed), Guarantee::SameRequest, stale);

        let seen = self.world.send(&self.request(due, fault));
        let cut_off = fault.kind == FaultKind::CutOff;
        let response = match &seen {
            Ok(answer) => {
                let (status, body) = (answer.reply.status, answer.body(cut_off));
                Response::Reply(Reply { status, headers: answer, body, cut_off })
            }
            Err(failure) => Response::Failed(*failure),
        };
        self.jitter = fault.jitter;
        let now = self.moment();
        let decision = self.operation.handle_response(response, &mut self.governor, now);
        self.world.hear(seen, Some(decision));
    }

    fn crash(&mut self, crash: Fault) -> Result<(), Error> {
        let scenario = self.world.scenario;
        let state = self.saved.as_ref().map(|saved| saved.read_back(&scenario.fingerprint));
        self.world.interrupt(crash);
        (self.jitter, self.signed) = (crash.jitter, false);
        let resumed = scenario.start(self.moment(), state.transpose()?)?;
        let same = resumed.key_header() == self.operation.key_header()
            && resumed.body() == self.operation.body();
        let changed = "The key or the body changed on resuming.";
        self.world.audit.require(same, Guarantee::SameRequest, changed);
        self.operation = resumed;
        Ok(())
    }

    fn moment(&self) -> Moment {
        Moment { random: self.jitter, ..self.world.clock.now() }
    }
}
