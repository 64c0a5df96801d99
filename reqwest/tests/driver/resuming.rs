use std::sync::Mutex;

use retrywise::operation::State;
use retrywise::{Cause, Outcome, square, weav};
use retrywise_reqwest::{BoxError, Error, Options};

use crate::support::{Fault, Reply, Server, builder, client};

#[tokio::test]
async fn a_dropped_call_resumes_in_doubt_under_its_key() {
    let server = Server::start([Fault::Stall.into(), Reply::status(422)]).await;
    let (client, stored) = (client(weav()), Mutex::new(String::new()));
    let saving = Options::new().save(|state| {
        *stored.lock().unwrap() = state.to_json();
        async { Ok::<_, BoxError>(()) }
    });
    tokio::select! {
        ended = client.post(server.url()).body("{}").send_with(saving) => panic!("{ended:?}"),
        () = server.first_request() => {}
    }

    let state = State::from_json(&stored.lock().unwrap()).unwrap();
    let resuming = Options::new().resume(state);
    let report = client.post(server.url()).body("{}").send_with(resuming).await.unwrap();
    assert_eq!((report.outcome, report.attempts[0].number), (Outcome::Unknown, 2));
    let received = server.received();
    assert_eq!([received[0].key(), received[1].key()], [Some(report.key.unwrap().as_str()); 2]);
}

#[tokio::test]
async fn resuming_early_does_not_send_early() {
    let server =
        Server::start([Reply::status(429).header("retry-after", "3600"), Reply::status(201)]).await;
    let client = builder(weav()).clock(server.clock.clone()).build().unwrap();
    let send = async |state: Option<&State>| {
        client.post(server.url()).send_with(Options::new().resume(state.cloned())).await.unwrap()
    };
    let stopped = send(None).await;
    let early = send(Some(stopped.state())).await;
    assert_eq!((early.decision.cause, early.attempts.len()), (Cause::WaitTooLong, 0));

    server.clock.advance(3_600_000);
    let due = send(Some(early.state())).await;
    assert_eq!((due.outcome, &due.key), (Outcome::Applied, &stopped.key));
    let finished = send(Some(due.state())).await;
    assert_eq!((finished.outcome, server.received().len()), (Outcome::Applied, 2));
}

#[tokio::test]
async fn a_state_fits_only_the_request_as_the_caller_gave_it() {
    let server = Server::answering(&[500, 200]).await;
    let (client, url) = (client(square()), format!("http://{}/v2/payments", server.address));
    let once = Options::new().max_attempts(1);
    let first = client.post(&url).body(r#"{"amount":1}"#).send_with(once).await.unwrap();
    let resuming = Options::new().resume(first.state().clone());

    let other = client.post(&url).body(r#"{"amount":2}"#).send_with(resuming.clone()).await;
    assert!(matches!(other, Err(Error::Misuse(misuse)) if misuse.field == "resume"));
    let same = client.post(&url).body(r#"{"amount":1}"#).send_with(resuming).await.unwrap();
    assert_eq!(same.outcome, Outcome::Applied);
    assert_eq!(server.received()[0].body, server.received()[1].body);
}
