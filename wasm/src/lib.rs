//! The core, exported to the TypeScript API in `wasm/ts`. It makes no decision.
//!
//! Passing objects across the boundary costs several times a whole decision, so hot calls pass
//! numbers as arguments (NaN for "not given") and everything else through the [`mailbox`]. Cold
//! calls pass JSON text.

#![expect(clippy::too_many_arguments, reason = "flat arguments are the fast way across")]
#![expect(unreachable_pub, reason = "wasm-bindgen exports only `pub` items")]

mod decision;
mod error;
mod governor;
mod mailbox;
mod operation;
mod policy;
mod signing;
mod table;
mod webhooks;

/// Smaller and faster than the default.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
