//! Keeps other sites' pages from using the server through a visitor's browser.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;

use super::header;

/// Without a token, all that keeps a web page out is that it has another origin, or reached us by another name.
pub fn foreign(request: &Request, has_token: bool) -> Option<&'static str> {
    let headers = request.headers();
    let host = header(headers, HOST.as_str()).unwrap_or_default();
    if !has_token && !names_loopback(host) {
        return Some("without FLAKEWARD_TOKEN this server answers only to localhost");
    }
    let Some(origin) = headers.get(ORIGIN).map(|origin| origin.to_str().unwrap_or_default()) else {
        // Browsers leave the origin out when a link is followed, and when a page embeds an address.
        let is_embedded = matches!(header(headers, "sec-fetch-site"), Some("cross-site" | "same-site"))
            && !(request.method().is_safe() && header(headers, "sec-fetch-dest") == Some("document"));
        return is_embedded.then_some("requests from another origin are refused");
    };
    // A proxy may have rewritten the host, and then the browser's own word counts.
    let is_own = origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
        || header(headers, "sec-fetch-site") == Some("same-origin");
    (!is_own).then_some("requests from another origin are refused")
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}
