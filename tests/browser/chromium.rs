//! Headless Chromium, driven through the DevTools protocol on a pipe, so that it opens no port.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use memrepo_test_support::Machine;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);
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

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    tab: Value,
    calls: u64,
    page: String,
    /// Every address that the page has asked for, itself included.
    pub requests: Vec<String>,
    /// Exceptions, dialogs, and what the browser has refused.
    pub complaints: Vec<String>,
}

impl Browser {
    /// Writes the machine's page and opens it. `MEMREPO_CHROMIUM` names another program than `chromium`.
    pub fn viewing(machine: &Machine) -> Self {
        machine.memrepo(&["view", "--output", "memory.html"]).ok();
        let mut command = machine.command("sh");
        // Chromium reads the protocol from descriptor 3, and answers on 4.
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"]);
        command.arg(std::env::var_os("MEMREPO_CHROMIUM").unwrap_or("chromium".into())).args(FLAGS);
        command.arg(format!("--user-data-dir={}", machine.outside("chromium").display()));
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut browser = Self {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            tab: Value::Null,
            calls: 0,
            page: format!("file://{}", machine.path("memory.html").display()),
            requests: Vec::new(),
            complaints: Vec::new(),
        };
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
        browser.resize(1360, 860);
        browser.prefer("light");
        browser.call("Page.navigate", json!({ "url": browser.page }));
        browser.wait_for("document.querySelector('h1')");
        browser
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if !self.tab.is_null() {
            request["sessionId"] = self.tab.clone();
        }
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(format!("{request}\0").as_bytes()).expect("these tests need `chromium` on PATH");
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert!(bytes.pop().is_some(), "Chromium has ended, or is not on PATH");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            match message["method"].as_str().unwrap_or_default() {
                "Network.requestWillBeSent" => {
                    self.requests.push(message["params"]["request"]["url"].as_str().unwrap().to_owned());
                }
                "Runtime.exceptionThrown" | "Log.entryAdded" => self.complaints.push(message["params"].to_string()),
                "Page.javascriptDialogOpening" => panic!("a script opened a dialog: {message}"),
                _ => {}
            }
        }
    }

    #[track_caller]
    pub fn eval(&mut self, script: &str) -> Value {
        let params = json!({ "expression": script, "returnByValue": true, "awaitPromise": true, "userGesture": true });
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}\n{:?}", self.complaints);
        answer["result"]["value"].take()
    }

    #[track_caller]
    fn wait_for(&mut self, condition: &str) {
        let start = Instant::now();
        while self.eval(&format!("Boolean({condition})")) != true {
            assert!(self.complaints.is_empty() && start.elapsed() < PATIENCE, "{condition}: {:?}", self.complaints);
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Lets the page handle what has happened, and draw it.
    fn settle(&mut self) {
        self.eval("new Promise((done) => setTimeout(() => requestAnimationFrame(() => setTimeout(done))))");
    }

    /// `address` is what follows `#/`.
    pub fn go(&mut self, address: &str) {
        self.eval(&format!("location.hash = {}", json!(format!("#/{address}"))));
        self.settle();
    }

    pub fn reload(&mut self) {
        self.eval("window.isOld = true");
        self.call("Page.reload", json!({}));
        self.wait_for("!window.isOld && document.querySelector('h1')");
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// `light` or `dark`.
    pub fn prefer(&mut self, scheme: &str) {
        self.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
    }

    /// The text of each element that a selector matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script = format!("[...document.querySelectorAll({})].map((each) => each.textContent)", json!(selector));
        serde_json::from_value(self.eval(&script)).unwrap()
    }

    #[track_caller]
    pub fn sees(&mut self, selector: &str, words: &str) {
        let texts = self.texts(selector);
        assert!(texts.iter().any(|text| text.contains(words)), "no {selector} has {words:?}: {texts:#?}");
    }

    /// Clicks with the mouse on the first element that a selector matches and that has these words.
    #[track_caller]
    pub fn click(&mut self, selector: &str, words: &str) {
        self.sees(selector, words);
        let place = self.eval(&format!(
            "{{ const it = [...document.querySelectorAll({})].find((each) => each.textContent.includes({}));
                it.scrollIntoView({{ block: 'center' }});
                const box = it.getClientRects()[0];
                [box.x + Math.min(box.width / 2, 20), box.y + box.height / 2] }}",
            json!(selector),
            json!(words)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    /// Picks a value in the menu with this label.
    #[track_caller]
    pub fn choose(&mut self, label: &str, value: &str) {
        let chosen = self.eval(&format!(
            "{{ const it = document.querySelector('select[aria-label=\"{label}\"]');
                it.focus(); it.value = {}; it.dispatchEvent(new Event('change')); it.value }}",
            json!(value)
        ));
        assert_eq!(chosen, value, "{label} has no such option");
        self.settle();
    }

    /// A character, or the name of a key.
    pub fn press(&mut self, key: &str) {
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
        self.settle();
    }

    pub fn types(&mut self, text: &str) {
        for character in text.chars() {
            self.press(&character.to_string());
        }
    }

    /// Clicks the button beside the command that has these words, and returns what is then on the clipboard.
    #[track_caller]
    pub fn copy(&mut self, within: &str, words: &str) -> String {
        let commands = self.texts(&format!("{within} .command code"));
        let at = commands.iter().position(|command| command.contains(words));
        let at = at.unwrap_or_else(|| panic!("no command has {words:?}: {commands:?}"));
        self.eval(&format!("document.querySelectorAll('{within} .command button')[{at}].click()"));
        self.wait_for(&format!("document.querySelectorAll('{within} .command button')[{at}].textContent === 'Copied'"));
        self.eval("navigator.clipboard.readText()").as_str().unwrap().to_owned()
    }

    pub fn save_screenshot(&mut self, file: &Path) {
        let picture = self.call("Page.captureScreenshot", json!({}));
        std::fs::write(file, BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()).unwrap();
    }

    /// Asserts that nothing went wrong, and that nothing but the page was asked for.
    #[track_caller]
    pub fn finish(&mut self) {
        self.settle();
        assert_eq!(self.complaints, [""; 0]);
        assert!(!self.requests.is_empty() && self.requests.iter().all(|url| *url == self.page), "{:?}", self.requests);
    }
}

impl Drop for Browser {
    /// Chromium ends, with its helpers, when its pipe is closed.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = std::io::copy(&mut self.answers, &mut std::io::sink());
        _ = self.process.wait();
    }
}
