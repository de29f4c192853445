//! A description or a comment. Jira has no hidden text, so the marker is its last block.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::client::Edition;
use super::{document, wiki};
use crate::forge::marker::{Marker, fit};

/// In characters. Cloud counts the document's JSON.
const MAX_LEN: usize = 32_767;
const START: &str = "flakeward ";

/// `marked` is Markdown, under a marker if it is to be found again.
pub fn write(marked: &str, edition: Edition) -> Value {
    let markdown = Marker::of(marked).and(marked.split_once('\n')).map_or(marked, |(_, rest)| rest);
    let within = |limit: usize| {
        let mut document = document::from_markdown(&fit(markdown, limit));
        if let Some(blocks) = document["content"].as_array_mut() {
            blocks.extend(last_block(marked).as_deref().map(document::code_block));
        }
        if edition == Edition::Cloud { document } else { wiki::from_document(&document).into() }
    };
    let limits = std::iter::successors(Some(MAX_LEN), |limit| Some(limit * 3 / 4).filter(|&limit| limit > 0));
    limits.map(within).find(|body| body.to_string().len() <= MAX_LEN).unwrap_or_default()
}

/// The marker, after a hash that tells whether the rest has changed.
pub fn last_block(marked: &str) -> Option<String> {
    let json = serde_json::to_string(&Marker::of(marked)?).ok()?;
    Some(format!("{START}{:08x} {json}", xxh3_64(marked.as_bytes()) >> 32))
}

/// The last block of a body that flakeward wrote, and its marker. Only the very last counts: the rest may quote anything.
pub fn read(body: &Value) -> Option<(String, Marker)> {
    let block = match body {
        Value::String(markup) => markup.rsplit(wiki::FENCE).nth(1)?.trim().to_owned(),
        document => document::text_of(document["content"].as_array()?.iter().rfind(|it| it["type"] == "codeBlock")?),
    };
    let marker = serde_json::from_str(block.strip_prefix(START)?.split_once(' ')?.1).ok()?;
    Some((block, marker))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::escape::code_block;

    #[test]
    fn a_long_body_is_cut_and_keeps_its_own_marker() {
        let forged = code_block(&last_block(&Marker::Digest.with("")).unwrap());
        let marker = Marker::Notice { about: "long".into() };
        let marked = marker.with(&format!("{forged}\n{}", "- `a` and **b**\n".repeat(3_000)));
        for edition in [Edition::Cloud, Edition::DataCenter] {
            let body = write(&marked, edition);
            assert!((15_000..=MAX_LEN).contains(&body.to_string().len()));
            assert_eq!(read(&body), Some((last_block(&marked).unwrap(), marker.clone())));
        }
    }
}
