//! `decide`, for a hand-written loop: an attempt comes in as arguments, and the next goes out.

use retrywise::{Attempt, Doubt, Method, Settling};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::convert::{duration, milliseconds, timestamp};
use crate::decision::DecisionObject;
use crate::error::Thrown;
use crate::policy::Policy;
use crate::response::{Failure, Received};
use crate::text::Payload;

#[wasm_bindgen(raw_module = "../engine/imports.js")]
extern "C" {
    /// One call in place of a setter for each field, which together cost more than deciding.
    #[wasm_bindgen(js_name = addNextAttempt)]
    fn add_next_attempt(
        decision: &DecisionObject,
        number: f64,
        uncertain: Option<bool>,
        running: bool,
        unreplayed: bool,
        applied: bool,
        uncertain_after_ms: f64,
        unsettled_send: f64,
        settles_after_ms: Option<f64>,
        elapsed_ms: Option<f64>,
        started_at_ms: Option<f64>,
        sent_after_ms: f64,
        last_delay_ms: f64,
    );
}

#[wasm_bindgen]
impl Policy {
    /// For an attempt of which the caller has given only the number.
    #[wasm_bindgen(js_name = decideNumbered, unchecked_return_type = "import('../decision.js').Decision")]
    pub fn decide_numbered(
        &self,
        status: Option<u16>,
        failure: Option<Failure>,
        headers: Option<Payload>,
        body: Option<Payload>,
        number: f64,
        now_ms: Option<f64>,
        random: f64,
    ) -> Result<JsValue, Thrown> {
        let attempt =
            Attempt { now: now_ms.map(timestamp), random, ..Attempt::from(number as u64) };
        self.decide_on(&Received::new(status, failure, headers, body), attempt)
    }

    /// The decision's `next` has what the attempt has changed. JavaScript adds what stays the same.
    #[wasm_bindgen(unchecked_return_type = "import('../decision.js').Decision")]
    pub fn decide(
        &self,
        status: Option<u16>,
        failure: Option<Failure>,
        headers: Option<Payload>,
        body: Option<Payload>,
        number: f64,
        method: Option<String>,
        path: Option<String>,
        keyed: Option<bool>,
        repeatable: Option<bool>,
        can_check: bool,
        uncertain: Option<bool>,
        running: bool,
        unreplayed: bool,
        applied: bool,
        uncertain_after_ms: f64,
        unsettled_send: f64,
        settles_after_ms: Option<f64>,
        elapsed_ms: Option<f64>,
        started_at_ms: Option<f64>,
        sent_after_ms: f64,
        last_delay_ms: f64,
        max_attempts: Option<f64>,
        max_wait_ms: Option<f64>,
        timeout_ms: Option<f64>,
        settle_ms: Option<f64>,
        now_ms: Option<f64>,
        random: f64,
    ) -> Result<JsValue, Thrown> {
        let doubt = match uncertain {
            None if !running && !unreplayed => Doubt::Unstated,
            Some(false) if !running && !unreplayed => Doubt::None,
            _ => Doubt::Since { after: duration(uncertain_after_ms), running, unreplayed },
        };
        let attempt = Attempt {
            method: method.as_deref().map_or(Method::default(), Method::named),
            path: path.map(Into::into),
            keyed,
            repeatable,
            can_check,
            doubt,
            settling: settles_after_ms
                .map(|ms| Settling { send: unsettled_send as u64, after: duration(ms) }),
            applied,
            // Rounded up, so that a window never seems to have more time left than it has.
            elapsed: elapsed_ms.map(|ms| duration(ms.ceil())),
            started_at: started_at_ms.map(timestamp),
            sent_after: duration(sent_after_ms),
            last_delay: duration(last_delay_ms),
            max_attempts: max_attempts.map(|count| count as u64),
            max_wait: max_wait_ms.map(duration),
            timeout: timeout_ms.map(duration),
            settle: settle_ms.map(duration),
            now: now_ms.map(timestamp),
            random,
            ..Attempt::from(number as u64)
        };
        self.decide_on(&Received::new(status, failure, headers, body), attempt)
    }

    fn decide_on(&self, received: &Received, attempt: Attempt) -> Result<JsValue, Thrown> {
        let decision = self.policy.decide(received.response(), attempt)?;
        let object = self.wordings.object_for(&decision);
        add_next(&object, &decision.next);
        Ok(object.into())
    }
}

fn add_next(decision: &DecisionObject, next: &Attempt) {
    let (uncertain, after, running, unreplayed) = match next.doubt {
        Doubt::Unstated => (None, 0.0, false, false),
        Doubt::None => (Some(false), 0.0, false, false),
        Doubt::Since { after, running, unreplayed } => {
            (Some(true), milliseconds(after), running, unreplayed)
        }
    };
    add_next_attempt(
        decision,
        next.number as f64,
        uncertain,
        running,
        unreplayed,
        next.applied,
        after,
        next.settling.map_or(0.0, |settling| settling.send as f64),
        next.settling.map(|settling| milliseconds(settling.after)),
        next.elapsed.map(milliseconds),
        next.started_at.map(|start| start.0 as f64),
        milliseconds(next.sent_after),
        milliseconds(next.last_delay),
    );
}
