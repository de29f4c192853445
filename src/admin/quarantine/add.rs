//! Lists a test, for the ways in which reports show it failing.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::{Expiry, file};
use crate::gate::{Execution, folder};
use crate::mask::Masker;
use crate::project::Project;
use crate::quarantine::{Entry, Pattern, draft, parse_cells};
use crate::results::{Run, TestFailure};
use crate::workspace::Workspace;

const SUGGESTIONS: usize = 10;

pub struct Addition {
    /// An id, or a pattern.
    pub test: String,
    /// Reports or evidence in which it failed.
    pub from: Vec<PathBuf>,
    pub ticket: String,
    /// In place of those that the reports suggest.
    pub cells: Option<String>,
    pub reason: Option<String>,
    pub expiry: Expiry,
}

impl Addition {
    pub fn write(&self, workspace: &Workspace) -> Result<Entry> {
        let project = Project::load(&workspace.root, None)?;
        let (entry, cells) = (self.entry(&project)?, workspace.config()?.cells);
        if let Some(glob) = entry.unknown_cells(&cells).next() {
            bail!("`{glob}` matches none of the configured cells ({}); correct it with --cells", cells.join(", "));
        }
        let path = workspace.list_path();
        file::edit(&path, |list| match list.entries().iter().find(|listed| listed.overlaps(&entry, &cells)) {
            Some(Entry { line, .. }) => {
                bail!("line {line} of {} covers some of this already; edit, renew or remove it", path.display())
            }
            None => Ok(list.with(&entry)),
        })?;
        Ok(entry)
    }

    fn entry(&self, project: &Project) -> Result<Entry> {
        let run = self.read(&project.masker);
        let (test, failures) = self.select(&run)?;
        let failing = failures.iter().map(|failure| failure.cell.as_str()).collect_vec();
        let all_cells = run.cells.iter().map(String::as_str).collect_vec();
        let fingerprints = failures.iter().map(|failure| failure.fingerprint.as_str()).sorted().collect_vec();
        let message = failures[0].text.message.lines().next().unwrap_or_default();
        let mut entry = draft(test, &failing, &all_cells, &fingerprints, self.expiry.date(project)?, message);

        let typed = [Some(&self.ticket), self.reason.as_ref()];
        ensure!(!typed.iter().flatten().any(|text| text.contains(char::is_control)), "an entry has to fit on one line");
        ensure!(!self.ticket.contains('|'), "--ticket cannot hold a |, which separates the list's columns");
        entry.ticket.clone_from(&self.ticket);
        entry.reason = self.reason.clone().unwrap_or(entry.reason);
        if let Some(cells) = &self.cells {
            entry.cells = parse_cells(cells)?;
        }
        entry.checked().map_err(|faults| anyhow!("{}", faults.iter().join("; ")))
    }

    fn read(&self, masker: &Masker) -> Run {
        let mut contents = folder::read(&self.from);
        contents.drop_recorded_reports(masker);
        let plain = Some(contents.reports).filter(|reports| !reports.is_empty());
        let plain = plain.map(|reports| Execution { reports, ..Execution::default() });
        Run::fold(&contents.executions.iter().chain(&plain).map(|execution| execution.part(masker)).collect_vec())
    }

    /// The pattern to list, and at least one failure that it names. A star in a real test's name is no wildcard.
    fn select<'a>(&self, run: &'a Run) -> Result<(Pattern, Vec<&'a TestFailure>)> {
        for pattern in [Pattern::exact(self.test.trim()), Pattern::parse(self.test.trim())] {
            let failures = run.failures.iter().filter(|failure| pattern.names(&failure.test)).collect_vec();
            if !failures.is_empty() {
                return Ok((pattern, failures));
            }
        }
        let failed = run.failures.iter().map(|failure| failure.test.id()).dedup();
        let part = self.test.trim().to_lowercase();
        let likeliest = failed.sorted_by_key(|id| !id.to_lowercase().contains(&part)).take(SUGGESTIONS).join("\n  ");
        match run.problems.first() {
            _ if !likeliest.is_empty() => {
                bail!("{} did not fail in these reports. These did:\n  {likeliest}", self.test)
            }
            Some(problem) => bail!("{}", problem.text),
            None => bail!("no test failed in these reports; give one in which {} did", self.test),
        }
    }
}
