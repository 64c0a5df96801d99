//! The waits that servers ask for in headers.

use serde::Deserialize;

use crate::date::{digits, parse_http, thousandths};
use crate::policy::condition::HeaderTest;
use crate::time::MAX_MS;
use crate::{Headers, Timestamp};

/// A header that names a wait.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct WaitHeader {
    /// The header's name.
    pub(crate) header: String,
    /// How its value is written.
    pub(crate) format: WaitFormat,
    /// Another header that must match for this one to count.
    pub(crate) when: Option<HeaderTest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WaitFormat {
    /// Seconds or an HTTP date.
    RetryAfter,
    /// Seconds from now.
    Seconds,
    /// Milliseconds from now.
    Milliseconds,
    /// A time, in seconds since the Unix epoch.
    EpochSeconds,
    /// The IETF RateLimit field: the reset of a quota that has run out.
    RateLimit,
}

/// Ordered so that the largest is the most cautious.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wait {
    Ms(u64),
    /// Until a date, with no clock to measure it against.
    Unmeasured,
}

impl Wait {
    pub(crate) fn ms(self) -> Option<u64> {
        match self {
            Self::Ms(ms) => Some(ms),
            Self::Unmeasured => None,
        }
    }
}

/// The wait in the first of `sources` that has a readable one.
pub(crate) fn requested(
    sources: &[WaitHeader],
    headers: &dyn Headers,
    now: Option<Timestamp>,
) -> Option<Wait> {
    sources
        .iter()
        .filter(|source| source.when.as_ref().is_none_or(|test| test.passes(headers)))
        .find_map(|source| read(&source.header, source.format, headers, now))
}

/// The largest wait among the header's values.
pub(crate) fn read(
    name: &str,
    format: WaitFormat,
    headers: &dyn Headers,
    now: Option<Timestamp>,
) -> Option<Wait> {
    // The server's own clock goes first, because ours may be skewed.
    let reference = || server_time(headers, now).or(now.map(Timestamp::ms));
    let until =
        |time: u64| reference().map_or(Wait::Unmeasured, |now| Wait::Ms(time.saturating_sub(now)));
    let mut largest = None;
    headers.for_each_value(name, &mut |value| {
        let items = value.split(|byte| *byte == b',').map(<[u8]>::trim_ascii);
        let wait = match format {
            WaitFormat::RateLimit => exhausted_quota_reset(value).map(Wait::Ms),
            _ => items.fold(None, |largest, item| {
                largest.max(match (format, thousandths(item)) {
                    (WaitFormat::Milliseconds, Some(ms)) => Some(Wait::Ms(ms.div_ceil(1000))),
                    (WaitFormat::EpochSeconds, Some(time)) => Some(until(time)),
                    (_, Some(ms)) => Some(Wait::Ms(ms)),
                    (WaitFormat::RetryAfter, None) => {
                        parse_http(item, century_hint(now)).map(until)
                    }
                    (_, None) => None,
                })
            }),
        };
        largest = largest.max(wait);
    });
    largest.map(|wait| wait.ms().map_or(wait, |ms| Wait::Ms(ms.min(MAX_MS))))
}

pub(crate) fn server_time(headers: &dyn Headers, now: Option<Timestamp>) -> Option<u64> {
    parse_http(headers.first("date")?, century_hint(now))
}

fn century_hint(now: Option<Timestamp>) -> u64 {
    const YEAR_2027: u64 = 1_798_761_600_000;
    now.map_or(YEAR_2027, Timestamp::ms)
}

/// Reads `"default";r=0;t=30` (draft 10, one item a quota) or `remaining=0, reset=5` (draft 7).
fn exhausted_quota_reset(value: &[u8]) -> Option<u64> {
    let reset = |quota: &[u8], separator: u8, remaining: &[u8], reset: &[u8]| {
        let parameter = |name: &[u8]| {
            let mut parts = quota.split(|byte| *byte == separator);
            parts.find_map(|part| digits(part.trim_ascii().strip_prefix(name)?))
        };
        (parameter(remaining)? == 0).then_some(parameter(reset)?.saturating_mul(1000))
    };
    let quotas = value.split(|byte| *byte == b',');
    let newer = quotas.fold(None, |largest, quota| largest.max(reset(quota, b';', b"r=", b"t=")));
    newer.or_else(|| reset(value, b',', b"remaining=", b"reset="))
}
