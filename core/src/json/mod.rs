//! JSON on the `hifijson` lexer, which gives positions, keeps numbers as text and allocates nothing.

mod library;
pub(crate) mod paths;
mod problems;
mod read;
pub(crate) mod scan;
mod tree;
mod write;

pub(crate) use library::{Builtin, Library};
pub(crate) use problems::Problems;
pub(crate) use read::Scalar;
use serde::de::DeserializeOwned;
pub(crate) use write::to_text;

use crate::InvalidDocument;
use tree::Node;

const BOM: &str = "\u{feff}";

/// A kind of document that users write or store.
pub(crate) trait Document: DeserializeOwned {
    const KIND: &'static str;
    /// The documents that `extends` may name.
    const BUILTINS: &'static [Builtin] = &[];
    /// The newest version of the format. Every earlier one is read too.
    const VERSION: u64 = 1;

    #[cfg(feature = "schema")]
    fn builtin_names() -> Vec<&'static str> {
        Self::BUILTINS.names()
    }

    /// Reports the mistakes that the types cannot.
    fn validate(&self, problems: &mut Problems);
}

/// Reads a document, reporting every mistake at once. The tree has `extends` resolved.
pub(crate) fn load<T: Document>(text: &str) -> Result<(T, Node), InvalidDocument> {
    load_with(text, &T::BUILTINS)
}

/// [`load`], with the built-ins taken from `library`.
pub(crate) fn load_with<T: Document>(
    text: &str,
    library: &dyn Library,
) -> Result<(T, Node), InvalidDocument> {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    let mut problems = Problems::default();
    let tree = resolve(text, library, T::VERSION, &mut problems);
    let document = tree.as_ref().map(|tree| read::read::<T>(tree, &mut problems));
    if let Some(document) = &document {
        document.validate(&mut problems);
    }
    match (document, tree) {
        (Some(document), Some(tree)) if problems.is_empty() => Ok((document, tree)),
        (_, tree) => Err(problems.locate(T::KIND, text, tree.as_ref())),
    }
}

fn resolve(
    text: &str,
    library: &dyn Library,
    newest: u64,
    problems: &mut Problems,
) -> Option<Node> {
    let mut tree = Node::parse(text, problems)?;
    let is_known = |thousandths| (1..=newest).any(|version| version * 1000 == thousandths);
    if !tree.member("version").and_then(Node::thousandths).is_none_or(is_known) {
        let remedy = "Upgrade retrywise to open a later version";
        problems.add("version", "is unknown, or newer than this release", remedy);
        return None;
    }
    let Some(name) = tree.member("extends").and_then(Node::string) else { return Some(tree) };
    match library.text(name) {
        Some(base) => tree.inherit(resolve(&base, library, newest, problems)?),
        None => {
            problems.unknown("extends", "names no built-in", name, &library.names());
            // Whatever it would have inherited is not worth reporting as missing.
            problems.close();
        }
    }
    Some(tree)
}

/// The document that is just the built-in `name`.
pub(crate) fn extending(name: &str) -> String {
    format!("{{\"extends\":{}}}", to_text(&name))
}
