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
        let mut head = method.as_bytes().to_ascii_uppercase();
        head.push(b' ');
        for byte in url.bytes() {
            // URL parsers differ on whether to escape a caret.
            if byte == b'^' { head.extend_from_slice(b"%5E") } else { head.push(byte) }
        }
        head.push(b'\n');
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

    /// Everything in it, as text to compare. Not a stored format.
    pub fn to_text(&self) -> String {
        self.0.to_json()
    }

    /// All but the policy's name and the key, for a binding that cannot hold Rust values. Not a
    /// stored format.
    pub fn figures(&self) -> [u64; 9] {
        let state = &self.0;
        let doubts = state.doubts.iter().fold(0, |bits, kind| bits | 1 << *kind as u64);
        [
            state.sends,
            state.status as u64,
            state.effect as u64,
            state.assurance as u64,
            state.saved_at_ms,
            state.not_before_ms,
            state.last_delay_ms,
            state.doubt_since_ms,
            doubts,
        ]
    }

    /// The reverse of [`Self::figures`].
    pub fn from_figures(policy: &str, key: &str, figures: [u64; 9]) -> Option<Self> {
        fn pick<T: Copy>(variants: &[T], index: u64) -> Option<T> {
            variants.get(usize::try_from(index).ok()?).copied()
        }
        let [
            sends,
            status,
            effect,
            assurance,
            saved_at_ms,
            not_before_ms,
            last_delay_ms,
            doubt_since_ms,
            doubts,
        ] = figures;
        let kinds = [DoubtKind::Running, DoubtKind::Unreplayed, DoubtKind::Undated];
        Some(Self(State {
            version: 1,
            policy: policy.to_owned(),
            request: String::new(),
            key: key.to_owned(),
            sends,
            status: pick(
                &[Status::Sending, Status::Waiting, Status::Done, Status::Fix, Status::Stop],
                status,
            )?,
            effect: pick(
                &[StoredEffect::Possible, StoredEffect::None, StoredEffect::Applied],
                effect,
            )?,
            assurance: pick(
                &[Assurance::None, Assurance::KeyHeld, Assurance::Documented],
                assurance,
            )?,
            saved_at_ms,
            not_before_ms,
            last_delay_ms,
            doubt_since_ms,
            doubts: kinds.into_iter().filter(|kind| doubts >> *kind as u64 & 1 == 1).collect(),
            checksum: String::new(),
        }))
    }
}
