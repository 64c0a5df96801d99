//! Dates in headers and webhook bodies. The `httpdate` crate refuses a leap second and fixes the
//! century of two-digit years, both against RFC 9110; a calendar library would double the wasm.

const MONTHS: [&[u8]; 12] = [
    b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
];
const DAY_MS: u64 = 86_400_000;
const MEAN_YEAR_MS: u64 = 31_556_952_000;

/// A non-empty run of digits, saturating.
pub(crate) fn digits(text: &[u8]) -> Option<u64> {
    text.first()?;
    text.iter().try_fold(0u64, |sum, byte| {
        let digit = u64::from(char::from(*byte).to_digit(10)?);
        // In wasm, `saturating_mul` is a call that multiplies in 128 bits.
        Some(if sum < u64::MAX / 10 { sum * 10 + digit } else { u64::MAX })
    })
}

/// An unsigned decimal in thousandths, rounded up and saturating: `0.5031` is 504.
pub(crate) fn thousandths(text: &[u8]) -> Option<u64> {
    let mut parts = text.splitn(2, |byte| *byte == b'.');
    let whole = digits(parts.next()?)?.saturating_mul(1000);
    let Some(fraction) = parts.next() else { return Some(whole) };
    digits(fraction)?;
    let (kept, rest) = fraction.split_at(fraction.len().min(3));
    let scaled = digits(kept)? * 10u64.pow(3 - kept.len() as u32);
    Some(whole.saturating_add(scaled + u64::from(rest.iter().any(|byte| *byte != b'0'))))
}

/// Any of the three HTTP-date forms, in epoch milliseconds. The weekday before a comma may be left
/// out. `now` settles the century of a two-digit year.
pub(crate) fn parse_http(text: &[u8], now: u64) -> Option<u64> {
    let text = text.rsplit(|byte| *byte == b',').next()?;
    let mut words = text.split(|byte| matches!(byte, b' ' | b'-')).filter(|word| !word.is_empty());
    let (day, month, year, time) = match [(); 6].map(|()| words.next()) {
        [Some(day), Some(month), Some(year), Some(time), Some(b"GMT"), None]
        | [Some(_), Some(month), Some(day), Some(time), Some(year), None] => {
            (day, month, year, time)
        }
        _ => return None,
    };
    let year = match year.len() {
        4 => digits(year)?,
        2 => {
            let latest = 1970 + now / MEAN_YEAR_MS + 50;
            latest - (latest - digits(year)?) % 100
        }
        _ => return None,
    };
    let month = MONTHS.iter().position(|name| *name == month)? as u64 + 1;
    epoch_ms(year, month, digits(day)?, time)
}

/// An RFC 3339 instant, in epoch milliseconds.
pub(crate) fn parse_rfc3339(text: &[u8]) -> Option<u64> {
    let (head, tail) = text.split_at_checked(19)?;
    let [a, b, c, d, b'-', e, f, b'-', g, h, b'T' | b't' | b' ', ref time @ ..] = *head else {
        return None;
    };
    let local = epoch_ms(digits(&[a, b, c, d])?, digits(&[e, f])?, digits(&[g, h])?, time)?;
    let (fraction, utc) = match *tail {
        [ref fraction @ .., b'Z' | b'z'] => (fraction, local),
        [ref fraction @ .., sign @ (b'+' | b'-'), a, b, b':', c, d] => {
            let offset = time_of_day(&[a, b, b':', c, d, b':', b'0', b'0'])?;
            (fraction, if sign == b'+' { local.checked_sub(offset)? } else { local + offset })
        }
        _ => return None,
    };
    match fraction {
        [] => Some(utc),
        [b'.', ..] => Some(utc + thousandths(&[b"0", fraction].concat())?),
        _ => None,
    }
}

pub(crate) fn format_rfc3339(ms: u64) -> String {
    let days = ms / DAY_MS;
    let guess = 1970 + ms / MEAN_YEAR_MS;
    let year = (guess - 1..=guess + 1).rfind(|year| first_day(*year, 1) <= days as i64);
    let year = year.unwrap_or(guess);
    let month = (1..=12).rfind(|month| first_day(year, *month) <= days as i64).unwrap_or(1);
    let day = days as i64 - first_day(year, month) + 1;
    let [hour, minute, second] = [ms / 3_600_000 % 24, ms / 60_000 % 60, ms / 1000 % 60];
    format!("{year:04}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", day as u64)
}

/// Days from the epoch to the first of the month; month 13 is the next January.
fn first_day(year: u64, month: u64) -> i64 {
    // Counting from March puts the leap day last.
    let (year, month) = (year as i64 - i64::from(month < 3), (month as i64 + 9) % 12);
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
}

fn epoch_ms(year: u64, month: u64, day: u64, time: &[u8]) -> Option<u64> {
    if !(1..=12).contains(&month) || !(1..=31).contains(&day) {
        return None;
    }
    let days = first_day(year, month) + day as i64 - 1;
    let in_month = days < first_day(year, month + 1);
    in_month.then_some(u64::try_from(days).ok()? * DAY_MS + time_of_day(time)?)
}

fn time_of_day(text: &[u8]) -> Option<u64> {
    let [a, b, b':', c, d, b':', e, f] = *text else { return None };
    let (hour, minute, second) = (digits(&[a, b])?, digits(&[c, d])?, digits(&[e, f])?);
    (hour < 24 && minute < 60 && second <= 60)
        .then_some(((hour * 60 + minute) * 60 + second) * 1000)
}
