//! What a proof rests on, in words.

use retrywise::operation::LookUp;

use super::Search;
use crate::Scenario;
use crate::story::span;

pub(super) fn list(scenario: &Scenario, search: Search) -> Vec<String> {
    let (model, request) = (scenario.model, &scenario.model.request);
    let mut list = vec![format!(
        "The provider handles {} {} as the model \"{}\" does, and gives no reply that it lacks.",
        request.method, request.path, model.name
    )];
    list.extend(model.assumptions.iter().cloned());

    let keys = model.idempotency.as_ref().filter(|_| scenario.keyed);
    if let Some(keys) = keys {
        let window = span(keys.window_ms);
        list.push(format!("It remembers a key for at least {window} after the request arrives."));
        if !model.commit_then_fail {
            list.push("A write that takes effect is always stored under its key.".into());
        }
    }
    list.push(format!(
        "A request arrives within {} or never, and is not overtaken by a later one. It takes \
         effect within {} of arriving, or never.",
        span(model.slowest_transit_ms),
        span(model.slowest_commit_ms)
    ));
    if scenario.client.look_up == LookUp::Available {
        list.push("A look-up sees every write that has taken effect.".into());
        let frees_keys = model.commit_then_fail && keys.is_some_and(|keys| !keys.stores_errors);
        if frees_keys && !search.look_up_race && !scenario.is_repeatable() {
            let race = "A send that is still running does not commit and then fail between an \
                absent look-up and the resend's arrival. If it does, the write takes effect twice.";
            list.push(race.into());
        }
    }
    if scenario.is_repeatable() {
        list.push("Running the request twice is harmless, so a duplicate is no violation.".into());
    }
    list.push(
        "One process runs the operation at a time, no saved state is lost, and clocks are right."
            .into(),
    );
    list.push(format!(
        "Bounds: sends, at most {}; crashes and pauses, at most {} in all. Times are sampled: the \
         quickest and slowest commits, least and most jitter, and both sides of the window's edge.",
        scenario.max_attempts(),
        search.interruptions
    ));
    list
}
