use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use retrywise::operation::{Limits, State};
use retrywise::signing::Signer;

use crate::hook::{Hook, hook};
use crate::kept::ValueCodec;
use crate::{BoxError, Outgoing};

/// How to run one call, or through [`ClientBuilder::defaults`](crate::ClientBuilder::defaults),
/// every call. What is left unset comes from the client, and then from the policy.
///
/// Hooks may borrow for `'a`. `V` is what the look-up finds.
#[must_use]
pub struct Options<'a, V = Bytes> {
    pub(crate) settings: Settings<'a>,
    pub(crate) check: Check<'a, V>,
    pub(crate) codec: ValueCodec<V>,
}

/// Only options that find [`Bytes`] can be cloned, and so only they can be a request's extension.
/// The middleware looks for exactly that type, and would ignore any other, key and all.
///
/// ```compile_fail,E0277
/// # use retrywise_tokio::{BoxError, Options};
/// let options = Options::new().check(|_| async { Ok::<_, BoxError>(Some(7_u32)) });
/// http::Extensions::new().insert(options);
/// ```
///
/// ```
/// # use retrywise_tokio::{BoxError, Bytes, Options};
/// let options = Options::new().check(|_| async { Ok::<_, BoxError>(Some(Bytes::from("7"))) });
/// http::Extensions::new().insert(options);
/// ```
impl Clone for Options<'_> {
    fn clone(&self) -> Self {
        Self {
            settings: self.settings.clone(),
            check: self.check.clone(),
            codec: ValueCodec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Check<'a, V> {
    /// The client's look-up applies, if it has one. That finds `Bytes`, so `V` is `Bytes` here, and
    /// the function converts the one to the other for the compiler.
    Unstated(fn(Bytes) -> V),
    Unavailable,
    Available(Hook<'a, Outgoing, Option<V>>),
}

#[derive(Clone)]
pub(crate) enum Sign<'a> {
    Signer(Arc<Signer>),
    Closure(Hook<'a, Outgoing, HeaderMap>),
}

impl Sign<'_> {
    /// Tells whether two calls were given the very same signer.
    pub(crate) fn address(&self) -> usize {
        match self {
            Self::Signer(signer) => Arc::as_ptr(signer).addr(),
            Self::Closure(closure) => Arc::as_ptr(closure).addr(),
        }
    }
}

type Keep<'a> = Arc<dyn Fn(Bytes) -> Option<Bytes> + Send + Sync + 'a>;
type Predicate<'a> = Arc<dyn Fn(&Outgoing) -> Option<bool> + Send + Sync + 'a>;

#[derive(Clone, Default)]
pub(crate) struct Settings<'a> {
    pub(crate) id: Option<String>,
    pub(crate) keep: Option<Keep<'a>>,
    pub(crate) key: Option<String>,
    pub(crate) uncertain: Option<bool>,
    pub(crate) resume: Option<Box<State>>,
    pub(crate) repeatable: Option<Predicate<'a>>,
    pub(crate) sign: Option<Sign<'a>>,
    pub(crate) save: Option<Hook<'a, State, ()>>,
    pub(crate) abort: Option<Hook<'a, (), ()>>,
    pub(crate) limits: Limits,
    pub(crate) max_request_bytes: Option<usize>,
    pub(crate) max_response_bytes: Option<usize>,
    pub(crate) follow_redirects: Option<bool>,
}

impl<'a> Settings<'a> {
    /// Whether it has an option that calls cannot share.
    pub(crate) fn is_for_one_call(&self) -> bool {
        let names_a_call = self.id.is_some() || self.key.is_some();
        names_a_call || self.uncertain.is_some() || self.resume.is_some()
    }

    pub(crate) fn inherit(&mut self, client: &Settings<'a>) {
        fn fill<T: Clone>(own: &mut Option<T>, client: &Option<T>) {
            if own.is_none() {
                own.clone_from(client);
            }
        }
        fill(&mut self.keep, &client.keep);
        fill(&mut self.repeatable, &client.repeatable);
        fill(&mut self.sign, &client.sign);
        fill(&mut self.save, &client.save);
        fill(&mut self.abort, &client.abort);
        fill(&mut self.max_request_bytes, &client.max_request_bytes);
        fill(&mut self.max_response_bytes, &client.max_response_bytes);
        fill(&mut self.follow_redirects, &client.follow_redirects);
        self.limits = self.limits.or(client.limits);
    }
}

impl Options<'_> {
    /// Options with nothing set.
    pub fn new() -> Self {
        Self {
            settings: Settings::default(),
            check: Check::Unstated(std::convert::identity),
            codec: ValueCodec::new(),
        }
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, V> Options<'a, V> {
    /// Names the operation, so that it takes effect once however many processes make this call,
    /// and whenever they do. One runs it, and the others get its result or take over if it dies.
    ///
    /// It needs a [`store`](crate::ClientBuilder::store), and takes the place of [`Self::save`] and
    /// [`Self::resume`]. It is from 1 to 255 bytes long.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.settings.id = Some(id.into());
        self
    }

    /// Trims what is stored for later calls with this [`Self::id`], or drops it with `None`. It is
    /// given the 2xx's body, or the look-up's value if that is [`Bytes`] or a `serde_json::Value`.
    /// Default: all of it, if it is at most 64 KiB.
    pub fn keep(mut self, trim: impl Fn(Bytes) -> Option<Bytes> + Send + Sync + 'a) -> Self {
        self.settings.keep = Some(Arc::new(trim));
        self
    }

    /// The idempotency key, for one call. Default: the one that the request carries, or a random
    /// UUID.
    ///
    /// Calls in flight on one client with one key share one run. If the provider would not replay
    /// an earlier run with this key, the look-up comes before the first send.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.settings.key = Some(key.into());
        self
    }

    /// Says whether a send made before this call may have taken effect. With `true`, give its key
    /// too. `false` is your word that this is the key's first run, and saves a look-up.
    pub fn uncertain(mut self, uncertain: bool) -> Self {
        self.settings.uncertain = Some(uncertain);
        self
    }

    /// Says whether running the request twice is harmless. Default: it is for the methods that HTTP
    /// calls idempotent.
    pub fn repeatable(self, repeatable: bool) -> Self {
        self.repeatable_if(move |_| repeatable)
    }

    /// [`Self::repeatable`], as a function of the request. `None` keeps the default.
    pub fn repeatable_if<R: Into<Option<bool>>>(
        mut self,
        repeatable: impl Fn(&Outgoing) -> R + Send + Sync + 'a,
    ) -> Self {
        self.settings.repeatable = Some(Arc::new(move |request| repeatable(request).into()));
        self
    }

    /// A look-up, which must see the provider's own writes. `Some` ends the call as applied, and
    /// `None` says that the operation is absent, which counts once every send has
    /// [settled](Self::settle). An error or a timeout never permits a resend.
    pub fn check<Found: 'static, E: Into<BoxError>, Fut>(
        self,
        look_up: impl Fn(Outgoing) -> Fut + Send + Sync + 'a,
    ) -> Options<'a, Found>
    where
        Fut: Future<Output = Result<Option<Found>, E>> + Send + 'a,
    {
        Options {
            settings: self.settings,
            check: Check::Available(hook(look_up)),
            codec: ValueCodec::new(),
        }
    }

    /// Says that no look-up exists, and to rely on the provider's guide.
    pub fn no_check(self) -> Self {
        Self { check: Check::Unavailable, ..self }
    }

    /// Signs each send afresh, after any wait. The key is the message's id.
    pub fn sign(mut self, signer: impl Into<Arc<Signer>>) -> Self {
        self.settings.sign = Some(Sign::Signer(signer.into()));
        self
    }

    /// [`Self::sign`] with a closure that gives the headers to add. If it fails, nothing more is
    /// sent.
    pub fn sign_with<E: Into<BoxError>, Fut>(
        mut self,
        sign: impl Fn(Outgoing) -> Fut + Send + Sync + 'a,
    ) -> Self
    where
        Fut: Future<Output = Result<HeaderMap, E>> + Send + 'a,
    {
        self.settings.sign = Some(Sign::Closure(hook(sign)));
        self
    }

    /// Stores the state before each send, and after a reply that a resume must know of, such as a
    /// named wait. If it fails or outlasts [`Self::timeout`], nothing more is sent.
    ///
    /// A save is awaited even after an abort or the deadline, so that it cannot land after the
    /// next run's. To rule that out after a timeout too, refuse a lower [`State::revision`] than
    /// the one that is stored.
    pub fn save<E: Into<BoxError>, Fut>(
        mut self,
        save: impl Fn(State) -> Fut + Send + Sync + 'a,
    ) -> Self
    where
        Fut: Future<Output = Result<(), E>> + Send + 'a,
    {
        self.settings.save = Some(hook(save));
        self
    }

    /// Carries on from a saved state, for one call. The method, URL and body must be the same.
    pub fn resume(mut self, state: impl Into<Option<State>>) -> Self {
        self.settings.resume = state.into().map(Box::new);
        self
    }

    /// Ends the call, with a report, once the future that `signal` makes for it completes. A send
    /// under way is left in doubt.
    pub fn abort_on<Fut: Future + Send + 'a>(
        mut self,
        signal: impl Fn() -> Fut + Send + Sync + 'a,
    ) -> Self {
        self.settings.abort = Some(hook(move |()| {
            let signal = signal();
            async move {
                signal.await;
                Ok::<_, Infallible>(())
            }
        }));
        self
    }

    /// Sends in all, the first and those before a resume included. Default: 5 for Weav and Zay.
    pub fn max_attempts(mut self, sends: u64) -> Self {
        self.settings.limits.max_attempts = Some(sends);
        self
    }

    /// The limit for one attempt, its body included, or for one look-up, signature, save or call
    /// to the store.
    /// Default: the request's own timeout, or 10 s for Weav and Zay.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.limits.timeout = Some(limit);
        self
    }

    /// How long a send may still land, from its start, after a timeout, an abort, a crash or a
    /// gateway's timeout. Until then, a look-up that finds nothing permits no resend. Default: the
    /// policy's, which is 6 minutes for Zay and 5 for most others.
    pub fn settle(mut self, bound: Duration) -> Self {
        self.settings.limits.settle = Some(bound);
        self
    }

    /// The limit for the whole call, not counting a save under way or a last look-up.
    /// Default: none.
    pub fn deadline(mut self, limit: Duration) -> Self {
        self.settings.limits.deadline = Some(limit);
        self
    }

    /// A longer wait ends the call in `Stop`; it is never shortened. Default: 60 s.
    pub fn max_wait(mut self, limit: Duration) -> Self {
        self.settings.limits.max_wait = Some(limit);
        self
    }

    /// How much of a request is kept for resending. A longer body is refused. Default: 32 MiB.
    pub fn max_request_bytes(mut self, limit: usize) -> Self {
        self.settings.max_request_bytes = Some(limit);
        self
    }

    /// How much of a response is read. Default: 32 MiB.
    pub fn max_response_bytes(mut self, limit: usize) -> Self {
        self.settings.max_response_bytes = Some(limit);
        self
    }

    /// Whether a read with no key or signature follows up to ten redirects. Nothing else ever does.
    /// Default: true.
    pub fn follow_redirects(mut self, follow: bool) -> Self {
        self.settings.follow_redirects = Some(follow);
        self
    }
}

impl<V> fmt::Debug for Options<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { id, key, uncertain, limits, .. } = &self.settings;
        f.debug_struct("Options")
            .field("id", id)
            .field("key", key)
            .field("uncertain", uncertain)
            .field("limits", limits)
            .finish_non_exhaustive()
    }
}
