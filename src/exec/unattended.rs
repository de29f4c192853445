//! Runs a command unattended, and leaves nothing of it running.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;

use super::{Exit, Process};
use crate::mask::Masker;
use crate::text::{clip, decode};

const TAIL_BYTES: u64 = 64 * 1024;
const TAIL_LINES: usize = 30;
const MAX_LINE_LEN: usize = 300;

pub struct Ended {
    /// `None` when it ran out of time.
    pub exit: Option<Exit>,
    /// Standard output and standard error. A file, as a pipe would stay open in any daemon that the command starts.
    output: File,
}

/// Whether it ends, times out, or this future is dropped, the command's whole process group ends too.
pub async fn run(process: Process, input: &str, timeout: Duration) -> io::Result<Ended> {
    run_noted(process, input, timeout, |_| Ok(())).await
}

/// Like [`run`], and tells `note` the id of the process group, for [`end_group`].
pub async fn run_noted(
    process: Process,
    input: &str,
    timeout: Duration,
    note: impl FnOnce(u32) -> io::Result<()>,
) -> io::Result<Ended> {
    let (mut stdin, output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut command = process.into_command();
    command.stdin(Stdio::from(stdin)).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let mut group = Group::spawn(command)?;
    group.leader.id().map(note).transpose()?;
    // A job's own wait lasts until any daemon in it has ended too.
    #[cfg(windows)]
    let leader = group.leader.inner_mut();
    #[cfg(unix)]
    let leader = &mut group.leader;
    let status = tokio::time::timeout(timeout, leader.wait()).await.ok().transpose()?;
    Ok(Ended { exit: status.map(Exit::from), output })
}

/// Starts a process that outlives flakeward, even when flakeward's whole process group is killed.
pub fn start_detached(process: Process) -> io::Result<Detached> {
    let mut command = process.into_command();
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP, so that Ctrl-C does not reach it.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x8 | 0x200);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Detached)
}

/// Dropping it ends the process.
pub struct Detached(std::process::Child);

impl Drop for Detached {
    fn drop(&mut self) {
        // These fail only when it has ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Kills a command that a flakeward, now dead, left running.
pub fn end_group(id: u32) {
    #[cfg(unix)]
    if let Some(id) = id.try_into().ok().filter(|&id| id > 1).and_then(rustix::process::Pid::from_raw) {
        let _ = rustix::process::kill_process_group(id, rustix::process::Signal::KILL);
    }
    // Its job has ended with that flakeward, and the id may be another process's by now.
    #[cfg(windows)]
    let _ = id;
}

impl Ended {
    pub fn output(&self) -> io::Result<&File> {
        (&self.output).rewind()?;
        Ok(&self.output)
    }

    /// The last lines of the output, masked.
    pub fn tail(&self, masker: &Masker) -> io::Result<String> {
        let start = self.output.metadata()?.len().saturating_sub(TAIL_BYTES);
        let (mut file, mut bytes) = (&self.output, Vec::new());
        file.seek(SeekFrom::Start(start))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        let text = masker.mask(&decode(&strip_ansi_escapes::strip(bytes)));
        // A line that was cut may hold half a secret, which the masker does not know.
        Ok(text.lines().skip(usize::from(start > 0)).tail(TAIL_LINES).map(|line| clip(line, MAX_LINE_LEN)).join("\n"))
    }
}

struct Group {
    leader: Box<dyn process_wrap::tokio::ChildWrapper>,
    #[cfg(unix)]
    id: Option<rustix::process::Pid>,
}

#[cfg(unix)]
impl Group {
    fn spawn(command: Command) -> io::Result<Self> {
        use process_wrap::tokio::{CommandWrap, ProcessSession};
        // In a mere background group, a command that touches the terminal is stopped. In a session it has none.
        let leader =
            CommandWrap::from(tokio::process::Command::from(command)).wrap(ProcessSession).spawn()?.into_inner();
        let id = leader.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?));
        Ok(Self { leader, id })
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        use rustix::process::{Signal, kill_process_group};
        /// How long a command that is told to stop has for its own clean-up.
        const GRACE: Duration = Duration::from_secs(3);

        // A signal fails only when the group is empty already.
        let Some(id) = self.id.filter(|&id| kill_process_group(id, Signal::TERM).is_ok()) else { return };
        let told = std::time::Instant::now();
        while matches!(self.leader.try_wait(), Ok(None)) && told.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = kill_process_group(id, Signal::KILL);
    }
}

#[cfg(windows)]
impl Group {
    /// A job holds every descendant, even one whose parent has ended, and ends them when flakeward does.
    fn spawn(command: Command) -> io::Result<Self> {
        use process_wrap::tokio::{CommandWrap, JobObject, KillOnDrop};
        let mut command = CommandWrap::from(tokio::process::Command::from(command));
        Ok(Self { leader: command.wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }
}
