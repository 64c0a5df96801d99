use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::clearance::Assurance;
use crate::json::{self, Document, Problems};
use crate::{InvalidDocument, Misuse, Policy, Timestamp};

/// A SHA-256 of a request, by which a resume knows it again without storing it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// Takes the URL in its normal form, and the body as the caller gave it.
    pub fn of(method: &str, url: &str, body: &[u8]) -> Self {
        let head = format!("{} {url}\n", method.to_ascii_uppercase());
        Self(hex::encode(Sha256::new().chain_update(head).chain_update(body).finalize()))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where an operation stands, as versioned JSON with no secret or body in it. Times are epoch
/// milliseconds. Every field is always written, so that one lost in storage is noticed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct State {
    pub(super) version: u64,
    pub(super) policy: String,
    pub(super) request: String,
    /// Empty if the request has none.
    pub(super) key: String,
    /// Sends made, and the one about to be made if `sending`.
    pub(super) sends: u64,
    pub(super) status: Status,
    pub(super) effect: StoredEffect,
    pub(super) assurance: Assurance,
    pub(super) saved_at_ms: u64,
    pub(super) not_before_ms: u64,
    pub(super) last_delay_ms: u64,
    /// When the earliest send that may have taken effect started; 0 if there is none.
    pub(super) doubt_since_ms: u64,
    pub(super) doubts: Vec<DoubtKind>,
    /// Covers the fields above, so that damage cannot pass for a lower count or less doubt.
    pub(super) checksum: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Status {
    /// A send was about to start, and its end is not recorded.
    Sending,
    /// Between sends.
    Waiting,
    Done,
    Fix,
    /// Stopped for good.
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum StoredEffect {
    Possible,
    None,
    Applied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum DoubtKind {
    Running,
    Unreplayed,
    /// It began before the first send that we know of.
    Undated,
}

impl State {
    /// Reads a stored state.
    ///
    /// # Errors
    ///
    /// If it is damaged, or of a newer version.
    pub fn from_json(text: &str) -> Result<Self, InvalidDocument> {
        Ok(json::load(text)?.0)
    }

    /// The state as it is stored.
    pub fn to_json(&self) -> String {
        json::to_text(self)
    }

    /// The operation's idempotency key.
    pub fn key(&self) -> Option<&str> {
        Some(self.key.as_str()).filter(|key| !key.is_empty())
    }

    /// The earliest time at which a resume would send.
    pub fn not_before(&self) -> Timestamp {
        Timestamp(self.not_before_ms)
    }

    /// Whether a resume would send nothing, whatever its limits.
    pub fn is_finished(&self) -> bool {
        self.effect == StoredEffect::Applied
            || !matches!(self.status, Status::Sending | Status::Waiting)
    }

    fn digest(&self) -> String {
        let unsealed = Self { checksum: String::new(), ..self.clone() }.to_json();
        hex::encode(Sha256::digest(unsealed).get(..8).unwrap_or_default())
    }

    /// Checked on resuming too, since serde can build a state without [`Self::from_json`].
    pub(super) fn admits(&self, policy: &Policy, request: &Fingerprint) -> Result<(), Misuse> {
        let fault = if self.version != 1 {
            "is of a newer version; upgrade retrywise"
        } else if self.checksum != self.digest() {
            "is damaged: its checksum does not match"
        } else if self.policy != policy.name() {
            "was saved under a different policy"
        } else if self.request != request.0 {
            "was saved for a different request: the method, URL and body must be the same"
        } else {
            return Ok(());
        };
        Err(Misuse::new("resume", fault))
    }
}

impl Document for State {
    const KIND: &'static str = "operation state";

    fn validate(&self, problems: &mut Problems) {
        let intact = problems.touch("") || self.checksum == self.digest();
        problems.require(
            intact,
            "checksum",
            "does not match, so the state is damaged",
            "Look the operation up",
        );
    }
}

/// An operation's state before it is tied to its request. Hashing a large body takes time, so a
/// driver can put that off until someone asks.
#[derive(Clone, Debug)]
pub struct Snapshot(pub(super) State);

impl Snapshot {
    /// The state to store.
    pub fn seal(self, request: &Fingerprint) -> State {
        let state = State { request: request.0.clone(), ..self.0 };
        State { checksum: state.digest(), ..state }
    }

    /// For a binding that cannot hold Rust values. Not a stored format.
    pub fn to_text(&self) -> String {
        self.0.to_json()
    }

    /// The reverse of [`Self::to_text`].
    pub fn from_text(text: &str) -> Option<Self> {
        json::read_unchecked(text).map(Self)
    }
}
