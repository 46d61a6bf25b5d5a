//! What a user does with the page, in any browser.

use std::path::Path;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use memrepo_test_support::Machine;
use serde_json::{Value, json};

pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Log {
    /// Every address that the page has asked for.
    pub requests: Vec<String>,
    /// Exceptions, and what the browser has refused.
    pub complaints: Vec<String>,
}

pub trait Engine {
    fn start(machine: &Machine) -> Self
    where
        Self: Sized;
    /// This and `reload` return once the new page has loaded.
    fn open(&mut self, url: &str);
    fn reload(&mut self);
    fn eval(&mut self, script: &str) -> Result<Value, Value>;
    fn resize(&mut self, width: u32, height: u32);
    fn click(&mut self, x: u64, y: u64);
    fn press(&mut self, key: &str);
    /// A PNG in Base64.
    fn screenshot(&mut self) -> Value;
    fn log(&self) -> &Log;
}

pub struct Browser {
    engine: Box<dyn Engine>,
    page: String,
}

impl Browser {
    /// Writes the machine's page and opens it from `file://`.
    pub fn viewing<E: Engine + 'static>(machine: &Machine) -> Self {
        machine.memrepo(&["view", "--output", "memory.html"]).ok();
        let page = format!("file://{}", machine.path("memory.html").display());
        let mut browser = Self { engine: Box::new(E::start(machine)), page };
        browser.resize(1360, 860);
        browser.engine.open(&browser.page);
        browser.wait_for("document.querySelector('h1')");
        browser
    }

    /// Writes the page again, and reloads it.
    pub fn refresh(&mut self, machine: &Machine) {
        machine.memrepo(&["view", "--output", "memory.html"]).ok();
        self.reload();
    }

    #[track_caller]
    pub fn eval(&mut self, script: &str) -> Value {
        match self.engine.eval(script) {
            Ok(value) => value,
            Err(error) => panic!("{script}: {error}\n{:?}", self.engine.log().complaints),
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        let start = Instant::now();
        while self.eval(&format!("Boolean({condition})")) != true {
            let complaints = &self.engine.log().complaints;
            assert!(complaints.is_empty() && start.elapsed() < PATIENCE, "{condition}: {complaints:?}");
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
        self.engine.reload();
        assert_eq!(self.eval("'isOld' in window"), false);
        self.wait_for("document.querySelector('h1')");
        self.settle();
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        self.engine.resize(width, height);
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
                [box.x + Math.min(box.width / 2, 20), box.y + box.height / 2].map(Math.round) }}",
            json!(selector),
            json!(words)
        ));
        self.engine.click(place[0].as_u64().unwrap(), place[1].as_u64().unwrap());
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
        self.engine.press(key);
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
        let picture = self.engine.screenshot();
        std::fs::write(file, BASE64_STANDARD.decode(picture.as_str().unwrap()).unwrap()).unwrap();
    }

    /// Asserts that nothing went wrong, and that nothing but the page was asked for.
    #[track_caller]
    pub fn finish(&mut self) {
        self.settle();
        let Log { requests, complaints } = self.engine.log();
        assert_eq!(complaints, &[""; 0]);
        assert!(requests.iter().all(|url| url.starts_with(&self.page)), "{requests:?}");
    }
}
