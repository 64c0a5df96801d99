use std::time::Duration;

use retrywise::{Cause, Failure, Outcome, square, weav};
use retrywise_reqwest::{BodyError, BoxError, Error, Options};

use crate::support::{Reply, Server, client, closed_port, direct, signer, stream};

fn bodies(server: &Server) -> Vec<String> {
    server.received().into_iter().map(|request| request.body).collect()
}

#[tokio::test]
async fn a_stream_is_kept_and_resent() {
    let server = Server::answering(&[500, 201]).await;
    let body = stream(&["one ", "", "two ", "three"]).0;
    let report = client(weav()).post(server.url()).body(body).send().await.unwrap();
    assert_eq!(report.outcome, Outcome::Applied);
    assert_eq!(bodies(&server), ["one two three"; 2]);
}

#[tokio::test]
async fn a_stream_too_long_to_keep_is_sent_once_and_whole() {
    let server = Server::answering(&[500, 201]).await;
    let (body, options) =
        (stream(&["one ", "two ", "three"]).0, Options::new().max_request_bytes(5));
    let report = client(weav()).post(server.url()).body(body).send_with(options).await.unwrap();
    assert_eq!(
        (report.outcome, report.decision.cause),
        (Outcome::Unknown, Cause::AttemptsExhausted)
    );
    assert_eq!(bodies(&server), ["one two three"]);
    assert_eq!(server.received()[0].key(), Some(report.key.unwrap().as_str()));
}

#[tokio::test]
async fn a_stream_that_stalls_still_gets_its_attempt() {
    let server = Server::answering(&[]).await;
    let (body, _never_ends) = stream(&["one "]);
    let options = Options::new().timeout(Duration::from_millis(100));
    let report = client(weav()).post(server.url()).body(body).send_with(options).await.unwrap();
    assert_eq!((report.outcome, report.attempts.len()), (Outcome::Unknown, 1));
    assert_eq!(report.attempts[0].status, Err(Failure::Timeout));
}

#[tokio::test]
async fn a_stream_too_long_to_keep_is_refused_where_all_of_it_is_needed() {
    let (server, client) = (Server::answering(&[]).await, client(weav()));
    for (start, options, need) in [
        ("one ", Options::new().sign(signer()), "sign it"),
        ("one ", Options::new().save(|_| async { Ok::<_, BoxError>(()) }), "save or resume it"),
        (r#"{"amount":1,"#, Options::new(), "find its key"),
    ] {
        let request = client.post(server.url()).body(stream(&[start, "more"]).0);
        let error = request.send_with(options.max_request_bytes(2)).await.unwrap_err();
        assert!(error.to_string().contains(need), "{error}");
    }
    assert!(server.received().is_empty());
}

#[tokio::test]
async fn a_stream_that_fails_while_it_is_read_sends_nothing() {
    let server = Server::answering(&[]).await;
    let (body, more) = stream(&["one "]);
    more.send(Err("the disk failed".into())).unwrap();
    let error = client(weav()).post(server.url()).body(body).send().await.unwrap_err();
    assert!(matches!(error, Error::Reqwest(error) if error.is_body()));
    assert!(server.received().is_empty());
}

#[tokio::test]
async fn a_stream_that_fails_on_a_connection_of_its_own_is_not_unsent() {
    let (server, (_held, closed)) = (Server::answering(&[]).await, closed_port());
    let refused = direct().build().unwrap().get(format!("http://{closed}")).send().await;
    let (body, more) = stream(&["one "]);
    more.send(Err(refused.unwrap_err().into())).unwrap();
    let options = Options::new().max_request_bytes(2);
    let report = client(weav()).post(server.url()).body(body).send_with(options).await.unwrap();
    assert_eq!(report.attempts[0].status, Err(Failure::Connection));
}

#[tokio::test]
async fn a_key_written_into_the_body_corrects_its_length() {
    let server = Server::answering(&[200]).await;
    let (client, url) = (client(square()), format!("http://{}/v2/payments", server.address));
    let request = client.post(url).header("content-length", 2).body("{}");
    let report = request.send_with(Options::new().key("k")).await.unwrap();
    assert_eq!(report.outcome, Outcome::Applied);
    assert_eq!(bodies(&server), [r#"{"idempotency_key":"k"}"#]);
}

#[tokio::test]
async fn a_response_is_read_up_to_its_limit() {
    let reply = Reply::status(200).body("\u{feff}[1]");
    let (server, client) = (Server::start([reply.clone(), reply]).await, client(weav()));
    let read = async |limit| {
        let options = Options::new().max_response_bytes(limit);
        client.get(server.url()).send_with(options).await.unwrap().response.unwrap()
    };
    let whole = read(6).await;
    assert_eq!(whole.json::<Vec<u8>>().unwrap(), [1]);
    assert!(matches!(whole.json::<String>(), Err(BodyError::Json(_))));
    assert!(matches!(read(5).await.bytes(), Err(BodyError::TooLarge(5))));
}
