use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use retrywise::load::{BreakerState, Governor, Protections};
use retrywise::{Moment, Policy};

use crate::call::Leaders;
use crate::clock::Time;
use crate::stores::Store;
use crate::traffic::Traffic;
use crate::{Clock, Error, Operations, Options, Outgoing};

type Resource = Box<dyn Fn(&Outgoing) -> String + Send + Sync>;

/// Makes calls under one policy. Clones share the retry budget, breaker and pacing, and
/// know of each other's calls.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) policy: Policy,
    pub(crate) defaults: Options<'static>,
    pub(crate) time: Time,
    /// Set only if the caller names resources itself.
    pub(crate) resource: Option<Resource>,
    store: Option<Box<dyn Store>>,
    pub(crate) leaders: Leaders,
    traffic: Mutex<Traffic>,
}

impl Shared {
    pub(crate) fn store(&self) -> Result<&dyn Store, Error> {
        let message = "is needed for operations with an id; give one to `ClientBuilder::store`";
        self.store.as_deref().ok_or_else(|| Error::misuse("store", message))
    }

    /// Runs `work` under the governor's lock, and then wakes the calls whose turn it has brought.
    /// The time is read under the lock, so that threads cannot show it to the governor out of order.
    pub(crate) fn govern<T>(&self, work: impl FnOnce(&mut Traffic, Moment) -> T) -> T {
        let mut traffic = self.traffic.lock().unwrap_or_else(PoisonError::into_inner);
        let result = work(&mut traffic, self.time.now());
        traffic.wake_due();
        result
    }
}

impl Client {
    /// A client with a retry budget, and the policy's own limits and pacing.
    ///
    /// # Errors
    ///
    /// If the policy's rate is out of range.
    pub fn new(policy: &Policy) -> Result<Self, Error> {
        Self::builder(policy).build()
    }

    /// Starts from the settings of [`Self::new`].
    pub fn builder(policy: &Policy) -> ClientBuilder {
        ClientBuilder {
            policy: policy.clone(),
            defaults: Options::new(),
            time: Time::system(),
            resource: None,
            store: None,
            protections: Protections::default(),
        }
    }

    /// The operations with an id that are in this client's store.
    pub fn operations(&self) -> Operations<'_> {
        Operations(&self.0)
    }

    /// The breaker's state, for `Breaker::state` in the next short-lived process.
    pub fn breaker_state(&self) -> Option<BreakerState> {
        self.0.govern(|traffic, _| traffic.governor.breaker_state())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("policy", &self.0.policy).finish_non_exhaustive()
    }
}

/// The settings of a [`Client`].
#[must_use]
pub struct ClientBuilder {
    policy: Policy,
    defaults: Options<'static>,
    time: Time,
    resource: Option<Resource>,
    store: Option<Box<dyn Store>>,
    protections: Protections,
}

impl ClientBuilder {
    /// The options that a call has unless it sets its own. A look-up here gives the operation as
    /// bytes, since it serves requests of every kind.
    pub fn defaults(self, defaults: Options<'static>) -> Self {
        Self { defaults, ..self }
    }

    /// Where calls with an [`Options::id`] are recorded. Default: none, and an id is refused.
    pub fn store(self, store: impl Store) -> Self {
        Self { store: Some(Box::new(store)), ..self }
    }

    /// The retry budget, circuit breaker and pacing. Default: the budget, and pacing at the policy's
    /// rate.
    pub fn protections(self, protections: Protections) -> Self {
        Self { protections, ..self }
    }

    /// Names what pacing counts a request against. Default: its origin and path.
    pub fn resource(self, name: impl Fn(&Outgoing) -> String + Send + Sync + 'static) -> Self {
        Self { resource: Some(Box::new(name)), ..self }
    }

    /// A clock in place of the system's.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { time: Time::Injected(Arc::new(clock)), ..self }
    }

    /// Makes the client.
    ///
    /// # Errors
    ///
    /// If a setting is out of range or belongs to one call.
    pub fn build(self) -> Result<Client, Error> {
        self.check_defaults()?;
        let Self { policy, defaults, time, resource, store, protections } = self;
        Ok(Client(Arc::new(Shared {
            resource,
            store,
            leaders: Leaders::default(),
            traffic: Mutex::new(Traffic::new(Governor::new(protections.under(&policy))?)),
            policy,
            defaults,
            time,
        })))
    }

    fn check_defaults(&self) -> Result<(), Error> {
        let settings = &self.defaults.settings;
        if settings.is_for_one_call() {
            let message = "cannot have id, key, uncertain or resume; each belongs to one call";
            return Err(Error::misuse("defaults", message));
        }
        Ok(settings.limits.validate()?)
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").field("policy", &self.policy).finish_non_exhaustive()
    }
}
