//! JavaScript's numbers and objects, to and from the core's types.

use std::time::Duration;

use retrywise::bindings::SizeLimits;
use retrywise::{Moment, Timestamp};
use serde::Serialize;
use wasm_bindgen::prelude::{JsValue, UnwrapThrowExt, wasm_bindgen};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "import type * as Types from '../types/results.js';";

/// The core's size limits.
#[wasm_bindgen(js_name = sizeLimits, unchecked_return_type = "Types.SizeLimits")]
pub fn size_limits() -> JsValue {
    to_js(&SizeLimits::CURRENT)
}

pub(crate) fn to_js(value: &impl Serialize) -> JsValue {
    // Only a number beyond 2^53 can fail, and the core keeps every one below that.
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).ok().unwrap_throw()
}

pub(crate) fn duration(ms: f64) -> Duration {
    Duration::from_millis(ms as u64)
}

pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs() as f64 * 1000.0 + f64::from(duration.subsec_millis())
}

pub(crate) fn timestamp(epoch_ms: f64) -> Timestamp {
    Timestamp(epoch_ms as u64)
}

pub(crate) fn moment(wall_ms: f64, steady_ms: f64, random: f64) -> Moment {
    Moment { wall: timestamp(wall_ms), steady: duration(steady_ms), random }
}
