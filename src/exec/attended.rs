//! Runs the test command once, passing its output through and signals on.

use std::io::{self, Write};
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join, maybe_done};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::{Exit, Process, Signals};
use crate::mask::{Masker, StreamMasker};

/// How long an unfinished line, such as a row of progress dots, waits for its end. A secret is masked only when it is
/// seen whole.
const PARTIAL_LINE_WAIT: Duration = Duration::from_millis(200);

/// An unfinished line is passed on at this length.
const MAX_PARTIAL_LINE_LEN: usize = 1 << 20;

/// How long, after the command has ended, to wait for what it started to close the output. A daemon never does.
const GRACE: Duration = Duration::from_secs(2);

/// The most that a pipe can hold, and so the most that the command itself can have left unread.
const PIPE_CAPACITY: usize = 1 << 20;

/// Where the command's standard output goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    Stdout,
    /// For when standard output is kept for a result that a program reads.
    Stderr,
}

pub struct Attended<'a> {
    pub echo: Echo,
    pub masker: &'a Masker,
}

impl Attended<'_> {
    /// `copies` get standard output and standard error as they were written, unmasked.
    pub async fn run(&self, process: Process, copies: &mut [impl Write; 2], signals: &mut Signals) -> io::Result<Exit> {
        let mut child = Command::from(process.into_command()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (out, err) = child.stdout.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let echo: Box<dyn AsyncWrite + Unpin> = match self.echo {
            Echo::Stdout => Box::new(tokio::io::stdout()),
            Echo::Stderr => Box::new(tokio::io::stderr()),
        };
        let (end, ended) = watch::channel(false);

        let [out_copy, err_copy] = copies;
        let (out, err) =
            (self.relay(out, echo, out_copy, ended.clone()), self.relay(err, tokio::io::stderr(), err_copy, ended));
        let mut relays = pin!(maybe_done(join(out, err)));
        let status = tokio::select! {
        status = signals.forward_until_exit(&mut child) => status,
        never = relays.as_mut().then(|()| std::future::pending()) => never,
        };
        end.send_replace(true);
        tokio::select! {
        () = relays.as_mut() => {}
        () = give_up_on_a_stalled_reader(signals) => {}
        }
        let (out, err) = relays.take_output().ok_or(io::ErrorKind::Interrupted)?;
        out.and(err).and(status).map(Exit::from)
    }

    /// Passes one stream on, masked.
    async fn relay(
        &self,
        mut from: impl AsyncRead + Unpin,
        mut to: impl AsyncWrite + Unpin,
        copy: &mut impl Write,
        mut ended: watch::Receiver<bool>,
    ) -> io::Result<()> {
        let (mut buffer, mut held, mut masker) = (vec![0; 64 * 1024], Vec::new(), StreamMasker::new(self.masker));
        let mut held_since = Instant::now();
        loop {
            let length = tokio::select! {
                biased;
                _ = ended.changed() => break,
                length = from.read(&mut buffer) => length?,
                () = tokio::time::sleep_until(held_since + PARTIAL_LINE_WAIT), if !held.is_empty() => {
                    pass_on(&std::mem::take(&mut held), &mut masker, &mut to).await;
                    continue;
                }
            };
            if length == 0 {
                break;
            }
            copy.write_all(&buffer[..length])?;
            let was_empty = held.is_empty();
            let ready = take_lines(&mut held, &buffer[..length]);
            pass_on(&ready, &mut masker, &mut to).await;
            if was_empty || !ready.is_empty() {
                held_since = Instant::now();
            }
        }

        // All of the rest is read before any is written, so that a slow reader of ours cannot use up the grace.
        let (deadline, mut rest) = (Instant::now() + GRACE, from.take(16 * PIPE_CAPACITY as u64));
        while let Ok(length @ 1..) = timeout_at(deadline, rest.read(&mut buffer)).await.unwrap_or(Ok(0)) {
            copy.write_all(&buffer[..length])?;
            held.extend_from_slice(&buffer[..length]);
        }
        if held.last().is_some_and(|&last| last != b'\n') {
            held.push(b'\n');
        }
        pass_on(&held, &mut masker, &mut to).await;
        Ok(())
    }
}

/// Adds `more` to the unfinished line in `held`, and takes out the lines that are now whole.
fn take_lines(held: &mut Vec<u8>, more: &[u8]) -> Vec<u8> {
    let whole = match memchr::memrchr2(b'\n', b'\r', more) {
        Some(end) => end + 1,
        None if held.len() >= MAX_PARTIAL_LINE_LEN => {
            more.iter().rposition(u8::is_ascii_whitespace).unwrap_or(more.len())
        }
        None => {
            held.extend_from_slice(more);
            return Vec::new();
        }
    };
    held.extend_from_slice(&more[..whole]);
    std::mem::replace(held, more[whole..].to_vec())
}

/// A reader that has gone away is no reason to stop judging.
async fn pass_on(bytes: &[u8], masker: &mut StreamMasker<'_>, to: &mut (impl AsyncWrite + Unpin)) {
    let mut masked = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        masked.extend_from_slice(masker.mask(chunk.valid()).as_bytes());
        masked.extend_from_slice(chunk.invalid());
    }
    let _ = to.write_all(&masked).await;
    let _ = to.flush().await;
}

/// Ends flakeward, when it was told to stop and its output is still not being read. Nothing more could be printed,
/// and the evidence already says that the command did not finish.
async fn give_up_on_a_stalled_reader(signals: &mut Signals) {
    if !signals.asked_to_stop() {
        signals.request_to_stop().await;
    }
    tokio::time::sleep(2 * GRACE).await;
    std::process::exit(1);
}
