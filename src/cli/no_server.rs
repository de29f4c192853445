//! `flakeward serve` and `flakeward worker`, in a build without the server.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

pub type WorkerArgs = Args;

#[derive(clap::Args)]
#[command(after_help = "This build has no server.")]
pub struct Args {
    #[arg(hide = true, allow_hyphen_values = true, trailing_var_arg = true)]
    ignored: Vec<OsString>,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        bail!("this flakeward was built without the server: build it again without --no-default-features")
    }
}
