use serde::Deserialize;

use crate::json::Problems;
use crate::time::MAX_TIMER_MS;

/// How long to wait before each resend.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Backoff {
    /// How the delay grows. Default: exponential.
    shape: Option<Shape>,
    /// The first delay, and each step of a linear shape. Default: 1000.
    base_ms: Option<u64>,
    /// The growth of an exponential shape. Default: 2.
    factor: Option<f64>,
    /// The cap on a delay, before proportional jitter. Default: 30000, or none for a list.
    max_ms: Option<u64>,
    /// The delays of the list shape. The last one repeats.
    #[serde(default)]
    delays_ms: Vec<u64>,
    /// How delays are spread out. Default: proportional.
    jitter: Option<Jitter>,
    /// The most that proportional jitter adds, as a fraction of the delay. Default: 0.25.
    spread: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Shape {
    Exponential,
    Constant,
    Linear,
    List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Jitter {
    /// Adds up to `spread` of the delay.
    Proportional,
    /// Leaves the delay as it is.
    None,
    /// Anything from zero to the delay.
    Full,
    /// Anything from `baseMs` to three times the last delay, whatever the shape.
    Decorrelated,
}

impl Backoff {
    /// The delay after attempt `number`, without jitter.
    pub(crate) fn plain(&self, number: u64) -> u64 {
        let (base, retries) = (self.base(), number.saturating_sub(1));
        let delay = match self.shape.unwrap_or(Shape::Exponential) {
            _ if self.jitter == Some(Jitter::Decorrelated) => base,
            Shape::Constant => base,
            Shape::Linear => base.saturating_mul(number),
            Shape::Exponential => {
                let growth = self.factor.unwrap_or(2.0).powi(retries.min(1 << 20) as i32);
                (base as f64 * growth) as u64
            }
            Shape::List => {
                let listed = usize::try_from(retries).ok().and_then(|i| self.delays_ms.get(i));
                listed.or(self.delays_ms.last()).copied().unwrap_or(base)
            }
        };
        delay.min(self.cap())
    }

    /// `plain` with jitter, and never below `floor`, the wait that the server asked for.
    pub(crate) fn jittered(&self, plain: u64, floor: u64, last_delay: u64, random: f64) -> u64 {
        let delay = match self.jitter.unwrap_or(Jitter::Proportional) {
            Jitter::None => plain,
            Jitter::Proportional => spread(plain.max(floor), self.spread.unwrap_or(0.25), random),
            Jitter::Full => plain - spread(plain, 1.0, random).saturating_sub(plain),
            Jitter::Decorrelated => {
                let most = last_delay.max(plain).saturating_mul(3).min(self.cap());
                plain + (most.saturating_sub(plain) as f64 * random) as u64
            }
        };
        delay.max(floor)
    }

    fn base(&self) -> u64 {
        self.base_ms.unwrap_or(1000)
    }

    fn cap(&self) -> u64 {
        let listed = self.shape == Some(Shape::List);
        self.max_ms.unwrap_or(if listed { MAX_TIMER_MS } else { self.base().max(30_000) })
    }

    pub(crate) fn validate(&self, path: &str, problems: &mut Problems) {
        let field = |name: &str| format!("{path}.{name}");
        let listed = self.shape == Some(Shape::List);
        problems.range(&field("baseMs"), self.base_ms, 0, MAX_TIMER_MS);
        problems.range(
            &field("maxMs"),
            self.max_ms,
            if listed { 0 } else { self.base() },
            MAX_TIMER_MS,
        );
        problems.range(&field("factor"), self.factor.map(|factor| factor as u64), 1, 100);
        problems.range(&field("delaysMs"), self.delays_ms.iter().copied().max(), 0, MAX_TIMER_MS);
        validate_spread(&field("spread"), self.spread, problems);
        let remedy = "Give delaysMs and \"shape\": \"list\" together";
        problems.require(
            listed != self.delays_ms.is_empty(),
            &field("delaysMs"),
            "does not fit the shape",
            remedy,
        );
    }
}

/// `delay` plus `random` times `fraction` of it.
pub(crate) fn spread(delay: u64, fraction: f64, random: f64) -> u64 {
    delay.saturating_add((delay as f64 * fraction * random) as u64)
}

pub(crate) fn validate_spread(path: &str, spread: Option<f64>, problems: &mut Problems) {
    let valid = spread.is_none_or(|spread| spread <= 1.0);
    problems.require(valid, path, "is above 1", "Give a fraction, such as 0.25 for 25%");
}
