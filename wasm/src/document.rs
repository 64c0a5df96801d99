//! Documents cross as JSON text, so that the core can give each mistake its line and column.

use retrywise::InvalidDocument;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::Thrown;
use crate::text::Payload;

#[wasm_bindgen]
extern "C" {
    /// See `wasm/ts/engine/document.ts`.
    #[wasm_bindgen(typescript_type = "import('../engine/document.js').DocumentText")]
    pub type DocumentText;

    #[wasm_bindgen(method, getter)]
    fn text(this: &DocumentText) -> Payload;

    #[wasm_bindgen(method, getter)]
    fn field(this: &DocumentText) -> String;

    #[wasm_bindgen(method, getter)]
    fn written(this: &DocumentText) -> bool;
}

impl DocumentText {
    pub(crate) fn read<T>(
        &self,
        parse: impl Fn(&str) -> Result<T, InvalidDocument>,
    ) -> Result<T, Thrown> {
        parse(&self.text().to_text())
            .map_err(|invalid| Thrown::document(&invalid, &self.field(), self.written()))
    }
}
