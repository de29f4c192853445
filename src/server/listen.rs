//! Accepts connections, and keeps room for those that have a token.
//!
//! `axum::serve` neither drops a connection that says nothing nor limits how many there are.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;
use tower::ServiceExt;

use super::Stop;

/// For a request's headers, and between requests.
const HEADERS_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a new connection has to show its token, when the server is full.
const TIME_TO_SHOW_TOKEN: Duration = Duration::from_millis(500);
const MAX_CONNECTIONS: u64 = 4096;
/// One is the socket. The others are for its upload, and for the histories.
const FILES_A_CONNECTION: u64 = 4;

pub struct Connection {
    pub peer: IpAddr,
    since: Instant,
    is_trusted: AtomicBool,
}

impl Connection {
    /// It will not be closed to make room for another.
    pub fn trust(&self) {
        self.is_trusted.store(true, Ordering::Relaxed);
    }
}

struct Open {
    most: usize,
    tasks: JoinSet<()>,
    /// Oldest first. Some may have ended or earned trust since.
    strangers: VecDeque<(Arc<Connection>, AbortHandle)>,
}

impl Open {
    async fn make_room(&mut self) {
        while self.tasks.try_join_next().is_some() {}
        while self.tasks.len().max(self.strangers.len()) >= self.most {
            self.strangers.retain(|(it, task)| !it.is_trusted.load(Ordering::Relaxed) && !task.is_finished());
            if self.tasks.len() < self.most {
                return;
            }
            if let Some((_, task)) = self.strangers.pop_front_if(|(it, _)| it.since.elapsed() > TIME_TO_SHOW_TOKEN) {
                task.abort();
            }
            let _ = tokio::time::timeout(TIME_TO_SHOW_TOKEN / 10, self.tasks.join_next()).await;
        }
    }
}

/// Until `stop`, and then finishes the requests in hand.
pub async fn answer(mut listener: TcpListener, router: Router, stop: Stop) {
    let most = (open_files() / FILES_A_CONNECTION).clamp(1, MAX_CONNECTIONS) as usize;
    let (mut open, graceful) =
        (Open { most, tasks: JoinSet::new(), strangers: VecDeque::new() }, GracefulShutdown::new());
    loop {
        let next = async {
            open.make_room().await;
            Listener::accept(&mut listener).await
        };
        let (stream, peer) = tokio::select! { accepted = next => accepted, () = stop.clone().asked() => break };
        let connection = Arc::new(Connection { peer: peer.ip(), since: Instant::now(), is_trusted: false.into() });
        let known = connection.clone();
        let service = router.clone().map_request(move |mut request: http::Request<Incoming>| {
            request.extensions_mut().insert(known.clone());
            request
        });
        let served = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADERS_TIMEOUT)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
        let served = graceful.watch(served);
        open.strangers.push_back((connection, open.tasks.spawn(async move { drop(served.await) })));
    }
    drop(listener);
    graceful.shutdown().await;
}

/// Raises the process's limit as far as is of use and allowed, and gives it.
#[cfg(unix)]
fn open_files() -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let (limit, wanted) = (getrlimit(Resource::Nofile), MAX_CONNECTIONS * FILES_A_CONNECTION);
    let (current, raised) = (limit.current.unwrap_or(wanted), limit.maximum.map_or(wanted, |most| most.min(wanted)));
    let is_raised = raised > current && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit }).is_ok();
    if is_raised { raised } else { current }
}

#[cfg(windows)]
fn open_files() -> u64 {
    u64::MAX
}
