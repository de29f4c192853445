//! `flakeward mcp`

use std::process::ExitCode;

use anyhow::Result;
use reqwest::Url;

use super::places::WorkspaceArgs;
use crate::calendar::parse_time;
use crate::mcp::{self, Source};
use crate::store::RepositoryName;
use crate::upload::{Server, repository_name};

#[derive(clap::Args)]
#[command(after_help = "The server's token is read from FLAKEWARD_TOKEN.")]
pub struct Args {
    /// Ask this `flakeward serve`, unless --db names a history
    #[arg(long, value_name = "URL", env = "FLAKEWARD_SERVER")]
    server: Option<Url>,
    /// Whose history the server is asked about, such as acme/shop [default: from git's origin, else "default"]
    #[arg(long, value_name = "NAME", env = "FLAKEWARD_REPOSITORY")]
    repository: Option<RepositoryName>,
    /// "Now" for a local history's time windows, such as 2027-01-14T09:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<jiff::Timestamp>,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let workspace = self.workspace.get();
        let source = match self.server.filter(|_| workspace.db.is_none()) {
            Some(url) => {
                Source::Server(Server::new(&url, repository_name(self.repository.as_ref(), &workspace.root)?)?)
            }
            None => Source::Local(workspace),
        };
        mcp::serve(source, self.at).await.map(|()| ExitCode::SUCCESS)
    }
}
