use super::{Digest, Frame, Message, Scheme, Signer};
use crate::{Misuse, Timestamp};

/// A message that is ready to be hashed.
#[derive(Debug)]
pub struct Draft {
    scheme: Scheme,
    id: String,
    time: String,
    /// What surrounds the body in the signed bytes.
    pub frame: Frame,
}

impl Signer {
    /// The headers to add to `message`, with lower-case names.
    ///
    /// # Errors
    ///
    /// If the message lacks a part that the scheme signs, or is over the size limit.
    pub fn sign(
        &self,
        message: &Message,
        now: impl Into<Timestamp>,
    ) -> Result<Vec<(&str, String)>, Misuse> {
        let draft = self.draft(message, message.body.len(), now.into())?;
        let values = draft.header_values(&mut self.digests(&draft.frame, message.body));
        Ok(self.scheme.headers_written().zip(values).collect())
    }

    /// The first half of [`Self::sign`], for a binding whose host does the hashing. The message
    /// needs its body only if [`Scheme::reads_body`].
    ///
    /// # Errors
    ///
    /// As for [`Self::sign`].
    pub fn draft(
        &self,
        message: &Message,
        body_length: usize,
        now: Timestamp,
    ) -> Result<Draft, Misuse> {
        let scheme = &self.scheme;
        if body_length > self.max_body_bytes {
            return Err(Misuse::new(
                "body",
                &format!("is over the limit of {} bytes", self.max_body_bytes),
            ));
        }
        let id = message.id.unwrap_or_default();
        // A dot would let the id and the timestamp trade bytes in the signed string.
        let usable =
            !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'.');
        if scheme.document().id_header.is_some() && !usable {
            return Err(Misuse::new("id", "is needed, in printable ASCII with no space or dot"));
        }
        let time = match &scheme.document().timestamp_field {
            None => scheme.write_time(now),
            Some(field) => scheme
                .time_in_body(message.body)
                .filter(|time| scheme.read_time(time).is_some())
                .and_then(|time| String::from_utf8(time).ok())
                .ok_or_else(|| {
                    Misuse::new("body", &format!("has no readable {field}; stamp it first"))
                })?,
        };
        let frame = scheme.frame(message, id.as_bytes(), time.as_bytes())?;
        Ok(Draft { scheme: scheme.clone(), id: id.to_owned(), time, frame })
    }
}

impl Draft {
    /// The values of [`Scheme::headers_written`], given each secret's digest in order.
    pub fn header_values(&self, digests: &mut dyn Iterator<Item = Digest>) -> Vec<String> {
        let document = self.scheme.document();
        let mut signatures = String::with_capacity(96);
        if let Some(label) = &document.timestamp_prefix {
            signatures.extend([label.as_str(), &self.time]);
        }
        for digest in digests {
            signatures.extend(document.separator.as_deref().filter(|_| !signatures.is_empty()));
            signatures.extend(document.signature_prefix.as_deref());
            self.scheme.write_digest(&digest, &mut signatures);
            if document.separator.is_none() {
                break;
            }
        }
        let id = document.id_header.as_ref().map(|_| self.id.clone());
        let time = document.timestamp_header.as_ref().map(|_| self.time.clone());
        [id, time, Some(signatures)].into_iter().flatten().collect()
    }
}
