//! The simulator, exported to the TypeScript API in `sim/ts`. Arguments and results cross as JSON:
//! each call does far more work than its parsing.

#![expect(unreachable_pub, reason = "wasm-bindgen exports only `pub` items")]

mod fake;
mod json;
mod scenario;
