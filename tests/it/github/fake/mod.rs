//! A GitHub Enterprise server with one repository, `acme/shop`. It remembers what it is told, and can be made to fail.

mod remote;
mod routes;
mod state;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub use state::{BOT, State};

pub const TOKEN: &str = "loopback-token-0123456789";
const API: &str = "/api/v3";

thread_local! {
    /// What was said to and by the fakes that this thread has finished with.
    pub static TRANSCRIPT: RefCell<Vec<Exchange>> = const { RefCell::new(Vec::new()) };
}

#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
    pub status: u16,
    pub reply: Value,
    pub headers: Vec<(&'static str, String)>,
}

#[derive(Clone)]
pub enum Trouble {
    Answer(u16, &'static str, Vec<(&'static str, String)>),
    /// The write happens, but its answer is lost.
    LostReply,
    Silence,
    /// Lets so many writes through. The next one gets no answer, and happens only if told to.
    Halt {
        after: usize,
        applies: bool,
        halted: mpsc::Sender<()>,
    },
}

/// Strikes requests whose `METHOD path?` holds the text, so many times.
pub struct Fault(pub &'static str, pub usize, pub Trouble);

pub struct Fake {
    state: Arc<Mutex<State>>,
    servers: [Arc<Server>; 2],
    pub api: String,
}

impl Fake {
    pub fn start() -> Self {
        let servers = [(); 2].map(|()| Arc::new(Server::http("127.0.0.1:0").unwrap()));
        let [api, storage] = servers.each_ref().map(|server| format!("http://{}", server.server_addr()));
        let api = api + API;
        let state = Arc::new(Mutex::new(State::new(&api, &storage)));
        for (server, serve) in servers.iter().cloned().zip([serve_api, serve_storage]) {
            let state = state.clone();
            std::thread::spawn(move || {
                let mut unanswered = Vec::new();
                for request in server.incoming_requests() {
                    unanswered.extend(serve(&mut state.lock().unwrap(), request));
                }
            });
        }
        Self { state, servers, api }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        self.servers.iter().for_each(|server| server.unblock());
        if let Ok(mut state) = self.state.lock() {
            TRANSCRIPT.with_borrow_mut(|transcript| transcript.append(&mut state.log));
            // The servers' threads may outlive the test's process, and would leave the folder behind.
            state.remote.remove();
        }
    }
}

fn authorization(request: &Request) -> Option<&str> {
    request.headers().iter().find(|header| header.field.equiv("authorization")).map(|header| header.value.as_str())
}

/// Like a cloud's blob store, it refuses a request that brings credentials besides its signed address. A referrer could
/// carry another.
fn serve_storage(state: &mut State, request: Request) -> Option<Request> {
    let has_referrer = request.headers().iter().any(|header| header.field.equiv("referer"));
    let response = match state.blobs.get(request.url()) {
        Some(bytes) if authorization(&request).is_none() && !has_referrer => Response::from_data(bytes.clone()),
        _ => Response::from_data([]).with_status_code(400),
    };
    request.respond(response).ok();
    None
}

/// Gives back a request that is to get no answer.
fn serve_api(state: &mut State, mut request: Request) -> Option<Request> {
    let url = reqwest::Url::parse(&format!("http://host{}", request.url())).unwrap();
    let mut call = Exchange {
        method: request.method().to_string(),
        path: url.path().strip_prefix(API).unwrap_or("/outside-the-api").into(),
        query: url.query_pairs().into_owned().collect(),
        body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
        ..Exchange::default()
    };
    state.requests += 1;
    let line = format!("{} {}?", call.method, call.path);
    let fault = state.faults.iter_mut().find(|Fault(text, times, _)| *times > 0 && line.contains(text));
    let trouble = fault.and_then(|Fault(_, times, trouble)| {
        match trouble {
            Trouble::Halt { .. } if call.method == "GET" => return None,
            Trouble::Halt { after: after @ 1.., .. } => {
                *after -= 1;
                return None;
            }
            _ => *times -= 1,
        }
        Some(trouble.clone())
    });
    let is_signed_in = authorization(&request).is_some_and(|it| it.ends_with(TOKEN) || it.starts_with("Bearer ey"));
    let (status, reply, headers) = match trouble {
        _ if !is_signed_in => (401, json!({ "message": "Bad credentials" }), Vec::new()),
        Some(Trouble::Answer(status, message, headers)) => (status, json!({ "message": message }), headers),
        Some(Trouble::Silence) => return Some(request),
        Some(Trouble::Halt { applies, halted, .. }) => {
            if applies {
                state.route(&mut call);
            }
            halted.send(()).unwrap();
            return Some(request);
        }
        Some(Trouble::LostReply) => {
            state.route(&mut call);
            (502, Value::Null, Vec::new())
        }
        None => {
            state.route(&mut call);
            state.log.push(call.clone());
            (call.status, call.reply, call.headers)
        }
    };
    let body = if reply.is_null() { String::new() } else { reply.to_string() };
    let mut response = Response::from_string(body).with_status_code(status);
    // One request a connection: tiny_http can leave a new connection waiting behind idle ones.
    for (name, value) in headers.into_iter().chain([("connection", "close".into())]) {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    request.respond(response).ok();
    None
}
