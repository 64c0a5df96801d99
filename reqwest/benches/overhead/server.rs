//! A loopback server that does as little as it can, so that the clients' own cost shows.

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

pub(crate) const PAYMENT: &str = r#"{"amount":2500,"currency":"USD","description":"Order 1042"}"#;
pub(crate) const RECEIPT: &str = r#"{"id":"pay_1","status":"pending"}"#;

/// Each connection is answered with `statuses` in turn, over and over. Returns the URL.
pub(crate) async fn start(statuses: &'static [u16]) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1/payments", listener.local_addr()?);
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve(socket, statuses));
        }
    });
    Ok(url)
}

async fn serve(mut socket: TcpStream, statuses: &[u16]) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let replies = Vec::from_iter(statuses.iter().map(|status| {
        // An error has no body, so that a client that leaves it unread keeps its connection.
        let body = if *status < 300 { RECEIPT } else { "" };
        format!("HTTP/1.1 {status} Reply\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    }));
    let mut request = Vec::with_capacity(1024);
    for reply in replies.iter().cycle() {
        request.clear();
        while !request.ends_with(PAYMENT.as_bytes()) {
            if socket.read_buf(&mut request).await? == 0 {
                return Ok(());
            }
        }
        socket.write_all(reply.as_bytes()).await?;
    }
    Ok(())
}
