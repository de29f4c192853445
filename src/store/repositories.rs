//! Several repositories in one database. Each has a whole history of its own, so no query can mix two.

use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::sql::{execute, query};
use super::{Backend, Store, schema};

const DEFAULT: &str = "default";
const MAX_NAME_LEN: usize = 200;

/// Such as `acme/shop`, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepositoryName(String);

impl RepositoryName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the history that commands use when no repository is named.
    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }
}

impl Default for RepositoryName {
    fn default() -> Self {
        Self(DEFAULT.into())
    }
}

impl FromStr for RepositoryName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.trim().to_ascii_lowercase();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        let is_segment = |segment: &str| !matches!(segment, "" | "." | "..") && segment.bytes().all(is_plain);
        if name.len() <= MAX_NAME_LEN && name.split('/').all(is_segment) {
            return Ok(Self(name));
        }
        Err(format!("name a repository like acme/shop, in up to {MAX_NAME_LEN} letters, digits and . _ - /"))
    }
}

impl TryFrom<String> for RepositoryName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl std::fmt::Display for RepositoryName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// These are asked of the default history, which lists the others.
impl Store {
    /// The default one first, then by name.
    pub async fn repositories(&self) -> Result<Vec<RepositoryName>> {
        let select = "SELECT name FROM repositories ORDER BY name";
        let names: Vec<String> = query!(self.read().await?, query_scalar, fetch_all, select)?;
        Ok(std::iter::once(DEFAULT.into()).chain(names).map(RepositoryName).collect())
    }

    /// Makes the repository's history on first use.
    pub async fn repository(&self, name: &RepositoryName) -> Result<Self> {
        if name.is_default() {
            return Ok(self.clone());
        }
        let store = match &self.0 {
            Backend::Sqlite(file) => Self::open(&file.path_of(name)).await?,
            Backend::Postgres(first) => {
                let store = Self(Backend::Postgres(first.of(name)));
                schema::migrate(&store).await.with_context(|| format!("cannot open the history of {name}"))?;
                store
            }
        };
        if !self.repositories().await?.contains(name) {
            let mut session = self.write().await?;
            execute!(session, "INSERT INTO repositories VALUES ($1) ON CONFLICT DO NOTHING", &name.0)?;
            session.commit().await?;
        }
        Ok(store)
    }
}
