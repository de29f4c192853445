//! `flakeward golden label`

use std::io::{ErrorKind, IsTerminal, Read, stdin};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Context, Result};
use console::{Key, Term};
use strum::IntoEnumIterator;

use crate::cli::output::print;
use crate::cli::places::{DbArgs, RepoArgs};
use crate::exec::git::working_copy;
use crate::golden::queue::{self, Candidate};
use crate::render::escape::{line, printable};
use crate::store::Store;
use crate::text::count;
use crate::verdict::Cause;
use crate::verdict::GoldenCase;

/// Far more than anyone labels at a sitting.
const MAX_CANDIDATES: u32 = 2000;
const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Args {
    /// Who is labelling [default: git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    repo: RepoArgs,
}

#[derive(Clone, Copy)]
enum Choice {
    Label(Cause),
    Skip,
    Back,
    Quit,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let project = self.repo.project()?;
        let by = self.by.filter(|name| !name.trim().is_empty()).or_else(|| working_copy::user_name(&self.repo.repo));
        let by = by.context("each case records who labelled it: pass --by NAME, or set git's user.name")?;
        let store = self.db.open_existing(&self.repo).await?;
        let mut session = store.read().await?;
        let labelled = session.golden_cases().await?;
        let candidate = |it: crate::store::Classified| Candidate {
            id: it.fingerprint.to_string(),
            evidence: it.evidence,
            verdict: it.verdict,
        };
        let candidates = session.unlabelled(MAX_CANDIDATES).await?.into_iter().map(candidate).collect();
        drop(session);

        let queue = queue::order(candidates, &labelled, project.policy.confidence.act);
        let added = walk(&queue, &by, &store).await?;
        store.close().await;
        let left = match queue.len() - added {
            0 => "No failure is left to label; `flakeward triage` stores new ones.".into(),
            left => format!("Run this again for the other {left}."),
        };
        print(&format!("\nLabelled {added}; the set has {}. {left}\n", count(labelled.len() + added, "case")))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Saves each label as it is given, and returns how many stand at the end.
async fn walk(queue: &[Candidate], by: &str, store: &Store) -> Result<usize> {
    // For each failure that has been passed, whether it was labelled.
    let mut passed = Vec::new();
    while let Some(Candidate { id, evidence, verdict }) = queue.get(passed.len()) {
        let title = format!("Failure {} of {}", passed.len() + 1, queue.len());
        print(&format!("\n{BOLD}━━ {title} ━━{BOLD:#}\n\n{}\n{}", printable(&evidence.text()), menu()))?;
        match choice()? {
            Choice::Label(label) => {
                let case = GoldenCase {
                    id: id.clone(),
                    label,
                    also: vec![],
                    labelled_by: by.into(),
                    evidence: evidence.clone(),
                };
                let mut session = store.write().await?;
                session.add_golden_cases(&[case]).await?;
                session.commit().await?;
                passed.push(true);
                let classifier = verdict.model.as_deref().map_or_else(|| verdict.source.to_string(), line);
                print(&format!("Saved as {label}. The verdict of {classifier} was {}.\n", verdict.cause))?;
            }
            Choice::Skip => passed.push(false),
            Choice::Back => {
                if passed.pop() == Some(true) {
                    let mut session = store.write().await?;
                    session.remove_golden_case(&queue[passed.len()].id).await?;
                    session.commit().await?;
                }
            }
            Choice::Quit => break,
        }
    }
    Ok(passed.into_iter().filter(|&labelled| labelled).count())
}

fn menu() -> String {
    let causes =
        Cause::iter().zip(1..).map(|(cause, key)| format!("  {BOLD}{key}{BOLD:#} {cause:<22} {}\n", cause.meaning()));
    causes.collect::<String>() + &format!("  {BOLD}s{BOLD:#} skip   {BOLD}b{BOLD:#} back   {BOLD}q{BOLD:#} quit\n")
}

fn choice() -> Result<Choice> {
    loop {
        let choice = match key()?.map(|key| key.to_ascii_lowercase()) {
            None | Some('q') => Some(Choice::Quit),
            Some('s') => Some(Choice::Skip),
            Some('b') => Some(Choice::Back),
            Some(key) => {
                Cause::iter().zip('1'..).find(|(_, digit)| *digit == key).map(|(cause, _)| Choice::Label(cause))
            }
        };
        if let Some(choice) = choice {
            return Ok(choice);
        }
    }
}

/// One key, with no Enter needed on a terminal. `None` when the input has ended or was interrupted.
fn key() -> Result<Option<char>> {
    let terminal = [Term::stdout(), Term::stderr()].into_iter().find(Term::is_term).filter(|_| stdin().is_terminal());
    let Some(terminal) = terminal else {
        let mut byte = [0];
        return Ok((stdin().read(&mut byte)? == 1).then_some(char::from(byte[0])));
    };
    match terminal.read_key_raw() {
        Ok(Key::CtrlC | Key::Escape | Key::Char('\u{4}')) => Ok(None),
        Ok(Key::Char(key)) => Ok(Some(key)),
        Ok(_) => Ok(Some(' ')),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
        Err(error) => Err(error.into()),
    }
}
