//! The JSON Schema that ships in the package.

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// The schema of the Rust types, widened for documents that extend a built-in: those may leave out
/// whatever they inherit.
pub(crate) fn policy() -> Result<String> {
    let mut schema = retrywise::Policy::schema().to_value();
    let mut take_required = |pointer: &str| {
        let object = schema.pointer_mut(pointer).and_then(Value::as_object_mut);
        object
            .and_then(|object| object.remove("required"))
            .with_context(|| format!("nothing is required at {pointer}"))
    };
    let (root, rule) = (take_required("")?, take_required("/definitions/Rule")?);
    let mut complete =
        json!({ "required": root, "properties": { "rules": { "items": { "required": rule } } } });
    for (field, definition) in [("key", "KeyPlacement"), ("pacing", "Pacing")] {
        if let (Ok(required), Some(Value::Object(properties))) =
            (take_required(&format!("/definitions/{definition}")), complete.get_mut("properties"))
        {
            properties.insert(field.into(), json!({ "required": required }));
        }
    }
    let builtins: Vec<_> = retrywise::Policy::builtin_names().collect();
    let additions = [
        ("", "if", json!({ "required": ["extends"] })),
        ("", "else", complete),
        ("/properties/extends", "enum", json!(builtins)),
        ("/properties/version", "const", json!(1)),
        ("/definitions/Rule", "required", json!(["id"])),
    ];
    for (pointer, name, value) in additions {
        schema
            .pointer_mut(pointer)
            .and_then(Value::as_object_mut)
            .context(pointer)?
            .insert(name.into(), value);
    }
    Ok(serde_json::to_string_pretty(&schema)?)
}
