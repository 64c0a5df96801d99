//! The memory that both sides share: an inbox of fields, and an outbox of numbers.

use std::cell::{RefCell, RefMut};
use std::time::Duration;

use retrywise::operation::Operation;
use retrywise::signing::{Claim, Draft, Signer};
use retrywise::webhooks::Schedule;
use retrywise::{Decision, Failure, Headers, Moment, Policy, Reply, Response, Timestamp};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::table::Table;

pub(crate) type Outbox = [f64; 16];

/// All of the instance's state.
pub(crate) struct Shared {
    pub(crate) inbox: Vec<u8>,
    pub(crate) outbox: Outbox,
    pub(crate) policies: Table<Policy>,
    pub(crate) signers: Table<Signer>,
    pub(crate) schedules: Table<Schedule>,
    pub(crate) operations: Table<Operation>,
    /// The latest of each, kept for the call that follows it.
    pub(crate) decision: Option<Decision>,
    pub(crate) draft: Option<Draft>,
    pub(crate) claim: Option<Claim>,
    pub(crate) error: String,
    /// Text that JavaScript is about to read.
    pub(crate) text: String,
}

thread_local! {
    static SHARED: &'static RefCell<Shared> = Box::leak(Box::new(RefCell::new(Shared {
        inbox: Vec::new(),
        outbox: Outbox::default(),
        policies: Table::new(),
        signers: Table::new(),
        schedules: Table::new(),
        operations: Table::new(),
        decision: None,
        draft: None,
        claim: None, error: String::new(), text: String::new(),
    })));
}

impl Shared {
    /// Puts the address and length of `text` at the end of the outbox.
    pub(crate) fn post_text(&mut self, text: String) {
        self.text = text;
        self.outbox[14] = self.text.as_ptr().expose_provenance() as f64;
        self.outbox[15] = self.text.len() as f64;
    }
}

/// No export calls back into JavaScript while it holds this, so it is never borrowed twice.
pub(crate) fn shared() -> RefMut<'static, Shared> {
    SHARED.with(|shared| *shared).borrow_mut()
}

/// Grows the inbox to `length`, keeping its contents, and returns its address.
#[wasm_bindgen]
pub fn inbox(length: usize) -> usize {
    let inbox = &mut shared().inbox;
    inbox.reserve_exact(length.saturating_sub(inbox.len()));
    inbox.resize(length, 0);
    inbox.as_mut_ptr().expose_provenance()
}

/// The outbox's address.
#[wasm_bindgen]
pub fn outbox() -> usize {
    shared().outbox.as_ptr().expose_provenance()
}

/// Fields in the inbox: each is a four-byte length and its bytes, or a length of -1 if left out.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub(crate) &'a [u8]);

impl<'a> Fields<'a> {
    pub(crate) fn bytes(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        let (field, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        self.0 = rest;
        Some(field)
    }

    pub(crate) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}

/// The remaining fields, as names and values up to one that is left out.
impl Headers for Fields<'_> {
    fn for_each_value<'a>(&'a self, name: &str, visit: &mut dyn FnMut(&'a [u8])) {
        let mut fields = *self;
        while let Some(found) = fields.bytes() {
            let value = fields.bytes().unwrap_or_default();
            if found == name.as_bytes() {
                visit(value);
            }
        }
    }
}

/// `status` is an HTTP status, or 0, 1 or 2 for a failure.
pub(crate) fn response<'a>(
    status: u16,
    body: &'a [u8],
    headers: &'a Fields,
    cut_off: bool,
) -> Response<'a> {
    match status {
        0 => Failure::Unsent.into(),
        1 => Failure::Timeout.into(),
        2 => Failure::Connection.into(),
        _ => Reply { status, headers, body, cut_off }.into(),
    }
}

pub(crate) fn count(value: f64) -> Option<u64> {
    (!value.is_nan()).then_some(value as u64)
}

pub(crate) fn duration(ms: f64) -> Option<Duration> {
    count(ms).map(Duration::from_millis)
}

pub(crate) fn milliseconds(duration: Option<Duration>) -> f64 {
    duration.map_or(f64::NAN, |d| d.as_secs() as f64 * 1000.0 + f64::from(d.subsec_millis()))
}

pub(crate) fn moment(wall: f64, steady: f64, random: f64) -> Moment {
    Moment { wall: Timestamp(wall as u64), steady: duration(steady).unwrap_or_default(), random }
}

/// An optional boolean: 0 for false, 1 for true, anything else for "not given".
pub(crate) fn choice(value: u8) -> Option<bool> {
    (value < 2).then_some(value == 1)
}
