//! What `init` suggests for a runner's projects.

use std::path::Path;

use wildmatch::WildMatch;

use crate::text;

#[derive(Debug, Clone, Copy, Default)]
pub struct Suggestion {
    /// Of several that fit, the lowest wins: a Java project may have a `package.json` too.
    pub rank: u8,
    /// One of them is in the project's root. `*` is a wildcard.
    pub files: &'static [&'static str],
    /// That file has this text in it.
    pub containing: &'static str,
    /// A pipeline with one of these words is taken to run the tests.
    pub mentions: &'static [&'static str],
    pub reports: &'static str,
    pub command: &'static str,
    pub note: Option<&'static str>,
}

impl Suggestion {
    pub fn fits(&self, root: &Path) -> bool {
        std::fs::read_dir(root).into_iter().flatten().flatten().any(|file| {
            self.files.iter().any(|wanted| WildMatch::new(wanted).matches(&file.file_name().to_string_lossy()))
                && text::read(&file.path()).is_ok_and(|text| text.contains(self.containing))
        })
    }
}

/// A project's own test command, made to write a report.
#[derive(Debug, Clone, Default)]
pub struct Reporting {
    pub command: String,
    /// Where that differs from the suggestion's.
    pub reports: Option<String>,
    /// What a job has to run first.
    pub install: Option<&'static str>,
}

impl Reporting {
    pub fn of(command: impl Into<String>) -> Option<Self> {
        Some(Self { command: command.into(), ..Self::default() })
    }

    /// `None` where the command has one of the `rivals`, with which the options would clash.
    pub fn adding(command: &str, options: &str, rivals: &[&str]) -> Option<Self> {
        let clashes = command.split_whitespace().any(|word| rivals.iter().any(|rival| word.starts_with(rival)));
        Self::of(format!("{command} {options}")).filter(|_| !clashes)
    }
}

/// Whether the project has this file, with this text in it.
pub fn has(root: &Path, file: &str, wanted: &str) -> bool {
    text::read(&root.join(file)).is_ok_and(|text| text.contains(wanted))
}
