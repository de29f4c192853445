//! A YAML file that is edited by its lines, so that its comments and layout stay. Each edit is checked by reading it back.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use yaml_rust2::parser::{Event, MarkedEventReceiver, Parser};
use yaml_rust2::scanner::Marker;
use yaml_rust2::{Yaml, YamlLoader};

pub struct Document {
    pub yaml: Yaml,
    /// With one, an edit may change several places.
    pub has_alias: bool,
    lines: Vec<String>,
    /// The line, from 0, and the column of each key, by its path. A list's items are numbered.
    keys: BTreeMap<Vec<String>, (usize, usize)>,
}

impl Document {
    pub fn parse(text: &str) -> Option<Self> {
        let (yaml, mut keys) = (YamlLoader::load_from_str(text).ok()?.into_iter().next()?, Keys::default());
        Parser::new_from_str(text).load(&mut keys, false).ok()?;
        Some(Self {
            yaml,
            has_alias: keys.has_alias,
            lines: text.lines().map(String::from).collect(),
            keys: keys.found,
        })
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    pub fn at(&self, path: &[String]) -> &Yaml {
        path.iter().fold(&self.yaml, |node, key| match key.parse::<usize>() {
            Ok(place) if node.is_array() => &node[place],
            _ => &node[key.as_str()],
        })
    }

    /// Has `change` rewrite the text of the entry at `path`, from its key on.
    pub fn rewritten(&self, path: &[String], change: impl FnOnce(&str) -> Option<String>) -> Option<Self> {
        let &(line, column) = self.keys.get(path)?;
        let lines = line..self.end(line, column);
        self.spliced(lines.clone(), &change(&self.lines[lines].join("\n"))?)
    }

    /// Sets `group.key` in the mapping at `item`.
    pub fn with(&self, item: &[String], group: &str, key: &str, value: &str) -> Option<Self> {
        let (parent, own) = ([item, &[group.into()]].concat(), [item, &[group.into(), key.into()]].concat());
        let edited = match (self.keys.get(&own), self.first_key(&parent)) {
            (Some(_), _) => self.rewritten(&own, |entry| {
                let comment = entry.find(" #").map_or("", |at| &entry[at..]);
                Some(format!("{}: {value}{comment}", entry.split_once(':')?.0))
            }),
            (None, Some((_, column))) => {
                let &(line, outer) = self.keys.get(&parent)?;
                let end = self.end(line, outer);
                self.spliced(end..end, &indented(&format!("{key}: {value}"), column))
            }
            (None, None) => {
                let by_key = self.keys.get(item).map(|&(line, column)| self.end(line, column));
                let (end, (_, column)) = (by_key.or_else(|| Some(self.item(item)?.0.end))?, self.first_key(item)?);
                self.spliced(end..end, &indented(&format!("{group}:\n  {key}: {value}"), column))
            }
        };
        let count = |document: &Self| document.keys.keys().filter(|path| **path != own && **path != parent).count();
        edited.filter(|it| !it.at(&own).is_badvalue() && count(it) == count(self))
    }

    /// Puts `item` first in the list at `path`, which may be written in brackets, or as its one item alone.
    pub fn with_first(&self, path: &[String], item: &str) -> Option<Self> {
        let (&(line, column), wanted) = (self.keys.get(path)?, YamlLoader::load_from_str(item).ok()?.pop()?);
        let (key, value) = self.lines[line].split_once(':')?;
        let is_filled = |text: &&String| !text.trim().is_empty() && !text.trim_start().starts_with('#');
        let edited = match (self.at(path), value.trim_start().strip_prefix('[')) {
            (Yaml::Array(_), Some(rest)) => self.spliced(line..line + 1, &format!("{key}: [{item}, {rest}")),
            (Yaml::Array(_), None) => {
                let dash = indent(self.lines[line + 1..].iter().find(is_filled)?);
                self.spliced(line + 1..line + 1, &indented(&format!("- {item}"), dash))
            }
            _ => self.rewritten(path, |entry| {
                let only = entry.split_once(':')?.1.trim_start().replace('\n', "\n  ");
                Some(format!("{key}:\n{0}- {item}\n{0}- {only}", " ".repeat(column + 2)))
            }),
        };
        let old = self.at(path).as_vec().cloned().unwrap_or_else(|| vec![self.at(path).clone()]);
        edited.filter(|it| *it.at(path) == Yaml::Array([vec![wanted], old].concat()))
    }

    /// Puts list items before and after the one at `item`.
    pub fn around(&self, item: &[String], before: &str, after: &str) -> Option<Self> {
        let (lines, dash) = self.item(item)?;
        let is_its_comment = |line: &&String| indent(line) == dash && line.trim_start().starts_with('#');
        let start = lines.start - self.lines[..lines.start].iter().rev().take_while(is_its_comment).count();
        let parts = [indented(before, dash), self.lines[start..lines.end].join("\n"), indented(after, dash)];
        let edited = self.spliced(start..lines.end, &parts.iter().filter(|part| !part.is_empty()).join("\n"))?;
        let length = |document: &Self| Some(document.at(item.split_last()?.1).as_vec()?.len());
        let added = [before, after].iter().flat_map(|items| items.lines()).filter(|line| line.starts_with('-')).count();
        (length(&edited)? == length(self)? + added).then_some(edited)
    }

    /// Its lines, and the column of its dash.
    fn item(&self, path: &[String]) -> Option<(Range<usize>, usize)> {
        let (first, _) = self.first_key(path)?;
        let line = self.lines[..=first].iter().rposition(|line| line.trim_start().starts_with('-'))?;
        let dash = indent(&self.lines[line]);
        Some((line..self.end(line, dash), dash))
    }

    fn first_key(&self, path: &[String]) -> Option<(usize, usize)> {
        self.keys.iter().filter(|(it, _)| it.len() == path.len() + 1 && it.starts_with(path)).map(|(_, at)| *at).min()
    }

    /// The line after the last that belongs to the key or the dash at `column`. A key's list need not be indented.
    fn end(&self, line: usize, column: usize) -> usize {
        let is_dash = |text: &String| indent(text) == column && text.trim_start().starts_with("- ");
        let is_inside = |text: &String| {
            indent(text) > column
                || is_dash(text) && self.lines[line].trim_end().ends_with(':') && !is_dash(&self.lines[line])
        };
        let is_filled = |(_, text): &(usize, &String)| !text.trim().is_empty();
        let later = self.lines.iter().enumerate().skip(line + 1).filter(is_filled);
        let inside = later.take_while(|(_, text)| is_inside(text) || text.trim_start().starts_with('#'));
        inside.filter(|(_, text)| is_inside(text)).last().map_or(line, |(last, _)| last) + 1
    }

    fn spliced(&self, lines: Range<usize>, text: &str) -> Option<Self> {
        Self::parse(
            &([&self.lines[..lines.start], &[text.into()], &self.lines[lines.end..]].concat().join("\n") + "\n"),
        )
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn indented(text: &str, columns: usize) -> String {
    text.lines().map(|line| " ".repeat(columns) + line).join("\n")
}

#[derive(Default)]
struct Keys {
    open: Vec<Place>,
    found: BTreeMap<Vec<String>, (usize, usize)>,
    has_alias: bool,
}

/// Where the parser is in one collection.
enum Place {
    Item(usize),
    BeforeKey,
    Value(String),
}

impl MarkedEventReceiver for Keys {
    fn on_event(&mut self, event: Event, mark: Marker) {
        match (event, self.open.last_mut()) {
            (Event::SequenceStart(..), _) => self.open.push(Place::Item(0)),
            (Event::MappingStart(..), _) => self.open.push(Place::BeforeKey),
            (Event::Scalar(key, ..), Some(place @ Place::BeforeKey)) => {
                *place = Place::Value(key);
                let name = |place: &Place| match place {
                    Place::Item(number) => number.to_string(),
                    Place::BeforeKey => String::new(),
                    Place::Value(key) => key.clone(),
                };
                self.found.insert(self.open.iter().map(name).collect(), (mark.line().saturating_sub(1), mark.col()));
            }
            (Event::Scalar(..), _) => self.advance(),
            (Event::SequenceEnd | Event::MappingEnd, _) => {
                self.open.pop();
                self.advance();
            }
            (Event::Alias(_), _) => {
                self.has_alias = true;
                self.advance();
            }
            _ => {}
        }
    }
}

impl Keys {
    fn advance(&mut self) {
        match self.open.last_mut() {
            Some(Place::Item(number)) => *number += 1,
            Some(place) => *place = Place::BeforeKey,
            None => {}
        }
    }
}
