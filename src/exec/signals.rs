//! Hands requests to stop on to the test command, and remembers that one came.
//!
//! The command stays in flakeward's process group, so whatever is sent to the group reaches it as it would unwrapped.

use std::io;
use std::process::ExitStatus;

use futures_util::FutureExt;
use tokio::process::Child;

pub struct Signals {
    listener: Listener,
    received: bool,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { listener: Listener::new()?, received: false })
    }

    /// Whether flakeward has been asked to stop, while a command ran or since.
    pub fn asked_to_stop(&mut self) -> bool {
        self.received |= self.listener.next().now_or_never().is_some();
        self.received
    }

    pub async fn request_to_stop(&mut self) {
        self.listener.next().await;
        self.received = true;
    }

    pub(super) async fn forward_until_exit(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        loop {
            tokio::select! {
                biased;
                signal = self.listener.next() => {
                    self.received = true;
                    forward(signal, child);
                }
                status = child.wait() => return status,
            }
        }
    }
}

#[cfg(unix)]
use unix::{Listener, forward};
#[cfg(windows)]
use windows::{Listener, forward};

#[cfg(unix)]
mod unix {
    use std::io::{self, IsTerminal};

    use futures_util::future::select_all;
    use rustix::process::{Pid, Signal, kill_process};
    use tokio::process::Child;
    use tokio::signal::unix::{self, SignalKind};

    const FORWARDED: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];

    pub struct Listener(Vec<unix::Signal>);

    impl Listener {
        pub fn new() -> io::Result<Self> {
            let listen = |signal: &Signal| unix::signal(SignalKind::from_raw(signal.as_raw()));
            FORWARDED.iter().map(listen).collect::<Result<_, _>>().map(Self)
        }

        pub async fn next(&mut self) -> Signal {
            FORWARDED[select_all(self.0.iter_mut().map(|stream| Box::pin(stream.recv()))).await.1]
        }
    }

    pub fn forward(signal: Signal, child: &Child) {
        // A terminal has sent Ctrl-C to the command already, and a second one would make it skip its clean-up.
        if signal == Signal::INT && io::stdin().is_terminal() {
            return;
        }
        if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // This fails only when the command has just ended.
            let _ = kill_process(pid, signal);
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;

    use tokio::process::Child;
    use tokio::signal::windows::{CtrlC, ctrl_c};

    pub struct Listener(CtrlC);

    impl Listener {
        pub fn new() -> io::Result<Self> {
            ctrl_c().map(Self)
        }

        pub async fn next(&mut self) -> Option<()> {
            self.0.recv().await
        }
    }

    /// The console sends Ctrl-C to every process that is attached to it.
    pub fn forward(_: Option<()>, _: &Child) {}
}
