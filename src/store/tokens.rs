//! A server's tokens and sign-ins. They are asked of the default history, which keeps only their hashes.

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::columns::time;
use super::sql::{execute, query};
use super::{RepositoryName, Session};

/// Lets scanners for secrets know a token, and lets the server refuse anything else without asking the database.
const PREFIX: &str = "flakeward_";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Permission {
    /// Upload runs, and wait for their results
    Upload,
    /// Read the dashboard and the API
    Read,
    /// Those, and label, quarantine and accept
    All,
}

/// What the holder of a token may do.
#[derive(Debug, Clone, Serialize)]
pub struct Grant {
    /// Empty for `FLAKEWARD_TOKEN`.
    pub name: String,
    pub can: Permission,
    /// `None` for every one.
    pub repository: Option<RepositoryName>,
}

impl Grant {
    pub const EVERYTHING: Self = Self { name: String::new(), can: Permission::All, repository: None };

    pub fn covers(&self, repository: &RepositoryName) -> bool {
        self.repository.as_ref().is_none_or(|own| own == repository)
    }

    /// 256 random bits, as text.
    pub fn new_secret() -> Result<String> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
        Ok(format!("{PREFIX}{}", hex::encode(bytes)))
    }

    pub fn could_be_secret(text: &str) -> bool {
        text.starts_with(PREFIX)
    }
}

fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

fn grant_of((name, can, repository): (String, String, Option<String>)) -> Result<Grant> {
    let repository = repository.map(RepositoryName::try_from).transpose().map_err(anyhow::Error::msg)?;
    Ok(Grant { name, can: can.parse()?, repository })
}

impl Session {
    /// False if the name is taken.
    pub async fn add_token(&mut self, grant: &Grant, secret: &str, at: Timestamp) -> Result<bool> {
        let insert = "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let (digest, can) = (digest(secret), grant.can.to_string());
        let repository = grant.repository.as_ref().map(RepositoryName::as_str);
        Ok(execute!(self, insert, &grant.name, &digest, &can, repository, at)? > 0)
    }

    /// Also ends its sign-ins. False if there is none of this name.
    pub async fn revoke_token(&mut self, name: &str) -> Result<bool> {
        Ok(execute!(self, "DELETE FROM tokens WHERE name = $1", name)? > 0)
    }

    /// Each with the time that it was made, by name.
    pub async fn tokens(&mut self) -> Result<Vec<(Grant, Timestamp)>> {
        let rows =
            query!(self, query_as, fetch_all, "SELECT name, permission, repository, at FROM tokens ORDER BY name")?;
        rows.into_iter()
            .map(|(name, can, repository, at)| Ok((grant_of((name, can, repository))?, time(at)?)))
            .collect()
    }

    pub async fn grant_of_token(&mut self, secret: &str) -> Result<Option<Grant>> {
        let select = "SELECT name, permission, repository FROM tokens WHERE digest = $1";
        query!(self, query_as, fetch_optional, select, &digest(secret))?.map(grant_of).transpose()
    }

    pub async fn add_sign_in(&mut self, secret: &str, grant: &Grant, now: Timestamp, ends: Timestamp) -> Result<()> {
        execute!(self, "DELETE FROM sign_ins WHERE ends <= $1", now)?;
        let token = Some(grant.name.as_str()).filter(|name| !name.is_empty());
        Ok(execute!(self, "INSERT INTO sign_ins VALUES ($1, $2, $3)", &digest(secret), token, ends).map(drop)?)
    }

    pub async fn end_sign_in(&mut self, secret: &str) -> Result<()> {
        Ok(execute!(self, "DELETE FROM sign_ins WHERE digest = $1", &digest(secret)).map(drop)?)
    }

    pub async fn grant_of_sign_in(&mut self, secret: &str, now: Timestamp) -> Result<Option<Grant>> {
        let select = "SELECT coalesce(token, ''), CASE WHEN token IS NULL THEN 'all' ELSE permission END, repository
                      FROM sign_ins s LEFT JOIN tokens ON name = token WHERE s.digest = $1 AND ends > $2";
        query!(self, query_as, fetch_optional, select, &digest(secret), now)?.map(grant_of).transpose()
    }
}
