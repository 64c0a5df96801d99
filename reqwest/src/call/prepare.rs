//! Fixes a request's bytes and key, so that every send is the same.

use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Version};
use reqwest::{Body, Request};
use retrywise::operation::{self, Fingerprint, LookUp, Operation, Snapshot};
use retrywise::{MAX_BODY_BYTES, Policy};
use tokio::time::Instant;

use crate::body::{BodyReader, rejoin};
use crate::client::Shared;
use crate::guard::Guard;
use crate::options::Settings;
use crate::outgoing::refuse_credentials;
use crate::report::LazyState;
use crate::{Error, Outgoing};

pub(super) struct Prepared {
    pub(super) outgoing: Outgoing,
    /// The body before any key was written into it.
    given_body: Bytes,
    /// The rest of a stream that was too long or too slow to keep.
    unread: Option<Body>,
    /// How much of the deadline went on reading the body.
    reading_time: Duration,
    fingerprint: OnceLock<Fingerprint>,
    version: Version,
    pub(super) own_timeout: Option<Duration>,
}

impl Prepared {
    /// The body is left for [`Self::read_body`].
    pub(super) fn new(mut request: Request) -> Result<(Self, Body), Error> {
        if !matches!(request.url().scheme(), "http" | "https") {
            return Err(Error::misuse("url", "must be HTTP or HTTPS"));
        }
        refuse_credentials(request.url())?;
        let prepared = Self {
            outgoing: Outgoing {
                method: request.method().clone(),
                url: request.url().clone(),
                headers: std::mem::take(request.headers_mut()),
                body: Bytes::new(),
                key: None,
            },
            given_body: Bytes::new(),
            unread: None,
            reading_time: Duration::ZERO,
            fingerprint: OnceLock::new(),
            version: request.version(),
            own_timeout: request.timeout().copied(),
        };
        Ok((prepared, request.body_mut().take().unwrap_or_default()))
    }

    pub(super) async fn read_body(
        &mut self,
        body: Body,
        policy: &Policy,
        settings: &Settings<'_>,
        guard: &mut Guard<'_>,
    ) -> Result<(), Error> {
        let limit = settings.max_request_bytes.unwrap_or(MAX_BODY_BYTES);
        let length = body.as_bytes().map(<[u8]>::len);
        let mut reader = BodyReader::new(body);
        match length {
            Some(length) if length > limit => {
                let message =
                    format!("is over the limit of {limit} bytes; raise max_request_bytes");
                return Err(Error::misuse("body", &message));
            }
            Some(_) => reader.read(limit).await?,
            None => {
                let (began, timeout) =
                    (Instant::now(), settings.timeout.unwrap_or(policy.timeout()));
                let due = began.checked_add(timeout.min(settings.deadline.unwrap_or(timeout)));
                guard.run(due, reader.read(limit)).await.unwrap_or(Ok(()))?;
                self.reading_time = began.elapsed();
            }
        }
        (self.given_body, self.unread) = reader.into_parts();
        self.outgoing.body = self.given_body.clone();
        if self.unread.is_some() && !guard.is_aborted() {
            refuse_if_needed_whole(&self.given_body, policy, settings)?;
        }
        Ok(())
    }

    pub(super) fn start(
        &mut self,
        shared: &Shared,
        settings: &Settings,
        look_up: LookUp,
    ) -> Result<Operation, Error> {
        let request = &self.outgoing;
        let resource = shared.resource.as_ref().map(|name| name(request)).unwrap_or_default();
        let key_in_header = shared.key_header.as_ref().map(|name| request.header_text(name));
        let call = operation::Call {
            method: (&request.method).into(),
            path: shared.policy.reads_path().then(|| request.url.path()),
            body: &request.body,
            key: settings.key.as_deref(),
            key_in_header: key_in_header.transpose()?.flatten(),
            resource: &resource,
            repeatable: settings.repeatable.as_ref().and_then(|repeatable| repeatable(request)),
            uncertain: settings.uncertain,
            look_up,
            saves: settings.save.is_some(),
            signs: settings.sign.is_some(),
            max_attempts: if self.unread.is_some() { Some(1) } else { settings.max_attempts },
            deadline: settings.deadline.map(|deadline| deadline.saturating_sub(self.reading_time)),
            resume: settings.resume.as_deref().map(|state| (state, self.fingerprint())),
            ..settings.limits()
        };
        // Straight from the system: a generator in memory repeats its keys after a fork or snapshot.
        let mut entropy = [0; 16];
        getrandom::fill(&mut entropy).map_err(|error| Error::Entropy(error.into()))?;
        let operation = Operation::start(&shared.policy, &call, shared.time.now(), entropy)?;
        self.outgoing.add_key(&operation, shared.key_header.as_ref())?;
        Ok(operation)
    }

    pub(super) fn fingerprint(&self) -> &Fingerprint {
        let Outgoing { method, url, .. } = &self.outgoing;
        self.fingerprint
            .get_or_init(|| Fingerprint::of(method.as_str(), url.as_str(), &self.given_body))
    }

    /// The request for one send.
    pub(super) fn request(&mut self, signature: Option<HeaderMap>) -> Request {
        let Outgoing { method, url, headers, body, .. } = &self.outgoing;
        let mut request = Request::new(method.clone(), url.clone());
        *request.version_mut() = self.version;
        if self.own_timeout.is_some() {
            *request.timeout_mut() = self.own_timeout;
        }
        *request.headers_mut() = headers.clone();
        if let Some(signature) = signature {
            request.headers_mut().extend(signature);
        }
        *request.body_mut() = match self.unread.take() {
            Some(unread) => Some(rejoin(body.clone(), unread)),
            None => (!body.is_empty()).then(|| body.clone().into()),
        };
        request
    }

    pub(super) fn into_state(self, snapshot: Snapshot) -> LazyState {
        let request = (self.outgoing.method, self.outgoing.url, self.given_body);
        LazyState { snapshot, request, sealed: OnceLock::new() }
    }
}

fn refuse_if_needed_whole(start: &[u8], policy: &Policy, settings: &Settings) -> Result<(), Error> {
    let may_be_json_object = start.trim_ascii_start().first().is_none_or(|byte| *byte == b'{');
    let need = if settings.sign.is_some() {
        "sign it"
    } else if settings.save.is_some() || settings.resume.is_some() {
        "save or resume it"
    } else if policy.key_field().is_some() && may_be_json_object {
        "find its key"
    } else {
        return Ok(());
    };
    let message = format!(
        "is a stream too long or too slow to keep, and all of it is needed to {need}; \
        raise max_request_bytes or timeout"
    );
    Err(Error::misuse("body", &message))
}
