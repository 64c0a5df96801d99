//! The core, exported to the TypeScript API in `wasm/ts`. It makes no decision.
//!
//! Cold calls give named serde types, from `retrywise::bindings`. Hot calls take ordinary arguments
//! and build their results through setters and small functions, because serde costs several times a
//! decision.
//!
//! JavaScript reads every value of the caller's before it crosses, and the imports in
//! `wasm/ts/engine/imports.ts` neither throw nor run the caller's code. So no call here is ever
//! entered while another is under way.

#![expect(clippy::too_many_arguments, reason = "flat arguments are the fast way across")]
#![expect(unreachable_pub, reason = "wasm-bindgen exports only `pub` items")]

mod attempt;
mod client;
mod convert;
mod decision;
mod document;
mod entropy;
mod error;
mod events;
mod function;
#[cfg(target_family = "wasm")]
mod memory;
mod operation;
mod policy;
mod records;
mod response;
mod settings;
mod signing;
mod state;
mod text;
mod webhooks;
