//! What came back from a send.

use retrywise::{Headers, Reply, Response};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::text::{Payload, bytes_of};

/// Why no answer arrived.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Failure {
    Unsent = "unsent",
    Timeout = "timeout",
    Connection = "connection",
}

/// Headers as `name: value` lines, with the names in lower case.
pub(crate) struct HeaderLines(Vec<u8>);

impl From<&Payload> for HeaderLines {
    fn from(lines: &Payload) -> Self {
        Self(lines.to_bytes())
    }
}

impl Headers for HeaderLines {
    fn for_each_value<'a>(&'a self, name: &str, visit: &mut dyn FnMut(&'a [u8])) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &self.0) {
            let line = self.0.get(start..end).unwrap_or_default();
            if let Some((found, [b':', b' ', value @ ..])) = line.split_at_checked(name.len())
                && found == name.as_bytes()
            {
                visit(value);
            }
            start = end + 1;
        }
    }
}

/// How a send ended. A `failure` beside a `status` means that the body broke off.
pub(crate) struct Received {
    status: Option<u16>,
    failure: Option<Failure>,
    headers: HeaderLines,
    body: Vec<u8>,
}

impl Received {
    /// Headers or a body that are empty are left out, which saves asking JavaScript about them.
    pub(crate) fn new(
        status: Option<u16>,
        failure: Option<Failure>,
        headers: Option<Payload>,
        body: Option<Payload>,
    ) -> Self {
        Self { status, failure, headers: HeaderLines(bytes_of(headers)), body: bytes_of(body) }
    }

    pub(crate) fn response(&self) -> Response<'_> {
        let Self { status, failure, headers, body } = self;
        match (*status, failure) {
            (Some(status), _) => Reply { status, headers, body, cut_off: failure.is_some() }.into(),
            (None, Some(Failure::Unsent)) => retrywise::Failure::Unsent.into(),
            (None, Some(Failure::Timeout)) => retrywise::Failure::Timeout.into(),
            (None, _) => retrywise::Failure::Connection.into(),
        }
    }
}
