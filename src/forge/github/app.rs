//! Signs in as a GitHub App.

use anyhow::{Context, Result};
use octocrab::Octocrab;
use reqwest::Url;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::NAME;
use crate::http::{ServiceError, Timing};

/// An App, as it is installed on one repository.
pub struct Installation {
    app: Octocrab,
    installed: Octocrab,
    about: String,
}

impl Installation {
    pub fn new(api: &Url, id: u64, private_key_pem: Vec<u8>, installation: u64, timing: Timing) -> Result<Self> {
        let http = crate::http::client().redirect(reqwest::redirect::Policy::none()).timeout(timing.timeout).build()?;
        let app = Octocrab::builder()
            .base_uri(api.as_str())?
            .upload_uri(api.as_str())?
            .app_from_rsa_pem(id.into(), private_key_pem)
            .ok();
        let app = app.context("the App's private key is not an RSA key in PEM form")?.build_with_reqwest(http)?;
        let about = format!("{}/app", api.as_str().trim_end_matches('/'));
        Ok(Self { installed: app.installation(installation.into())?, app, about })
    }

    /// One that lasts through a slow git command.
    pub async fn token(&self) -> Result<String, ServiceError> {
        let token = self.installed.installation_token_with_buffer(jiff::SignedDuration::from_mins(10)).await;
        Ok(token.map_err(forge_error)?.expose_secret().into())
    }

    pub async fn login(&self) -> Result<String> {
        let app: Value = self.app.get(&self.about, None::<&()>).await.map_err(forge_error)?;
        Ok(format!("{}[bot]", app["slug"].as_str().context("GitHub did not name the App")?))
    }
}

fn forge_error(error: octocrab::Error) -> ServiceError {
    match error {
        octocrab::Error::GitHub { source, .. } if source.status_code.is_client_error() => {
            ServiceError::Refused { service: NAME, status: source.status_code, message: source.message }
        }
        error => ServiceError::down(NAME, error.into()),
    }
}
