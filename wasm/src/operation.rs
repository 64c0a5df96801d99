use retrywise::Method;
use retrywise::operation::{
    Call, Finding, Fingerprint, Interruption, LookUp, Operation, Snapshot, State, Step,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::decision::post;
use crate::error::{Thrown, hot};
use crate::governor::Governor;
use crate::mailbox::{Fields, choice, count, duration, milliseconds, moment, response, shared};

/// The inbox holds the body, method, path, key, key in the header, resource, entropy, and for a
/// resume the state and the URL. Posts the key. The outbox says whether there is a header to add
/// (1 if it is the key itself, 2 if not), whether there is a new body, and whether to follow redirects.
#[wasm_bindgen]
pub fn operation_start(
    slot: usize,
    policy: usize,
    repeatable: u8,
    uncertain: bool,
    look_up: u8,
    saves: bool,
    signs: bool,
    max_attempts: f64,
    timeout: f64,
    max_wait: f64,
    deadline: f64,
    wall: f64,
    steady: f64,
) -> i32 {
    hot(|shared| {
        let mut fields = Fields(&shared.inbox);
        let (body, method) =
            (fields.bytes().unwrap_or_default(), fields.text().unwrap_or_default());
        let (path, key, key_in_header) = (fields.text(), fields.text(), fields.text());
        let resource = fields.text().unwrap_or_default();
        let entropy = *fields.bytes().and_then(<[u8]>::first_chunk).ok_or_else(Thrown::bug)?;
        let state = fields.text().map(State::from_json).transpose()?;
        let request = fields.text().map(|url| Fingerprint::of(method, url, body));
        let call = Call {
            method: Method::named(method),
            path,
            body,
            key,
            key_in_header,
            resource,
            repeatable: choice(repeatable),
            uncertain,
            look_up: match choice(look_up) {
                Some(true) => LookUp::Available,
                Some(false) => LookUp::Unavailable,
                None => LookUp::Unstated,
            },
            saves,
            signs,
            max_attempts: count(max_attempts),
            timeout: duration(timeout),
            max_wait: duration(max_wait),
            deadline: duration(deadline),
            resume: state.as_ref().zip(request.as_ref()),
        };
        let operation = Operation::start(
            shared.policies.get(policy)?,
            &call,
            moment(wall, steady, 0.0),
            entropy,
        )?;
        let header = operation
            .key_header()
            .map_or(0, |(_, value)| 1 + u8::from(Some(value) != operation.key()));
        shared.outbox[0] = header.into();
        shared.outbox[1] = u8::from(operation.body().is_some()).into();
        shared.outbox[2] = u8::from(operation.follows_redirects()).into();
        shared.post_text(operation.key().unwrap_or_default().to_owned());
        shared.operations.put(slot, operation);
        Ok(0)
    })
}

/// The value of the key's header.
#[wasm_bindgen]
pub fn operation_header(slot: usize) -> Result<String, Thrown> {
    Ok(shared().operations.get(slot)?.key_header().map_or("", |(_, value)| value).to_owned())
}

/// The body with the key written into it.
#[wasm_bindgen]
pub fn operation_body(slot: usize) -> Result<Vec<u8>, Thrown> {
    Ok(shared().operations.get(slot)?.body().unwrap_or_default().to_vec())
}

/// The step's kind. The outbox has its time and, for a send, its number.
#[wasm_bindgen]
pub fn operation_poll(
    slot: usize,
    governor: &mut Governor,
    wall: f64,
    steady: f64,
    random: f64,
) -> i32 {
    hot(|shared| {
        let (kind, time) = match shared
            .operations
            .get(slot)?
            .poll(&mut governor.0, moment(wall, steady, random))
        {
            Step::Finish => (0, None),
            Step::Send { number, timeout } => {
                shared.outbox[1] = number as f64;
                (1, Some(timeout))
            }
            Step::Sleep(delay) => (2, Some(delay)),
            Step::LookUp { timeout } => (3, Some(timeout)),
            Step::Save { timeout } => (4, timeout),
            Step::Sign { timeout } => (5, timeout),
        };
        shared.outbox[0] = milliseconds(time);
        Ok(kind)
    })
}

/// The inbox holds the body and the headers. Posts the decision.
#[wasm_bindgen]
pub fn operation_response(
    slot: usize,
    governor: &mut Governor,
    status: u16,
    cut_off: bool,
    wall: f64,
    steady: f64,
    random: f64,
) -> i32 {
    hot(|shared| {
        let mut fields = Fields(&shared.inbox);
        let body = fields.bytes().unwrap_or_default();
        let response = response(status, body, &fields, cut_off);
        let decision = shared.operations.get(slot)?.handle_response(
            response,
            &mut governor.0,
            moment(wall, steady, random),
        );
        Ok(post(decision, &mut shared.outbox))
    })
}

/// Posts the latest decision.
#[wasm_bindgen]
pub fn operation_decision(slot: usize) -> i32 {
    hot(|shared| Ok(post(shared.operations.get(slot)?.decision(), &mut shared.outbox)))
}

/// `found` is left out for an inconclusive look-up.
#[wasm_bindgen]
pub fn operation_look_up(slot: usize, found: u8, wall: f64, steady: f64) -> Result<(), Thrown> {
    let finding = match choice(found) {
        Some(true) => Finding::Found,
        Some(false) => Finding::Absent,
        None => Finding::Inconclusive,
    };
    shared().operations.get(slot)?.handle_look_up(finding, moment(wall, steady, 0.0));
    Ok(())
}

/// `step` is the kind of step that failed, or 0 for an abort.
#[wasm_bindgen]
pub fn operation_interrupt(slot: usize, step: u8, wall: f64, steady: f64) -> Result<(), Thrown> {
    let interruption = match step {
        4 => Interruption::SaveFailed,
        5 => Interruption::SignFailed,
        _ => Interruption::Aborted,
    };
    shared().operations.get(slot)?.handle_interruption(interruption, moment(wall, steady, 0.0));
    Ok(())
}

/// Posts the figures of the state.
#[wasm_bindgen]
pub fn operation_snapshot(slot: usize) -> i32 {
    hot(|shared| {
        let figures = shared.operations.get(slot)?.snapshot().figures();
        shared.outbox.iter_mut().zip(figures).for_each(|(place, figure)| *place = figure as f64);
        Ok(0)
    })
}

/// Frees the slot.
#[wasm_bindgen]
pub fn operation_free(slot: usize) {
    shared().operations.take(slot);
}

/// The inbox holds the body, method, URL, policy's name and key, and the outbox has been given a
/// snapshot's figures back. Returns the state as JSON.
#[wasm_bindgen]
pub fn snapshot_seal() -> Result<String, Thrown> {
    let shared = shared();
    let mut fields = Fields(&shared.inbox);
    let body = fields.bytes().unwrap_or_default();
    let [method, url, policy, key] = [(); 4].map(|()| fields.text().unwrap_or_default());
    let figures = shared.outbox.first_chunk().ok_or_else(Thrown::bug)?.map(|figure| figure as u64);
    let snapshot = Snapshot::from_figures(policy, key, figures).ok_or_else(Thrown::bug)?;
    Ok(snapshot.seal(&Fingerprint::of(method, url, body)).to_json())
}
