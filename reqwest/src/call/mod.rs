//! Does each step that the core asks for, and reports what it saw.

mod attempt;
mod prepare;
mod trace;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use reqwest::Request;
use retrywise::Moment;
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

/// Wrappers return this future as it is: each `async` layer would copy the request and the report.
pub(crate) async fn run<V>(
    shared: &Shared,
    mut transport: impl Transport,
    request: reqwest::Result<Request>,
    mut options: Options<'_, V>,
) -> Result<Report<V>, Error> {
    let (mut prepared, body) = Prepared::new(request?)?;
    options.settings.timeout = options.settings.timeout.or(prepared.own_timeout);
    options.settings.inherit(&shared.defaults.settings);
    let Options { settings, check } = &options;
    let look_up = match (check, &shared.defaults.check) {
        (Check::Available(_), _) | (Check::Unstated(_), Check::Available(_)) => LookUp::Available,
        (Check::Unstated(_), Check::Unstated(_)) => LookUp::Unstated,
        (Check::Unavailable, _) | (_, Check::Unavailable) => LookUp::Unavailable,
    };
    let mut guard = Guard::new(settings.abort.as_ref().map(|abort| abort.run(())));
    prepared.read_body(body, &shared.policy, settings, &mut guard).await?;
    let mut operation = prepared.start(shared, settings, look_up)?;

    let trace = Trace::begin(&shared.policy, &prepared.outgoing);
    let (ended, attempts, response, error) = {
        let mut call = Call {
            shared,
            settings,
            guard,
            prepared: &mut prepared,
            operation: &mut operation,
            now: Moment::default(),
            signature: None,
            attempts: Vec::with_capacity(1),
            response: None,
            error: None,
        };
        let ended = pin!(call.drive(&mut transport, check)).instrument(trace.span()).await;
        (ended, call.attempts, call.response, call.error)
    };
    let decision = operation.decision();
    trace.end(ended.is_ok().then_some(decision), attempts.len());

    let value = ended?;
    Ok(Report {
        outcome: decision.outcome,
        decision: decision.clone(),
        key: prepared.outgoing.key.take(),
        attempts,
        response: response.filter(|_| value.is_none()),
        error: error.filter(|_| value.is_none()).map(without_url).map(Arc::from),
        value,
        state: prepared.into_state(operation.snapshot()),
    })
}

struct Call<'a> {
    shared: &'a Shared,
    settings: &'a Settings<'a>,
    guard: Guard<'a>,
    prepared: &'a mut Prepared,
    operation: &'a mut Operation,
    /// The time of the latest poll, response or interruption.
    now: Moment,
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
        self.now = now;
        self.operation.poll(&mut governor, now)
    }

    fn interrupt(&mut self, interruption: Interruption) {
        self.now = self.shared.time.now();
        self.operation.handle_interruption(interruption, self.now);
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
                signature::headers(signer, &message, self.now.wall).map_err(Into::into)
            }
        };
        match signed {
            Ok(mut headers) => {
                // A signer must not be able to change the key between sends.
                if let Some(name) = &self.shared.key_header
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
}
