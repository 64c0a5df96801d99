use retrywise::{Attempt, Doubt, Method, Policy, Timestamp};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::decision::post;
use crate::error::{Thrown, hot, to_json};
use crate::mailbox::{Fields, choice, count, duration, milliseconds, response, shared};

/// Reads a document, or the built-in of that name, into `slot`. Returns `[name, timeoutMs,
/// keyHeader, readsRequestBody, readsPath, hasWebhooks]`.
#[wasm_bindgen]
pub fn policy_load(slot: usize, source: &str, builtin: bool) -> Result<String, Thrown> {
    let policy = match builtin {
        true => Policy::builtin(source).ok_or_else(Thrown::bug)?,
        false => Policy::from_json(source)?,
    };
    let facts = to_json(&(
        policy.name(),
        milliseconds(Some(policy.timeout())) as u64,
        policy.key_header(),
        policy.key_field().is_some(),
        policy.reads_path(),
        policy.webhooks().is_some(),
    ));
    shared().policies.put(slot, policy);
    Ok(facts)
}

/// The policy as a document that stands alone.
#[wasm_bindgen]
pub fn policy_document(slot: usize) -> Result<String, Thrown> {
    Ok(shared().policies.get(slot)?.to_json().to_owned())
}

/// `[headers, body]`: what a decision on `status` needs to be given.
#[wasm_bindgen]
pub fn policy_needs(slot: usize, status: u16) -> Result<String, Thrown> {
    let mut shared = shared();
    let policy = shared.policies.get(slot)?;
    Ok(to_json(&(policy.headers_read(status), policy.reads_body(status))))
}

/// `[examined body, buffered body, document, recorded reply]` limits, in bytes.
#[wasm_bindgen]
pub fn limits() -> String {
    use retrywise::{EXAMINED_BODY_BYTES, MAX_BODY_BYTES, MAX_DOCUMENT_BYTES, webhooks};
    let limits =
        [EXAMINED_BODY_BYTES, MAX_BODY_BYTES, MAX_DOCUMENT_BYTES, webhooks::RECORDED_REPLY_BYTES];
    to_json(&limits.map(|limit| limit as u64))
}

/// The inbox holds the body, the method, the path and the headers. `doubt` has the same bits as
/// a posted decision's.
#[wasm_bindgen]
pub fn decide(
    slot: usize,
    status: u16,
    number: f64,
    keyed: u8,
    repeatable: u8,
    can_check: bool,
    doubt: u8,
    doubt_since: f64,
    elapsed: f64,
    started_at: f64,
    sent_after: f64,
    last_delay: f64,
    max_attempts: f64,
    max_wait: f64,
    now: f64,
    random: f64,
) -> i32 {
    hot(|shared| {
        let mut fields = Fields(&shared.inbox);
        let body = fields.bytes().unwrap_or_default();
        let bit = |position: u8| doubt >> position & 1 == 1;
        let attempt = Attempt {
            number: number as u64,
            method: fields.text().map_or(Method::default(), Method::named),
            path: fields.text().map(Into::into),
            keyed: choice(keyed),
            repeatable: choice(repeatable),
            can_check,
            doubt: match doubt & 0b1111 {
                0 => Doubt::Unstated,
                1 => Doubt::None,
                _ => Doubt::Since {
                    after: duration(doubt_since).unwrap_or_default(),
                    running: bit(2),
                    unreplayed: bit(3),
                },
            },
            applied: bit(4),
            elapsed: duration(elapsed),
            started_at: count(started_at).map(Timestamp),
            sent_after: duration(sent_after).unwrap_or_default(),
            last_delay: duration(last_delay).unwrap_or_default(),
            max_attempts: count(max_attempts),
            max_wait: duration(max_wait),
            now: count(now).map(Timestamp),
            random,
        };
        let decision =
            shared.policies.get(slot)?.decide(response(status, body, &fields, false), attempt)?;
        Ok(post(shared.decision.insert(decision), &mut shared.outbox))
    })
}
