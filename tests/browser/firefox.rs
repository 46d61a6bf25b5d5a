//! Headless Firefox, driven through WebDriver BiDi on a loopback port.

use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use memrepo_test_support::Machine;
use serde_json::{Value, json};
use tungstenite::WebSocket;
use tungstenite::stream::MaybeTlsStream;

use crate::browser::{Engine, Log, PATIENCE};

pub struct Firefox {
    process: Child,
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    tab: Value,
    calls: u64,
    has_loaded: bool,
    log: Log,
}

impl Firefox {
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let request = json!({ "id": self.calls, "method": method, "params": params });
        self.socket.send(request.to_string().into()).unwrap();
        loop {
            let mut message = self.next_message();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    fn next_message(&mut self) -> Value {
        let message: Value = serde_json::from_slice(&self.socket.read().unwrap().into_data()).unwrap();
        let params = &message["params"];
        match message["method"].as_str().unwrap_or_default() {
            "browsingContext.load" if params["url"] != "about:blank" => self.has_loaded = true,
            "network.beforeRequestSent" => {
                // Its own controls have a font inline.
                let url = params["request"]["url"].as_str().filter(|url| !url.starts_with("data:font/"));
                self.log.requests.extend(url.map(str::to_owned));
            }
            "log.entryAdded" => self.log.complaints.push(params.to_string()),
            "browsingContext.userPromptOpened" => panic!("a script opened a dialog: {message}"),
            _ => {}
        }
        message
    }

    /// Firefox may answer while the old page is still there, even when it is asked to wait.
    fn load(&mut self, method: &str, params: Value) {
        self.has_loaded = false;
        self.call(method, params);
        while !self.has_loaded {
            self.next_message();
        }
    }

    fn perform(&mut self, device: &str, actions: Value) {
        let actions = json!([{ "type": device, "id": device, "actions": actions }]);
        self.call("input.performActions", json!({ "context": self.tab, "actions": actions }));
    }
}

/// The protocol gives each value with its type.
fn untyped(value: &Value) -> Value {
    match value["value"].as_array() {
        Some(items) => items.iter().map(untyped).collect(),
        None => value["value"].clone(),
    }
}

impl Engine for Firefox {
    /// `MEMREPO_FIREFOX` names another program than `firefox-esr`.
    fn start(machine: &Machine) -> Self {
        let profile = machine.mkdir(machine.outside("firefox"));
        machine.write(profile.join("user.js"), "user_pref('dom.events.testing.asyncClipboard', true);\n");
        let mut command = machine.command(std::env::var_os("MEMREPO_FIREFOX").unwrap_or("firefox-esr".into()));
        command.args(["--headless", "--no-remote", "--remote-debugging-port", "0", "--profile"]).arg(&profile);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("these tests need Firefox");
        let start = Instant::now();
        let socket = loop {
            let server = std::fs::read(profile.join("WebDriverBiDiServer.json")).unwrap_or_default();
            let server: Value = serde_json::from_slice(&server).unwrap_or_default();
            if let Some(port) = server["ws_port"].as_u64() {
                break tungstenite::connect(format!("ws://127.0.0.1:{port}/session")).unwrap().0;
            }
            assert!(start.elapsed() < PATIENCE, "Firefox did not start");
            std::thread::sleep(Duration::from_millis(50));
        };
        let mut browser = Self { process, socket, tab: Value::Null, calls: 0, has_loaded: false, log: Log::default() };
        browser.call("session.new", json!({ "capabilities": {} }));
        browser.tab = browser.call("browsingContext.create", json!({ "type": "tab" }))["context"].take();
        let events =
            ["browsingContext.load", "log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"];
        browser.call("session.subscribe", json!({ "events": events, "contexts": [browser.tab] }));
        browser
    }

    fn open(&mut self, url: &str) {
        self.load("browsingContext.navigate", json!({ "context": self.tab, "url": url }));
    }

    fn reload(&mut self) {
        self.load("browsingContext.reload", json!({ "context": self.tab }));
    }

    fn eval(&mut self, script: &str) -> Result<Value, Value> {
        let target = json!({ "context": self.tab });
        let params = json!({ "expression": script, "target": target, "awaitPromise": true, "userActivation": true });
        let answer = self.call("script.evaluate", params);
        if answer["type"] == "success" { Ok(untyped(&answer["result"])) } else { Err(answer) }
    }

    fn resize(&mut self, width: u32, height: u32) {
        let viewport = json!({ "width": width, "height": height });
        self.call("browsingContext.setViewport", json!({ "context": self.tab, "viewport": viewport }));
    }

    fn click(&mut self, x: u64, y: u64) {
        let [down, up] = ["pointerDown", "pointerUp"].map(|kind| json!({ "type": kind, "button": 0 }));
        self.perform("pointer", json!([{ "type": "pointerMove", "x": x, "y": y }, down, up]));
    }

    fn press(&mut self, key: &str) {
        let key = match key {
            "Enter" => "\u{e007}",
            "Escape" => "\u{e00c}",
            "Tab" => "\u{e004}",
            character => character,
        };
        self.perform("key", ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })).into());
    }

    fn screenshot(&mut self) -> Value {
        self.call("browsingContext.captureScreenshot", json!({ "context": self.tab }))["data"].take()
    }

    fn log(&self) -> &Log {
        &self.log
    }
}

impl Drop for Firefox {
    /// Its helpers end with it.
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
