//! Accounts, and what each may do.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Client;
use crate::http::optional;

const DEVELOPER: u8 = 30;
const MAINTAINER: u8 = 40;

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub id: u64,
    pub username: String,
    /// Given only where one account is asked for.
    #[serde(default)]
    bot: bool,
}

#[derive(Deserialize)]
struct Member {
    access_level: u8,
    state: String,
}

#[derive(Deserialize)]
struct AccessToken {
    scopes: Vec<String>,
    expires_at: Option<String>,
}

#[derive(Deserialize)]
struct Branch {
    protected: bool,
    developers_can_merge: bool,
}

impl Client {
    /// The account that writes appear under.
    pub async fn user(&self) -> Result<&User> {
        self.user.get_or_try_init(|| self.rest.get("/user")).await
    }

    /// `None` also for a group.
    pub async fn user_named(&self, username: &str) -> Result<Option<User>> {
        Ok(self.rest.query::<Vec<User>>("/users", &[("username", username)]).await?.pop())
    }

    /// Or more, directly or through a group.
    pub async fn is_developer(&self, user: &User) -> Result<bool> {
        Ok(self.access_level(user).await? >= DEVELOPER)
    }

    async fn access_level(&self, user: &User) -> Result<u8> {
        let member = optional(self.rest.get::<Member>(&format!("members/all/{}", user.id)).await)?;
        Ok(member.filter(|member| member.state == "active").map_or(0, |member| member.access_level))
    }

    /// Says whose the token is, or what it lacks. Nothing is written.
    pub async fn examine(&self) -> Result<String> {
        let (user, project) = (self.user().await?, self.project().await?.repository()?);
        let AccessToken { scopes, expires_at } = self.rest.get("/personal_access_tokens/self").await?;
        ensure!(scopes.iter().any(|scope| scope == "api"), "GITLAB_TOKEN lacks the `api` scope");
        let (level, name) = (self.access_level(user).await?, &user.username);
        ensure!(level >= DEVELOPER, "{name} needs the Developer role or more in {}", project.name);
        let route = format!("repository/branches/{}", project.default_branch);
        let may_merge = level >= MAINTAINER
            || optional(self.rest.get::<Branch>(&route).await)?
                .is_none_or(|it| !it.protected || it.developers_can_merge);
        ensure!(
            may_merge,
            "{name} needs the Maintainer role to set a status on the protected branch {}",
            project.default_branch
        );
        let until = expires_at.map(|day| format!(", until {day}")).unwrap_or_default();
        Ok(format!("{name} can work in {}{until}", project.name))
    }

    /// Whether flakeward may have written what `author` wrote. Anyone can type a marker, choose a name, or make a bot
    /// in a project of their own, and each new access token is a new bot.
    pub async fn is_own(&self, author: &User) -> Result<bool> {
        if author.id == self.user().await?.id {
            return Ok(true);
        }
        let is_bot = optional(self.rest.get::<User>(&format!("/users/{}", author.id)).await)?.is_some_and(|it| it.bot);
        let is_the_projects = author.username.starts_with(&format!("project_{}_bot", self.project().await?.id));
        Ok(is_bot && (is_the_projects || self.is_developer(author).await?))
    }
}
