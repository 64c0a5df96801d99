//! Errors cross as JSON text, from which the TypeScript side builds its classes.

use retrywise::signing::VerifyError;
use retrywise::{InvalidDocument, Misuse};
use serde::Serialize;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::mailbox::{Shared, shared};

pub struct Thrown(String);

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl Thrown {
    /// `[code, message, problems]`
    #[cold]
    fn new(code: &str, message: &str, problems: &[retrywise::Problem]) -> Self {
        let problems: Vec<_> = problems
            .iter()
            .map(|p| (&p.path, &p.message, &p.remedy, p.suggestion, p.line as u64, p.column as u64))
            .collect();
        Self(to_json(&(code, message, problems)))
    }

    /// The two sides of the binding disagree.
    #[cold]
    pub(crate) fn bug() -> Self {
        Self::new("internal", "the wasm was called out of order", &[])
    }
}

/// What a hot call returns in place of throwing, which would cost every call an array.
const FAILED: i32 = -1;

/// Runs a hot call, keeping its error for [`last_error`].
#[inline(always)]
pub(crate) fn hot(call: impl FnOnce(&mut Shared) -> Result<i32, Thrown>) -> i32 {
    let shared = &mut *shared();
    call(shared).unwrap_or_else(|thrown| {
        shared.error = thrown.0;
        FAILED
    })
}

/// Why the last hot call failed.
#[wasm_bindgen]
pub fn last_error() -> String {
    std::mem::take(&mut shared().error)
}

impl From<Misuse> for Thrown {
    fn from(misuse: Misuse) -> Self {
        Self::new("invalid_argument", &misuse.to_string(), &[])
    }
}

impl From<InvalidDocument> for Thrown {
    fn from(invalid: InvalidDocument) -> Self {
        Self::new("invalid_document", invalid.kind, &invalid.problems)
    }
}

impl From<VerifyError> for Thrown {
    fn from(error: VerifyError) -> Self {
        Self::new(error.code(), &error.to_string(), &[])
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        Self::from_str(&thrown.0)
    }
}
