//! Holds a request to what its token may do.

use axum::extract::{MatchedPath, Request};
use axum::http::{Method, StatusCode};

use crate::server::error::{ApiError, Reply};
use crate::store::{Grant, Permission, RepositoryName};
use crate::text::clip;

const PARAMETER: &str = "repository";

/// Refuses what the token may not do. A request with a token for one repository is left naming that one, once.
pub fn enforce(grant: &Grant, request: &mut Request) -> Reply<()> {
    let refuse = |why: String| Err(ApiError::new(StatusCode::FORBIDDEN, format!("the token {} {why}", grant.name)));
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    if !allows(grant.can, request.method(), route) {
        return refuse(format!("can only {}", grant.can));
    }
    let Some(own) = &grant.repository else { return Ok(()) };
    let pairs = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let (named, others): (Vec<_>, Vec<_>) = pairs.partition(|(name, _)| name == PARAMETER);
    let is_own = |name: &str| name.is_empty() || name.parse::<RepositoryName>().as_ref() == Ok(own);
    let other = named.iter().map(|(_, name)| &**name).find(|name| !is_own(name));
    if let Some(other) = other.or((route == "/metrics").then_some("all of them")) {
        return refuse(format!("is for the repository {own} alone, not for {}", clip(other, 200)));
    }
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(others)
        .append_pair(PARAMETER, own.as_str())
        .finish();
    *request.uri_mut() = format!("{}?{query}", request.uri().path()).parse().map_err(anyhow::Error::from)?;
    Ok(())
}

fn allows(can: Permission, method: &Method, route: &str) -> bool {
    match (can, route) {
        (Permission::All, _) => true,
        (Permission::Upload, _) => matches!(route, "/api/runs" | "/api/runs/{run}" | "/api/known-flakes"),
        (Permission::Read, "/api/match" | "/api/known-flakes" | "/api/questions" | "/search" | "/sign-out") => true,
        (Permission::Read, _) => method.is_safe(),
    }
}
