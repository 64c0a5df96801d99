use std::{fmt, io};

use retrywise::Misuse;

/// Why a client could not be built, or a call could not start. The call has sent nothing.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A setting is wrong, or the call is not safe to make as it stands.
    Misuse(Misuse),
    /// reqwest refused a setting, URL or header, or the request's body could not be read.
    Reqwest(reqwest::Error),
    /// The system gave no randomness to make a key from.
    Entropy(io::Error),
}

impl Error {
    pub(crate) fn misuse(field: &'static str, message: &str) -> Self {
        Self::Misuse(Misuse::new(field, message))
    }
}

impl From<Misuse> for Error {
    /// The core spells options as JavaScript does.
    fn from(Misuse { field, message }: Misuse) -> Self {
        let field = match field {
            "timeoutMs" => "timeout",
            "maxAttempts" => "max_attempts",
            "budget.refillPerSecond" => "budget.refill_per_second",
            "pacing.perMs" => "pacing.per",
            other => other,
        };
        let message = message
            .replace("`repeatable: true`", "`repeatable(true)`")
            .replace("`check: false`", "`no_check()`");
        Self::Misuse(Misuse { field, message })
    }
}

impl From<reqwest::Error> for Error {
    /// A URL's query may hold a secret.
    fn from(error: reqwest::Error) -> Self {
        Self::Reqwest(error.without_url())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misuse(misuse) => misuse.fmt(f),
            Self::Reqwest(_) => f.write_str("reqwest could not build the client or the request"),
            Self::Entropy(_) => f.write_str("the system gave no randomness to make a key from"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Misuse(_) => None,
            Self::Reqwest(error) => Some(error),
            Self::Entropy(error) => Some(error),
        }
    }
}
