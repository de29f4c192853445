//! `flakeward quarantine remove` and `renew`

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::{Expiry, file};
use crate::calendar::utc_date;
use crate::cli::output::print;
use crate::cli::places::RepoArgs;
use crate::quarantine::{Entry, List};
use crate::render::escape;

#[derive(clap::Args)]
pub struct Selection {
    /// The test, as the list's first column has it
    test: String,
    /// Only the entry on this line, where the test has several
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    #[command(flatten)]
    repo: RepoArgs,
}

#[derive(clap::Args)]
pub struct Renewal {
    #[command(flatten)]
    expiry: Expiry,
    #[command(flatten)]
    selection: Selection,
}

impl Selection {
    pub fn remove(self) -> Result<()> {
        let mut removed = String::new();
        file::edit(&file::path(&self.repo), |list| {
            let lines = self.lines(list)?;
            removed = quote(list, &lines);
            Ok(list.without(&lines))
        })?;
        print(&format!("Removed:\n{removed}"))
    }

    fn lines(&self, list: &List) -> Result<Vec<usize>> {
        let mut lines = list.lines_for(self.test.trim());
        lines.retain(|&line| self.line.is_none_or(|wanted| wanted == line));
        let place = self.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        ensure!(
            !lines.is_empty(),
            "{} has no entry for {}{place}; `flakeward quarantine list` shows what it has",
            file::path(&self.repo).display(),
            self.test
        );
        Ok(lines)
    }
}

impl Renewal {
    pub fn run(self) -> Result<()> {
        let Self { expiry, selection } = self;
        let (date, mut lines) = (expiry.date(&selection.repo.project()?)?, Vec::new());
        let list = file::edit(&file::path(&selection.repo), |list| {
            lines = selection.lines(list)?;
            let mut chosen = list.entries().iter().filter(|entry| lines.contains(&entry.line));
            let lasts_longer =
                |entry: &&Entry| entry.expires > date && !entry.ends_too_late(utc_date(expiry.now.get()));
            if let Some(entry) = chosen.find(lasts_longer).filter(|_| expiry.expires.is_none()) {
                bail!("line {} already holds through {}: --expires sets another day", entry.line, entry.expires);
            }
            let renewed = list.renewed(&lines, date);
            let broken = renewed.rejected().iter().filter(|rejected| lines.contains(&rejected.line));
            let faults = broken.map(|it| format!("line {}: {}", it.line, it.faults.iter().join("; "))).join("\n");
            ensure!(faults.is_empty(), "a new date would not make the entry hold; mend it first\n{faults}");
            Ok(renewed)
        })?;
        print(&format!("Renewed:\n{}", quote(&list, &lines)))
    }
}

fn quote(list: &List, lines: &[usize]) -> String {
    let chosen = (1..).zip(list.text().lines()).filter(|(number, _)| lines.contains(number));
    chosen.map(|(_, line)| escape::printable(line) + "\n").collect()
}
