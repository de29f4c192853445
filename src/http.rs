//! The start of every HTTP client.

/// TLS needs its cryptography chosen before the first client is built.
pub fn client() -> reqwest::ClientBuilder {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is far quicker to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("flakeward/", env!("CARGO_PKG_VERSION")))
}
