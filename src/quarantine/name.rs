//! Finds a test by a part of its name.

use itertools::Itertools;

const SUGGESTIONS: usize = 10;

#[derive(Debug, thiserror::Error)]
#[error("{wanted} fits {} tests; name one, such as:\n  {}", candidates.len(), candidates.iter().take(SUGGESTIONS).join("\n  "))]
pub struct Ambiguous {
    wanted: String,
    candidates: Vec<String>,
}

/// The one of `names` that is `wanted`, or else that has it in it, in any letter case.
pub fn named<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Result<Option<&'a str>, Ambiguous> {
    let (wanted, part) = (wanted.trim(), wanted.trim().to_lowercase());
    let near =
        names.into_iter().filter(|name| !part.is_empty() && name.to_lowercase().contains(&part)).unique().collect_vec();
    match (near.iter().find(|name| **name == wanted), &near[..]) {
        (Some(name), _) | (None, [name]) => Ok(Some(name)),
        (None, []) => Ok(None),
        (None, many) => {
            Err(Ambiguous { wanted: wanted.into(), candidates: many.iter().map(|&name| name.into()).collect() })
        }
    }
}
