//! Random bytes for keys. They are drawn only during a call: Workers forbid it at module scope.

use std::cell::RefCell;

use js_sys::Error;

use crate::error::Thrown;

/// Most of the cost of a draw is in making it at all, so one is made for many keys.
const KEYS_A_DRAW: usize = 256;

thread_local! {
    static UNUSED: RefCell<Vec<[u8; 16]>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn for_one_key() -> Result<[u8; 16], Thrown> {
    loop {
        if let Some(bytes) = UNUSED.with_borrow_mut(Vec::pop) {
            return Ok(bytes);
        }
        let mut drawn = vec![[0; 16]; KEYS_A_DRAW];
        getrandom::fill(drawn.as_flattened_mut())
            .map_err(|_| Error::new("a key needs crypto.getRandomValues, which is missing"))?;
        UNUSED.set(drawn);
    }
}
