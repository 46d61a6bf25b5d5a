//! Switching on Kilo's memory, which a headless turn cannot do.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::{Harness, launch};
use crate::Machine;

impl Harness {
    /// Enables Kilo's memory for the project in `dir`, by the request that its own interface makes of its server.
    #[track_caller]
    pub fn kilo_enables_memory(machine: &Machine, dir: impl AsRef<Path>) {
        let mut command = launch::bare(Self::Kilo, machine);
        command.args(["serve", "--hostname", "127.0.0.1", "--port", "0"]).current_dir(machine.path(dir));
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
        let address = lines.find_map(|line| Some(line.split_once("listening on http://")?.1.trim().to_owned()));
        let answer = address.map(|address| enable(&address));
        // It may have ended by itself.
        let _ = server.kill();
        server.wait().unwrap();
        let answer = answer.expect("Kilo's server did not start").unwrap();
        assert!(answer.starts_with("HTTP/1.1 200"), "Kilo's server answered:\n{answer}");
    }
}

/// Returns the status line of the answer.
fn enable(address: &str) -> std::io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(Duration::from_secs(120)))?;
    write!(stream, "POST /memory/enable HTTP/1.1\r\nHost: {address}\r\nContent-Length: 0\r\n\r\n")?;
    let mut answer = String::new();
    BufReader::new(stream).read_line(&mut answer)?;
    Ok(answer)
}
