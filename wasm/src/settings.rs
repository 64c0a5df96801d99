//! Options cross as a list of those that were given. The other side is `wasm/ts/client/settings.ts`.

use retrywise::bindings::{Given, Value};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[wasm_bindgen]
extern "C" {
    /// An option, whose type JavaScript has checked.
    #[wasm_bindgen(typescript_type = "import('../client/settings.js').Setting")]
    pub type Setting;

    #[wasm_bindgen(method, getter)]
    fn name(this: &Setting) -> String;

    #[wasm_bindgen(method, getter)]
    fn value(this: &Setting) -> JsValue;
}

pub(crate) fn given(settings: Vec<Setting>) -> Given {
    let mut given = Given::default();
    for setting in settings {
        let value = setting.value();
        let value = match (value.as_f64(), value.as_string()) {
            (Some(number), _) => Value::Number(number),
            (_, Some(text)) => Value::Text(text),
            _ => Value::Flag(value.is_truthy()),
        };
        given.0.push((setting.name(), value));
    }
    given
}
