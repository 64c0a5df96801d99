//! A client's settings, as its caller gave them. Whatever is left out takes the core's default.

use std::time::Duration;

use serde::Deserialize;

use super::given;
use crate::load::{Breaker, BreakerState, Budget, Pacing, Rate};
use crate::{Misuse, Policy};

/// How many retries a client may make.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct BudgetSettings {
    /// Retries earned by each call. Default: 0.2.
    ratio: Option<f64>,
    /// Retries that are there whatever the traffic. Default: 100.
    reserve: Option<f64>,
    /// How fast the reserve refills. Default: 10.
    refill_per_second: Option<f64>,
}

/// A circuit breaker.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BreakerSettings {
    /// How many failures in a row open it. Default: 5.
    failures: Option<u64>,
    /// How long it stays open before a probe. Default: 30000.
    #[serde(default, rename = "openMs", deserialize_with = "given::milliseconds")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    open_for: Option<Duration>,
}

/// The rate to keep under, for each resource.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PacingSettings {
    /// How many requests. Default: the policy's.
    limit: Option<u64>,
    /// In how long. Default: the policy's.
    #[serde(default, rename = "perMs", deserialize_with = "given::milliseconds")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    per: Option<Duration>,
}

impl BudgetSettings {
    /// With the defaults filled in.
    pub fn complete(self) -> Budget {
        let usual = Budget::default();
        Budget {
            ratio: self.ratio.unwrap_or(usual.ratio),
            reserve: self.reserve.unwrap_or(usual.reserve),
            refill_per_second: self.refill_per_second.unwrap_or(usual.refill_per_second),
            ..usual
        }
    }
}

impl BreakerSettings {
    /// With the defaults filled in, starting from `state`.
    pub fn complete(self, state: Option<BreakerState>) -> Breaker {
        let usual = Breaker::default();
        Breaker {
            failures: self.failures.unwrap_or(usual.failures),
            open_for: self.open_for.unwrap_or(usual.open_for),
            state,
            ..usual
        }
    }
}

impl PacingSettings {
    /// With the rest taken from the rate that `policy` states.
    ///
    /// # Errors
    ///
    /// If half of a rate is given, and the policy has none to complete it.
    pub fn complete(self, policy: &Policy) -> Result<Pacing, Misuse> {
        let published = policy.rate();
        let limit = self.limit.or(published.map(|rate| rate.limit));
        let per = self.per.or(published.map(|rate| rate.per));
        match (limit, per) {
            (Some(limit), Some(per)) => Ok(Pacing { rate: Some(Rate { limit, per }) }),
            (None, None) => Ok(Pacing::default()),
            _ => Err(Misuse::new("pacing", "needs both limit and perMs")),
        }
    }
}
