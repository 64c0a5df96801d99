//! A serde deserializer that does not stop at the first mistake: it notes each one and hands the
//! type a placeholder. A field may be left out if it is an `Option`, a list or a `bool`.

use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::Problems;
use super::tree::{Kind, Node};
use crate::time::MAX_MS;

pub(super) fn read<T: DeserializeOwned>(root: &Node, problems: &mut Problems) -> T {
    let Ok(document) = T::deserialize(Reader { node: Some(root), path: Path::Root, problems });
    document
}

/// A string, number or boolean, compared as text: `409` and `"409"` are the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline, extend("type" = ["string", "number", "boolean"])))]
pub(crate) struct Scalar(pub(crate) String);

impl Scalar {
    /// Its text, less the `.0` that some tools add to a whole number.
    pub(crate) fn as_whole(&self) -> &[u8] {
        self.0.strip_suffix(".0").unwrap_or(&self.0).as_bytes()
    }

    pub(crate) fn is(&self, value: &[u8]) -> bool {
        self.0.as_bytes() == value || self.as_whole() == value
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl Visitor<'_> for Text {
            type Value = Scalar;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string, number or boolean")
            }

            fn visit_str<E>(self, text: &str) -> Result<Scalar, E> {
                Ok(Scalar(text.to_owned()))
            }
        }
        deserializer.deserialize_any(Text)
    }
}

/// The error of a reader that cannot fail. Since it has no value, the compiler drops the code that
/// would handle it after each field of each document.
#[derive(Debug)]
enum Unreadable {}

impl de::Error for Unreadable {
    fn custom<T: fmt::Display>(_: T) -> Self {
        // No input leads here, as long as each number in a document is a `u64` or an `f64`, and no
        // variant holds data.
        unreachable!("a document has a field of an unsupported type")
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for Unreadable {}

struct Reader<'a> {
    node: Option<&'a Node>,
    path: Path<'a>,
    problems: &'a mut Problems,
}

impl<'a> Reader<'a> {
    fn is_absent(&self) -> bool {
        self.node.is_none_or(|node| node.kind == Kind::Null)
    }

    fn expect(&mut self, kinds: &[Kind], wanted: &str) -> Option<&'a Node> {
        let node = self.node.filter(|node| kinds.contains(&node.kind));
        if node.is_none() {
            let message = if self.is_absent() { "is missing" } else { "has the wrong type" };
            self.problems.add(&self.path.to_string(), message, &["Give ", wanted].concat());
        }
        node
    }

    fn text(mut self, kinds: &[Kind], wanted: &str) -> &'a str {
        self.expect(kinds, wanted).map_or("", |node| &node.text)
    }

    /// In thousandths.
    fn number(mut self, wanted: &str, step: u64) -> u64 {
        let number = self.expect(&[Kind::Number], wanted).and_then(Node::thousandths);
        let number = number.filter(|number| number % step == 0 && number / 1000 <= MAX_MS);
        if number.is_none() {
            self.problems.add(
                &self.path.to_string(),
                "is out of range",
                &["Give ", wanted].concat(),
            );
        }
        number.unwrap_or(0)
    }

    fn variant(mut self, variants: &'static [&'static str]) -> &'a str {
        if let Some(found) =
            self.node.and_then(Node::string).filter(|found| variants.contains(found))
        {
            return found;
        }
        if let Some(node) =
            self.expect(&[Kind::String], &["one of: ", &variants.join(", ")].concat())
        {
            self.problems.unknown(
                &self.path.to_string(),
                "is not a known value",
                &node.text,
                variants,
            );
        }
        variants.first().unwrap_or(&"")
    }

    fn elements(mut self) -> Children<'a> {
        let absent = self.is_absent();
        self.node = if absent { None } else { self.expect(&[Kind::Array], "a list in [ ]") };
        Children { parent: self, fields: None, position: 0 }
    }

    fn members(mut self, fields: &'static [&'static str]) -> Children<'a> {
        self.node = self.expect(&[Kind::Object], "an object in { }");
        let mut seen = Vec::new();
        for member in self.node.iter().flat_map(|node| &node.children) {
            let path = || Path::Member(&self.path, &member.name).to_string();
            match fields.iter().position(|field| *field == member.name) {
                _ if self.problems.is_full() => break,
                Some(field) if !seen.contains(&field) => seen.push(field),
                Some(_) => self.problems.add(&path(), "is given twice", "Keep one"),
                None => {
                    self.problems.unknown(&path(), "is not a known field", &member.name, fields)
                }
            }
        }
        Children { parent: self, fields: Some(fields), position: 0 }
    }
}

/// Where a value is. It is written out only for a mistake, since most documents have none.
enum Path<'a> {
    Root,
    Member(&'a Path<'a>, &'a str),
    Element(&'a Path<'a>, usize),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Member(Self::Root, name) => f.write_str(name),
            Self::Member(parent, name) => write!(f, "{parent}.{name}"),
            Self::Element(parent, position) => write!(f, "{parent}[{position}]"),
        }
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Unreadable;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        let scalars = [Kind::String, Kind::Number, Kind::Boolean];
        visitor.visit_str(self.text(&scalars, "a string, number or boolean"))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        visitor.visit_str(self.text(&[Kind::String], "a string"))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        visitor
            .visit_bool(!self.is_absent() && self.text(&[Kind::Boolean], "true or false") == "true")
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        visitor.visit_u64(self.number("a whole number, 0 or more", 1000) / 1000)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        visitor.visit_f64(self.number("a number, 0 or more", 1) as f64 / 1000.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        if self.is_absent() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        visitor.visit_seq(self.elements())
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Unreadable> {
        // Offering every field in order lets a missing one be noted like any other mistake.
        visitor.visit_seq(self.members(fields))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Unreadable> {
        visitor.visit_enum(StrDeserializer::new(self.variant(variants)))
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct map identifier ignored_any
    }
}

/// The elements of a list, or the `fields` of an object.
struct Children<'a> {
    parent: Reader<'a>,
    fields: Option<&'static [&'static str]>,
    position: usize,
}

impl Children<'_> {
    #[inline(never)]
    fn advance(&mut self) -> Option<Reader<'_>> {
        let Reader { node, path, problems } = &mut self.parent;
        let position = self.position;
        self.position += 1;
        let (node, path) = match self.fields {
            Some(fields) => {
                let name = fields.get(position)?;
                (node.and_then(|node| node.member(name)), Path::Member(path, name))
            }
            None => (Some((*node)?.children.get(position)?), Path::Element(path, position)),
        };
        Some(Reader { node, path, problems })
    }
}

impl<'de> SeqAccess<'de> for Children<'_> {
    type Error = Unreadable;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Unreadable> {
        self.advance().map(|reader| seed.deserialize(reader)).transpose()
    }
}
