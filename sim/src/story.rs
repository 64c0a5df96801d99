//! Puts events into words.

use retrywise::Failure;
use retrywise::operation::Finding;

use crate::{Event, EventKind, Fault, FaultKind};

/// A length of time, in the largest unit that keeps it readable.
pub(crate) fn span(ms: u64) -> String {
    let (unit_ms, unit) = match ms {
        ..1000 => return format!("{ms} ms"),
        1000..120_000 => (1000.0, "s"),
        120_000..7_200_000 => (60_000.0, "min"),
        _ => (3_600_000.0, "h"),
    };
    format!("{} {unit}", (ms as f64 / unit_ms * 100.0).round() / 100.0)
}

/// One line for each event, under its time.
pub(crate) fn tell(events: &[Event]) -> String {
    let line = |event: &Event| format!("{:>8.2} s  {}\n", event.at_ms as f64 / 1000.0, event.text);
    events.iter().map(line).collect()
}

pub(crate) fn describe(kind: &EventKind, ms: u64) -> String {
    let lasts = span(ms);
    match kind {
        EventKind::Send { number, fault, answered } => {
            format!("Send {number} leaves{}.", fate(fault, *answered))
        }
        EventKind::Reply { number, status, error, replayed, decision } => {
            let seen = match (status, error) {
                (Some(status), _) if *replayed => format!("gets the stored {status}"),
                (Some(status), _) => format!("gets a {status}"),
                (None, Some(Failure::Unsent)) => "is refused a connection".to_owned(),
                (None, Some(Failure::Timeout)) => "times out".to_owned(),
                (None, _) => "loses its connection".to_owned(),
            };
            let decided = decision.as_ref().map(|ruling| {
                let outcome = ruling.outcome.name();
                format!(" Decision: {}, {outcome} (rule {}).", ruling.action, ruling.rule)
            });
            format!("Send {number} {seen}.{}", decided.unwrap_or_default())
        }
        EventKind::Wait => format!("The client waits {lasts}."),
        EventKind::LookUp { finding: Finding::Found } => "A look-up finds the operation.".into(),
        EventKind::LookUp { finding: Finding::Absent } => "A look-up finds nothing.".into(),
        EventKind::LookUp { finding: Finding::Inconclusive } => "A look-up fails.".into(),
        EventKind::Crash => format!("The process crashes, and another takes over {lasts} later."),
        EventKind::Pause => format!("The process freezes for {lasts}."),
        EventKind::Window { .. } => format!("The provider holds the key for {lasts}."),
        EventKind::Commit { number, duplicate: false } => format!("Send {number} takes effect."),
        EventKind::Commit { number, duplicate: true } => {
            format!("Send {number} takes effect as well: a duplicate.")
        }
        EventKind::End { outcome, .. } => format!("The call ends as {}.", outcome.name()),
    }
}

fn fate(fault: &Fault, answered: Option<u16>) -> String {
    match (fault.kind, answered, fault.loss()) {
        (FaultKind::Unsent, ..) => String::new(),
        (_, None, _) => ", and never arrives".to_owned(),
        (_, Some(status), Some(_)) => format!("; the provider's {status} will be lost"),
        (FaultKind::LateRequest, ..) => ", and is held up on its way".to_owned(),
        (FaultKind::CutOff, ..) => "; the reply's body will break off".to_owned(),
        (FaultKind::SlowCommit, ..) => "; the provider is slow".to_owned(),
        (FaultKind::ErrorAfterCommit, Some(status), _) => {
            format!("; the provider will answer {status}")
        }
        _ => String::new(),
    }
}
