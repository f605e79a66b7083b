//! A tool's arguments: the flat schema that describes them, and reading them as agents send them.

use kenning_engine::query::at_most;
use kenning_engine::query::budget::{DEFAULT_BYTES, abridged};
use kenning_engine::{Error, Result};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// What a call gets that asks for more rows than the default, but names no budget.
const RAISED_BYTES: usize = 80_000;
/// An answer's fixed part needs this much.
const MIN_BYTES: usize = 1000;
const ROW_LIMITS: [&str; 2] = ["limit", "per_depth"];

/// The schema of a request with the arguments that every query shares, in the plainest form:
/// clients refuse references and lists of types.
pub fn schema_of<Q: JsonSchema>() -> JsonObject {
    let generated = schemars::schema_for!(Q);
    let mut properties = JsonObject::new();
    for (name, property) in generated.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let mut property = property.as_object().cloned().unwrap_or_default();
        property.retain(|key, value| match key.as_str() {
            "default" => value.is_number(),
            key => matches!(key, "type" | "description" | "enum" | "items"),
        });
        if let Some(plain) = property.get("type").and_then(Value::as_array).and_then(|types| types.first()) {
            property.insert("type".into(), plain.clone());
        }
        properties.insert(name.clone(), property.into());
    }
    properties.insert("project".into(), json!({"type": "string", "description": "Name or folder; default: this one"}));
    properties.entry("budget").or_insert(json!({"type": "integer", "description": "Bytes", "default": DEFAULT_BYTES}));
    let mut schema = object_schema(properties);
    schema.extend(generated.get("required").map(|required| ("required".into(), required.clone())));
    schema
}

pub fn object_schema(properties: JsonObject) -> JsonObject {
    JsonObject::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())])
}

pub struct Arguments<Q> {
    pub query: Q,
    pub project: Option<String>,
    /// 0 means no limit.
    pub budget: usize,
}

impl<Q: DeserializeOwned> Arguments<Q> {
    /// An unknown argument is refused, since ignoring it would answer another question.
    pub fn read(schema: &JsonObject, given: JsonObject) -> Result<Self> {
        let properties = &schema["properties"];
        let refuse = |what: String| {
            let names: Vec<&str> =
                properties.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
            Error::new(abridged(&what, 300), format!("the arguments are {}", names.join(", ")))
        };
        let mut arguments = JsonObject::new();
        for (name, value) in given {
            let property = properties.get(&name).ok_or_else(|| refuse(format!("unknown argument {name:?}")))?;
            let is_required =
                schema.get("required").and_then(Value::as_array).is_some_and(|names| names.contains(&json!(name)));
            // Agents fill in optional arguments with null or "".
            if !value.is_null() && (is_required || value != "") {
                let kind = property["type"].as_str().unwrap_or_default();
                let value =
                    coerced(value, kind).ok_or_else(|| refuse(format!("{name} must be {}", described(kind))))?;
                arguments.insert(name, value);
            }
        }

        let size = |value: &Value| value.as_u64().map(|number| at_most(number as usize));
        let asks_for_more =
            (ROW_LIMITS.iter()).any(|name| arguments.get(*name).and_then(size) > size(&properties[name]["default"]));
        let usual = if asks_for_more { RAISED_BYTES } else { DEFAULT_BYTES };
        Ok(Self {
            project: arguments.get("project").and_then(Value::as_str).map(str::to_owned),
            budget: arguments.get("budget").and_then(size).map_or(usual, |bytes| bytes.max(MIN_BYTES)),
            query: serde_json::from_value(arguments.into()).map_err(|cause| refuse(cause.to_string()))?,
        })
    }
}

/// The value as the schema's type, where what is meant is plain: `"3"` for 3, `"a"` for `["a"]`.
fn coerced(value: Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        ("string", value @ Value::String(_))
        | ("number", value @ Value::Number(_))
        | ("boolean", value @ Value::Bool(_))
        | ("array", value @ Value::Array(_)) => Some(value),
        ("integer", Value::Number(number)) => number
            .as_f64()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| (number as u64).into()),
        ("array", Value::String(text)) => {
            Some(serde_json::from_str(&text).ok().filter(Value::is_array).unwrap_or(json!([text])))
        }
        (_, Value::String(text)) => {
            coerced(serde_json::from_str(&text).ok().filter(|inner: &Value| !inner.is_string())?, kind)
        }
        _ => None,
    }
}

fn described(kind: &str) -> String {
    match kind {
        "integer" => "a whole number, 0 or more".to_owned(),
        "array" => "a list of strings".to_owned(),
        kind => format!("a {kind}"),
    }
}
