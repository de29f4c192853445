//! A scripted chat endpoint on loopback.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response};

use crate::support::Sandbox;

pub const KEY: &str = "a-key-for-this-test-only";

#[derive(Clone)]
pub struct Request {
    pub url: String,
    pub headers: Vec<String>,
    pub body: Value,
}

impl Request {
    pub fn evidence(&self) -> &str {
        self.body["messages"][1]["content"].as_str().unwrap()
    }
}

#[derive(Clone)]
pub enum Reply {
    Http(u16, String),
    WithHeader(u16, String),
    Silence,
}

type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

pub struct Server {
    pub address: String,
    http: Arc<tiny_http::Server>,
    script: Arc<Mutex<Script>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Starts a server and points the sandbox at it.
    pub fn start(sandbox: &mut Sandbox, script: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let address = format!("http://{}", http.server_addr());
        sandbox.set_env("OPENAI_BASE_URL", &format!("{address}/v1/"));
        sandbox.set_env("OPENAI_API_KEY", &format!("{KEY}\n"));
        let server = Self { address, http, script: Arc::new(Mutex::new(Box::new(script))), requests: Arc::default() };
        let (http, script, requests) = (server.http.clone(), server.script.clone(), server.requests.clone());
        std::thread::spawn(move || {
            let mut waiting = Vec::new();
            for mut call in http.incoming_requests() {
                let request = Request {
                    url: call.url().into(),
                    headers: call.headers().iter().map(|header| header.to_string().to_lowercase()).collect(),
                    body: serde_json::from_reader(call.as_reader()).unwrap_or_default(),
                };
                requests.lock().unwrap().push(request.clone());
                let response = match script.lock().unwrap()(&request) {
                    Reply::Http(status, body) => Response::from_string(body).with_status_code(status),
                    Reply::WithHeader(status, header) => Response::from_string("")
                        .with_status_code(status)
                        .with_header(header.parse::<Header>().unwrap()),
                    Reply::Silence => {
                        waiting.push(call);
                        continue;
                    }
                };
                let _ = call.respond(response);
            }
        });
        server
    }

    pub fn rescript(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests since this was last called.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

pub fn completion(served: &str, choice: Value) -> Reply {
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
    Reply::Http(200, json!({ "model": served, "choices": [choice], "usage": usage }).to_string())
}

/// An answer whose quote is true, with `changes` laid over it.
pub fn answer(request: &Request, served: &str, changes: Value) -> Reply {
    let quote = request.evidence().lines().nth(1).unwrap();
    let mut answer = json!({
        "quote": quote, "evidence": "It shows.", "cause": "ResourceCollision", "confidence": 0.95, "suggested_fix": "",
    });
    answer.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    completion(served, json!({ "message": { "content": answer.to_string() }, "finish_reason": "stop" }))
}

pub fn says(changes: Value) -> impl FnMut(&Request) -> Reply + Send {
    move |request| answer(request, "m-2027-01", changes.clone())
}
