//! The command line: one file a command, and one for each group of flags that commands share.

mod backfill;
mod copy_history;
mod doctor;
mod explain;
mod fix;
mod gate;
mod github;
mod gitlab;
mod golden;
mod ingest;
mod init;
mod inputs;
mod job;
mod matching;
mod mcp;
mod model;
mod output;
mod places;
mod prune;
mod quarantine;
mod questions;
mod replay;
mod run;
mod run_args;
#[cfg_attr(not(feature = "server"), path = "no_server.rs")]
mod serve;
mod stress;
mod suite_args;
mod token;
mod triage;
mod upload;
mod worker;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tracing::level_filters::LevelFilter;

use crate::judgement::Status;
use crate::mask::Masker;
use crate::render::escape;

/// Tells flaky tests from real failures, and never turns a real failure green.
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = "Exit status: 0 green, 1 red, 2 could not judge.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How much to log on standard error: off, error, warn, info or debug
    #[arg(long, global = true, env = "FLAKEWARD_LOG_LEVEL", default_value = "warn", value_name = "LEVEL")]
    log_level: LevelFilter,
}

#[derive(Subcommand)]
enum Command {
    /// Run the tests and judge them. With --confirm, settle each failure by experiment
    Run(Box<run::Args>),
    /// Explain a red job: what each message means, and what to do
    Red,
    /// Record a run, group its failures by cause and decide what happens to each
    Triage(triage::Args),
    /// Record a run without judging it
    Ingest(ingest::Args),
    /// Judge a run by the quarantine list alone, with no history or model
    Gate(gate::Args),
    /// Edit, show and check the quarantine list
    #[command(subcommand)]
    Quarantine(quarantine::Command),
    /// Show the evidence about a failed test, and the rule that decides it
    Explain(explain::Args),
    /// Say whether a pasted failure is new
    Match(matching::Args),
    #[command(flatten)]
    Question(questions::Question),
    /// Repeat the tests to find flakes, and the conditions that bring them out
    Stress(stress::Args),
    /// Have an agent fix a flaky test, and keep the patch only if it is proven
    Fix(Box<fix::Args>),
    /// Try a policy on the stored history
    Replay(replay::Args),
    /// Fill the history from a folder of old runs
    Backfill(backfill::Args),
    /// Delete old runs from the history
    Prune(prune::Args),
    /// Serve the dashboard, the API and the forges' webhooks
    Serve(serve::Args),
    /// Do the jobs of servers that share a PostgreSQL database
    Worker(serve::WorkerArgs),
    /// Make, list and revoke a server's tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Send a run to a server, from any CI
    Upload(upload::Args),
    /// Copy a SQLite history into PostgreSQL
    CopyHistory(copy_history::Args),
    /// Label failures, and measure and calibrate the classifier on them
    #[command(subcommand)]
    Golden(golden::Command),
    /// Set a repository on GitHub or GitLab up: write the settings, an empty list and the pipelines
    Init(init::Args),
    /// The worker that runs in GitHub Actions
    #[command(subcommand)]
    Github(github::Command),
    /// The worker that runs in GitLab CI
    #[command(subcommand)]
    Gitlab(gitlab::Command),
    /// Answer a coding agent's questions about the history, by the Model Context Protocol
    Mcp(mcp::Args),
    /// Check the whole set-up, and name the next step for whatever is wrong
    Doctor(doctor::Args),
    /// Print a script that completes flakeward's commands in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    #[command(name = crate::trial::CLEAN_UP_COMMAND, hide = true)]
    CleanUpTrial { git_folder: std::path::PathBuf },
    #[command(name = crate::stress::SPIN_COMMAND, hide = true)]
    Spin,
}

impl Command {
    async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Triage(args) => args.run().await,
            Self::Ingest(args) => args.run().await,
            Self::Gate(args) => args.run(),
            Self::Run(args) => args.run().await,
            Self::Quarantine(command) => command.run().await,
            Self::Explain(args) => args.run().await,
            Self::Match(args) => args.run().await,
            Self::Question(question) => question.run().await,
            Self::Stress(args) => args.run().await,
            Self::Fix(args) => args.run().await,
            Self::Replay(args) => args.run().await,
            Self::Backfill(args) => args.run().await,
            Self::Prune(args) => args.run().await,
            Self::Serve(args) => args.run().await,
            Self::Worker(args) => args.run().await,
            Self::Token(command) => command.run().await,
            Self::Upload(args) => args.run().await,
            Self::CopyHistory(args) => args.run().await,
            Self::Golden(command) => command.run().await,
            Self::Init(args) => args.run(),
            Self::Github(command) => command.run().await,
            Self::Gitlab(command) => command.run().await,
            Self::Mcp(args) => args.run().await,
            Self::Doctor(args) => args.run().await,
            Self::Red => output::print(include_str!("../../docs/red.md")).map(|()| ExitCode::SUCCESS),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut definition(), "flakeward", &mut script);
                output::print(&String::from_utf8(script)?).map(|()| ExitCode::SUCCESS)
            }
            Self::Spin => {
                crate::stress::spin();
                Ok(ExitCode::SUCCESS)
            }
            Self::CleanUpTrial { git_folder } => {
                crate::trial::clean_up_when_abandoned(&git_folder).map(|()| ExitCode::SUCCESS)
            }
        }
    }
}

/// Every command and flag.
pub fn definition() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.log_level);
    let run = || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(cli.command.run());
    // A fault in flakeward is a run that could not be judged, like any other error.
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => report_error(&error),
        Err(_) => anstream::eprintln!("error: this is a fault in flakeward; the run was not judged"),
    }
    Status::CouldNotJudge.into()
}

fn report_error(error: &anyhow::Error) {
    anstream::eprintln!("error: {}", escape::printable(&Masker::from_env().mask(&format!("{error:#}"))));
}

/// Only flakeward's own events are logged: its libraries' may hold unmasked text.
fn start_logging(level: LevelFilter) {
    use tracing_subscriber::prelude::*;
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).without_time().with_target(false);
    let own = tracing_subscriber::filter::Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry().with(layer).with(own).init();
}
