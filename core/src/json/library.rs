use std::borrow::Cow;

/// A named document that others may extend.
pub(crate) type Builtin = (&'static str, &'static str);

/// The documents that `extends` may name.
pub(crate) trait Library {
    fn names(&self) -> Vec<&'static str>;

    fn text(&self, name: &str) -> Option<Cow<'static, str>>;
}

impl Library for &[Builtin] {
    fn names(&self) -> Vec<&'static str> {
        self.iter().map(|(name, _)| *name).collect()
    }

    fn text(&self, name: &str) -> Option<Cow<'static, str>> {
        self.iter().find(|(known, _)| *known == name).map(|(_, text)| Cow::Borrowed(*text))
    }
}
