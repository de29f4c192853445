//! Databases, processes and an HTTP client, all on loopback. Each ends with its test.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::Sandbox;

pub const TOKEN: &str = "a-token-for-these-tests-only";

pub enum Database {
    Sqlite,
    Postgres { folder: TempDir, url: String },
}

fn control_postgres(action: &str, folder: &TempDir) -> std::process::Output {
    Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/postgres")).arg(action).arg(folder.path()).output().unwrap()
}

impl Database {
    pub fn postgres() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let started = control_postgres("start", &folder);
        assert!(started.status.success(), "run .ci/install-server-tools: {started:?}");
        Self::Postgres { folder, url: String::from_utf8(started.stdout).unwrap().trim().into() }
    }

    /// Behind PgBouncer, in transaction mode.
    pub fn pooled() -> Self {
        let mut database = Self::postgres();
        if let Self::Postgres { folder, url } = &mut database {
            let started = control_postgres("pool", folder);
            assert!(started.status.success(), "run .ci/install-server-tools: {started:?}");
            *url = String::from_utf8(started.stdout).unwrap().trim().into();
        }
        database
    }

    /// For `--db`.
    pub fn name(&self) -> &str {
        match self {
            Self::Sqlite => "history.db",
            Self::Postgres { url, .. } => url,
        }
    }

    pub fn crash(&self) {
        let Self::Postgres { folder, .. } = self else { panic!("SQLite has no process to crash") };
        assert!(control_postgres("crash", folder).status.success());
    }

    pub fn sandbox(&self) -> Sandbox {
        let mut sandbox = Sandbox::new();
        sandbox.set_env("FLAKEWARD_DB", self.name());
        sandbox.set_env("FLAKEWARD_TOKEN", TOKEN);
        sandbox
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Self::Postgres { folder, .. } = self {
            control_postgres("stop", folder);
        }
    }
}

/// Killed when it is dropped, as by a crash.
pub struct Process(pub Child);

impl Process {
    /// Also gives the first line that it logs, with which it says that it is ready.
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> (Self, String) {
        Self::of(sandbox.command(args))
    }

    fn of(mut command: Command) -> (Self, String) {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let first = lines.next().unwrap_or_default();
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        (Self(child), first)
    }

    pub fn worker(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let (process, line) = Self::start(sandbox, &[&["worker"], flags].concat());
        assert_eq!(line, "Waiting for jobs");
        process
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Server {
    pub process: Process,
    pub url: String,
}

impl Server {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::listening(Process::start(sandbox, &[&["serve", "--listen", "127.0.0.1:0"], flags].concat()))
    }

    /// One that may have only so many files open.
    pub fn with_files(sandbox: &Sandbox, files: u32) -> Self {
        let (plain, mut limited) = (sandbox.command(&["serve", "--listen", "127.0.0.1:0"]), Command::new("sh"));
        limited.args(["-c", &format!(r#"ulimit -n {files} && exec "$@""#), "sh"]).arg(plain.get_program());
        limited.args(plain.get_args()).current_dir(plain.get_current_dir().unwrap()).env_clear();
        limited.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Self::listening(Process::of(limited))
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(self.url.trim_start_matches("http://")).unwrap()
    }

    fn listening((process, line): (Process, String)) -> Self {
        Self { process, url: line.strip_prefix("Listening on ").unwrap_or_else(|| panic!("{line}")).into() }
    }

    /// With these headers and no others.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Reply {
        http(method, &format!("{}{path}", self.url), headers, body.into())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[("authorization", &format!("Bearer {TOKEN}"))], "")
    }

    pub fn post(&self, path: &str, kind: &str, body: impl Into<Vec<u8>>) -> Reply {
        self.send("POST", path, &[("authorization", &format!("Bearer {TOKEN}")), ("content-type", kind)], body)
    }

    pub fn upload(&self, query: &str, report: impl Into<Vec<u8>>) -> Reply {
        self.post(&format!("/api/runs?{query}"), "application/xml", report)
    }

    /// The first answer about a run that is neither "not yet" nor "the database is away".
    pub fn result(&self, run: &str) -> Reply {
        eventually(|| Some(self.get(&format!("/api/runs/{run}"))).filter(|reply| ![202, 503].contains(&reply.status)))
    }

    pub fn judged(&self, run: &str, report: String) -> Value {
        assert_eq!(self.upload(&format!("run={run}"), report).status, 202);
        self.result(run).json()
    }

    /// Waits for the page to show `text`, as a summary that is slow to make is served late.
    pub fn page_with(&self, path: &str, text: &str) -> String {
        eventually(|| Some(self.get(path).text).filter(|page| page.contains(text)))
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.status / 100 == 2, "{self:#?}");
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn assert_says(&self, status: u16, text: &str) {
        assert!(self.status == status && self.text.contains(text), "expected {status} and {text:?}: {self:#?}");
    }
}

pub fn http(method: &str, url: &str, headers: &[(&str, &str)], body: Vec<u8>) -> Reply {
    static CLIENT: LazyLock<(tokio::runtime::Runtime, reqwest::Client)> = LazyLock::new(|| {
        #[expect(deprecated, reason = "it is the provider that flakeward is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        (tokio::runtime::Runtime::new().unwrap(), client.pool_max_idle_per_host(0).build().unwrap())
    });
    let (runtime, client) = &*CLIENT;
    let request = client.request(method.parse().unwrap(), url).body(body);
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    runtime.block_on(async {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Reply { status, headers, text: response.text().await.unwrap() }
    })
}

#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(90) {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("it never happened");
}
