//! git: the user's working copy, scratch checkouts of it, and a repository on a forge.

mod ancestry;
mod checkout;
mod differences;
mod remote;
mod scratch;
pub mod working_copy;

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

pub use checkout::Checkout;
pub use remote::{Access, Blob, Edits, PushConflict, PushRejected, Remote};
pub use scratch::{ChangedFile, Scratch};

use crate::text::clip;

/// One git command.
struct Git(Command);

impl Git {
    /// As the user would run it.
    fn new(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder);
        Self(command)
    }

    /// Runs no hook, and no variable of the caller's points it elsewhere.
    fn isolated(folder: &Path) -> Self {
        let Self(mut command) = Self::new(folder);
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let off = ["core.fsmonitor", "core.sparseCheckout", "core.splitIndex", "core.untrackedCache", "commit.gpgSign"];
        for setting in off {
            command.args(["-c", &format!("{setting}=false")]);
        }
        command.args(["-c", "core.hooksPath=/dev/null"]);
        Self(command)
    }

    fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    fn text_at(self, commit: &str, path: &str) -> Option<String> {
        Some(crate::text::decode(&self.bytes(&["cat-file", "blob", &format!("{commit}:{path}")], b"").ok()?))
    }

    fn run(self, args: &[&str]) -> Result<String> {
        self.feed(args, "")
    }

    fn feed(self, args: &[&str], input: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, input.as_bytes())?).trim_end().into())
    }

    fn bytes(self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        stdout(args, self.command(args, input)?.output())
    }

    /// For a command that waits on the network.
    async fn bytes_within(self, timeout: Duration, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = tokio::process::Command::from(self.command(args, input)?);
        let finished = tokio::time::timeout(timeout, command.kill_on_drop(true).output()).await;
        stdout(args, finished.map_err(|_| anyhow!("git {} timed out; run this again later", args[0]))?)
    }

    fn command(mut self, args: &[&str], input: &[u8]) -> Result<Command> {
        self.0.args(args).stdin(Stdio::null());
        if !input.is_empty() {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(input).and_then(|()| stdin.rewind())?;
            self.0.stdin(stdin);
        }
        Ok(self.0)
    }
}

/// Git cannot have `flakeward/history` beside a branch called `flakeward`. Once the other prefix is in use, it stays.
fn own_branch(name: &str, branches: &[&str]) -> String {
    let has_moved =
        branches.iter().any(|it| it.starts_with("flakeward-bot/")) && !branches.contains(&"flakeward/history");
    format!("flakeward{}/{name}", if has_moved || branches.contains(&"flakeward") { "-bot" } else { "" })
}

fn stdout(args: &[&str], output: std::io::Result<Output>) -> Result<Vec<u8>> {
    let output = output.context("cannot start git, which this command needs")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git {}: {}", args[0], clip(complaint.trim(), 600));
    Ok(output.stdout)
}
