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
    let (wanted, dotted) = (wanted.trim(), dotted(wanted.trim()));
    let parts = [wanted, &dotted].map(str::to_lowercase);
    let is_near = |name: &&str| !wanted.is_empty() && parts.iter().any(|part| name.to_lowercase().contains(part));
    let near = names.into_iter().filter(is_near).unique().collect_vec();
    match (near.iter().find(|name| [wanted, &dotted].contains(name)), &near[..]) {
        (Some(name), _) | (None, [name]) => Ok(Some(name)),
        (None, []) => Ok(None),
        (None, many) => {
            Err(Ambiguous { wanted: wanted.into(), candidates: many.iter().map(|&name| name.into()).collect() })
        }
    }
}

/// pytest prints `tests/test_a.py::Class::test[x]`, and reports it as `tests.test_a.Class.test[x]`.
fn dotted(name: &str) -> String {
    let Some((file, rest)) = name.split_once(".py::") else { return name.into() };
    let (path, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
    format!("{}.{}{parameters}", file.trim_start_matches("./").replace(['/', '\\'], "."), path.replace("::", "."))
}
