//! From a bearer token or a cookie to what its holder may do.

use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{header, read_cookie};
use crate::store::{Grant, Store};

const MIN_TOKEN_LEN: usize = 16;
pub const SESSION_COOKIE: &str = "flakeward_session";
pub const SESSION_LASTS: SignedDuration = SignedDuration::from_hours(14 * 24);

/// A secret from the environment.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// The value of the variable `name`.
    pub fn new(name: &str, token: &str) -> Result<Self> {
        let token = token.trim();
        ensure!(
            token.len() >= MIN_TOKEN_LEN && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "{name} needs {MIN_TOKEN_LEN} or more ASCII characters and no space: try `openssl rand -hex 32`"
        );
        Ok(Self(token.into()))
    }

    pub(crate) fn is(&self, given: &str) -> bool {
        Sha256::digest(given.trim()).as_slice().ct_eq(&Sha256::digest(&*self.0)).into()
    }
}

/// `FLAKEWARD_TOKEN`, and the database with the other tokens and the sign-ins.
#[derive(Clone)]
pub struct Tokens {
    pub(super) main: Token,
    pub(super) database: Store,
}

impl Tokens {
    pub async fn grant(&self, token: &str) -> Result<Option<Grant>> {
        match token.trim() {
            token if self.main.is(token) => Ok(Some(Grant::EVERYTHING)),
            token if Grant::could_be_secret(token) => self.database.read().await?.grant_of_token(token).await,
            _ => Ok(None),
        }
    }

    pub(super) async fn grant_of_request(&self, headers: &HeaderMap) -> Result<Option<Grant>> {
        let given = header(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        // A proxy's own login may come in that header, with another scheme.
        if let Some((_, token)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            && let Some(grant) = self.grant(token).await?
        {
            return Ok(Some(grant));
        }
        let Some(secret) = self.session(headers) else { return Ok(None) };
        self.database.read().await?.grant_of_sign_in(&secret, Timestamp::now()).await
    }

    /// Gives the cookie's value.
    pub async fn sign_in(&self, grant: &Grant) -> Result<String> {
        let (cookie, now, mut session) = (Grant::new_secret()?, Timestamp::now(), self.database.write().await?);
        session.add_sign_in(&self.bound(&cookie), grant, now, now + SESSION_LASTS).await?;
        session.commit().await.map(|()| cookie)
    }

    pub async fn sign_out(&self, headers: &HeaderMap) -> Result<()> {
        let Some(secret) = self.session(headers) else { return Ok(()) };
        let mut session = self.database.write().await?;
        session.end_sign_in(&secret).await?;
        session.commit().await
    }

    fn session(&self, headers: &HeaderMap) -> Option<String> {
        read_cookie(headers, SESSION_COOKIE)
            .filter(|cookie| Grant::could_be_secret(cookie))
            .map(|cookie| self.bound(&cookie))
    }

    /// Changing `FLAKEWARD_TOKEN` ends every sign-in.
    fn bound(&self, cookie: &str) -> String {
        signature(self.main.0.as_bytes(), cookie.as_bytes())
    }
}

/// HMAC-SHA256, in hex.
pub fn signature(key: &[u8], message: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_sign_in_ends_with_its_date() {
        let store = Store::open_copy(None).await.unwrap();
        let (mut session, at) = (store.write().await.unwrap(), |second| Timestamp::from_second(second).unwrap());
        session.add_sign_in("a", &Grant::EVERYTHING, at(0), at(100)).await.unwrap();
        assert!(session.grant_of_sign_in("a", at(99)).await.unwrap().is_some());
        assert!(session.grant_of_sign_in("a", at(100)).await.unwrap().is_none());
    }

    #[test]
    fn signs_githubs_published_example() {
        let expected = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert_eq!(signature(b"It's a Secret to Everybody", b"Hello, World!"), expected);
    }
}
