//! What a harness sent to the model, read the same way for every API.

use serde_json::Value;

/// One request to the model.
#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    pub body: Value,
}

impl Request {
    /// Every string in the request, a line each: instructions, messages and tool definitions.
    pub fn text(&self) -> String {
        text_of(&self.body)
    }

    /// Whether this is the agent at work. Side requests, such as naming a session, offer no tools.
    pub fn offers_tools(&self) -> bool {
        // Qwen Code has the model answer a side request by calling a tool.
        if self.body["tool_choice"] == "required" {
            return false;
        }
        // Codex 0.177 lists its tools in an item of the input.
        let mut holders = items(&self.body["input"]).chain([&self.body]);
        holders.any(|holder| items(&holder["tools"]).next().is_some())
    }

    /// Each tool result in the conversation so far, with the id of its call.
    fn tool_results(&self) -> impl Iterator<Item = (&Value, &Value)> {
        let messages = items(&self.body["messages"]).chain(items(&self.body["input"]));
        let parts = messages.flat_map(|message| items(&message["content"]).chain([message]));
        let of_gemini = items(&self.body["contents"]).flat_map(|content| items(&content["parts"]));
        parts.chain(of_gemini).filter_map(|part| match (part["type"].as_str(), part["role"].as_str()) {
            (Some("tool_result"), _) => Some((&part["tool_use_id"], &part["content"])),
            (Some("function_call_output"), _) => Some((&part["call_id"], &part["output"])),
            (_, Some("tool")) => Some((&part["tool_call_id"], &part["content"])),
            _ => part.get("functionResponse").map(|result| (&result["id"], &result["response"])),
        })
    }
}

/// The requests that a [`Model`](super::Model) received, in order.
#[derive(Debug, Clone)]
pub struct Transcript {
    pub requests: Vec<Request>,
}

impl Transcript {
    /// All text in the first request that offers tools: what the model knows before it calls any.
    #[track_caller]
    pub fn prompt(&self) -> String {
        let first = self.requests.iter().find(|request| request.offers_tools());
        first.expect("no request offered tools").text()
    }

    /// All text in all requests. It repeats the conversation, so count things in [`Self::prompt`].
    pub fn sent(&self) -> String {
        self.requests.iter().map(Request::text).collect()
    }

    /// What each scripted call returned to the model, in order. A refusal is a result too.
    pub fn tool_results(&self) -> Vec<String> {
        let (mut seen, mut results) = (Vec::new(), Vec::new());
        for (id, content) in self.requests.iter().flat_map(Request::tool_results) {
            if !seen.contains(&id) {
                seen.push(id);
                results.push(text_of(content));
            }
        }
        results
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(values) => values.iter().map(text_of).collect(),
        Value::Object(fields) => fields.values().map(text_of).collect(),
        _ => String::new(),
    }
}
