//! Lists a test, for the ways in which reports show it failing.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::{Expiry, file, seen};
use crate::project::Project;
use crate::quarantine::{Entry, Failures, Pattern, draft, named, parse_cells};
use crate::report::Test;
use crate::results::Run;
use crate::workspace::Workspace;

const SUGGESTIONS: usize = 10;

pub struct Addition {
    /// An id, a part of one, or a pattern.
    pub test: String,
    /// Reports or evidence in which it failed. Without any, the latest evidence and then the history are searched.
    pub from: Vec<PathBuf>,
    /// The commit that those reports tested, where it is not the working copy.
    pub commit: Option<String>,
    pub ticket: String,
    /// In place of those that the reports suggest.
    pub cells: Option<String>,
    pub reason: Option<String>,
    pub expiry: Expiry,
}

impl Addition {
    /// Gives the entry, and the statements whose failures it covers.
    pub async fn write(&self, workspace: &Workspace) -> Result<(Entry, Vec<String>)> {
        let project = Project::load(&workspace.root, None)?;
        let (test, run) = self.find(workspace).await?;
        let (entry, cells) = (self.entry(test, &run, &project)?, workspace.config()?.cells);
        if let Some(glob) = entry.unknown_cells(&cells).next() {
            bail!("`{glob}` matches none of the configured cells ({}); correct it with --cells", cells.join(", "));
        }
        let known_as = run.failures.iter().filter(|it| entry.names(&it.test)).flat_map(|it| it.fingerprints());
        let with_aliases = match entry.failures {
            Failures::Any => entry.clone(),
            _ => {
                Entry { failures: Failures::Fingerprints(known_as.map(ToString::to_string).collect()), ..entry.clone() }
            }
        };
        let path = workspace.list_path();
        file::edit(&path, |list| match list.entries().iter().find(|listed| listed.overlaps(&with_aliases, &cells)) {
            Some(Entry { line, .. }) => {
                bail!("line {line} of {} covers some of this already; edit, renew or remove it", path.display())
            }
            None => Ok(list.with(&entry)),
        })?;
        let covered = run.failures.iter().filter(|it| entry.names(&it.test));
        let statements = covered.filter_map(|it| it.text.statement.lines().next()).unique().map(String::from).collect();
        Ok((entry, statements))
    }

    /// The pattern to list, and a run with at least one failure that it names.
    async fn find(&self, workspace: &Workspace) -> Result<(Pattern, Run)> {
        let is_given = !self.from.is_empty();
        let run = Run::fold(&if is_given {
            seen::in_reports(workspace, &self.from, self.commit.as_deref())?
        } else {
            seen::in_evidence(workspace)?
        });
        let failed = run.failures.iter().map(|failure| &failure.test).collect_vec();
        if let Some(pattern) = self.pattern(&failed)? {
            return Ok((pattern, run));
        }
        if !is_given && (workspace.db.is_some() || workspace.has_history()) {
            let found = workspace.read_history(async |store| {
                let tests = store.read().await?.failed_tests().await?.into_iter().map(|(_, test)| test).collect_vec();
                let Some(pattern) = self.pattern(&tests.iter().collect_vec())? else { return Ok(None) };
                let mut all = Run::default();
                for id in tests.iter().filter(|test| pattern.names(test)).map(Test::id).dedup() {
                    let Run { failures, cells, .. } = seen::in_history(store, id).await?;
                    all.failures.extend(failures);
                    all.cells.extend(cells);
                }
                Ok((!all.failures.is_empty()).then_some((pattern, all)))
            });
            if let Some(found) = found.await? {
                return Ok(found);
            }
        }
        let (test, others) = (&self.test, failed.iter().map(|test| test.id()).dedup().take(SUGGESTIONS).join("\n  "));
        match run.problems.first() {
            _ if !is_given => bail!(
                "no test like {test} failed in the latest evidence, or flaked in the history; give its report with --from"
            ),
            _ if !others.is_empty() => bail!("{test} did not fail in these reports. These did:\n  {others}"),
            Some(problem) => bail!("{}", problem.text),
            None => bail!("no test failed in these reports; give one in which {test} did"),
        }
    }

    /// A star in a real test's name is no wildcard.
    fn pattern(&self, failed: &[&Test]) -> Result<Option<Pattern>> {
        let spellings = [Pattern::exact(self.test.trim()), Pattern::parse(self.test.trim())];
        match spellings.into_iter().find(|pattern| failed.iter().any(|test| pattern.names(test))) {
            None => Ok(named(&self.test, failed.iter().map(|test| test.id()))?.map(Pattern::exact)),
            whole => Ok(whole),
        }
    }

    fn entry(&self, test: Pattern, run: &Run, project: &Project) -> Result<Entry> {
        let failures = run.failures.iter().filter(|failure| test.names(&failure.test)).collect_vec();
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
}
