//! Replies in the form that each API gives them.

use serde_json::{Value, json};

use super::{Call, Request};

pub const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

pub enum Reply {
    Text(String),
    Call(Call),
}

#[derive(Clone, Copy)]
pub enum Api {
    Messages,
    Responses,
    ChatCompletions,
    Gemini,
}

impl Api {
    pub fn at(path: &str) -> Option<Self> {
        match path {
            "/v1/messages" => Some(Self::Messages),
            "/v1/responses" => Some(Self::Responses),
            "/v1/chat/completions" => Some(Self::ChatCompletions),
            _ if path.ends_with(":generateContent") || path.ends_with(":streamGenerateContent") => Some(Self::Gemini),
            _ => None,
        }
    }

    /// The content type and body of a reply. `serial` keeps ids apart.
    pub fn encode(self, reply: &Reply, request: &Request, serial: usize) -> (&'static str, String) {
        let id = format!("mock{serial}");
        let (whole, events) = match self {
            Self::Messages => messages(reply, request, &id),
            Self::Responses => responses(reply, &id),
            Self::ChatCompletions => chat_completions(reply, &id),
            Self::Gemini => gemini(reply, &id),
        };
        if request.body["stream"] != true && !request.path.ends_with(":streamGenerateContent") {
            return (JSON, whole.to_string());
        }
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let mut text: String = events.iter().map(frame).collect();
        if let Self::ChatCompletions = self {
            text += "data: [DONE]\n\n";
        }
        (EVENTS, text)
    }
}

// Each of these gives the reply whole, and as a stream of events.

fn messages(reply: &Reply, request: &Request, id: &str) -> (Value, Vec<Value>) {
    let tool_use = |call: &Call, input: &Value| json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": call.name, "input": input});
    let (block, opening, delta, stop) = match reply {
        Reply::Text(text) => (
            json!({"type": "text", "text": text}),
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Reply::Call(call) => (
            tool_use(call, &call.arguments),
            tool_use(call, &json!({})),
            json!({"type": "input_json_delta", "partial_json": call.arguments.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = |content: &[Value], stop: Option<&str>| {
        json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant",
            "model": request.body["model"], "content": content, "stop_reason": stop, "usage": usage,
        })
    };
    let events = vec![
        json!({"type": "message_start", "message": message(&[], None)}),
        json!({"type": "content_block_start", "index": 0, "content_block": opening}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    (message(&[block], Some(stop)), events)
}

fn responses(reply: &Reply, id: &str) -> (Value, Vec<Value>) {
    let item = match reply {
        Reply::Text(text) => json!({
            "type": "message", "id": format!("msg_{id}"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Reply::Call(call) => {
            // Codex's prompt names a tool of a group `group__tool`, but a call gives the two apart.
            let (group, name) = match call.name.split_once("__") {
                Some((group, name)) => (Some(group), name),
                None => (None, call.name.as_str()),
            };
            json!({
                "type": "function_call", "call_id": format!("call_{id}"),
                "namespace": group, "name": name, "arguments": call.arguments.to_string(),
            })
        }
    };
    let whole = json!({"id": id, "object": "response", "status": "completed", "output": [item]});
    let events = vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": whole}),
    ];
    (whole, events)
}

fn chat_completions(reply: &Reply, id: &str) -> (Value, Vec<Value>) {
    let (message, finish) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(call) => {
            let call = json!({
                "index": 0, "id": format!("call_{id}"), "type": "function",
                "function": {"name": call.name, "arguments": call.arguments.to_string()},
            });
            let message = json!({"role": "assistant", "content": null, "tool_calls": [call]});
            (message, "tool_calls")
        }
    };
    let envelope = |object: &str, key: &str, content: &Value, finish: Option<&str>| {
        json!({
            "id": id, "object": object, "created": 0, "model": "mock",
            "choices": [{"index": 0, key: content, "finish_reason": finish}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    let events = vec![
        envelope("chat.completion.chunk", "delta", &message, None),
        envelope("chat.completion.chunk", "delta", &json!({}), Some(finish)),
    ];
    let whole = envelope("chat.completion", "message", &message, Some(finish));
    (whole, events)
}

fn gemini(reply: &Reply, id: &str) -> (Value, Vec<Value>) {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call(call) => json!({"functionCall": {"id": id, "name": call.name, "args": call.arguments}}),
    };
    let whole = json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    });
    (whole.clone(), vec![whole])
}
