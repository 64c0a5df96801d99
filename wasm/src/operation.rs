use std::rc::Rc;

use js_sys::JsString;
use retrywise::bindings::Step;
use retrywise::operation::{self, Call, Limits, LookUp, State};
use retrywise::records::Swap;
use retrywise::{Action, Method, Wording};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::client::Client;
use crate::convert::{moment, to_js};
use crate::decision::{DecisionObject, Wordings};
use crate::document::DocumentText;
use crate::entropy;
use crate::error::Thrown;
use crate::policy::Policy;
use crate::records::{Answer, StoredRow};
use crate::response::{Failure, Received};
use crate::settings::{Setting, given};
use crate::state::{Fingerprint, sealed};
use crate::text::{Payload, bytes_of, js_string};

#[wasm_bindgen(raw_module = "../engine/imports.js")]
extern "C" {
    #[wasm_bindgen(js_name = sendStep)]
    fn send_step(number: f64, timeout_ms: f64) -> JsValue;

    #[wasm_bindgen(js_name = finishStep)]
    fn finish_step() -> JsValue;

    #[wasm_bindgen(js_name = doneCounts)]
    fn done_counts(sends: f64, revision: f64) -> JsValue;
}

/// What a look-up found.
#[wasm_bindgen]
pub enum Finding {
    Found = "found",
    Absent = "absent",
    Inconclusive = "inconclusive",
}

/// Why a driver could not finish a step.
#[wasm_bindgen]
pub enum Interruption {
    Aborted = "aborted",
    SaveFailed = "save-failed",
    SignFailed = "sign-failed",
}

/// One call in progress. The driver frees it when the call ends.
#[wasm_bindgen]
pub struct Operation {
    pub(crate) operation: operation::Operation,
    wordings: Rc<Wordings>,
    /// The decision that `handle_response` last gave.
    reported: Option<(Wording, Action)>,
}

#[wasm_bindgen]
impl Operation {
    /// The limits among `settings` are laid over the client's.
    /// A state to `resume`, or an `id`, needs the `request`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        policy: &Policy,
        client: &Client,
        method: &str,
        path: Option<String>,
        body: Option<Payload>,
        key: Option<String>,
        key_in_header: Option<String>,
        resource: &Payload,
        repeatable: Option<bool>,
        has_look_up: Option<bool>,
        saves: bool,
        signs: bool,
        settings: Option<Vec<Setting>>,
        resume: Option<DocumentText>,
        id: Option<String>,
        request: Option<Fingerprint>,
        wall_ms: f64,
        steady_ms: f64,
    ) -> Result<Self, Thrown> {
        #[cfg(target_family = "wasm")]
        crate::memory::keep_headroom();
        let state = resume.map(|state| state.read(State::from_json)).transpose()?;
        let request = request.as_ref().map(|request| &request.0);
        let settings = settings.map(given);
        let (stated, limits) = match &settings {
            Some(settings) => (settings.read()?, settings.read::<Limits>()?.or(client.limits)),
            None => (Call::default(), client.limits),
        };
        let call = Call {
            method: Method::named(method),
            path: path.as_deref(),
            body: &bytes_of(body),
            key: key.as_deref(),
            key_in_header: key_in_header.as_deref(),
            resource: &resource.to_text(),
            repeatable,
            look_up: match has_look_up {
                Some(true) => LookUp::Available,
                Some(false) => LookUp::Unavailable,
                None => LookUp::Unstated,
            },
            saves,
            signs,
            limits,
            resume: state.as_ref().zip(request),
            id: id.as_deref().zip(request),
            ..stated
        };
        let now = moment(wall_ms, steady_ms, 0.0);
        let operation =
            operation::Operation::start(&policy.policy, &call, now, entropy::for_one_key()?)?;
        Ok(Self { operation, wordings: policy.wordings.clone(), reported: None })
    }

    /// The one key of every send, wherever it is carried.
    pub fn key(&self) -> Option<JsString> {
        self.operation.key().map(js_string)
    }

    /// Whether the driver must add the key's header.
    #[wasm_bindgen(js_name = addsKeyHeader)]
    pub fn adds_key_header(&self) -> bool {
        self.operation.key_header().is_some()
    }

    /// The value to give that header, if it is not the bare key.
    #[wasm_bindgen(js_name = quotedKey)]
    pub fn quoted_key(&self) -> Option<JsString> {
        let (_, value) = self.operation.key_header()?;
        (Some(value) != self.operation.key()).then(|| js_string(value))
    }

    /// The body to send in place of the caller's, with the key written into it.
    pub fn body(&self) -> Option<Vec<u8>> {
        self.operation.body().map(<[u8]>::to_vec)
    }

    #[wasm_bindgen(js_name = followsRedirects)]
    pub fn follows_redirects(&self) -> bool {
        self.operation.follows_redirects()
    }

    #[wasm_bindgen(unchecked_return_type = "Types.Step")]
    pub fn poll(
        &mut self,
        client: &mut Client,
        wall_ms: f64,
        steady_ms: f64,
        random: f64,
    ) -> JsValue {
        let step = self.operation.poll(&mut client.governor, moment(wall_ms, steady_ms, random));
        match Step::of(step, &self.operation) {
            // Every call takes these two steps, so they do not go through serde.
            Step::Send { number, timeout_ms } => send_step(number as f64, timeout_ms as f64),
            Step::Finish => finish_step(),
            step => to_js(&step),
        }
    }

    #[wasm_bindgen(js_name = deferSend)]
    pub fn defer_send(&mut self) {
        self.operation.defer_send();
    }

    /// Whether the next send goes to the reply's Location. If so, the reply must not be reported.
    #[wasm_bindgen(js_name = handleRedirect)]
    pub fn handle_redirect(&mut self, status: u16, same_origin: bool) -> bool {
        self.operation.handle_redirect(status, same_origin)
    }

    /// A `failure` beside a `status` means that the body broke off.
    #[wasm_bindgen(js_name = handleResponse)]
    pub fn handle_response(
        &mut self,
        client: &mut Client,
        status: Option<u16>,
        failure: Option<Failure>,
        headers: Option<Payload>,
        body: Option<Payload>,
        wall_ms: f64,
        steady_ms: f64,
        random: f64,
    ) -> DecisionObject {
        let received = Received::new(status, failure, headers, body);
        let now = moment(wall_ms, steady_ms, random);
        let decision =
            self.operation.handle_response(received.response(), &mut client.governor, now);
        self.reported = Some((decision.wording(), decision.action));
        self.wordings.object_for(decision)
    }

    #[wasm_bindgen(js_name = handleLookUp)]
    pub fn handle_look_up(&mut self, finding: Finding, wall_ms: f64, steady_ms: f64) {
        let finding = match finding {
            Finding::Found => operation::Finding::Found,
            Finding::Absent => operation::Finding::Absent,
            _ => operation::Finding::Inconclusive,
        };
        self.operation.handle_look_up(finding, moment(wall_ms, steady_ms, 0.0));
    }

    #[wasm_bindgen(js_name = handleInterruption)]
    pub fn handle_interruption(
        &mut self,
        interruption: Interruption,
        wall_ms: f64,
        steady_ms: f64,
    ) {
        let interruption = match interruption {
            Interruption::SaveFailed => operation::Interruption::SaveFailed,
            Interruption::SignFailed => operation::Interruption::SignFailed,
            _ => operation::Interruption::Aborted,
        };
        self.operation.handle_interruption(interruption, moment(wall_ms, steady_ms, 0.0));
    }

    #[wasm_bindgen(js_name = handleWake)]
    pub fn handle_wake(&mut self) {
        self.operation.handle_wake();
    }

    /// Ends a call that will not be polled to its end.
    pub fn abandon(&mut self, client: &mut Client, wall_ms: f64, steady_ms: f64) {
        self.operation.abandon(&mut client.governor, moment(wall_ms, steady_ms, 0.0));
    }

    /// The compare-and-set for a `write` step.
    #[wasm_bindgen(unchecked_return_type = "Types.Write")]
    pub fn write(&self, answer: Option<Answer>) -> JsValue {
        to_js(&self.operation.write(answer.map(|answer| answer.read())))
    }

    #[wasm_bindgen(js_name = handleWrite)]
    pub fn handle_write(
        &mut self,
        stored: bool,
        current: Option<StoredRow>,
        wall_ms: f64,
        steady_ms: f64,
    ) -> Result<(), Thrown> {
        let swap = if stored { Swap::Stored } else { Swap::Lost(current.map(|row| row.read())) };
        Ok(self.operation.handle_write(swap, moment(wall_ms, steady_ms, 0.0))?)
    }

    #[wasm_bindgen(js_name = handleRow)]
    pub fn handle_row(
        &mut self,
        row: Option<StoredRow>,
        wall_ms: f64,
        steady_ms: f64,
    ) -> Result<(), Thrown> {
        let row = row.map(|row| row.read());
        Ok(self.operation.handle_row(row, moment(wall_ms, steady_ms, 0.0))?)
    }

    /// What the store kept, if the id had finished before this call.
    #[wasm_bindgen(js_name = storedAnswer)]
    pub fn stored_answer(&self) -> Option<Answer> {
        self.operation.stored_answer().map(Answer::of)
    }

    /// What this call has in common with any other for the same operation.
    pub fn identity(&self) -> Option<JsString> {
        self.operation.identity().map(|identity| js_string(&identity))
    }

    pub fn follow(&mut self, request: Fingerprint, leader: Fingerprint) -> Result<(), Thrown> {
        Ok(self.operation.follow(&request.0, &leader.0)?)
    }

    /// Whether the leader's result is this call's too.
    #[wasm_bindgen(js_name = handleLeader)]
    pub fn handle_leader(
        &mut self,
        leader: &Self,
        same_sender: bool,
        wall_ms: f64,
        steady_ms: f64,
    ) -> bool {
        self.operation.handle_leader(
            &leader.operation,
            same_sender,
            moment(wall_ms, steady_ms, 0.0),
        )
    }

    pub fn decision(&self) -> DecisionObject {
        self.wordings.object_for(self.operation.decision())
    }

    /// Whether the decision is still the one on the last response.
    #[wasm_bindgen(js_name = isDecisionReported)]
    pub fn is_decision_reported(&self) -> bool {
        let decision = self.operation.decision();
        self.reported == Some((decision.wording(), decision.action))
    }

    #[wasm_bindgen(js_name = isFinal)]
    pub fn is_final(&self) -> bool {
        self.operation.is_final()
    }

    #[wasm_bindgen(js_name = dueAtMs)]
    pub fn due_at_ms(&self) -> Option<f64> {
        self.operation.due_at().map(|time| time.0 as f64)
    }

    /// The state to save now.
    #[wasm_bindgen(unchecked_return_type = "Types.OperationState")]
    pub fn state(&self, request: Fingerprint) -> JsValue {
        sealed(self.operation.snapshot(), &request)
    }

    /// Where it stands, for `seal` or `sealDone`. Most calls succeed and never need their state, so
    /// theirs is not written out.
    #[wasm_bindgen(unchecked_return_type = "string | { sends: number; revision: number }")]
    pub fn snapshot(&self) -> JsValue {
        match self.operation.counts_if_done() {
            Some((sends, revision)) => done_counts(sends as f64, revision as f64),
            None => js_string(&self.operation.snapshot().to_json()).into(),
        }
    }
}
