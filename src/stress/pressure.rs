//! Keeps every core busy while tests run.

use std::convert::Infallible;
use std::io;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use crate::exec::{Process, unattended};

pub const SPIN_COMMAND: &str = "spin";

/// However long a run takes, the machine is loaded no longer than this.
const MAX_TIME: Duration = Duration::from_secs(120);

/// Until it is dropped. Threads would not do: Linux shares the CPU out by session, and the tests have their own.
pub(super) async fn load_every_core() -> io::Result<Infallible> {
    let words = [std::env::current_exe()?.into(), SPIN_COMMAND.into()];
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    try_join_all((0..2 * cores).map(|_| async { unattended::run(Process::new(&words)?, "", MAX_TIME).await })).await?;
    std::future::pending().await
}

/// What each of those processes does, as long as the flakeward that started it lives.
pub fn spin() {
    #[cfg(unix)]
    use std::os::unix::process::parent_id;
    // Its job ends with its parent.
    #[cfg(windows)]
    let parent_id = || 0;
    let (started, parent) = (Instant::now(), parent_id());
    while parent_id() == parent && started.elapsed() < MAX_TIME {}
}
