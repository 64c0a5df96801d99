use std::collections::BTreeMap;
use std::time::Duration;

use retrywise::operation::Finding;
use retrywise::{Failure, Timestamp};
use retrywise_sim::{FakeProvider, Fault, Model};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::json::{Thrown, read, write};

#[derive(Deserialize)]
struct Head {
    method: String,
    path: String,
    headers: BTreeMap<String, String>,
}

fn request<'a>(head: &str, body: &'a [u8]) -> Result<http::Request<&'a [u8]>, Thrown> {
    let Head { method, path, headers } = read("request", head)?;
    let start = http::Request::builder().method(method.as_str()).uri(path);
    let built =
        headers.into_iter().fold(start, |request, (name, value)| request.header(name, value));
    built.body(body).map_err(|error| Thrown::misuse(&format!("request cannot be read: {error}")))
}

#[wasm_bindgen]
pub struct Fake(FakeProvider);

#[wasm_bindgen]
impl Fake {
    #[wasm_bindgen(constructor)]
    pub fn new(model: &str) -> Result<Fake, Thrown> {
        Ok(Self(FakeProvider::new(Model::from_json(model)?)))
    }

    pub fn script(&mut self, faults: &str) -> Result<(), Thrown> {
        Ok(self.0.script(read::<Vec<Fault>>("faults", faults)?)?)
    }

    pub fn handle(
        &mut self,
        head: &str,
        body: &[u8],
        now: f64,
        timeout_ms: f64,
    ) -> Result<String, Thrown> {
        let timeout = Duration::from_millis(timeout_ms as u64);
        let delivery = self.0.handle(&request(head, body)?, Timestamp(now as u64), timeout);
        let result = match delivery.result {
            Err(Failure::Unsent) => json!("unsent"),
            Err(Failure::Timeout) => json!("timeout"),
            Err(Failure::Connection) => json!("connection"),
            Ok(reply) => {
                let headers = reply.headers().iter();
                let headers = headers.map(|(name, value)| (name.as_str(), value.to_str().ok()));
                json!({
                    "status": reply.status().as_u16(),
                    "headers": headers.collect::<Vec<_>>(),
                    "body": String::from_utf8_lossy(reply.body()),
                    "cutOff": delivery.cut_off,
                })
            }
        };
        Ok(write(&(delivery.took.as_millis() as u64, result)))
    }

    /// `null` if it is inconclusive.
    pub fn look_up(&mut self, head: &str, body: &[u8], now: f64) -> Result<String, Thrown> {
        Ok(write(&match self.0.look_up(&request(head, body)?, Timestamp(now as u64)) {
            (Finding::Found, entry) => json!({ "found": true, "value": entry }),
            (Finding::Absent, _) => json!({ "found": false }),
            (Finding::Inconclusive, _) => json!(null),
        }))
    }

    pub fn ledger(&self, now: f64) -> String {
        write(&self.0.ledger(Timestamp(now as u64)).collect::<Vec<_>>())
    }
}
