//! A mock model on loopback, which records what it is sent and plays a script of tool calls.

mod transcript;
mod wire;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Method, Response, Server};

pub use transcript::{Request, Transcript};
use wire::{Api, Reply};

/// A tool call that the model makes.
#[derive(Debug, Clone)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

impl Call {
    pub fn new(name: &str, arguments: Value) -> Self {
        Self { name: name.into(), arguments }
    }
}

type Step = Box<dyn FnOnce(&Request) -> Call + Send>;

struct State {
    script: VecDeque<Option<Step>>,
    answer: String,
    requests: Vec<Request>,
}

/// A server for Anthropic's messages API, Gemini's, and OpenAI's responses and chat completions APIs.
///
/// Each request that offers tools gets the next scripted call. When the script has run out, and for
/// side requests such as naming a session, the model gives its answer. It stops when dropped.
pub struct Model {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Model {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("cannot listen on loopback"));
        let state =
            Arc::new(Mutex::new(State { script: VecDeque::new(), answer: "Done.".into(), requests: Vec::new() }));
        let (listener, shared) = (server.clone(), state.clone());
        thread::spawn(move || {
            for request in listener.incoming_requests() {
                serve(request, &shared);
            }
        });
        Self { server, state }
    }

    /// The address without a path, as Anthropic's clients want it.
    pub fn origin(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The address with `/v1`, as OpenAI's clients want it.
    pub fn url(&self) -> String {
        format!("{}/v1", self.origin())
    }

    /// Adds a tool call to the script.
    pub fn call(&self, name: &str, arguments: Value) {
        let call = Call::new(name, arguments);
        self.call_with(|_| call);
    }

    /// Adds a call that is worked out when its turn comes, from the request that it answers.
    pub fn call_with(&self, step: impl FnOnce(&Request) -> Call + Send + 'static) {
        self.state.lock().unwrap().script.push_back(Some(Box::new(step)));
    }

    /// Adds a turn to the script in which the model calls nothing.
    pub fn pause(&self) {
        self.state.lock().unwrap().script.push_back(None);
    }

    /// Sets what the model says when it calls no tool.
    pub fn answer(&self, text: &str) {
        self.state.lock().unwrap().answer = text.into();
    }

    /// How many scripted calls have not been played.
    pub fn unplayed(&self) -> usize {
        self.state.lock().unwrap().script.len()
    }

    /// What the model has been sent so far.
    pub fn transcript(&self) -> Transcript {
        Transcript { requests: self.state.lock().unwrap().requests.clone() }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut http: tiny_http::Request, state: &Mutex<State>) {
    let path = http.url().split('?').next().unwrap_or_default().to_owned();
    let (status, kind, text) = match Api::at(&path) {
        Some(api) if *http.method() == Method::Post => match serde_json::from_reader(http.as_reader()) {
            Ok(body) => {
                let (kind, text) = respond(api, Request { path, body }, state);
                (200, kind, text)
            }
            Err(error) => (400, "text/plain", error.to_string()),
        },
        None if path == "/v1/models" => {
            let models = json!({"data": [{"id": "mock", "context_length": 200_000}]});
            (200, wire::JSON, models.to_string())
        }
        None if path.ends_with(":countTokens") => (200, wire::JSON, json!({"totalTokens": 1}).to_string()),
        _ => (404, wire::JSON, "{}".into()),
    };
    let response = Response::from_string(text)
        .with_status_code(status)
        .with_header(Header::from_bytes("Content-Type", kind).unwrap());
    // A harness may exit without waiting for the reply to a side request.
    let _ = http.respond(response);
}

fn respond(api: Api, request: Request, state: &Mutex<State>) -> (&'static str, String) {
    let mut state = state.lock().unwrap();
    let step = request.offers_tools().then(|| state.script.pop_front());
    let reply = match step.flatten().flatten() {
        Some(step) => Reply::Call(step(&request)),
        None => Reply::Text(state.answer.clone()),
    };
    let encoded = api.encode(&reply, &request, state.requests.len());
    state.requests.push(request);
    encoded
}
