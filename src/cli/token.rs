//! `flakeward token`

use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::output::{Output, print};
use super::places::DbArgs;
use crate::admin::tokens;
use crate::calendar::utc_date;
use crate::render::Page;
use crate::store::{Grant, Permission, RepositoryName};
use crate::workspace::{Workspace, find_root};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token and print it, once. A running server accepts it at once
    Add {
        /// What to know it by, such as shop-ci
        name: String,
        /// What it may do
        #[arg(long, value_enum, value_name = "WHAT", ignore_case = true)]
        can: Permission,
        /// The one repository that it is for [default: all]
        #[arg(long, value_name = "NAME")]
        repository: Option<RepositoryName>,
        #[command(flatten)]
        database: Database,
    },
    /// Show the tokens' names, and what each may do
    List {
        #[command(flatten)]
        database: Database,
        #[command(flatten)]
        output: Output,
    },
    /// End a token, and every sign-in that was made with it
    Revoke {
        name: String,
        #[command(flatten)]
        database: Database,
    },
}

#[derive(clap::Args)]
#[command(mut_arg("history_of", |flag| flag.hide(true)))]
pub struct Database {
    #[command(flatten)]
    db: DbArgs,
}

impl Database {
    fn get(self) -> Result<Workspace> {
        anyhow::ensure!(self.db.history_of.is_none(), "tokens belong to the whole database: --repository narrows one");
        Ok(self.db.of(Workspace { root: find_root(), ..Workspace::default() }))
    }
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Add { name, can, repository, database } => {
                let grant = Grant { name: name.trim().to_lowercase(), can, repository };
                print(&format!("{}\n", tokens::add(&database.get()?, &grant).await?))?;
            }
            Self::Revoke { name, database } => {
                tokens::revoke(&database.get()?, &name.trim().to_lowercase()).await?;
                print("Revoked.\n")?;
            }
            Self::List { database, output } => {
                let tokens = tokens::list(&database.get()?).await?;
                let rows = tokens.iter().map(|(Grant { name, can, repository }, made)| {
                    let repository = repository.as_ref().map_or("all".into(), ToString::to_string);
                    [name.clone(), can.to_string(), repository, utc_date(*made).to_string()]
                });
                let none = tokens.is_empty().then(|| "There is no token but FLAKEWARD_TOKEN.".into());
                let json = json!({ "tokens": tokens.iter().map(|(grant, _)| grant).collect_vec() });
                output.answer(&json, |_| {
                    Page::default().sentences(none).table(["name", "can", "repository", "made"], rows, usize::MAX)
                })?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
