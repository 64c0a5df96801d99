use retrywise::Timestamp;
use retrywise::webhooks::{Delivery, DeliveryAttempt, DeliveryDecision, Schedule, Targets};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Thrown, to_json};
use crate::mailbox::{Fields, duration, milliseconds, moment, response, shared};

fn whole(duration: std::time::Duration) -> u64 {
    milliseconds(Some(duration)) as u64
}

/// `[action, rule, reason, delayMs]`
fn describe(decision: DeliveryDecision) -> String {
    let (rule, reason) = decision.verdict.describe();
    to_json(&(decision.action.name(), rule, reason, decision.delay().map(whole)))
}

fn report(decision: DeliveryDecision, delivery: &Delivery) -> String {
    format!("[{},{}]", describe(decision), delivery.to_json())
}

/// Reads a document, or takes a policy's schedule. Returns `[timeoutMs, headersRead]`.
#[wasm_bindgen]
pub fn schedule_load(slot: usize, document: &str, policy: Option<usize>) -> Result<String, Thrown> {
    let mut shared = shared();
    let schedule = match policy {
        Some(policy) => shared.policies.get(policy)?.webhooks().ok_or_else(Thrown::bug)?.clone(),
        None => Schedule::from_json(document)?,
    };
    let facts = to_json(&(whole(schedule.timeout()), schedule.headers_read().collect::<Vec<_>>()));
    shared.schedules.put(slot, schedule);
    Ok(facts)
}

/// `[attempt, waitMs, afterMs]` for each attempt.
#[wasm_bindgen]
pub fn schedule_slots(slot: usize) -> Result<String, Thrown> {
    let mut shared = shared();
    let slots = shared.schedules.get(slot)?.slots();
    Ok(to_json(
        &slots.map(|slot| [slot.attempt, whole(slot.wait), whole(slot.after)]).collect::<Vec<_>>(),
    ))
}

/// `[attempt, earliestMs, latestMs]` for each coming attempt.
#[wasm_bindgen]
pub fn schedule_forecast(slot: usize, failed: f64, at: f64) -> Result<String, Thrown> {
    let arrivals = shared().schedules.get(slot)?.forecast(failed as u64, Timestamp(at as u64))?;
    Ok(to_json(
        &arrivals.iter().map(|one| [one.attempt, one.earliest.0, one.latest.0]).collect::<Vec<_>>(),
    ))
}

/// The inbox holds the headers.
#[wasm_bindgen]
pub fn schedule_decide(
    slot: usize,
    status: u16,
    number: f64,
    took: f64,
    now: f64,
    random: f64,
) -> Result<String, Thrown> {
    let shared = &mut *shared();
    let (number, duration) = (number as u64, duration(took).unwrap_or_default());
    let attempt = DeliveryAttempt { number, duration, now: Some(Timestamp(now as u64)), random };
    let headers = Fields(&shared.inbox);
    Ok(describe(
        shared.schedules.get(slot)?.decide(response(status, &[], &headers, false), attempt)?,
    ))
}

fn delivery(id: &str, stored: Option<String>) -> Result<Delivery, Thrown> {
    Ok(Delivery::of(id, stored.as_deref().map(Delivery::from_json).transpose()?)?)
}

/// `[decision, state]` if no attempt is due.
#[wasm_bindgen]
pub fn delivery_hold(id: &str, stored: Option<String>, now: f64) -> Result<Option<String>, Thrown> {
    let delivery = delivery(id, stored)?;
    Ok(delivery.hold(Timestamp(now as u64)).map(|decision| report(decision, &delivery)))
}

/// The inbox holds the headers; with no `status`, the endpoint was refused. Returns `[decision, state]`.
#[wasm_bindgen]
pub fn delivery_record(
    slot: usize,
    id: &str,
    stored: Option<String>,
    status: Option<u16>,
    took: f64,
    now: f64,
    random: f64,
) -> Result<String, Thrown> {
    let shared = &mut *shared();
    let (mut delivery, headers) = (delivery(id, stored)?, Fields(&shared.inbox));
    let decision = match status {
        Some(status) => delivery.handle_response(
            shared.schedules.get(slot)?,
            response(status, &[], &headers, false),
            duration(took).unwrap_or_default(),
            moment(now, 0.0, random),
        ),
        None => delivery.handle_refusal(),
    };
    Ok(report(decision, &delivery))
}

/// Whether the host, a name or an address, may not be dialled. `targets` is 0, 1 or 2.
#[wasm_bindgen]
pub fn target_refused(targets: u8, scheme: &str, host: &str) -> bool {
    let targets = match targets {
        2 => Targets::Any,
        1 => Targets::Loopback,
        _ => Targets::Public,
    };
    targets.check_url(scheme, host).is_err()
}
