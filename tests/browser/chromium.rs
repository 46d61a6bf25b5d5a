//! Headless Chromium, driven through the DevTools protocol on a pipe, so that it opens no port.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use memrepo_test_support::Machine;
use serde_json::{Value, json};

use crate::browser::{Engine, Log};

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
];

pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    tab: Value,
    calls: u64,
    stage: Stage,
    log: Log,
}

/// How far the page that was last asked for has come.
#[derive(PartialEq)]
enum Stage {
    Asked,
    Loading,
    Loaded,
}

impl Chromium {
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if !self.tab.is_null() {
            request["sessionId"] = self.tab.clone();
        }
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(format!("{request}\0").as_bytes()).expect("these tests need `chromium` on PATH");
        loop {
            let mut message = self.next_message();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    fn next_message(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        assert!(bytes.pop().is_some(), "Chromium has ended, or is not on PATH");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        let params = &message["params"];
        match message["method"].as_str().unwrap_or_default() {
            "Page.frameNavigated" if params["frame"]["url"] != "about:blank" => self.stage = Stage::Loading,
            "Page.loadEventFired" if self.stage == Stage::Loading => self.stage = Stage::Loaded,
            "Network.requestWillBeSent" => {
                self.log.requests.push(params["request"]["url"].as_str().unwrap().to_owned())
            }
            "Runtime.exceptionThrown" | "Log.entryAdded" => self.log.complaints.push(params.to_string()),
            "Page.javascriptDialogOpening" => panic!("a script opened a dialog: {message}"),
            _ => {}
        }
        message
    }

    /// Chromium answers while the old page is still there, and fails a script that the new page overtakes.
    fn load(&mut self, method: &str, params: Value) {
        self.stage = Stage::Asked;
        self.call(method, params);
        while self.stage != Stage::Loaded {
            self.next_message();
        }
    }
}

impl Engine for Chromium {
    /// `MEMREPO_CHROMIUM` names another program than `chromium`.
    fn start(machine: &Machine) -> Self {
        let mut command = machine.command("sh");
        // Chromium reads the protocol from descriptor 3, and answers on 4.
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"]);
        command.arg(std::env::var_os("MEMREPO_CHROMIUM").unwrap_or("chromium".into())).args(FLAGS);
        command.arg(format!("--user-data-dir={}", machine.outside("chromium").display()));
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { answers, process, tab: Value::Null, calls: 0, stage: Stage::Asked, log: Log::default() };
        browser.call(
            "Browser.grantPermissions",
            json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
        );
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        browser.tab =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser
    }

    fn open(&mut self, url: &str) {
        self.load("Page.navigate", json!({ "url": url }));
    }

    fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn eval(&mut self, script: &str) -> Result<Value, Value> {
        let params = json!({ "expression": script, "returnByValue": true, "awaitPromise": true, "userGesture": true });
        let mut answer = self.call("Runtime.evaluate", params);
        if answer["exceptionDetails"].is_null() { Ok(answer["result"]["value"].take()) } else { Err(answer) }
    }

    fn resize(&mut self, width: u32, height: u32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    fn click(&mut self, x: u64, y: u64) {
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    fn press(&mut self, key: &str) {
        let (text, code) = match key {
            "Enter" => ("\r", 13),
            "Escape" => ("", 27),
            "Tab" => ("", 9),
            character => (character, 0),
        };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    fn screenshot(&mut self) -> Value {
        self.call("Page.captureScreenshot", json!({}))["data"].take()
    }

    fn log(&self) -> &Log {
        &self.log
    }
}

impl Drop for Chromium {
    /// Chromium ends, with its helpers, when its pipe is closed.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = std::io::copy(&mut self.answers, &mut std::io::sink());
        _ = self.process.wait();
    }
}
