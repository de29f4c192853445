//! Removes and renews entries.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::{Expiry, file, seen};
use crate::quarantine::{Entry, List, named};
use crate::workspace::Workspace;

pub struct Selection {
    /// As the list's first column has it, a part of that, or a ticket.
    pub test: String,
    /// Only the entry on this line.
    pub line: Option<usize>,
    pub workspace: Workspace,
}

impl Selection {
    /// Gives the lines that it took out.
    pub fn remove(&self) -> Result<Vec<String>> {
        let mut removed = Vec::new();
        file::edit(&self.workspace.list_path(), |list| {
            let lines = self.lines(list)?;
            removed = texts(list, &lines);
            Ok(list.without(&lines))
        })?;
        Ok(removed)
    }

    /// Gives the lines as they now are, and lines that could replace those with old fingerprints.
    pub async fn renew(&self, expiry: Expiry) -> Result<(Vec<String>, Vec<Entry>)> {
        let (date, mut lines) = (expiry.date(&self.workspace.project()?)?, Vec::new());
        let seen = seen::under_outdated(&self.workspace, self.workspace.load_list()?.entries()).await?;
        let list = file::edit(&self.workspace.list_path(), |list| {
            lines = self.lines(list)?;
            let mut chosen = list.entries().iter().filter(|entry| lines.contains(&entry.line));
            let lasts_longer = |entry: &&Entry| entry.expires > date && !entry.ends_too_late(expiry.today);
            if let Some(entry) = chosen.find(lasts_longer).filter(|_| expiry.date.is_none()) {
                bail!("line {} already holds through {}: --expires sets another day", entry.line, entry.expires);
            }
            let renewed = list.renewed(&lines, date);
            let broken = renewed.rejected().iter().filter(|rejected| lines.contains(&rejected.line));
            let faults = broken.map(|it| format!("line {}: {}", it.line, it.faults.iter().join("; "))).join("\n");
            ensure!(faults.is_empty(), "a new date would not make the entry hold; mend it first\n{faults}");
            let outdated = renewed.entries().iter().filter(|entry| lines.contains(&entry.line) && entry.is_outdated());
            Ok(outdated.fold(renewed.clone(), |list, entry| list.with_failures_of(&entry.upgraded(&seen))))
        })?;
        let offers = list.entries().iter().filter(|it| lines.contains(&it.line)).filter_map(|it| it.offered(&seen));
        Ok((texts(&list, &lines), offers.collect()))
    }

    fn lines(&self, list: &List) -> Result<Vec<usize>> {
        let mut lines = list.lines_for(self.test.trim());
        if lines.is_empty() {
            lines = list
                .entries()
                .iter()
                .filter(|entry| entry.ticket == self.test.trim())
                .map(|entry| entry.line)
                .collect();
        }
        if lines.is_empty() {
            let tests = list.entries().iter().map(|entry| entry.test.to_string()).collect_vec();
            lines = named(&self.test, tests.iter().map(String::as_str))?.map_or(lines, |test| list.lines_for(test));
        }
        lines.retain(|&line| self.line.is_none_or(|wanted| wanted == line));
        let place = self.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        ensure!(
            !lines.is_empty(),
            "{} has no entry for {}{place}; `flakeward quarantine list` shows what it has",
            self.workspace.list_path().display(),
            self.test
        );
        Ok(lines)
    }
}

fn texts(list: &List, lines: &[usize]) -> Vec<String> {
    (1..).zip(list.text().lines()).filter(|(number, _)| lines.contains(number)).map(|(_, line)| line.into()).collect()
}
