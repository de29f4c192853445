//! A server's tokens beside `FLAKEWARD_TOKEN`.

use anyhow::{Result, ensure};
use jiff::Timestamp;

use crate::store::{Grant, Store};
use crate::workspace::Workspace;

const MAX_NAME_LEN: usize = 100;

/// Gives the token, of which only a hash is kept.
pub async fn add(workspace: &Workspace, grant: &Grant) -> Result<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/@".contains(&byte);
    ensure!(
        (1..=MAX_NAME_LEN).contains(&grant.name.len()) && grant.name.bytes().all(is_plain),
        "name a token like shop-ci, in up to {MAX_NAME_LEN} letters, digits and . _ - / @"
    );
    let secret = Grant::new_secret()?;
    let add = async |store: &Store| {
        let mut session = store.write().await?;
        let is_new = session.add_token(grant, &secret, Timestamp::now()).await?;
        ensure!(is_new, "there is a token named {} already: revoke it first, or choose another name", grant.name);
        session.commit().await
    };
    workspace.with_history(add).await.map(|()| secret)
}

pub async fn revoke(workspace: &Workspace, name: &str) -> Result<()> {
    let revoke = async |store: &Store| {
        let mut session = store.write().await?;
        ensure!(
            session.revoke_token(name).await?,
            "there is no token named {name}: `flakeward token list` has them all"
        );
        session.commit().await
    };
    workspace.with_history(revoke).await
}

pub async fn list(workspace: &Workspace) -> Result<Vec<(Grant, Timestamp)>> {
    workspace.read_history(async |store| store.read().await?.tokens().await).await
}
