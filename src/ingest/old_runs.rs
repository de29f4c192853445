//! A folder of old runs, and when each one ran.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;

use crate::calendar::parse_time;
use crate::project::setting;
use crate::report;
use crate::text::pattern;

const ABOUT: &str = ".run.json";

/// A report says when it started near its top.
const HEAD_BYTES: u64 = 16 << 10;

static STARTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:\s(?:timestamp|start|start-time|started-at|start-rtf)=|"Time":\s*)"(\d{4}-\d\d-\d\d[^"]*)""#)
});
static DATED_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\d{4})[-_.](\d\d)[-_.](\d\d)(?:[T_ -](\d\d)[-:.]?(\d\d))?"));

pub struct OldRun {
    pub name: String,
    pub path: PathBuf,
    pub at: Timestamp,
    pub about: About,
}

/// `NAME.run.json`. The aliases are what `gh run view --json` writes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct About {
    #[serde(alias = "createdAt")]
    at: Option<String>,
    #[serde(alias = "headSha")]
    pub commit: String,
    #[serde(alias = "headBranch")]
    pub branch: Option<String>,
    pub cell: Option<String>,
}

/// The runs, oldest first, and why any was left out.
pub fn old_runs(folder: &Path) -> Result<(Vec<OldRun>, Vec<String>)> {
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map_ok(|entry| entry.path()).collect::<Result<Vec<_>, _>>());
    let entries = entries.with_context(|| format!("cannot list {}", folder.display()))?;
    let is_run = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_report = [".zip", ".xml", ".trx", ".json", ".jsonl"].iter().any(|ending| name.ends_with(ending));
        !name.starts_with('.') && !name.ends_with(ABOUT) && (is_report || path.is_dir())
    };
    let runs =
        entries.into_iter().filter(is_run).sorted().map(|path| OldRun::at(path).map_err(|error| format!("{error:#}")));
    let (mut runs, problems): (Vec<_>, Vec<_>) = runs.partition_result();
    ensure!(
        runs.len() + problems.len() > 0,
        "{} holds no run: give each run a folder, zip or report in it",
        folder.display()
    );
    runs.sort_by(|a, b| (a.at, a.name.len(), &a.name).cmp(&(b.at, b.name.len(), &b.name)));
    Ok((runs, problems))
}

impl OldRun {
    /// A file's own time is never used. It is that of the download, and runs out of order make a breakage look flaky.
    fn at(path: PathBuf) -> Result<Self> {
        let name = if path.is_dir() { path.file_name() } else { path.file_stem() }
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let beside = path.with_file_name(format!("{name}{ABOUT}"));
        let about =
            setting(&beside, |text| if text.is_empty() { Ok(About::default()) } else { serde_json::from_str(text) })?;
        let at = match &about.at {
            Some(at) => parse_time(at).map_err(|how| anyhow::anyhow!("{}: \"at\" is not a time: {how}", beside.display()))?,
            None => time_in_reports(&path).or_else(|| time_in_name(&name)).with_context(|| {
                format!("{}: nothing says when it ran: put a date such as 2027-01-14T0930 in its name, or \"at\" in {name}{ABOUT}", path.display())
            })?,
        };
        Ok(Self { name, path, at, about })
    }
}

fn time_in_reports(path: &Path) -> Option<Timestamp> {
    report::find(&[path.into()]).files.iter().find_map(|file| {
        let mut head = Vec::new();
        std::fs::File::open(&file.path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
        parse_time(&STARTED.captures(&crate::text::decode(&head))?[1]).ok()
    })
}

fn time_in_name(name: &str) -> Option<Timestamp> {
    let found = DATED_NAME.captures(name)?;
    let [year, month, day, hour, minute] =
        [1, 2, 3, 4, 5].map(|group| found.get(group).map_or("00", |digits| digits.as_str()));
    parse_time(&format!("{year}-{month}-{day}T{hour}:{minute}"))
        .or_else(|_| parse_time(&format!("{year}-{month}-{day}")))
        .ok()
}
