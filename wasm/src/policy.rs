use std::rc::Rc;

use js_sys::JsString;
use retrywise::bindings::{PolicyFacts, ReplyNeeds, read_policy};
use retrywise::{Method, Misuse};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::convert::to_js;
use crate::decision::Wordings;
use crate::document::DocumentText;
use crate::error::Thrown;
use crate::response::HeaderLines;
use crate::text::{Payload, js_string};
use crate::webhooks::Schedule;

#[wasm_bindgen]
extern "C" {
    /// The built-in policies that a document may extend, by name.
    #[wasm_bindgen(typescript_type = "Readonly<Record<string, string>>")]
    pub type PolicyTexts;

    #[wasm_bindgen(method, indexing_getter)]
    fn get(this: &PolicyTexts, name: &str) -> Option<Payload>;
}

/// One provider's retry rules.
#[wasm_bindgen]
pub struct Policy {
    pub(crate) policy: retrywise::Policy,
    /// Shared with its operations, which may outlast this handle.
    pub(crate) wordings: Rc<Wordings>,
}

#[wasm_bindgen]
impl Policy {
    #[wasm_bindgen(constructor)]
    pub fn new(document: &DocumentText, builtins: &PolicyTexts) -> Result<Self, Thrown> {
        let builtin = |name: &str| builtins.get(name).map(|text| text.to_text());
        let policy = document.read(|text| read_policy(text, &builtin))?;
        Ok(Self { policy, wordings: Rc::default() })
    }

    #[wasm_bindgen(unchecked_return_type = "Types.PolicyFacts")]
    pub fn facts(&self) -> JsValue {
        to_js(&PolicyFacts::from(&self.policy))
    }

    #[wasm_bindgen(unchecked_return_type = "Types.ReplyNeeds")]
    pub fn needs(&self, status: u16) -> JsValue {
        to_js(&ReplyNeeds::of(&self.policy, status))
    }

    #[wasm_bindgen(js_name = keyHeader)]
    pub fn key_header(&self, method: &str, path: &str) -> Option<JsString> {
        self.policy.key_header_for(Method::named(method), Some(path)).map(js_string)
    }

    #[wasm_bindgen(js_name = examinesSuccess)]
    pub fn examines_success(&self, method: Option<String>, path: Option<String>) -> bool {
        let method = method.as_deref().map_or(Method::default(), Method::named);
        self.policy.examines_success(method, path.as_deref())
    }

    /// The provider's id for the request that got these header lines.
    #[wasm_bindgen(js_name = requestId)]
    pub fn request_id(&self, headers: &Payload) -> Option<JsString> {
        self.policy.request_id(&HeaderLines::from(headers)).map(|id| js_string(&id))
    }

    /// The policy as JSON text that stands alone.
    pub fn document(&self) -> JsString {
        js_string(self.policy.to_json())
    }

    pub fn webhooks(&self) -> Result<Schedule, Thrown> {
        let schedule = self.policy.webhooks().cloned();
        Ok(Schedule(schedule.ok_or_else(|| Misuse::new("policy", "has no webhooks"))?))
    }
}
