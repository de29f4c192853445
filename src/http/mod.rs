//! Calls to other services.

mod error;
mod rest;

pub use error::{ServiceError, Unconfirmed, optional, refusal};
pub use rest::{MAX_PAGES, Reply, Rest, Service, Timing, address, token};

/// TLS needs its cryptography chosen before the first client is built.
pub fn client() -> reqwest::ClientBuilder {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is far quicker to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // After a redirect, the address that was left may be a signed one.
    reqwest::Client::builder().referer(false).user_agent(concat!("flakeward/", env!("CARGO_PKG_VERSION")))
}
