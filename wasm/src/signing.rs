//! Each call comes whole, or in two halves around the host's own HMAC, which is faster on large
//! bodies. The inbox holds the body, the id, the method, the URL and any headers.

use retrywise::Timestamp;
use retrywise::signing::{Digest, Frame, Message, Scheme, Signer, Verified, VerifyError};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Thrown, to_json};
use crate::mailbox::{Fields, Outbox, shared};

fn message<'a>(fields: &mut Fields<'a>) -> Message<'a> {
    let body = fields.bytes().unwrap_or_default();
    Message { body, id: fields.text(), method: fields.text(), url: fields.text() }
}

fn digest(fields: &mut Fields) -> Option<Digest> {
    fields.bytes()?.first_chunk().copied()
}

fn post_frame(frame: &Frame, outbox: &mut Outbox) {
    outbox[0] = frame.before.as_ptr().expose_provenance() as f64;
    outbox[1] = frame.before.len() as f64;
    outbox[2] = frame.after.as_ptr().expose_provenance() as f64;
    outbox[3] = frame.after.len() as f64;
}

fn post_verified(verified: Verified, outbox: &mut Outbox) -> String {
    outbox[0] = verified.timestamp.map_or(f64::NAN, |time| time.0 as f64);
    verified.id.unwrap_or_default()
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

/// The headers' values, one to a line.
#[wasm_bindgen]
pub fn sign(slot: usize, now: f64) -> Result<String, Thrown> {
    let shared = &mut *shared();
    let headers = shared
        .signers
        .get(slot)?
        .sign(&message(&mut Fields(&shared.inbox)), Timestamp(now as u64))?;
    Ok(headers.into_iter().map(|(_, value)| value).collect::<Vec<_>>().join("\n"))
}

/// Posts the frame to hash.
#[wasm_bindgen]
pub fn sign_begin(slot: usize, body_length: usize, now: f64) -> Result<(), Thrown> {
    let shared = &mut *shared();
    let message = message(&mut Fields(&shared.inbox));
    let draft = shared.signers.get(slot)?.draft(&message, body_length, Timestamp(now as u64))?;
    post_frame(&shared.draft.insert(draft).frame, &mut shared.outbox);
    Ok(())
}

/// The inbox holds each secret's digest. Returns what [`sign`] does.
#[wasm_bindgen]
pub fn sign_end() -> Result<String, Thrown> {
    let shared = &mut *shared();
    let mut fields = Fields(&shared.inbox);
    let draft = shared.draft.take().ok_or_else(Thrown::bug)?;
    Ok(draft.header_values(&mut std::iter::from_fn(|| digest(&mut fields))).join("\n"))
}

/// Returns the id, empty if there is none, and posts the timestamp.
#[wasm_bindgen]
pub fn verify(slot: usize, now: f64) -> Result<String, Thrown> {
    let shared = &mut *shared();
    let mut fields = Fields(&shared.inbox);
    let message = message(&mut fields);
    let verified = shared.signers.get(slot)?.verify(&fields, &message, Timestamp(now as u64))?;
    Ok(post_verified(verified, &mut shared.outbox))
}

/// Posts the frame to hash.
#[wasm_bindgen]
pub fn verify_begin(slot: usize, body_length: usize, now: f64) -> Result<(), Thrown> {
    let shared = &mut *shared();
    let mut fields = Fields(&shared.inbox);
    let message = message(&mut fields);
    let claim =
        shared.signers.get(slot)?.claim(&fields, &message, body_length, Timestamp(now as u64))?;
    post_frame(&shared.claim.insert(claim).frame, &mut shared.outbox);
    Ok(())
}

/// The inbox holds one secret's digest. Returns what [`verify`] does, or nothing if that secret
/// does not match and it is not the `last`.
#[wasm_bindgen]
pub fn verify_end(last: bool) -> Result<Option<String>, Thrown> {
    let shared = &mut *shared();
    let claim = shared.claim.as_ref().ok_or_else(Thrown::bug)?;
    match claim.judge(&mut digest(&mut Fields(&shared.inbox)).into_iter()) {
        Err(VerifyError::Mismatch) if !last => Ok(None),
        verified => Ok(Some(post_verified(verified?, &mut shared.outbox))),
    }
}
