use retrywise::bindings::{BreakerSettings, BudgetSettings, PacingSettings};
use retrywise::load::{BreakerState, Governor, Protections};
use retrywise::operation::Limits;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::convert::to_js;
use crate::document::DocumentText;
use crate::error::Thrown;
use crate::policy::Policy;
use crate::settings::{Setting, given};

/// What one client's calls share. It is freed when the client is collected.
#[wasm_bindgen]
pub struct Client {
    pub(crate) governor: Governor,
    pub(crate) limits: Limits,
}

#[wasm_bindgen]
impl Client {
    /// A protection that is left out is off.
    #[wasm_bindgen(constructor)]
    pub fn new(
        policy: &Policy,
        limits: Option<Vec<Setting>>,
        budget: Option<Vec<Setting>>,
        breaker: Option<Vec<Setting>>,
        breaker_state: Option<DocumentText>,
        pacing: Option<Vec<Setting>>,
    ) -> Result<Self, Thrown> {
        let limits: Limits = given(limits.unwrap_or_default()).read()?;
        limits.validate()?;
        let state = breaker_state.map(|state| state.read(BreakerState::from_json)).transpose()?;
        let budget: Option<BudgetSettings> = budget.map(|all| given(all).read()).transpose()?;
        let breaker: Option<BreakerSettings> = breaker.map(|all| given(all).read()).transpose()?;
        let pacing: Option<PacingSettings> = pacing.map(|all| given(all).read()).transpose()?;
        let governor = Governor::new(Protections {
            budget: budget.map(BudgetSettings::complete),
            breaker: breaker.map(|breaker| breaker.complete(state)),
            pacing: pacing.map(|pacing| pacing.complete(&policy.policy)).transpose()?,
            ..Protections::NONE
        })?;
        Ok(Self { governor, limits })
    }

    /// The ticket of a held call to wake.
    #[wasm_bindgen(js_name = pollWake)]
    pub fn poll_wake(&mut self) -> Option<f64> {
        self.governor.poll_wake().map(|ticket| ticket.0 as f64)
    }

    #[wasm_bindgen(js_name = breakerState, unchecked_return_type = "Types.BreakerState | undefined")]
    pub fn breaker_state(&self) -> JsValue {
        self.governor.breaker_state().map_or(JsValue::UNDEFINED, |state| to_js(&state))
    }
}
