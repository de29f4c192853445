//! Starts a server, or a worker for servers' jobs.

use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::net::{TcpListener, lookup_host};

use super::{Access, App, Options, Token, run};
use crate::ci::variable;

pub async fn serve(options: Options, listen: &str, requests_a_minute: NonZeroU32) -> Result<()> {
    let wrong = || format!("--listen {listen}: write it as 127.0.0.1:7878");
    let address = lookup_host(listen).await.with_context(wrong)?.next().with_context(wrong)?;
    let token = variable("FLAKEWARD_TOKEN").map(|token| Token::new("FLAKEWARD_TOKEN", &token)).transpose()?;
    let is_open = token.is_none();
    let access = Access::new(token, address, requests_a_minute)?;
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address} (--listen names another)"))?;
    ensure!(
        options.workspace.db_url().is_some() || options.jobs > 0,
        "with --jobs 0 nothing would judge a SQLite history's uploads"
    );
    let app = open(options).await?;
    ensure!(
        !is_open || app.database.read().await?.tokens().await?.is_empty(),
        "this database has tokens, and without FLAKEWARD_TOKEN nobody would be asked for one: set it, or revoke them"
    );
    anstream::eprintln!("Listening on http://{}", listener.local_addr()?);
    run(app, Some((listener, access))).await
}

pub async fn work(options: Options) -> Result<()> {
    ensure!(options.jobs > 0, "a worker needs --jobs 1 or more");
    ensure!(
        options.workspace.db_url().is_some(),
        "workers share PostgreSQL (--db postgres://…); on SQLite `serve` does the jobs"
    );
    let app = open(options).await?;
    anstream::eprintln!("Waiting for jobs");
    run(app, None).await
}

async fn open(options: Options) -> Result<Arc<App>> {
    let Options { workspace, checkouts, .. } = &options;
    ensure!(workspace.history_of.is_none(), "a server has every repository in the database: leave --history-of out");
    if let Some(folder) = checkouts {
        ensure!(folder.is_dir(), "--checkouts {}: no such folder", folder.display());
    }
    workspace.project()?;
    App::new(workspace.open_database().await?, options).await
}
