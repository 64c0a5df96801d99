use subtle::ConstantTimeEq;

use super::{Digest, Frame, Message, Scheme, Signer, VerifyError};
use crate::{Headers, Timestamp};

/// What a good signature vouches for, besides the body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    /// The message's id, if the scheme has one.
    pub id: Option<String>,
    /// When it was signed, if the scheme says.
    pub timestamp: Option<Timestamp>,
}

/// What a message's headers claim, before any hashing.
#[derive(Debug)]
pub struct Claim {
    offered: Vec<Digest>,
    /// Held back until a signature matches, so that a forgery is always called one.
    vouches_for: Result<Verified, VerifyError>,
    /// What surrounds the body in the signed bytes.
    pub frame: Frame,
}

impl Signer {
    /// Checks a message's signature against every secret, in constant time, and its age.
    ///
    /// # Errors
    ///
    /// Unless the message is genuine and fresh.
    pub fn verify(
        &self,
        headers: &dyn Headers,
        message: &Message,
        now: impl Into<Timestamp>,
    ) -> Result<Verified, VerifyError> {
        let claim = self.claim(headers, message, message.body.len(), now.into())?;
        claim.judge(&mut self.digests(&claim.frame, message.body))
    }

    /// [`Self::verify`] for a request that has been read. If the scheme signs the whole URL, the
    /// request's URI must be the absolute one that the sender used.
    ///
    /// # Errors
    ///
    /// Unless the request is genuine and fresh.
    pub fn verify_request(
        &self,
        request: &http::Request<impl AsRef<[u8]>>,
        now: impl Into<Timestamp>,
    ) -> Result<Verified, VerifyError> {
        let url = self.scheme.reads_request().then(|| request.uri().to_string());
        let (method, body) = (Some(request.method().as_str()), request.body().as_ref());
        self.verify(
            request.headers(),
            &Message { id: None, method, url: url.as_deref(), body },
            now,
        )
    }

    /// The first half of [`Self::verify`], for a binding whose host does the hashing. The message
    /// needs its body only if [`Scheme::reads_body`].
    ///
    /// # Errors
    ///
    /// If the headers are missing or malformed, or the body is over the size limit.
    pub fn claim(
        &self,
        headers: &dyn Headers,
        message: &Message,
        body_length: usize,
        now: Timestamp,
    ) -> Result<Claim, VerifyError> {
        if body_length > self.max_body_bytes {
            return Err(VerifyError::BodyTooLarge(self.max_body_bytes));
        }
        let (scheme, document) = (&self.scheme, self.scheme.document());
        let header = |name: &String| {
            let found = scheme.present_name(headers, name).and_then(|name| headers.first(name));
            found.ok_or_else(|| VerifyError::MissingHeader(name.clone()))
        };
        let (offered, labelled_time) = scheme.read_signatures(headers)?;
        let id = document.id_header.as_ref().map(header).transpose()?;
        let in_body = scheme.time_in_body(message.body);
        let time = document.timestamp_header.as_ref().map(header).transpose()?;
        let time = time.or(labelled_time).or(in_body.as_deref());

        let timed = document.timestamp_header.is_some()
            || document.timestamp_prefix.is_some()
            || scheme.reads_body();
        let read = timed.then(|| {
            time.and_then(|time| scheme.read_time(time)).ok_or(VerifyError::MalformedTimestamp)
        });
        let vouches_for = match read.transpose() {
            Err(malformed) if !scheme.reads_body() => return Err(malformed),
            read => read.and_then(|read| {
                let timestamp =
                    read.map(|(time, unit)| scheme.check_age(time, unit, now)).transpose()?;
                Ok(Verified {
                    id: id.map(|id| String::from_utf8_lossy(id).into_owned()),
                    timestamp,
                })
            }),
        };
        let frame = scheme.frame(message, id.unwrap_or_default(), time.unwrap_or_default())?;
        Ok(Claim { offered, vouches_for, frame })
    }
}

impl Claim {
    /// The second half of [`Signer::verify`], given each secret's digest.
    ///
    /// # Errors
    ///
    /// Unless the message is genuine and fresh.
    pub fn judge(
        &self,
        digests: &mut dyn Iterator<Item = Digest>,
    ) -> Result<Verified, VerifyError> {
        for expected in digests {
            // Which pair matched is no secret; how nearly another did would be.
            if self.offered.iter().any(|offered| words(offered).ct_eq(&words(&expected)).into()) {
                return self.vouches_for.clone();
            }
        }
        Err(VerifyError::Mismatch)
    }
}

fn words(digest: &Digest) -> [u64; 4] {
    let mut chunks = digest.as_chunks().0.iter().copied();
    [(); 4].map(|()| chunks.next().map_or(0, u64::from_ne_bytes))
}

impl Scheme {
    /// `name` or the alias under which the header is there.
    fn present_name<'a>(&'a self, headers: &dyn Headers, name: &'a str) -> Option<&'a str> {
        let aliases = self.document().aliases.iter().filter(|alias| alias.header == name);
        let mut names = [name].into_iter().chain(aliases.map(|alias| alias.alias.as_str()));
        names.find(|name| headers.first(name).is_some_and(|value| !value.is_empty()))
    }

    /// The signatures on offer, and the timestamp's entry if it shares their header.
    fn read_signatures<'a>(
        &self,
        headers: &'a dyn Headers,
    ) -> Result<(Vec<Digest>, Option<&'a [u8]>), VerifyError> {
        let document = self.document();
        let name = &document.signature_header;
        let present = self
            .present_name(headers, name)
            .ok_or_else(|| VerifyError::MissingHeader(name.clone()))?;
        let separator = document.separator.as_ref().and_then(|text| text.bytes().next());
        let label = document.signature_prefix.as_deref().unwrap_or_default().as_bytes();
        let (mut offered, mut time, mut labelled) = (Vec::new(), None, false);
        headers.for_each_value(present, &mut |value| {
            for entry in value.split(|byte| Some(*byte) == separator).map(<[u8]>::trim_ascii) {
                // Runtimes join repeated header lines with a comma.
                let entry = entry.strip_suffix(b",").unwrap_or(entry);
                if let Some(text) = document
                    .timestamp_prefix
                    .as_ref()
                    .and_then(|label| entry.strip_prefix(label.as_bytes()))
                {
                    time = time.or(Some(text));
                } else if let Some(text) = entry.strip_prefix(label) {
                    labelled = true;
                    offered.extend(self.read_digest(text));
                }
            }
        });
        if labelled { Ok((offered, time)) } else { Err(VerifyError::MalformedHeader(name.clone())) }
    }

    fn check_age(
        &self,
        time: Timestamp,
        unit: u64,
        now: Timestamp,
    ) -> Result<Timestamp, VerifyError> {
        // A timestamp in seconds has lost its fraction, so ours is dropped too.
        let age_ms = (now.ms() / unit * unit) as i64 - time.ms() as i64;
        match age_ms.unsigned_abs() <= self.document().tolerance_ms.unwrap_or(300_000) {
            true => Ok(time),
            false => Err(VerifyError::StaleTimestamp { age_ms }),
        }
    }
}
