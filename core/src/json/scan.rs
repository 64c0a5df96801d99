//! Finds values in a JSON body by path, in one pass and without building it.

use std::borrow::Cow;
use std::ops::Range;

use hifijson::num::Lex as _;
use hifijson::str::{Lex as _, LexAlloc as _};
use hifijson::token::Lex as _;
use hifijson::{Error, Expect, Read as _, SliceLexer};

use crate::date::digits;

/// One scan follows at most this many paths: one bit each.
pub(crate) const MAX_PATHS: usize = 64;
const MAX_DEPTH: usize = 128;

/// A dotted path such as `errors.*.code`; `*` is any member or element, a number one element.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path(Vec<Box<[u8]>>);

impl Path {
    pub(crate) fn new(dotted: &str) -> Self {
        Self(dotted.as_bytes().split(|byte| *byte == b'.').map(Box::from).collect())
    }

    pub(crate) fn is_valid(dotted: &str) -> bool {
        !dotted.as_bytes().split(|byte| *byte == b'.').any(|s| s.is_empty() || s.contains(&b'['))
    }
}

/// How a scan ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scanned {
    Whole,
    /// Well formed until the input ran out.
    CutShort,
    Malformed,
}

/// Calls `found(path index, span)` for each value at one of `paths`.
pub(crate) fn scan(
    body: &[u8],
    paths: &[Path],
    found: &mut dyn FnMut(usize, Range<usize>),
) -> Scanned {
    let mut lexer = SliceLexer::new(body.strip_prefix(super::BOM.as_bytes()).unwrap_or(body));
    let all = u64::MAX.checked_shr(MAX_PATHS.saturating_sub(paths.len()) as u32).unwrap_or(0);
    let mut scanner = Scanner { body, paths, found };
    match lexer.exactly_one(SliceLexer::ws_peek, |next, lexer| scanner.value(next, lexer, 0, all)) {
        Ok(()) => Scanned::Whole,
        // A cut may fall inside `false`, where the lexer stops short of the end.
        Err(_) if lexer.as_slice().len() < "alse".len() => Scanned::CutShort,
        Err(_) => Scanned::Malformed,
    }
}

/// The span of the value at `path` in a well-formed body. Like `JSON.parse`, the last one wins.
pub(crate) fn find(body: &[u8], path: &Path) -> Result<Option<Range<usize>>, Scanned> {
    let mut last = None;
    match scan(body, std::slice::from_ref(path), &mut |_, span| last = Some(span)) {
        Scanned::Whole => Ok(last),
        broken => Err(broken),
    }
}

/// `body` with the value at `dotted` replaced by `json`, or added if it is a top-level field. Every
/// other byte is kept. `None` if the body is not a JSON object with a place for it.
pub(crate) fn with_field(body: &[u8], dotted: &str, json: &str) -> Option<Vec<u8>> {
    if let Some(span) = find(body, &Path::new(dotted)).ok()? {
        return Some([body.get(..span.start)?, json.as_bytes(), body.get(span.end..)?].concat());
    }
    let end = body.trim_ascii_end().strip_suffix(b"}").filter(|_| !dotted.contains('.'))?.len();
    let (members, rest) = body.split_at_checked(end)?;
    let comma = if members.trim_ascii_end().ends_with(b"{") { "" } else { "," };
    let member = format!("{comma}{}:{json}", super::to_text(&dotted));
    Some([members, member.as_bytes(), rest].concat())
}

/// A string's contents, or a number or boolean as written. Allocates only to undo escapes.
pub(crate) fn scalar(json: &[u8]) -> Option<Cow<'_, [u8]>> {
    match json {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Some(Cow::Borrowed(inner)),
        [b'"', rest @ ..] => {
            let text = SliceLexer::new(rest).str_string().ok()?;
            Some(Cow::Owned(text.into_owned().into_bytes()))
        }
        [b'{' | b'[' | b'n', ..] => None,
        _ => Some(Cow::Borrowed(json)),
    }
}

struct Scanner<'a> {
    body: &'a [u8],
    paths: &'a [Path],
    found: &'a mut dyn FnMut(usize, Range<usize>),
}

impl Scanner<'_> {
    /// Reads one value. `alive` has a bit for each path that has matched down to here.
    fn value(
        &mut self,
        next: u8,
        lexer: &mut SliceLexer,
        depth: usize,
        alive: u64,
    ) -> Result<(), Error> {
        let start = self.offset(lexer);
        match next {
            b'"' => lexer.discarded().str_ignore()?,
            b'0'..=b'9' | b'-' => _ = lexer.num_ignore().validate()?,
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Error::Depth),
            b'{' => lexer.discarded().seq(b'}', SliceLexer::ws_peek, |next, lexer| {
                let alive = self.name(next, lexer, depth, alive)?;
                lexer.expect(SliceLexer::ws_peek, b':').ok_or(Expect::Colon)?;
                self.value(lexer.ws_peek().ok_or(Expect::Value)?, lexer, depth + 1, alive)
            })?,
            b'[' => {
                let mut index = 0;
                lexer.discarded().seq(b']', SliceLexer::ws_peek, |next, lexer| {
                    let alive = self.narrow(alive, depth, |step| digits(step) == Some(index));
                    index += 1;
                    self.value(next, lexer, depth + 1, alive)
                })?;
            }
            _ => _ = lexer.null_or_bool().ok_or(Expect::Value)?,
        }
        // A value that reaches the end of the input may be a number that was cut.
        if alive != 0 && lexer.peek_next().is_some() {
            let end = self.offset(lexer);
            for index in bits(alive) {
                if self.paths.get(index).is_some_and(|path| path.0.len() == depth) {
                    (self.found)(index, start..end);
                }
            }
        }
        Ok(())
    }

    fn name(
        &self,
        next: u8,
        lexer: &mut SliceLexer,
        depth: usize,
        alive: u64,
    ) -> Result<u64, Error> {
        let start = self.offset(lexer);
        lexer.expect(|_| Some(next), b'"').ok_or(Expect::String)?;
        lexer.str_ignore()?;
        if alive == 0 {
            return Ok(0);
        }
        let name = self.body.get(start..self.offset(lexer)).and_then(scalar);
        Ok(self.narrow(alive, depth, |step| name.as_deref() == Some(step)))
    }

    fn narrow(&self, alive: u64, depth: usize, matches: impl Fn(&[u8]) -> bool) -> u64 {
        bits(alive).fold(0, |kept, index| {
            match self.paths.get(index).and_then(|p| p.0.get(depth)) {
                Some(step) if **step == *b"*" || matches(step) => kept | 1 << index,
                _ => kept,
            }
        })
    }

    fn offset(&self, lexer: &SliceLexer) -> usize {
        self.body.len() - lexer.as_slice().len()
    }
}

fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

/// False only if `body` cannot hold the last name in `dotted`: far quicker than a scan.
pub(crate) fn may_name(body: &[u8], dotted: &str) -> bool {
    let name = dotted.as_bytes().rsplit(|byte| *byte == b'.').next().unwrap_or_default();
    let plain = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    // The name could also be spelled with escapes.
    !plain
        || memchr::memmem::find(body, name).is_some()
        || memchr::memmem::find(body, b"\\u00").is_some()
}
