//! Each library set up for the same job: one key for a call, a time limit for each attempt, no
//! delay before a retry, and the body read.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use reqwest_middleware::ClientWithMiddleware;
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;
use retrywise::Policy;
use retrywise::load::{Budget, Protections};
use retrywise_reqwest::{BoxError, Bytes, Client};
use uuid::Uuid;

use crate::server::PAYMENT;

const TIMEOUT: Duration = Duration::from_secs(10);
const KEY: &str = "idempotency-key";
const NO_DELAY: &str =
    r#"{"extends": "weav", "backoff": {"shape": "constant", "baseMs": 0, "jitter": "none"}}"#;

pub(crate) enum Contender {
    Bare(reqwest::Client),
    ByHand(reqwest::Client),
    Backon(reqwest::Client),
    ReqwestRetry(ClientWithMiddleware),
    Driver(Client),
    Middleware(ClientWithMiddleware),
}

fn direct() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy()
}

fn driver() -> Result<Client, BoxError> {
    // The budget stays on, with room for a retry in every call.
    let budget = Some(Budget { ratio: 1.0, ..Budget::default() });
    let protections = Protections { budget, ..Protections::default() };
    Ok(Client::builder(&Policy::from_json(NO_DELAY)?)
        .http(direct())
        .protections(protections)
        .build()?)
}

impl Contender {
    /// The baseline is first.
    pub(crate) fn all() -> Result<Vec<Self>, BoxError> {
        let at_once = ExponentialBackoff::builder().retry_bounds(Duration::ZERO, Duration::ZERO);
        let retry = RetryTransientMiddleware::new_with_policy(at_once.build_with_max_retries(4));
        let stack = reqwest_middleware::ClientBuilder::new(direct().build()?).with(retry);
        Ok(vec![
            Self::Bare(direct().build()?),
            Self::ByHand(direct().build()?),
            Self::Backon(direct().build()?),
            Self::ReqwestRetry(stack.build()),
            Self::Driver(driver()?),
            Self::Middleware(driver()?.middleware().build()),
        ])
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Bare(_) => "reqwest, no key or timeout",
            Self::ByHand(_) => "reqwest in a loop",
            Self::Backon(_) => "backon",
            Self::ReqwestRetry(_) => "reqwest-retry",
            Self::Driver(_) => "retrywise",
            Self::Middleware(_) => "retrywise middleware",
        }
    }

    pub(crate) async fn pay(&self, url: &str) -> Result<Bytes, BoxError> {
        let new_key = || Uuid::new_v4().to_string();
        let keyed = |http: &reqwest::Client, key: &str| {
            http.post(url).header(KEY, key).timeout(TIMEOUT).body(PAYMENT).send()
        };
        let response = match self {
            Self::Bare(http) => until_success(|| http.post(url).body(PAYMENT).send()).await?,
            Self::ByHand(http) => {
                let key = new_key();
                until_success(|| keyed(http, &key)).await?
            }
            Self::Backon(http) => {
                let key = new_key();
                let send = || async { keyed(http, &key).await?.error_for_status() };
                send.retry(ConstantBuilder::new().with_max_times(4)).sleep(|_| async {}).await?
            }
            Self::ReqwestRetry(stack) => {
                stack.post(url).header(KEY, new_key()).timeout(TIMEOUT).body(PAYMENT).send().await?
            }
            Self::Middleware(stack) => stack.post(url).body(PAYMENT).send().await?,
            Self::Driver(client) => {
                let report = client.post(url).body(PAYMENT).send().await?;
                return Ok(report.response.ok_or("no response")?.bytes()?);
            }
        };
        Ok(response.bytes().await?)
    }
}

async fn until_success<Sending: Future<Output = reqwest::Result<reqwest::Response>>>(
    send: impl Fn() -> Sending,
) -> reqwest::Result<reqwest::Response> {
    loop {
        let response = send().await?;
        if response.status().is_success() {
            return Ok(response);
        }
    }
}
