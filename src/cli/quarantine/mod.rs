//! `flakeward quarantine`

mod add;
mod change;
mod check;
mod file;
mod list;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use jiff::civil::Date;

use super::run_args::Now;
use crate::calendar::{days_after, utc_date};
use crate::project::Project;
use crate::quarantine::MAX_DAYS_AHEAD;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a test, for the ways in which a report shows it failing
    Add(add::Args),
    /// Show the entries and, with a history, how their tests have fared
    List(list::Args),
    /// Take a test off the list
    Remove(change::Selection),
    /// Give a test's entries a new date
    Renew(change::Renewal),
    /// Report every fault in the list, and every dated marker in test source that has passed
    Check(check::Args),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Add(args) => args.run()?,
            Self::List(args) => args.run().await?,
            Self::Remove(selection) => selection.remove()?,
            Self::Renew(renewal) => renewal.run()?,
            Self::Check(args) => return args.run(),
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
struct Expiry {
    /// The last day on which the entry holds, in UTC [default: the policy's term, 14 days]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = parse_date, help_heading = None)]
    expires: Option<Date>,
    #[command(flatten)]
    now: Now,
}

impl Expiry {
    fn date(&self, project: &Project) -> Result<Date> {
        let today = utc_date(self.now.get());
        let date = self.expires.unwrap_or(days_after(today, project.policy.quarantine.days.into()));
        let latest = days_after(today, MAX_DAYS_AHEAD);
        ensure!((today..=latest).contains(&date), "--expires {date}: choose a day from {today} to {latest}");
        Ok(date)
    }
}

fn parse_date(text: &str) -> Result<Date, &'static str> {
    text.trim().parse().map_err(|_| "write it as YYYY-MM-DD")
}
