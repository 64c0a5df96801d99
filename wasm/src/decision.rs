//! Hands a decision over. `wasm/ts/decision.ts` reads the same layout.

use retrywise::{Action, Decision, Doubt, Excerpt};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Thrown, to_json};
use crate::mailbox::{Outbox, milliseconds, shared};

/// Writes the decision's figures, and returns a number that stands for its words, so that
/// JavaScript need ask for each wording only once.
pub(crate) fn post(decision: &Decision, outbox: &mut Outbox) -> i32 {
    let (action, delay, valid_for) = match decision.action {
        Action::Done { replayed } => (i32::from(replayed), None, None),
        Action::Retry { delay, valid_for } => (2, Some(delay), valid_for),
        Action::Wait { delay, valid_for } => (3, Some(delay), valid_for),
        Action::Check { after, valid_for } => (4, Some(after), valid_for),
        Action::Stop { retry_after } => (5, retry_after, None),
        Action::Fix => (6, None, None),
    };
    let (next, details) = (&decision.next, &decision.details);
    let (doubt, since) = match next.doubt {
        Doubt::Unstated => (0, None),
        Doubt::None => (1, None),
        Doubt::Since { after, running, unreplayed } => {
            (2 | u8::from(running) << 2 | u8::from(unreplayed) << 3, Some(after))
        }
    };
    let span = |excerpt: &Option<Excerpt>| excerpt.as_ref().map_or(0..0, Excerpt::span);
    let [code, detail, errors] = [&details.code, &details.detail, &details.errors].map(span);
    *outbox = [
        milliseconds(delay),
        milliseconds(valid_for),
        details.clock_offset_ms.map_or(f64::NAN, |offset| offset as f64),
        code.start as f64,
        code.end as f64,
        detail.start as f64,
        detail.end as f64,
        errors.start as f64,
        errors.end as f64,
        next.number as f64,
        f64::from(doubt | u8::from(next.applied) << 4),
        milliseconds(since),
        milliseconds(next.elapsed),
        next.started_at.map_or(f64::NAN, |start| start.0 as f64),
        milliseconds(Some(next.sent_after)),
        milliseconds(Some(next.last_delay)),
    ];
    let rule = decision.rule_index().map_or(0, |index| index as i32 + 1);
    let words = (rule << 6 | decision.cause as i32) << 3 | action;
    (words << 2 | decision.outcome as i32) << 1 | i32::from(decision.new_key)
}

/// `[action, outcome, newKey, replayed, rule, cause, reason]` of the last `decide`, or of an
/// operation's decision.
#[wasm_bindgen]
pub fn wording(operation: Option<usize>) -> Result<String, Thrown> {
    let shared = &mut *shared();
    let decision = match operation {
        Some(slot) => shared.operations.get(slot)?.decision(),
        None => shared.decision.as_ref().ok_or_else(Thrown::bug)?,
    };
    let Decision { action, outcome, new_key, cause, .. } = decision;
    let replayed = *action == Action::Done { replayed: true };
    Ok(to_json(&(
        action.name(),
        outcome.name(),
        new_key,
        replayed,
        decision.rule(),
        cause.name(),
        decision.reason(),
    )))
}
