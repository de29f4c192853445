//! A service on loopback that remembers what it is told, and can be made to fail.

pub mod openapi;
mod remote;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};

use itertools::Itertools;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub use remote::Remote;

pub const TOKEN: &str = "loopback-token-0123456789";

thread_local! {
    /// What was said to and by the fakes that this thread has finished with.
    pub static TRANSCRIPT: RefCell<Vec<Exchange>> = const { RefCell::new(Vec::new()) };
}

#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub authorization: String,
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

/// What every fake keeps beside its service's own state.
#[derive(Default)]
pub struct Wire {
    pub faults: Vec<Fault>,
    pub log: Vec<Exchange>,
    /// Those that met trouble too.
    pub requests: usize,
    /// By path, on a second host.
    pub blobs: BTreeMap<String, Vec<u8>>,
}

impl Wire {
    pub fn writes(&self) -> usize {
        self.log.iter().filter(|call| call.method != "GET").count()
    }
}

pub trait Service: Send + 'static {
    /// The path of its API.
    const API: &'static str;

    fn new(api: &str, storage: &str) -> Self;

    fn wire(&mut self) -> &mut Wire;

    /// Fills in the answer. A reply that is a string is sent as plain text.
    fn route(&mut self, call: &mut Exchange);

    /// The servers' threads may outlive the test's process, and would leave a folder behind.
    fn clean_up(&mut self) {}
}

pub struct Fake<S: Service> {
    state: Arc<Mutex<S>>,
    servers: [Arc<Server>; 2],
    pub api: String,
}

impl<S: Service> Fake<S> {
    pub fn start() -> Self {
        let servers = [(); 2].map(|()| Arc::new(Server::http("127.0.0.1:0").unwrap()));
        let [api, storage] = servers.each_ref().map(|server| format!("http://{}", server.server_addr()));
        let api = api + S::API;
        let state = Arc::new(Mutex::new(S::new(&api, &storage)));
        for (server, serve) in servers.iter().cloned().zip([serve_api::<S>, serve_storage::<S>]) {
            let state = state.clone();
            std::thread::spawn(move || {
                let mut unanswered = Vec::new();
                for request in server.incoming_requests() {
                    unanswered.extend(serve(&mut *state.lock().unwrap(), request));
                }
            });
        }
        Self { state, servers, api }
    }

    pub fn state(&self) -> MutexGuard<'_, S> {
        self.state.lock().unwrap()
    }
}

impl<S: Service> Drop for Fake<S> {
    fn drop(&mut self) {
        self.servers.iter().for_each(|server| server.unblock());
        if let Ok(mut state) = self.state.lock() {
            TRANSCRIPT.with_borrow_mut(|transcript| transcript.append(&mut state.wire().log));
            state.clean_up();
        }
    }
}

fn authorization(request: &Request) -> Option<&str> {
    request.headers().iter().find(|header| header.field.equiv("authorization")).map(|header| header.value.as_str())
}

/// Like a cloud's blob store, it refuses a request that brings credentials besides its signed address. A referrer could
/// carry another.
fn serve_storage<S: Service>(state: &mut S, request: Request) -> Option<Request> {
    let has_referrer = request.headers().iter().any(|header| header.field.equiv("referer"));
    let response = match state.wire().blobs.get(request.url()) {
        Some(bytes) if authorization(&request).is_none() && !has_referrer => Response::from_data(bytes.clone()),
        _ => Response::from_data([]).with_status_code(400),
    };
    request.respond(response).ok();
    None
}

/// Gives back a request that is to get no answer.
fn serve_api<S: Service>(state: &mut S, mut request: Request) -> Option<Request> {
    let url = reqwest::Url::parse(&format!("http://host{}", request.url())).unwrap();
    let mut call = Exchange {
        method: request.method().to_string(),
        path: url.path().strip_prefix(S::API).unwrap_or("/outside-the-api").into(),
        query: url
            .query_pairs()
            .into_owned()
            .into_group_map()
            .into_iter()
            .map(|(name, all)| (name, all.join(",")))
            .collect(),
        authorization: authorization(&request).unwrap_or_default().into(),
        body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
        ..Exchange::default()
    };
    state.wire().requests += 1;
    let line = format!("{} {}?", call.method, call.path);
    let fault = state.wire().faults.iter_mut().find(|Fault(text, times, _)| *times > 0 && line.contains(text));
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
    let (status, reply, headers) = match trouble {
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
            state.wire().log.push(Exchange { authorization: String::new(), ..call.clone() });
            (call.status, call.reply, call.headers)
        }
    };
    let body = match reply {
        Value::Null => String::new(),
        Value::String(text) => text,
        json => json.to_string(),
    };
    let mut response = Response::from_string(body).with_status_code(status);
    // One request a connection: tiny_http can leave a new connection waiting behind idle ones.
    for (name, value) in headers.into_iter().chain([("connection", "close".into())]) {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    request.respond(response).ok();
    None
}
