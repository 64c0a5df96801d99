//! Does each step that the core asks for, and reports what it saw.

mod attempt;
mod prepare;
mod trace;

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use reqwest::Request;
use retrywise::operation::{Finding, Interruption, LookUp, Operation, Step};
use retrywise::signing::Message;
use tracing::Instrument;

use crate::client::Shared;
use crate::guard::{Guard, due_in};
use crate::options::{Check, Settings, Sign};
use crate::transport::{Transport, without_url};
use crate::{AttemptRecord, BoxError, Error, Options, Outgoing, Report, Response, signature};
use prepare::Prepared;
use trace::Trace;

pub(crate) async fn run<V>(
    shared: &Shared,
    transport: &mut impl Transport,
    request: Request,
    Options { mut settings, check }: Options<'_, V>,
) -> Result<Report<V>, Error> {
    settings.timeout = settings.timeout.or(request.timeout().copied());
    let settings = settings.or(&shared.defaults.settings);
    let look_up = match (&check, &shared.defaults.check) {
        (Check::Available(_), _) | (Check::Unstated(_), Check::Available(_)) => LookUp::Available,
        (Check::Unstated(_), Check::Unstated(_)) => LookUp::Unstated,
        (Check::Unavailable, _) | (_, Check::Unavailable) => LookUp::Unavailable,
    };
    let mut guard = Guard::new(settings.abort.as_ref().map(|abort| abort.run(())));
    let mut prepared = Prepared::read(request, &shared.policy, &settings, &mut guard).await?;
    let operation = prepared.start(shared, &settings, look_up)?;

    let trace = Trace::begin(&shared.policy, &prepared.outgoing);
    let mut call = Call {
        shared,
        settings: &settings,
        guard,
        prepared,
        operation,
        signature: None,
        attempts: Vec::with_capacity(1),
        response: None,
        error: None,
    };
    let ended = call.drive(transport, &check).instrument(trace.span()).await;
    trace.end(ended.is_ok().then(|| call.operation.decision()), call.attempts.len());
    Ok(call.into_report(ended?))
}

struct Call<'a> {
    shared: &'a Shared,
    settings: &'a Settings<'a>,
    guard: Guard<'a>,
    prepared: Prepared,
    operation: Operation,
    /// Good for the next send only.
    signature: Option<HeaderMap>,
    attempts: Vec<AttemptRecord>,
    response: Option<Response>,
    error: Option<BoxError>,
}

impl Call<'_> {
    /// Returns what a look-up found.
    async fn drive<V>(
        &mut self,
        transport: &mut impl Transport,
        check: &Check<'_, V>,
    ) -> Result<Option<V>, Error> {
        loop {
            match self.next_step() {
                Step::Send { number, timeout } => self.attempt(transport, number, timeout).await?,
                Step::Sleep(delay) => self.sleep(delay).await,
                Step::Save { timeout } => self.save(timeout).await,
                Step::Sign { timeout } => self.sign(timeout).await,
                Step::LookUp { timeout } => {
                    if let Some(found) = self.look_up(check, timeout).await {
                        return Ok(Some(found));
                    }
                }
                Step::Finish => return Ok(None),
            }
        }
    }

    fn next_step(&mut self) -> Step {
        if self.guard.is_aborted() {
            self.interrupt(Interruption::Aborted);
        }
        let (mut governor, now) = self.shared.governor();
        self.operation.poll(&mut governor, now)
    }

    fn interrupt(&mut self, interruption: Interruption) {
        self.operation.handle_interruption(interruption, self.shared.time.now());
    }

    fn hook_failed(&mut self, interruption: Interruption, error: BoxError) {
        self.error = Some(error);
        if !self.guard.is_aborted() {
            self.interrupt(interruption);
        }
    }

    async fn sleep(&mut self, delay: Duration) {
        trace::waiting(delay);
        // Only an abort cuts it short, and the next step reports that.
        let _ = self.guard.run(None, self.shared.time.sleep(delay)).await;
    }

    async fn save(&mut self, timeout: Option<Duration>) {
        let Some(save) = &self.settings.save else { return };
        let state = self.operation.snapshot().seal(self.prepared.fingerprint());
        if let Err(error) = self.guard.try_run(timeout.and_then(due_in), save.run(state)).await {
            self.hook_failed(Interruption::SaveFailed, error);
        }
    }

    async fn sign(&mut self, timeout: Option<Duration>) {
        let Some(sign) = &self.settings.sign else { return };
        let request = &self.prepared.outgoing;
        let signed = match sign {
            Sign::Closure(sign) => {
                self.guard.try_run(timeout.and_then(due_in), sign.run(request.clone())).await
            }
            Sign::Signer(signer) => {
                let Outgoing { method, url, body, key, .. } = request;
                let (method, url) = (Some(method.as_str()), Some(url.as_str()));
                let message = Message { id: key.as_deref(), method, url, body };
                signature::headers(signer, &message, self.shared.time.now().wall)
                    .map_err(Into::into)
            }
        };
        match signed {
            Ok(mut headers) => {
                // A signer must not be able to change the key between sends.
                if let Some(name) = self.shared.policy.key_header()
                    && request.headers.contains_key(name)
                {
                    headers.remove(name);
                }
                self.signature = Some(signature::concealed(headers));
            }
            Err(error) => self.hook_failed(Interruption::SignFailed, error),
        }
    }

    async fn look_up<V>(&mut self, check: &Check<'_, V>, timeout: Duration) -> Option<V> {
        let (request, due) = (self.prepared.outgoing.clone(), due_in(timeout));
        let answer = match (check, &self.shared.defaults.check) {
            (Check::Available(look_up), _) => self.guard.try_run(due, look_up.run(request)).await,
            (Check::Unstated(as_value), Check::Available(look_up)) => {
                self.guard.try_run(due, look_up.run(request)).await.map(|found| found.map(as_value))
            }
            _ => Err("there is no look-up".into()),
        };
        let finding = match answer {
            Ok(Some(_)) => Finding::Found,
            Ok(None) => Finding::Absent,
            Err(_) => Finding::Inconclusive,
        };
        self.operation.handle_look_up(finding, self.shared.time.now());
        trace::looked_up(finding);
        answer.unwrap_or_else(|error| {
            self.error = Some(error);
            None
        })
    }

    fn into_report<V>(self, value: Option<V>) -> Report<V> {
        let decision = self.operation.decision().clone();
        let (key, state) = self.prepared.into_key_and_state(self.operation.snapshot());
        Report {
            outcome: decision.outcome,
            decision,
            key,
            attempts: self.attempts,
            response: self.response.filter(|_| value.is_none()),
            error: self.error.filter(|_| value.is_none()).map(without_url).map(Arc::from),
            value,
            state,
        }
    }
}
