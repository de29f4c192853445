//! The flags that say how to run the tests unattended.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::stress::{Condition, Kind, SuiteOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Running the tests")]
pub struct SuiteArgs {
    /// Where the command writes its reports: a file, folder or quoted glob. Repeat it for several
    #[arg(long, value_name = "GLOB", required = true, num_args = 1..)]
    reports: Vec<PathBuf>,
    /// The longest that one run may take
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
    timeout: Duration,
    /// Run under this condition, and try no other: tz=ZONE, locale=NAME, cpu, twice, concurrent, order=SEED, hash=SEED or random=SEED
    #[arg(long, value_name = "CONDITION")]
    pub under: Option<Condition>,
    /// What experiments may vary [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true, conflicts_with = "under")]
    vary: Vec<Kind>,
    /// Make no experiments
    #[arg(long, conflicts_with = "vary")]
    no_experiments: bool,
    /// How many runs each condition gets before it is dropped or followed up [default: from 2 to 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub trials: Option<u32>,
    /// The test command
    #[arg(last = true, required = true, help_heading = None)]
    command: Vec<OsString>,
}

impl SuiteArgs {
    pub fn get(self) -> SuiteOptions {
        let Self { reports, timeout, under, vary, no_experiments, trials, command } = self;
        let kinds = if vary.is_empty() && !no_experiments { Kind::ALL.into() } else { vary };
        SuiteOptions { command, reports, timeout, under, kinds, trials }
    }
}

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_lowercase();
    let spelled = if text.parse::<f64>().is_ok() { text + "s" } else { text };
    let time = spelled.parse::<jiff::SignedDuration>().ok().filter(|time| time.is_positive());
    time.map(|time| time.unsigned_abs()).ok_or("write it as 90s, 20m or 1h30m")
}
