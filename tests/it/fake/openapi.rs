//! Holds a fake's requests and replies against its service's OpenAPI description.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::Exchange;

const MAX_DEPTH: usize = 7;

pub struct Description(pub Value);

impl Description {
    fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |path| self.resolve(self.0.pointer(&path[1..]).unwrap()))
    }

    /// The operation whose path fits with the fewest parameters.
    pub fn operation(&self, call: &Exchange) -> &Value {
        let fits = |template: &str| {
            let (wanted, given) = (template.split('/').collect_vec(), call.path.split('/').collect_vec());
            wanted.len() == given.len() && wanted.iter().zip(given).all(|(a, b)| a.starts_with('{') || *a == b)
        };
        let (paths, method) = (self.0["paths"].as_object().unwrap(), call.method.to_lowercase());
        let found = paths.iter().filter(|(path, item)| fits(path) && item.get(&method).is_some());
        &found.min_by_key(|(path, _)| path.matches('{').count()).unwrap_or_else(|| panic!("no such route: {call:?}")).1
            [&method]
    }

    /// As JSON Schema, allowing no field that is not described. A reply need not have every required one: the fake
    /// gives only what flakeward reads.
    fn schema(&self, node: &Value, is_reply: bool, depth: usize) -> Value {
        // Some types hold themselves.
        if depth > MAX_DEPTH {
            return true.into();
        }
        let node = self.resolve(node);
        let mut schema = Map::new();
        for (key, value) in node.as_object().unwrap() {
            let convert = |inner: &Value| self.schema(inner, is_reply, depth + 1);
            let (key, value) = match key.as_str() {
                "properties" => {
                    schema.insert("additionalProperties".into(), false.into());
                    (
                        key.as_str(),
                        value.as_object().unwrap().iter().map(|(name, it)| (name.clone(), convert(it))).collect(),
                    )
                }
                "items" => ("items", convert(value)),
                "oneOf" | "anyOf" if node.get("properties").is_none() => {
                    ("anyOf", value.as_array().unwrap().iter().map(convert).collect())
                }
                "allOf" => {
                    let fields = |part: &Value| convert(part)["properties"].as_object().cloned().unwrap_or_default();
                    schema.insert("additionalProperties".into(), false.into());
                    ("properties", value.as_array().unwrap().iter().flat_map(fields).collect())
                }
                "required" if !is_reply => ("required", value.clone()),
                "type" | "enum" | "maxLength" | "maxItems" | "format" => (key.as_str(), value.clone()),
                _ => continue,
            };
            schema.insert(key.into(), value);
        }
        if node["nullable"] == true { json!({ "anyOf": [schema, { "type": "null" }] }) } else { schema.into() }
    }

    fn faults(&self, holder: &Value, value: &Value, is_reply: bool) -> Vec<String> {
        let holder = self.resolve(holder);
        match &holder["content"]["application/json"]["schema"] {
            _ if value.is_null() && holder["required"] != true => Vec::new(),
            Value::Null => vec!["no body is described".into()],
            schema => {
                let validator =
                    jsonschema::options().should_validate_formats(true).build(&self.schema(schema, is_reply, 0));
                validator
                    .unwrap()
                    .iter_errors(value)
                    .map(|error| format!("{}: {error}", error.instance_path()))
                    .collect()
            }
        }
    }

    pub fn check(&self, call: &Exchange) -> Vec<String> {
        let operation = self.operation(call);
        let parameters =
            operation["parameters"].as_array().into_iter().flatten().map(|it| self.resolve(it)).collect_vec();
        let is_described = |(name, value): &(&String, &String)| {
            let allows =
                |it: &Value| it["schema"]["enum"].as_array().is_none_or(|allowed| allowed.contains(&json!(value)));
            parameters.iter().any(|it| it["name"] == **name && it["in"] == "query" && allows(it))
        };
        let mut faults = call.query.iter().filter(|it| !is_described(it)).map(|it| format!("{it:?}")).collect_vec();
        faults.extend(self.faults(&operation["requestBody"], &call.body, false));
        match &operation["responses"][call.status.to_string()] {
            Value::Null => faults.push(format!("status {}", call.status)),
            response => faults.extend(self.faults(response, &call.reply, true)),
        }
        faults.iter().map(|fault| format!("{}: {fault}", operation["operationId"])).collect()
    }
}

/// Fields and their types, without their values.
pub fn shape(value: &Value) -> String {
    match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| format!("{name}({})", shape(value))).join(","),
        Value::Array(items) => items.iter().map(shape).unique().join("|"),
        Value::String(text) if text.len() > 15 => "text".into(),
        Value::Number(_) => "number".into(),
        other => other.to_string(),
    }
}
