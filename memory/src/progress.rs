//! A line on the terminal that says what a slow command is doing. Its words must hold no memory, as they are not screened.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

struct Line {
    /// When the user last saw or typed anything.
    quiet_since: Instant,
    doing: String,
    shown: String,
    /// How many others are using the terminal.
    users: usize,
}

/// None if nobody is watching.
static LINE: LazyLock<Option<Mutex<Line>>> = LazyLock::new(|| {
    let is_watched = io::stderr().is_terminal() && std::thread::Builder::new().spawn(keep_drawn).is_ok();
    let line = Line { quiet_since: Instant::now(), doing: String::new(), shown: String::new(), users: 0 };
    is_watched.then(|| Mutex::new(line))
});

fn line() -> Option<MutexGuard<'static, Line>> {
    LINE.as_ref().map(|line| line.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Says what is being done from now on.
pub fn doing(words: impl Display) {
    if let Some(mut line) = line() {
        line.doing = format!("{words}...");
    }
}

/// While this lives, the line is not drawn.
#[must_use]
pub struct Pause;

/// Takes the line away, so that something else can be printed or asked.
pub fn pause() -> Pause {
    pause_saying("")
}

/// The same, but these words are shown at once. They go before whatever a program asks, such as a passphrase.
pub fn pause_saying(words: &str) -> Pause {
    if let Some(mut line) = line() {
        line.users += 1;
        line.draw(words.to_owned());
    }
    Pause
}

impl Drop for Pause {
    fn drop(&mut self) {
        if let Some(mut line) = line() {
            line.users -= 1;
            line.quiet_since = Instant::now();
            line.draw(String::new());
        }
    }
}

fn keep_drawn() {
    loop {
        std::thread::sleep(TICK);
        if let Some(mut line) = line().filter(|line| line.users == 0 && line.quiet_since.elapsed() > PATIENCE) {
            let words = line.doing.clone();
            line.draw(words);
        }
    }
}

impl Line {
    fn draw(&mut self, words: String) {
        if words != self.shown {
            // Spaces erase it on any terminal.
            _ = write!(io::stderr(), "\r{}\r{words}", " ".repeat(self.shown.chars().count()));
            self.shown = words;
        }
    }
}
