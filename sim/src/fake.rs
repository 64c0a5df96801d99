//! A provider for your own tests, which behaves as its model does and keeps a ledger.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use http::{HeaderName, HeaderValue, Request, Response, StatusCode};
use retrywise::operation::Finding;
use retrywise::{Failure, Timestamp};
use serde::Serialize;

use crate::clock::millis;
use crate::error::require;
use crate::exchange::{Answer, Record, Send};
use crate::{Error, Fault, FaultKind, Model};

/// A provider with scripted faults.
///
/// ```
/// use std::time::Duration;
/// use retrywise_sim::{FakeProvider, FaultKind, Model, VirtualClock};
///
/// let mut zay = FakeProvider::new(Model::builtin("zay").ok_or("no such model")?);
/// zay.script([FaultKind::LostReply.into()])?;
/// let payout = http::Request::post("/payouts").header("idempotency-key", "k").body("{}")?;
/// let (mut clock, timeout) = (VirtualClock::default(), Duration::from_secs(10));
///
/// assert!(zay.handle(&payout, clock.now().wall, timeout).result.is_err());
/// clock.sleep(Duration::from_secs(31));
/// clock.sleep(zay.handle(&payout, clock.now().wall, timeout).took);
/// assert_eq!(zay.ledger(clock.now().wall).count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FakeProvider {
    model: Model,
    script: VecDeque<Fault>,
    /// What is remembered under each key, and the request that it was for.
    keys: HashMap<String, (Record, Write)>,
    /// In order of time, those still to come from a running send included.
    ledger: Vec<Entry>,
    first_commits: HashMap<Subject, Entry>,
    look_ups_fail_until: u64,
}

/// One time that a write took effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// When.
    #[serde(rename = "atMs")]
    pub at: Timestamp,
    /// The key that the provider found in the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The request's method.
    pub method: String,
    /// The request's path.
    pub path: String,
    /// The request's body, as text.
    pub body: String,
}

/// What a client sees of one send.
#[derive(Debug)]
pub struct Delivery {
    /// The reply, or why there is none.
    pub result: Result<Response<Vec<u8>>, Failure>,
    /// The body broke off; the reply holds the part that arrived.
    pub cut_off: bool,
    /// How long the client waited. Move your clock on by this much.
    pub took: Duration,
}

/// A request's method, path and body.
type Write = (String, String, Vec<u8>);

/// What a look-up asks about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Subject {
    Key(String),
    Unkeyed(Write),
}

impl FakeProvider {
    /// A provider with an empty ledger, at which nothing goes wrong until it is scripted to.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            script: VecDeque::new(),
            keys: HashMap::new(),
            ledger: Vec::new(),
            first_commits: HashMap::new(),
            look_ups_fail_until: 0,
        }
    }

    /// Adds faults for the coming sends and look-ups, in the order that they arrive.
    ///
    /// # Errors
    ///
    /// If one does not fit the model, or is a crash or a pause. None is added then.
    pub fn script(&mut self, faults: impl IntoIterator<Item = Fault>) -> Result<(), Error> {
        let faults: Vec<_> = faults.into_iter().collect();
        for fault in &faults {
            let ours = !matches!(fault.kind, FaultKind::Crash | FaultKind::Pause);
            require(ours, "faults", "cannot crash or pause your process; use trace for those")?;
            fault.validate(&self.model.0)?;
        }
        self.script.extend(faults);
        Ok(())
    }

    /// Handles a write that is sent at `now` by a client that waits for up to `timeout`.
    pub fn handle(
        &mut self,
        request: &Request<impl AsRef<[u8]>>,
        now: Timestamp,
        timeout: Duration,
    ) -> Delivery {
        let mut coming = std::iter::from_fn(|| self.script.pop_front());
        let fault = coming.find(|fault| fault.kind.strikes_a_send()).unwrap_or_default();
        let (key, write) = self.read(request);
        let known = key.as_ref().and_then(|key| self.keys.get(key));
        let differs = known.is_some_and(|(_, first)| *first != write);
        let send =
            Send { at: now.0, timeout: millis(timeout), keyed: key.is_some(), differs, fault };
        let exchange = self.model.0.exchange(&send, known.map(|(record, _)| *record));

        let cut_off = fault.kind == FaultKind::CutOff;
        let delivery = Delivery {
            result: exchange.seen.map(|answer| response(answer, cut_off)),
            cut_off,
            took: Duration::from_millis(exchange.ends_at - now.0),
        };
        if let Some(work) = exchange.work {
            if let Some((key, record)) = key.clone().zip(work.record) {
                self.keys.insert(key, (record, write.clone()));
            }
            if work.commits {
                self.commit(Timestamp(work.until), key, write);
            }
        }
        delivery
    }

    /// Looks `request` up by its key, or by its method, path and body if it has none.
    pub fn look_up(
        &mut self,
        request: &Request<impl AsRef<[u8]>>,
        now: Timestamp,
    ) -> (Finding, Option<&Entry>) {
        if let Some(outage) = self.script.front().filter(|next| next.kind == FaultKind::LookUpFails)
        {
            self.look_ups_fail_until = now.0 + outage.duration_ms(&self.model.0) + 1;
            self.script.pop_front();
        }
        if now.0 < self.look_ups_fail_until {
            return (Finding::Inconclusive, None);
        }
        let (key, write) = self.read(request);
        let subject = key.map_or(Subject::Unkeyed(write), Subject::Key);
        let entry = self.first_commits.get(&subject).filter(|entry| entry.at <= now);
        (if entry.is_some() { Finding::Found } else { Finding::Absent }, entry)
    }

    /// Every write that has taken effect by `now`, oldest first.
    pub fn ledger(&self, now: Timestamp) -> impl Iterator<Item = &Entry> {
        self.ledger.iter().take_while(move |entry| entry.at <= now)
    }

    fn read(&self, request: &Request<impl AsRef<[u8]>>) -> (Option<String>, Write) {
        let body = request.body().as_ref();
        let key = self.model.0.key_in(|name| request.headers().get(name)?.to_str().ok(), body);
        (key, (request.method().to_string(), request.uri().path().to_owned(), body.to_vec()))
    }

    fn commit(&mut self, at: Timestamp, key: Option<String>, write: Write) {
        let (method, path, body) = write.clone();
        let body = String::from_utf8_lossy(&body).into_owned();
        let entry = Entry { at, key: key.clone(), method, path, body };
        let subject = key.map_or(Subject::Unkeyed(write), Subject::Key);
        if self.first_commits.get(&subject).is_none_or(|first| at < first.at) {
            self.first_commits.insert(subject, entry.clone());
        }
        self.ledger.insert(self.ledger.partition_point(|earlier| earlier.at <= at), entry);
    }
}

/// The model was validated, so its status and headers all convert.
fn response(answer: Answer, cut_off: bool) -> Response<Vec<u8>> {
    let mut response = Response::new(answer.body(cut_off).to_vec());
    *response.status_mut() = StatusCode::from_u16(answer.reply.status).unwrap_or_default();
    response.headers_mut().extend(answer.headers().filter_map(|(name, value)| {
        HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok())
    }));
    response
}
