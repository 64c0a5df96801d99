//! Moves text and bytes. The other side is `wasm/ts/engine/text.ts`.
//!
//! wasm-bindgen's own glue copies a string one character at a time, which is best for a method or
//! an id. At about 2 ns a byte, though, it would spend several times as long on a 64 KiB body as
//! the whole decision does. Here Rust owns the buffer, and the runtime's encoder fills it.

use js_sys::JsString;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[wasm_bindgen(raw_module = "../engine/imports.js")]
extern "C" {
    /// Text, which stands for its UTF-8, or bytes.
    #[wasm_bindgen(typescript_type = "string | Uint8Array")]
    pub type Payload;

    #[wasm_bindgen(method, getter)]
    fn length(this: &Payload) -> usize;

    /// Returns how many bytes were written. If that is over `capacity`, it is the room to ask with.
    #[wasm_bindgen(js_name = writePayload)]
    fn write_payload(payload: &Payload, address: *mut u8, capacity: usize) -> usize;

    #[wasm_bindgen(js_name = readText)]
    fn read_text(address: *const u8, length: usize) -> JsString;

    #[wasm_bindgen(js_name = readJson)]
    fn read_json(address: *const u8, length: usize) -> JsValue;
}

impl Payload {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let length = self.length();
        if length == 0 {
            return Vec::new();
        }
        // The spare room lets text with a few accents fit at the first try.
        let mut capacity = length + length / 32 + 16;
        loop {
            let mut bytes = vec![0; capacity];
            let written = write_payload(self, bytes.as_mut_ptr(), capacity);
            if written <= capacity {
                bytes.truncate(written);
                return bytes;
            }
            capacity = written;
        }
    }

    /// For a payload that is a string, whose UTF-8 is always valid.
    pub(crate) fn to_text(&self) -> String {
        String::from_utf8(self.to_bytes()).unwrap_or_default()
    }
}

pub(crate) fn bytes_of(payload: Option<Payload>) -> Vec<u8> {
    payload.map_or(Vec::new(), |payload| payload.to_bytes())
}

pub(crate) fn js_string(text: &str) -> JsString {
    read_text(text.as_ptr(), text.len())
}

/// `json` must be well formed.
pub(crate) fn js_json(json: &[u8]) -> JsValue {
    read_json(json.as_ptr(), json.len())
}
