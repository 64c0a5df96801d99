//! Reads the options that a JavaScript caller gave into a struct, by the names of its fields.
//!
//! serde-wasm-bindgen can do this too, but its error messages bring the formatting of floats into
//! the wasm, which makes it a tenth larger. JavaScript has checked each type, so none is needed.

use std::fmt;
use std::time::Duration;

use serde::de::value::SeqDeserializer;
use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use crate::Misuse;

/// The value of one option.
#[derive(Debug)]
pub enum Value {
    /// Counts and times saturate where it is too large for them.
    Number(f64),
    /// True or false.
    Flag(bool),
    /// A string.
    Text(String),
}

/// The options that were given, each with its name in JavaScript.
#[derive(Debug, Default)]
pub struct Given(pub Vec<(String, Value)>);

impl Given {
    /// Fills each field of a struct from the option of that name, and ignores the other options.
    ///
    /// # Errors
    ///
    /// If an option is not of its field's type.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Misuse> {
        T::deserialize(Object(self)).map_err(|_| Misuse::new("options", "has the wrong type"))
    }

    fn field(&self, name: &str) -> Field<'_> {
        Field(self.0.iter().find(|(given, _)| given == name).map(|(_, value)| value))
    }
}

pub(crate) fn milliseconds<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Duration>, D::Error> {
    Ok(Option::<u64>::deserialize(input)?.map(Duration::from_millis))
}

#[derive(Debug)]
struct WrongType;

impl de::Error for WrongType {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl fmt::Display for WrongType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("wrong type")
    }
}

impl std::error::Error for WrongType {}

struct Object<'a>(&'a Given);

impl<'de> Deserializer<'de> for Object<'de> {
    type Error = WrongType;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, WrongType> {
        visitor.visit_seq(SeqDeserializer::new(fields.iter().map(|name| self.0.field(name))))
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, WrongType> {
        Err(WrongType)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct Field<'a>(Option<&'a Value>);

impl<'de> Deserializer<'de> for Field<'de> {
    type Error = WrongType;

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, WrongType> {
        if self.0.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, WrongType> {
        match self.0 {
            Some(Value::Number(number)) => visitor.visit_u64(*number as u64),
            _ => Err(WrongType),
        }
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, WrongType> {
        match self.0.ok_or(WrongType)? {
            Value::Number(number) => visitor.visit_f64(*number),
            Value::Flag(flag) => visitor.visit_bool(*flag),
            Value::Text(text) => visitor.visit_borrowed_str(text),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, WrongType> for Field<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
