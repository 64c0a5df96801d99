//! Each call comes whole, or in two halves around the host's own HMAC, which is faster on large
//! bodies. The inbox holds the body, the id, the method, the URL and any headers.

use retrywise::Timestamp;
use retrywise::signing::{Digest, Frame, Message, Scheme, Signer, Verified, VerifyError};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Thrown, hot, to_json};
use crate::mailbox::{Fields, Outbox, Shared, shared};

fn message<'a>(fields: &mut Fields<'a>) -> Message<'a> {
    let body = fields.bytes().unwrap_or_default();
    Message { body, id: fields.text(), method: fields.text(), url: fields.text() }
}

fn digest(fields: &mut Fields) -> Option<Digest> {
    fields.bytes()?.first_chunk().copied()
}

fn lines(values: impl Iterator<Item = String>) -> String {
    values.reduce(|lines, value| lines + "\n" + &value).unwrap_or_default()
}

fn post_frame(frame: &Frame, outbox: &mut Outbox) {
    outbox[0] = frame.before.as_ptr().expose_provenance() as f64;
    outbox[1] = frame.before.len() as f64;
    outbox[2] = frame.after.as_ptr().expose_provenance() as f64;
    outbox[3] = frame.after.len() as f64;
}

fn post_verified(verified: Verified, shared: &mut Shared) -> i32 {
    shared.outbox[0] = verified.timestamp.map_or(f64::NAN, |time| time.0 as f64);
    shared.post_text(verified.id.unwrap_or_default());
    1
}

/// The inbox holds the secrets. Returns `[headersWritten, headersRead, readsBody, readsRequest]`.
#[wasm_bindgen]
pub fn signer_load(slot: usize, scheme: &str, max_body_bytes: usize) -> Result<String, Thrown> {
    let shared = &mut *shared();
    let mut fields = Fields(&shared.inbox);
    let secrets: Vec<_> = std::iter::from_fn(|| fields.text()).collect();
    let signer =
        Signer::new(Scheme::from_json(scheme)?, &secrets)?.with_max_body_bytes(max_body_bytes);
    let scheme = signer.scheme();
    let (written, read): (Vec<_>, Vec<_>) =
        (scheme.headers_written().collect(), scheme.headers_read().collect());
    let facts = to_json(&(written, read, scheme.reads_body(), scheme.reads_request()));
    shared.signers.put(slot, signer);
    Ok(facts)
}

/// The HMAC key for `secret`.
#[wasm_bindgen]
pub fn signer_key(slot: usize, secret: &str) -> Result<Vec<u8>, Thrown> {
    Ok(shared().signers.get(slot)?.scheme().key(secret)?)
}

/// The body with its timestamp set, if the scheme keeps one there.
#[wasm_bindgen]
pub fn signer_stamp(slot: usize, now: f64) -> Result<Vec<u8>, Thrown> {
    let shared = &mut *shared();
    let body = Fields(&shared.inbox).bytes().unwrap_or_default();
    shared.signers.get(slot)?.scheme().stamp(body, Timestamp(now as u64))?.ok_or_else(Thrown::bug)
}

/// Posts the headers' values, one to a line.
#[wasm_bindgen]
pub fn sign(slot: usize, now: f64) -> i32 {
    hot(|shared| {
        let headers = shared
            .signers
            .get(slot)?
            .sign(&message(&mut Fields(&shared.inbox)), Timestamp(now as u64))?;
        let values = lines(headers.into_iter().map(|(_, value)| value));
        shared.post_text(values);
        Ok(0)
    })
}

/// Posts the frame to hash.
#[wasm_bindgen]
pub fn sign_begin(slot: usize, body_length: usize, now: f64) -> i32 {
    hot(|shared| {
        let message = message(&mut Fields(&shared.inbox));
        let draft =
            shared.signers.get(slot)?.draft(&message, body_length, Timestamp(now as u64))?;
        post_frame(&shared.draft.insert(draft).frame, &mut shared.outbox);
        Ok(0)
    })
}

/// The inbox holds each secret's digest. Posts what [`sign`] does.
#[wasm_bindgen]
pub fn sign_end() -> i32 {
    hot(|shared| {
        let mut fields = Fields(&shared.inbox);
        let draft = shared.draft.take().ok_or_else(Thrown::bug)?;
        let values = draft.header_values(&mut std::iter::from_fn(|| digest(&mut fields)));
        shared.post_text(lines(values.into_iter()));
        Ok(0)
    })
}

/// Posts the timestamp, and the id, empty if there is none.
#[wasm_bindgen]
pub fn verify(slot: usize, now: f64) -> i32 {
    hot(|shared| {
        let mut fields = Fields(&shared.inbox);
        let message = message(&mut fields);
        let verified =
            shared.signers.get(slot)?.verify(&fields, &message, Timestamp(now as u64))?;
        Ok(post_verified(verified, shared))
    })
}

/// Posts the frame to hash.
#[wasm_bindgen]
pub fn verify_begin(slot: usize, body_length: usize, now: f64) -> i32 {
    hot(|shared| {
        let mut fields = Fields(&shared.inbox);
        let message = message(&mut fields);
        let claim = shared.signers.get(slot)?.claim(
            &fields,
            &message,
            body_length,
            Timestamp(now as u64),
        )?;
        post_frame(&shared.claim.insert(claim).frame, &mut shared.outbox);
        Ok(0)
    })
}

/// The inbox holds one secret's digest. Does what [`verify`] does, or returns 0 if that secret
/// does not match and it is not the `last`.
#[wasm_bindgen]
pub fn verify_end(last: bool) -> i32 {
    hot(|shared| {
        let claim = shared.claim.as_ref().ok_or_else(Thrown::bug)?;
        match claim.judge(&mut digest(&mut Fields(&shared.inbox)).into_iter()) {
            Err(VerifyError::Mismatch) if !last => Ok(0),
            verified => Ok(post_verified(verified?, shared)),
        }
    })
}
