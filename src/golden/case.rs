//! Labelled failures, and the JSON Lines they are kept in.

use std::collections::hash_map::Entry;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use strum::IntoEnumIterator;

use crate::evidence::Evidence;
use crate::mask::Masker;
use crate::text::{clip, count};
use crate::verdict::{Cause, GoldenCase};

const PROBLEMS_SHOWN: usize = 20;

fn parse(line: &str, masker: &Masker) -> Result<GoldenCase> {
    let mut fields: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        anyhow::anyhow!("not one whole JSON object (at column {}); a case takes one line", error.column())
    })?;
    fields.retain(|_, value| !value.is_null());
    for name in ["id", "label", "labelled_by"] {
        let given = fields.get(name).is_some_and(|value| value.as_str().is_none_or(|text| !text.trim().is_empty()));
        ensure!(given, "`{name}` is missing");
    }
    for (name, value) in &mut fields {
        match (name.as_str(), &mut *value) {
            ("id", Value::Number(number)) => *value = number.to_string().into(),
            ("id" | "labelled_by", Value::String(_)) => {}
            ("label", _) => *value = cause(value)?,
            ("also", Value::Array(labels)) => *labels = labels.iter().map(cause).try_collect()?,
            ("also", _) => *value = vec![cause(value)?].into(),
            ("history", Value::Array(outcomes)) => {
                let lines = outcomes.iter().map(|one| one.as_str().map_or_else(|| one.to_string(), str::to_owned));
                *value = masker.mask(&lines.collect_vec().join("\n")).into();
            }
            (_, Value::String(text)) => *text = masker.mask(text),
            _ => {}
        }
    }
    let case: GoldenCase = serde_json::from_value(fields.into())?;
    ensure!(case.evidence != Evidence::default(), "there is no evidence; give `message`, `trace` or `code`");
    Ok(case)
}

/// A label as people type it: `AsyncTiming`, `async_timing` or `Async timing`.
fn cause(label: &Value) -> Result<Value> {
    match label.as_str().unwrap_or_default().replace([' ', '_', '-'], "").parse::<Cause>() {
        Ok(cause) => Ok(cause.to_string().into()),
        Err(_) => bail!("{} is not a cause; use one of {}", clip(&label.to_string(), 60), Cause::iter().join(", ")),
    }
}

/// The cases of these files, masked. One malformed case fails them all, since figures from the rest would mislead.
pub fn read(files: &[PathBuf], masker: &Masker) -> Result<Vec<GoldenCase>> {
    let (mut cases, mut problems) = (Vec::new(), Vec::new());
    let mut places = FxHashMap::default();
    for file in files {
        let text = crate::text::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(!text.trim().is_empty(), "{} holds no cases", file.display());
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let place = format!("{}, line {number}", file.display());
            match parse(line, masker) {
                Err(error) => problems.push(format!("{place}: {}", masker.mask(&clip(&error.to_string(), 400)))),
                Ok(case) => match places.entry(case.id.clone()) {
                    Entry::Occupied(first) => problems.push(format!("{place}: its id was used at {}", first.get())),
                    Entry::Vacant(free) => {
                        free.insert(place);
                        cases.push(case);
                    }
                },
            }
        }
    }
    let shown = problems.iter().take(PROBLEMS_SHOWN).join("\n  ");
    ensure!(problems.is_empty(), "{}:\n  {shown}", count(problems.len(), "malformed case"));
    Ok(cases)
}

/// The same `size` cases every time, taking the labels in turn.
pub fn sample(cases: Vec<GoldenCase>, size: usize) -> Vec<GoldenCase> {
    let shuffled = cases.into_iter().sorted_by_key(|case| xxhash_rust::xxh3::xxh3_64(case.id.as_bytes()));
    super::in_turns(shuffled, |case| case.label).take(size).collect()
}
