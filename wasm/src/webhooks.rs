use retrywise::bindings::{Arrival, DeliveryDecision, DeliveryUpdate, ScheduleFacts, Slot};
use retrywise::webhooks::{self, DeliveryAttempt};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::convert::{duration, moment, timestamp, to_js};
use crate::document::DocumentText;
use crate::error::Thrown;
use crate::response::{Failure, Received};
use crate::text::Payload;

/// A sender's timetable for one webhook.
#[wasm_bindgen]
pub struct Schedule(pub(crate) webhooks::Schedule);

#[wasm_bindgen]
impl Schedule {
    #[wasm_bindgen(constructor)]
    pub fn new(document: &DocumentText) -> Result<Self, Thrown> {
        document.read(webhooks::Schedule::from_json).map(Self)
    }

    #[wasm_bindgen(unchecked_return_type = "Types.ScheduleFacts")]
    pub fn facts(&self) -> JsValue {
        to_js(&ScheduleFacts::from(&self.0))
    }

    #[wasm_bindgen(unchecked_return_type = "Types.Slot[]")]
    pub fn slots(&self) -> JsValue {
        to_js(&self.0.slots().map(Slot::from).collect::<Vec<_>>())
    }

    #[wasm_bindgen(unchecked_return_type = "Types.Arrival[]")]
    pub fn forecast(&self, failed: f64, failed_at_ms: f64) -> Result<JsValue, Thrown> {
        let arrivals = self.0.forecast(failed as u64, timestamp(failed_at_ms))?;
        Ok(to_js(&arrivals.into_iter().map(Arrival::from).collect::<Vec<_>>()))
    }

    #[wasm_bindgen(unchecked_return_type = "Types.DeliveryDecision")]
    pub fn decide(
        &self,
        status: Option<u16>,
        failure: Option<Failure>,
        headers: Option<Payload>,
        number: f64,
        duration_ms: f64,
        now_ms: f64,
        random: f64,
    ) -> Result<JsValue, Thrown> {
        let (duration, now) = (duration(duration_ms), Some(timestamp(now_ms)));
        let attempt = DeliveryAttempt { number: number as u64, duration, now, random };
        let received = Received::new(status, failure, headers, None);
        let decision = self.0.decide(received.response(), attempt)?;
        Ok(to_js(&DeliveryDecision::from(decision)))
    }
}

/// Where one event's delivery stands. It lives for one attempt.
#[wasm_bindgen]
pub struct Delivery(webhooks::Delivery);

#[wasm_bindgen]
impl Delivery {
    #[wasm_bindgen(constructor)]
    pub fn new(id: &str, stored: Option<DocumentText>) -> Result<Self, Thrown> {
        let stored = stored.map(|stored| stored.read(webhooks::Delivery::from_json)).transpose()?;
        Ok(Self(webhooks::Delivery::of(id, stored)?))
    }

    /// The number of the attempt that is about to be made.
    #[wasm_bindgen(js_name = nextAttempt)]
    pub fn next_attempt(&self) -> f64 {
        self.0.attempts() as f64 + 1.0
    }

    /// Why no attempt should be made now, if that is so.
    #[wasm_bindgen(unchecked_return_type = "Types.DeliveryUpdate | undefined")]
    pub fn hold(&self, now_ms: f64) -> JsValue {
        self.0.hold(timestamp(now_ms)).map_or(JsValue::UNDEFINED, |held| self.update(held))
    }

    #[wasm_bindgen(js_name = handleResponse, unchecked_return_type = "Types.DeliveryUpdate")]
    pub fn handle_response(
        &mut self,
        schedule: &Schedule,
        status: Option<u16>,
        failure: Option<Failure>,
        headers: Option<Payload>,
        duration_ms: f64,
        now_ms: f64,
        random: f64,
    ) -> JsValue {
        let received = Received::new(status, failure, headers, None);
        let (response, now) = (received.response(), moment(now_ms, 0.0, random));
        let decision = self.0.handle_response(&schedule.0, response, duration(duration_ms), now);
        self.update(decision)
    }

    #[wasm_bindgen(js_name = handleRefusal, unchecked_return_type = "Types.DeliveryUpdate")]
    pub fn handle_refusal(&mut self) -> JsValue {
        let decision = self.0.handle_refusal();
        self.update(decision)
    }

    #[wasm_bindgen(js_name = handleRefusedAddress, unchecked_return_type = "Types.DeliveryUpdate")]
    pub fn handle_refused_address(
        &mut self,
        schedule: &Schedule,
        now_ms: f64,
        random: f64,
    ) -> JsValue {
        let decision = self.0.handle_refused_address(&schedule.0, moment(now_ms, 0.0, random));
        self.update(decision)
    }

    #[wasm_bindgen(js_name = handleAbort, unchecked_return_type = "Types.DeliveryUpdate")]
    pub fn handle_abort(&self, now_ms: f64) -> JsValue {
        self.update(self.0.handle_abort(timestamp(now_ms)))
    }

    fn update(&self, decision: webhooks::DeliveryDecision) -> JsValue {
        to_js(&DeliveryUpdate { decision: decision.into(), state: &self.0 })
    }
}

/// Which endpoints a sender may dial.
#[wasm_bindgen]
pub enum Targets {
    Public = "public",
    Loopback = "loopback",
    Any = "any",
}

/// Whether the host, a name or an address, may be dialled.
#[wasm_bindgen(js_name = mayDial)]
pub fn may_dial(targets: Targets, scheme: &str, host: &str) -> bool {
    let targets = match targets {
        Targets::Any => webhooks::Targets::Any,
        Targets::Loopback => webhooks::Targets::Loopback,
        _ => webhooks::Targets::Public,
    };
    targets.check_url(scheme, host).is_ok()
}

/// The `Authorization` header for the credentials in an endpoint's URL.
#[wasm_bindgen(js_name = basicAuthorization)]
pub fn basic_authorization(username: &str, password: &str) -> Option<String> {
    webhooks::basic_authorization(username, password)
}
