//! `git http-backend` behind Basic authentication.

use std::io::Write;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::thread;

use tiny_http::{Header, Request, Response, Server};

use crate::Machine;

const USER: &str = "writer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Private,
    /// Anybody may read.
    Public,
    /// Answers whoever is not signed in with this status.
    AnswersStrangers(u16),
    /// Takes requests and never answers.
    Stalled,
    /// Answers a push with an error before applying it.
    BreaksBeforePush,
    /// Applies a push, and then answers with an error.
    BreaksAfterPush,
}

struct State {
    behaviour: Behaviour,
    /// The address of each request that was signed in.
    requests: Vec<String>,
    unanswered: Vec<Request>,
}

/// One empty repository, served until this is dropped.
pub struct HttpRemote {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
    host: Arc<Machine>,
    pub password: String,
    /// The bare repository on disk.
    pub path: String,
}

impl HttpRemote {
    pub fn start(host: Machine) -> Self {
        let (path, host) = (host.bare_remote("memory.git"), Arc::new(host));
        let server = Arc::new(Server::http("127.0.0.1:0").expect("cannot listen on loopback"));
        let state =
            Arc::new(Mutex::new(State { behaviour: Behaviour::Private, requests: Vec::new(), unanswered: Vec::new() }));
        let password = format!("pw{}x{}", std::process::id(), "Qz".repeat(4));
        let authorization = format!("Basic {}", base64(format!("{USER}:{password}").as_bytes()));
        let (listener, shared, machine) = (server.clone(), state.clone(), host.clone());
        thread::spawn(move || {
            listener.incoming_requests().for_each(|request| serve(request, &shared, &machine, &authorization))
        });
        Self { server, state, host, password, path }
    }

    pub fn url(&self) -> String {
        format!("http://{}/memory.git", self.server.server_addr())
    }

    pub fn url_with_password(&self) -> String {
        self.url().replace("://", &format!("://{USER}:{}@", self.password))
    }

    pub fn behave(&self, behaviour: Behaviour) {
        self.state.lock().unwrap().behaviour = behaviour;
    }

    /// Gives a machine a credential helper that knows the password.
    pub fn admit(&self, machine: &Machine) {
        let store = machine.outside("credentials");
        std::fs::write(&store, self.url_with_password().replace("/memory.git", "\n")).unwrap();
        machine.git("", &["config", "--global", "credential.helper", &format!("store --file '{}'", store.display())]);
    }

    /// Has a machine send the password with its first request, unasked.
    pub fn sign_in_ahead(&self, machine: &Machine) {
        let header = format!("Authorization: Basic {}", base64(format!("{USER}:{}", self.password).as_bytes()));
        machine.git("", &["config", "--global", "http.extraHeader", &header]);
    }

    /// The signed-in requests since this was last called.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    pub fn is_empty(&self) -> bool {
        self.host.git(&self.path, &["for-each-ref"]).is_empty()
    }
}

impl Drop for HttpRemote {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut request: Request, state: &Mutex<State>, host: &Machine, authorization: &str) {
    let header = |name: &'static str| {
        request
            .headers()
            .iter()
            .find(|header| header.field.equiv(name))
            .map(|header| header.value.to_string())
            .unwrap_or_default()
    };
    let (url, mut state) = (request.url().to_owned(), state.lock().unwrap());
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    if state.behaviour == Behaviour::Stalled {
        return state.unanswered.push(request);
    } else if header("Authorization") == authorization {
        state.requests.push(url.clone());
    } else if let Behaviour::AnswersStrangers(status) = state.behaviour {
        return drop(request.respond(Response::empty(status)));
    } else if state.behaviour != Behaviour::Public || url.contains("receive-pack") {
        let challenge = Header::from_bytes("WWW-Authenticate", "Basic realm=\"git\"").unwrap();
        return drop(request.respond(Response::empty(401).with_header(challenge)));
    }
    let is_push = path.ends_with("receive-pack");
    if is_push && state.behaviour == Behaviour::BreaksBeforePush {
        return drop(request.respond(Response::empty(502)));
    }
    let mut backend = host.command("git");
    backend.arg("http-backend").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    backend.env("GIT_PROJECT_ROOT", host.outside("")).env("GIT_HTTP_EXPORT_ALL", "1").env("REMOTE_USER", USER);
    backend.env("REQUEST_METHOD", request.method().as_str()).env("PATH_INFO", path).env("QUERY_STRING", query);
    backend.env("CONTENT_TYPE", header("Content-Type")).env("HTTP_CONTENT_ENCODING", header("Content-Encoding"));
    backend.env("GIT_PROTOCOL", header("Git-Protocol"));
    let mut body = Vec::new();
    _ = request.as_reader().read_to_end(&mut body);
    let mut child = backend.spawn().expect("cannot run git http-backend");
    let mut input = child.stdin.take().unwrap();
    thread::spawn(move || input.write_all(&body));
    let output = child.wait_with_output().unwrap().stdout;
    if is_push && state.behaviour == Behaviour::BreaksAfterPush {
        return drop(request.respond(Response::empty(502)));
    }
    let end = output.windows(4).position(|four| four == b"\r\n\r\n").expect("the backend sent no headers");
    let mut response = Response::from_data(&output[end + 4..]);
    for (name, value) in str::from_utf8(&output[..end]).unwrap().lines().filter_map(|line| line.split_once(": ")) {
        response = match name {
            "Status" => response.with_status_code(value[..3].parse::<u16>().unwrap()),
            _ => response.with_header(Header::from_bytes(name, value).unwrap()),
        };
    }
    _ = request.respond(response);
}

fn base64(bytes: &[u8]) -> String {
    let digits: Vec<char> = ('A'..='Z').chain('a'..='z').chain('0'..='9').chain(['+', '/']).collect();
    let group = |three: &[u8]| {
        let bits = three.iter().fold(0, |bits, byte| bits << 8 | usize::from(*byte)) << (8 * (3 - three.len()));
        (0..4).map(|at| if at <= three.len() { digits[bits >> (18 - 6 * at) & 63] } else { '=' }).collect::<String>()
    };
    bytes.chunks(3).map(group).collect()
}
