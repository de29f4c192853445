//! `flakeward golden label`

use std::io::{ErrorKind, IsTerminal, Read, stdin};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use console::{Key, Term};
use strum::IntoEnumIterator;

use crate::cli::output::print;
use crate::cli::places::WorkspaceArgs;
use crate::golden::label::{Choice, Labelled, Labeller, label};
use crate::golden::queue::Candidate;
use crate::render::escape::{line, printable};
use crate::text::count;
use crate::verdict::Cause;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Args {
    /// Who is labelling [default: git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Labelled { added, size, left } = label(&self.workspace.get(), self.by, &Keyboard).await?;
        let left = match left {
            0 => "No failure is left to label; `flakeward triage` stores new ones.".into(),
            left => format!("Run this again for the other {left}."),
        };
        print(&format!("\nLabelled {added}; the set has {}. {left}\n", count(size, "case")))?;
        Ok(ExitCode::SUCCESS)
    }
}

struct Keyboard;

impl Labeller for Keyboard {
    fn choose(&self, candidate: &Candidate, position: usize, of: usize) -> Result<Choice> {
        let evidence = printable(&candidate.evidence.text());
        print(&format!("\n{BOLD}━━ Failure {position} of {of} ━━{BOLD:#}\n\n{evidence}\n{}", menu()))?;
        choice()
    }

    fn saved(&self, Candidate { verdict, .. }: &Candidate, label: Cause) -> Result<()> {
        let classifier = verdict.model.as_deref().map_or_else(|| verdict.source.to_string(), line);
        print(&format!("Saved as {label}. The verdict of {classifier} was {}.\n", verdict.cause))
    }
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
