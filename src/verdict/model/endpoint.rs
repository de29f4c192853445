//! Which server is asked, and with what key.

use async_openai::Client;
use async_openai::config::{AzureConfig, Config, OPENAI_API_BASE, OpenAIConfig};
use reqwest::Url;
use reqwest::redirect::Policy;
use serde_json::Value;

use super::transport::{self, ModelError};

pub struct Endpoint {
    client: Client<Box<dyn Config>>,
    /// Without any user name or password.
    pub address: String,
    pub key_variable: &'static str,
    key: String,
}

impl Endpoint {
    /// The error says what to set. It never holds a variable's value.
    pub fn from_env(model: &str) -> Result<Self, String> {
        let (base_variable, key_variable) = match (variable("OPENAI_BASE_URL"), variable("AZURE_OPENAI_ENDPOINT")) {
            (None, Some(_)) => ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
            _ => ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
        };
        let is_azure = base_variable == "AZURE_OPENAI_ENDPOINT";
        let base = variable(base_variable).unwrap_or_else(|| OPENAI_API_BASE.into());
        let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
        let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
        let url = url.ok_or(format!("{base_variable} must be an http:// or https:// address with no query"))?;
        let key = header(key_variable)?;
        if key.is_empty() && (is_azure || base == OPENAI_API_BASE) {
            return Err(format!("{key_variable} is not set"));
        }
        if variable(base_variable).is_none() && !looks_like_openais(&key) {
            return Err(format!(
                "{key_variable} does not look like OpenAI's, so it is not sent there: set {base_variable} to its \
                 provider's address (on GitHub, the variable FLAKEWARD_{base_variable})"
            ));
        }

        let resource = base.trim_end_matches("/v1").trim_end_matches("/openai");
        let config: Box<dyn Config> = match variable("OPENAI_API_VERSION").filter(|_| is_azure) {
            Some(version) => Box::new(
                AzureConfig::new()
                    .with_api_base(resource)
                    .with_api_version(version)
                    .with_deployment_id(model)
                    .with_api_key(&key),
            ),
            None => Box::new(
                OpenAIConfig::new()
                    .with_api_base(if is_azure { format!("{resource}/openai/v1") } else { base.to_owned() })
                    .with_api_key(&key)
                    .with_org_id(header("OPENAI_ORG_ID")?)
                    .with_project_id(header("OPENAI_PROJECT_ID")?),
            ),
        };

        // Failing only means that a provider is installed already.
        // A redirect would take the evidence, and Azure's key header, to a host that nobody named.
        let http = crate::http::client().redirect(Policy::none()).build();
        let http = http.map_err(|error| format!("no HTTP client: {:#}", anyhow::Error::from(error)))?;
        let client = Client::build(http.clone(), config)
            .with_http_service(tower::service_fn(move |request| transport::exchange(http.clone(), request)));
        let address = url.origin().ascii_serialization() + url.path().trim_end_matches('/');
        Ok(Self { client, address, key_variable, key })
    }

    pub async fn complete(&self, request: &Value) -> Result<Value, ModelError> {
        Ok(self.client.chat().create_byot(request).await?)
    }

    /// Servers repeat a key that they reject. One too short to be a secret would blot out ordinary words.
    pub fn without_key(&self, text: &str) -> String {
        if self.key.len() < 8 { text.to_owned() } else { text.replace(&self.key, crate::mask::MASK) }
    }
}

/// Other providers' keys start with `sk-` too. OpenAI's older ones have its name in them, in Base64.
fn looks_like_openais(key: &str) -> bool {
    key.starts_with("sk-proj-") || key.starts_with("sk-svcacct-") || key.starts_with("sk-") && key.contains("T3BlbkFJ")
}

/// CI systems pass a missing secret as an empty variable, and pasted ones often end in a newline.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn header(name: &str) -> Result<String, String> {
    let value = variable(name).unwrap_or_default();
    let is_valid = value.bytes().all(|byte| byte.is_ascii_graphic());
    is_valid.then_some(value).ok_or(format!("{name} holds a space or a character that cannot be sent"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn another_providers_key_is_not_taken_for_openais() {
        let keys = ["sk-proj-x", "sk-svcacct-x", "sk-ant-x", "sk-or-v1-x", "sk-0123abcd", "0123abcd"];
        assert_eq!(keys.map(super::looks_like_openais), [true, true, false, false, false, false]);
    }
}
