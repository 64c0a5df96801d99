//! Reads a body into memory, a bounded part at a time.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use http_body_util::BodyExt;
use reqwest::Body;

/// What it has read survives a read that is cut short.
pub(crate) struct BodyReader {
    /// Most bodies are one chunk, which is then never copied.
    first: Bytes,
    joined: Vec<u8>,
    unread: Option<Body>,
}

impl BodyReader {
    pub(crate) fn new(body: Body) -> Self {
        Self { first: Bytes::new(), joined: Vec::new(), unread: Some(body) }
    }

    /// Reads to the end, or until more than `limit` bytes are in.
    pub(crate) async fn read(&mut self, limit: usize) -> reqwest::Result<()> {
        while self.bytes().len() <= limit
            && let Some(body) = &mut self.unread
        {
            match body.frame().await.transpose()? {
                Some(frame) => self.push(frame.into_data().unwrap_or_default()),
                None => self.unread = None,
            }
        }
        Ok(())
    }

    fn push(&mut self, chunk: Bytes) {
        if self.bytes().is_empty() {
            self.first = chunk;
        } else {
            self.joined.extend_from_slice(&std::mem::take(&mut self.first));
            self.joined.extend_from_slice(&chunk);
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        if self.joined.is_empty() { &self.first } else { &self.joined }
    }

    /// What was read, and the rest unless the end was reached.
    pub(crate) fn into_parts(self) -> (Bytes, Option<Body>) {
        (if self.joined.is_empty() { self.first } else { self.joined.into() }, self.unread)
    }
}

/// The whole body again, from the parts of a [`BodyReader`].
pub(crate) fn rejoin(read: Bytes, unread: Body) -> Body {
    Body::wrap(Rejoined { read, unread })
}

struct Rejoined {
    read: Bytes,
    unread: Body,
}

impl http_body::Body for Rejoined {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        if self.read.is_empty() {
            return Pin::new(&mut self.unread).poll_frame(context);
        }
        Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.read)))))
    }

    fn size_hint(&self) -> SizeHint {
        let length = self
            .unread
            .size_hint()
            .exact()
            .and_then(|unread| unread.checked_add(self.read.len() as u64));
        length.map_or_else(SizeHint::default, SizeHint::with_exact)
    }
}
