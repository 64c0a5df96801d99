use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::Frame;
use retrywise_reqwest::BoxError;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

type Chunk = Result<&'static str, BoxError>;

/// A body that reqwest cannot clone. It starts with `chunks`, and ends when the sender is dropped.
pub(crate) fn stream(chunks: &[&'static str]) -> (reqwest::Body, UnboundedSender<Chunk>) {
    let (more, receiver) = unbounded_channel();
    chunks.iter().for_each(|chunk| more.send(Ok(*chunk)).unwrap());
    (reqwest::Body::wrap(Stream(receiver)), more)
}

struct Stream(UnboundedReceiver<Chunk>);

impl http_body::Body for Stream {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.0.poll_recv(context).map(|chunk| Some(chunk?.map(|text| Frame::data(text.into()))))
    }
}
