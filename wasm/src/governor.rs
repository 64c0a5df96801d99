use retrywise::Misuse;
use retrywise::load::{self, Breaker, BreakerState, Budget, Pacing, Protections, Rate};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::Thrown;
use crate::mailbox::{count, duration, shared};

/// The state that one client's calls share. It is freed when the client is collected.
#[wasm_bindgen]
pub struct Governor(pub(crate) load::Governor);

#[wasm_bindgen]
impl Governor {
    /// Each protection is a flag and its settings; a setting that is NaN takes its default.
    #[wasm_bindgen(constructor)]
    pub fn new(
        policy: usize,
        budget: bool,
        ratio: f64,
        reserve: f64,
        refill_per_second: f64,
        breaker: bool,
        failures: f64,
        open_for: f64,
        state: Option<String>,
        pacing: bool,
        limit: f64,
        per: f64,
    ) -> Result<Self, Thrown> {
        let or = |given: f64, default| if given.is_nan() { default } else { given };
        let (usual_budget, usual_breaker) = (Budget::default(), Breaker::default());
        let budget = budget.then_some(Budget {
            ratio: or(ratio, usual_budget.ratio),
            reserve: or(reserve, usual_budget.reserve),
            refill_per_second: or(refill_per_second, usual_budget.refill_per_second),
        });
        let breaker = breaker.then_some(Breaker {
            failures: count(failures).unwrap_or(usual_breaker.failures),
            open_for: duration(open_for).unwrap_or(usual_breaker.open_for),
            state: state.as_deref().map(BreakerState::from_json).transpose()?,
        });
        let published = shared().policies.get(policy)?.rate();
        let limit = count(limit).or(published.map(|rate| rate.limit));
        let rate = match (limit, duration(per).or(published.map(|rate| rate.per))) {
            (Some(limit), Some(per)) => Some(Rate { limit, per }),
            (None, None) => None,
            _ => return Err(Misuse::new("pacing", "needs both limit and perMs").into()),
        };
        let pacing = pacing.then_some(Pacing { rate });
        Ok(Self(load::Governor::new(Protections { budget, breaker, pacing })?))
    }

    /// The breaker's state as JSON, if there is a breaker.
    pub fn breaker_state(&self) -> Option<String> {
        Some(self.0.breaker_state()?.to_json())
    }
}
