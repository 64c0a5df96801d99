//! The npm package keeps the built-in policies in JavaScript, where a bundler can drop those that a
//! program does not use. The wasm therefore reads policies in this way alone, and holds none.

use std::borrow::Cow;

use crate::json::Library;
use crate::policy::builtin::NAMES;
use crate::{InvalidDocument, Policy};

/// Gives the text of the built-in policy with this name.
type Texts<'a> = &'a dyn Fn(&str) -> Option<String>;

/// [`Policy::from_json`], which asks `builtins` for any policy that `text` extends.
///
/// # Errors
///
/// Lists every mistake in the document.
pub fn read_policy(text: &str, builtins: Texts) -> Result<Policy, InvalidDocument> {
    Policy::read(text, &Supplied(builtins))
}

struct Supplied<'a>(Texts<'a>);

impl Library for Supplied<'_> {
    fn names(&self) -> Vec<&'static str> {
        NAMES.to_vec()
    }

    fn text(&self, name: &str) -> Option<Cow<'static, str>> {
        NAMES.contains(&name).then(|| self.0(name))?.map(Cow::Owned)
    }
}
