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
    use std::io;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::exfiltrator::origin::{Origin, WithOrigin};
    use signal_hook::iterator::{Handle, SignalsInfo};
    use signal_hook::low_level::siginfo::Cause;
    use tokio::process::Child;
    use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

    const FORWARDED: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];

    /// Once it is dropped, a signal ends flakeward at once, so a process has only one.
    pub struct Listener {
        received: UnboundedReceiver<Origin>,
        handle: Handle,
        is_dropped: Arc<AtomicBool>,
    }

    impl Listener {
        pub fn new() -> io::Result<Self> {
            let is_dropped = Arc::new(AtomicBool::new(false));
            for signal in FORWARDED {
                signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_dropped))?;
            }
            let (mut signals, (send, received)) = (SignalsInfo::<WithOrigin>::new(FORWARDED)?, unbounded_channel());
            let handle = signals.handle();
            std::thread::Builder::new().spawn(move || signals.forever().try_for_each(|origin| send.send(origin)))?;
            Ok(Self { received, handle, is_dropped })
        }

        pub async fn next(&mut self) -> Origin {
            match self.received.recv().await {
                Some(origin) => origin,
                None => std::future::pending().await,
            }
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            self.is_dropped.store(true, Ordering::SeqCst);
            self.handle.close();
        }
    }

    pub fn forward(origin: Origin, child: &Child) {
        // A terminal has sent Ctrl-C to the command already, and a second one would make it skip its clean-up.
        if origin.signal == SIGINT && origin.process.is_none() && !matches!(origin.cause, Cause::Sent(_)) {
            return;
        }
        let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        if let Some((pid, signal)) = pid.zip(Signal::from_named_raw(origin.signal)) {
            // This fails only when the command has just ended.
            let _ = kill_process(pid, signal);
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;

    use tokio::process::Child;
    use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

    /// A CI's runner follows Ctrl-C with Ctrl-Break.
    pub struct Listener(CtrlC, CtrlBreak);

    impl Listener {
        pub fn new() -> io::Result<Self> {
            Ok(Self(ctrl_c()?, ctrl_break()?))
        }

        pub async fn next(&mut self) -> Option<()> {
            tokio::select! {
                signal = self.0.recv() => signal,
                signal = self.1.recv() => signal,
            }
        }
    }

    /// The console sends Ctrl-C to every process that is attached to it.
    pub fn forward(_: Option<()>, _: &Child) {}
}
