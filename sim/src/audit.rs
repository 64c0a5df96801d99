//! Holds what a client does and says against what really happened.

use retrywise::Outcome;
use serde::Serialize;

/// One of the five promises that retrywise makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guarantee {
    /// A write that is not repeatable takes effect at most once.
    NeverTwice,
    /// `applied` and `not_applied` are true, and no outcome is ever lowered.
    HonestOutcome,
    /// Every send has the same key and bytes, and was signed after the last wait.
    SameRequest,
    /// No send comes sooner than the provider asked.
    NeverSooner,
    /// A new key is advised only when nothing took effect.
    NoNewKeyInDoubt,
}

/// A broken guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// Which one.
    pub guarantee: Guarantee,
    /// How, in a sentence.
    pub message: &'static str,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Audit {
    /// The first breach of each guarantee, in the order found.
    pub(crate) violations: Vec<Violation>,
    /// The end of the longest wait that the client has been asked for.
    pub(crate) asked_until: u64,
    /// The client has said `unknown` or `applied`.
    pub(crate) doubted: bool,
    /// This process has said `applied`.
    pub(crate) knows_applied: bool,
}

impl Audit {
    pub(crate) fn require(&mut self, holds: bool, guarantee: Guarantee, message: &'static str) {
        if !holds && !self.broke(guarantee) {
            self.violations.push(Violation { guarantee, message });
        }
    }

    pub(crate) fn broke(&self, guarantee: Guarantee) -> bool {
        self.violations.iter().any(|violation| violation.guarantee == guarantee)
    }

    /// `committed` is true once the write has taken effect, and `will_commit` once it is bound to.
    pub(crate) fn claim(&mut self, outcome: Outcome, committed: bool, will_commit: bool) {
        let lie = match outcome {
            Outcome::Applied if !committed => "The outcome is applied, but nothing took effect.",
            Outcome::NotApplied if will_commit => {
                "The outcome is not_applied, but the write takes effect."
            }
            Outcome::NotApplied if self.doubted => "The outcome was lowered to not_applied.",
            Outcome::Unknown if self.knows_applied => "The outcome was lowered from applied.",
            _ => "",
        };
        self.require(lie.is_empty(), Guarantee::HonestOutcome, lie);
        self.doubted |= outcome != Outcome::NotApplied;
        self.knows_applied |= outcome == Outcome::Applied;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Applied, NotApplied, Unknown};

    fn is_honest(outcomes: &[Outcome], committed: bool) -> bool {
        let mut audit = Audit::default();
        outcomes.iter().for_each(|outcome| audit.claim(*outcome, committed, committed));
        audit.violations.is_empty()
    }

    #[test]
    fn an_outcome_must_be_true_and_may_only_rise() {
        assert!(is_honest(&[NotApplied, Unknown], false));
        assert!(is_honest(&[Unknown, Applied], true));
        assert!(!is_honest(&[Applied], false));
        assert!(!is_honest(&[NotApplied], true));
        assert!(!is_honest(&[Unknown, NotApplied], false));
        assert!(!is_honest(&[Applied, Unknown], true));
    }
}
