//! `flakeward quarantine`

mod add;
mod change;
mod check;
mod list;

use std::process::ExitCode;

use anyhow::Result;
use jiff::civil::Date;

use super::run_args::Now;
use crate::admin::quarantine::Expiry;
use crate::calendar::utc_date;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a test, for the ways in which it last failed
    Add(add::Args),
    /// Show the entries and, with a history, how their tests have fared
    List(list::Args),
    /// Take a test off the list
    #[command(visible_alias = "remove")]
    Release(change::Selection),
    /// Give a test's entries a new date
    Renew(change::Renewal),
    /// Report every fault in the list, and every dated marker in test source that has passed
    Check(check::Args),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Add(args) => args.run().await?,
            Self::List(args) => args.run().await?,
            Self::Release(selection) => selection.remove()?,
            Self::Renew(renewal) => renewal.run().await?,
            Self::Check(args) => return args.run(),
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
struct ExpiryArgs {
    /// The last day on which the entry holds, in UTC [default: the policy's term, 14 days]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = parse_date, help_heading = None)]
    expires: Option<Date>,
    #[command(flatten)]
    now: Now,
}

impl ExpiryArgs {
    fn get(&self) -> Expiry {
        Expiry { date: self.expires, today: utc_date(self.now.get()) }
    }
}

fn parse_date(text: &str) -> Result<Date, &'static str> {
    text.trim().parse().map_err(|_| "write it as YYYY-MM-DD")
}
