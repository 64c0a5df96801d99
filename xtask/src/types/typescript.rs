//! JSON Schema, as schemars writes it, to TypeScript.
//!
//! json-schema-to-typescript has no option for read-only lists, which a document written `as const`
//! needs, or for `| undefined`, which settings need under `exactOptionalPropertyTypes`.

use serde_json::{Map, Value, json};

/// How a module's types are used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Users write them. Since one may extend another, any field may be left out, or set to null.
    Document,
    /// An element of a list in a document. A list replaces the one inherited, so it must be whole.
    Element,
    /// Users pass them as options.
    Setting,
    /// The core returns them.
    Result,
}

pub(super) fn module(definitions: &Map<String, Value>, role: Role) -> String {
    let mut source = String::from("// Generated from the Rust types by `cargo xtask types`.\n");
    for (name, schema) in definitions {
        let is_whole = role == Role::Document && is_whole_element(name, definitions);
        let body = type_of(schema, if is_whole { Role::Element } else { role });
        let is_interface = schema["properties"].is_object() && schema["oneOf"].is_null();
        source += &match is_interface {
            true => format!("\n{}export interface {name} {body}\n", comment(schema)),
            false => format!("\n{}export type {name} = {body};\n", comment(schema)),
        };
    }
    if role == Role::Setting {
        source += &field_types(definitions);
    }
    source
}

/// Elements with an id, which are rules, are merged with those inherited.
fn is_whole_element(name: &str, definitions: &Map<String, Value>) -> bool {
    let reference = json!(format!("#/$defs/{name}"));
    let mut fields = definitions.values().flat_map(properties);
    let id = definitions.get(name).and_then(|schema| schema.pointer("/properties/id"));
    id.is_none() && fields.any(|(_, field)| field.pointer("/items/$ref") == Some(&reference))
}

fn type_of(schema: &Value, role: Role) -> String {
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.rsplit('/').next().unwrap_or_default().to_owned();
    }
    if let Some(constant) = schema.get("const") {
        return constant.to_string();
    }
    if let Some(values) = schema["enum"].as_array() {
        return union(values.iter().filter(|value| !value.is_null()).map(Value::to_string));
    }
    if let Some(variants) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        let variants = variants.iter().filter(|variant| variant["type"] != "null");
        let variants: String = variants.map(|schema| variant(schema, role)).collect();
        return match schema["properties"].is_object() {
            true => format!("{} & ({variants}\n)", object(schema, role)),
            false => variants,
        };
    }
    union(type_names(schema).map(|name| match name {
        "integer" => "number".to_owned(),
        "array" if role == Role::Result => format!("({})[]", type_of(&schema["items"], role)),
        "array" => format!("readonly ({})[]", type_of(&schema["items"], role)),
        "object" if schema["properties"].is_object() => object(schema, role),
        "object" => format!("Record<string, {}>", type_of(&schema["additionalProperties"], role)),
        name => name.to_owned(),
    }))
}

/// One member of a union. An object's comment goes inside, on its tag, where an editor shows it.
fn variant(schema: &Value, role: Role) -> String {
    let (comment, member) = (comment(schema), type_of(schema, role));
    match member.strip_prefix("{\n") {
        Some(fields) => format!("\n| {{\n{comment}{fields}"),
        None => format!("\n{comment}| {member}"),
    }
}

/// Null is left out: `object` says where a field may have it.
fn type_names(schema: &Value) -> impl Iterator<Item = &str> {
    let types = &schema["type"];
    let names = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
    names.iter().filter_map(Value::as_str).filter(|name| *name != "null")
}

fn union(members: impl Iterator<Item = String>) -> String {
    let members: Vec<_> = members.collect();
    if members.is_empty() { "unknown".to_owned() } else { members.join(" | ") }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn object(schema: &Value, role: Role) -> String {
    let fields = properties(schema).map(|(name, field)| {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let base = type_of(field, role);
        let declaration = match role {
            Role::Document if name == "id" => format!("{name}: {base}"),
            Role::Document => format!("{name}?: {base} | null"),
            _ if is_required && is_nullable(field) => format!("{name}: {base} | null"),
            _ if is_required => format!("{name}: {base}"),
            Role::Setting => format!("{name}?: {base} | undefined"),
            Role::Element | Role::Result => format!("{name}?: {base}"),
        };
        format!("{}{declaration};\n", comment(field))
    });
    format!("{{\n{}}}", fields.collect::<String>())
}

fn is_nullable(schema: &Value) -> bool {
    let has = |list: &Value, null: Value| list.as_array().is_some_and(|list| list.contains(&null));
    has(&schema["type"], json!("null")) || has(&schema["anyOf"], json!({ "type": "null" }))
}

fn comment(schema: &Value) -> String {
    let Some(text) = schema["description"].as_str() else { return String::new() };
    // Rustdoc's links become plain code.
    let text = text.replace("[`", "`").replace("`]", "`").replace("*/", "*\\/");
    match text.contains('\n') {
        true => format!("/**\n * {}\n */\n", text.replace('\n', "\n * ").replace("* \n", "*\n")),
        false => format!("/** {text} */\n"),
    }
}

/// A table by which JavaScript checks each setting, so that a new one needs no edit there.
fn field_types(definitions: &Map<String, Value>) -> String {
    let mut table = Map::new();
    for (name, schema) in definitions {
        let kinds: Map<_, _> = properties(schema)
            .filter_map(|(field, schema)| Some((field.clone(), json!(type_names(schema).next()?))))
            .collect();
        if !kinds.is_empty() {
            table.insert(name.clone(), kinds.into());
        }
    }
    let table = Value::from(table);
    format!(
        "\n/** The type that each setting takes. */\nexport const FIELDS = {table:#} as const;\n"
    )
}
