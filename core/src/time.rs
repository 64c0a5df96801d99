use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// The largest count of milliseconds that JSON and JavaScript hold exactly.
pub(crate) const MAX_MS: u64 = (1 << 53) - 1;
/// The longest delay that a JavaScript timer honours; a longer one fires at once.
pub(crate) const MAX_TIMER_MS: u64 = (1 << 31) - 1;

/// Whole milliseconds, saturating. The engine counts in these; callers see `Duration`.
pub(crate) fn millis(duration: Duration) -> u64 {
    (duration.as_secs().min(MAX_MS) * 1000 + u64::from(duration.subsec_millis())).min(MAX_MS)
}

/// A wall-clock time, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub(crate) fn ms(self) -> u64 {
        self.0.min(MAX_MS)
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, millis))
    }
}

/// What a driver reads from the world each time it calls the core.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// The wall clock. It may step back.
    pub wall: Timestamp,
    /// A monotonic clock with any origin, or zero if there is none. It may pause in a freeze.
    pub steady: Duration,
    /// A fresh random number in `[0, 1)`, for jitter.
    pub random: f64,
}

impl Moment {
    /// `random`, or 0 if it is out of range: a call under way has no way to fail.
    pub(crate) fn jitter(self) -> f64 {
        if (0.0..1.0).contains(&self.random) { self.random } else { 0.0 }
    }
}

impl From<Timestamp> for Moment {
    fn from(wall: Timestamp) -> Self {
        Self { wall, ..Self::default() }
    }
}

/// Time that never shrinks and includes freezes: each step is the larger of the two clocks' steps.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub(crate) now: u64,
    pub(crate) wall: u64,
    steady: u64,
}

impl Timeline {
    /// The clocks round to different milliseconds; taking the larger step each time would drift.
    const ROUNDING_MS: u64 = 2;

    pub(crate) fn starting(moment: Moment) -> Self {
        Self { now: moment.wall.ms(), wall: moment.wall.ms(), steady: millis(moment.steady) }
    }

    pub(crate) fn advance(&mut self, moment: Moment) -> u64 {
        let (wall, steady) = (moment.wall.ms(), millis(moment.steady));
        let wall_step = wall.saturating_sub(self.wall);
        let steady_step = steady.saturating_sub(self.steady);
        let step =
            if steady_step > wall_step + Self::ROUNDING_MS { steady_step } else { wall_step };
        *self = Self { now: (self.now + step).min(MAX_MS), wall, steady };
        self.now
    }

    /// A point on this line as the wall clock would name it now, for another process to read.
    pub(crate) fn to_wall(&self, time: u64) -> Timestamp {
        Timestamp((time + self.wall).saturating_sub(self.now).min(MAX_MS))
    }
}
