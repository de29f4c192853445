//! A repository on a forge, through git, in a bare scratch clone.
//!
//! Nothing is ever checked out, so no hook, filter or attribute of a fetched commit takes effect. Commits come without
//! their files, which are fetched when they are read. None of this counts against the API's rate limit.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use backon::{ExponentialBuilder, Retryable};
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use super::{Checkout, Git, own_branch};
use crate::exec::DryRun;
use crate::text::count;

const TIMEOUT: Duration = Duration::from_secs(60);
const FILES_PER_FETCH: usize = 5_000;
const AUTHOR: &str = "flakeward <flakeward@invalid>";

/// How to reach a repository over HTTP.
pub struct Access {
    pub url: String,
    pub user: &'static str,
    pub token: String,
    /// Before the first retry.
    pub pause: Duration,
    /// The forge's name, and the permission that it asks of a token that pushes.
    pub forge: &'static str,
    pub permission: &'static str,
    pub dry_run: DryRun,
}

pub struct Remote {
    access: Access,
    folder: TempDir,
    /// Passed in the environment, so that the token is in no file or command line.
    settings: Vec<(String, String)>,
    /// Those whose names start like flakeward's own.
    branches: OnceCell<Vec<String>>,
}

/// A regular file in a commit.
#[derive(Debug, Clone)]
pub struct Blob(String);

/// By path. `None` deletes the file.
pub type Edits = BTreeMap<String, Option<Vec<u8>>>;

/// Someone else moved the branch first.
#[derive(Debug, thiserror::Error)]
#[error("the branch {0} keeps being changed by others")]
pub struct PushConflict(String);

#[derive(Debug, thiserror::Error)]
#[error("{forge} refused the push to {branch}: the token needs {permission}, and no rule may protect that branch")]
pub struct PushRejected {
    forge: &'static str,
    branch: String,
    permission: &'static str,
}

impl Remote {
    pub async fn connect(access: Access) -> Result<Self> {
        let Access { url, user, token, .. } = &access;
        let credentials = BASE64_STANDARD.encode(format!("{user}:{token}"));
        let settings = [
            (format!("http.{url}.extraHeader"), format!("Authorization: Basic {credentials}")),
            ("remote.origin.url".into(), url.into()),
            // After a redirect, git sends that header to the new address.
            ("http.followRedirects".into(), "false".into()),
        ];
        Self::with_settings(access, settings.into_iter().chain([("credential.helper".into(), String::new())]).collect())
            .await
    }

    /// The user's own origin, reached as their clone reaches it. It is only for reading.
    pub async fn origin_of(checkout: &Checkout) -> Result<Self> {
        let url = checkout.git().run(&["remote", "get-url", "origin"])?;
        let headers =
            checkout.git().run(&["config", "--null", "--get-regexp", r"^http\..*extraheader$"]).unwrap_or_default();
        let headers = headers
            .split('\0')
            .filter_map(|setting| setting.split_once('\n'))
            .map(|(key, value)| (key.into(), value.into()));
        let settings = headers.chain([("remote.origin.url".into(), url.clone())]).collect();
        let access = Access {
            url,
            user: "",
            token: String::new(),
            pause: Duration::from_secs(1),
            forge: "origin",
            permission: "",
            dry_run: DryRun::default(),
        };
        Self::with_settings(access, settings).await
    }

    async fn with_settings(access: Access, settings: Vec<(String, String)>) -> Result<Self> {
        let fixed = [
            ("remote.origin.promisor", "true"),
            ("remote.origin.partialCloneFilter", "blob:none"),
            ("fetch.negotiationAlgorithm", "noop"),
            ("fetch.unpackLimit", "1"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "30"),
            ("maintenance.auto", "false"),
            ("gc.auto", "0"),
        ];
        let settings = settings.into_iter().chain(fixed.map(|(key, value)| (key.into(), value.into()))).collect();
        let git = Self { access, folder: tempfile::tempdir()?, settings, branches: OnceCell::new() };
        git.run(&["init", "--quiet", "--bare", "--template="], b"").await?;
        Ok(git)
    }

    /// The branch's latest commit, if there is such a branch.
    pub async fn fetch_branch(&self, branch: &str) -> Result<Option<String>> {
        match self.fetch(&["--depth=1", &format!("+refs/heads/{branch}:refs/fetched")], b"").await {
            Err(error) if error.to_string().contains("couldn't find remote ref") => Ok(None),
            fetched => {
                fetched?;
                self.text(&["rev-parse", "refs/fetched"]).await.map(Some)
            }
        }
    }

    pub async fn fetch_commit(&self, sha: &str) -> Result<()> {
        ensure!(sha.len() >= 40 && sha.chars().all(|c| c.is_ascii_hexdigit()), "`{sha}` is no commit");
        self.fetch(&["--depth=1", sha], b"").await
    }

    /// The full name of one of flakeward's own branches, such as `history`.
    pub async fn own_branch(&self, name: &str) -> Result<String> {
        let list = async || {
            let listing = self.over_network(&["ls-remote", "--heads", "origin", "flakeward*"], b"").await?;
            let name = |line: &str| Some(line.split_once("\trefs/heads/")?.1.to_owned());
            anyhow::Ok(String::from_utf8_lossy(&listing).lines().filter_map(name).collect())
        };
        Ok(own_branch(name, &self.branches.get_or_try_init(list).await?.iter().map(String::as_str).collect_vec()))
    }

    async fn fetch(&self, what: &[&str], input: &[u8]) -> Result<()> {
        let args = [&["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none", "origin"], what];
        self.over_network(&args.concat(), input).await.map(drop)
    }

    async fn over_network(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let started = std::time::Instant::now();
        let back_off = ExponentialBuilder::new().with_min_delay(self.access.pause).with_max_times(2);
        let may_pass =
            |error: &anyhow::Error| error.to_string().contains("unable to access") && started.elapsed() < TIMEOUT / 2;
        (|| self.run(args, input)).retry(back_off).when(may_pass).await
    }

    /// The regular files of a fetched commit, at or under `paths`; all of them when that is empty.
    pub async fn files(&self, commit: &str, paths: &[&str]) -> Result<BTreeMap<String, Blob>> {
        let listing = self.run(&[&["ls-tree", "-r", "-z", commit, "--"], paths].concat(), b"").await?;
        let file = |line: &[u8]| {
            let (facts, path) = std::str::from_utf8(line).ok()?.split_once('\t')?;
            let (mode, _, id) = facts.split(' ').collect_tuple()?;
            mode.starts_with("100").then(|| (path.to_owned(), Blob(id.into())))
        };
        Ok(listing.split(|&byte| byte == 0).filter_map(file).collect())
    }

    /// The content of each blob, or `None` for one of more than `largest` bytes.
    pub async fn read(&self, blobs: &[&Blob], largest: u64) -> Result<Vec<Option<Vec<u8>>>> {
        let lines = |blobs: &mut dyn Iterator<Item = &&Blob>| blobs.map(|blob| format!("{}\n", blob.0)).join("");
        let mut contents = Vec::new();
        for blobs in blobs.chunks(FILES_PER_FETCH) {
            let all = lines(&mut blobs.iter());
            self.fetch(&["--stdin"], all.as_bytes()).await?;
            let sizes =
                String::from_utf8(self.run(&["cat-file", "--batch-check=%(objectsize)"], all.as_bytes()).await?)?;
            let sizes: Vec<u64> = sizes.lines().map(str::parse).try_collect().context("git did not get a file")?;
            let small =
                lines(&mut blobs.iter().zip(&sizes).filter(|(_, size)| **size <= largest).map(|(blob, _)| blob));
            // With an empty heading, each content stands between two line ends.
            let batch = self.run(&["cat-file", "--batch="], small.as_bytes()).await?;
            let mut rest = batch.as_slice();
            for size in sizes {
                let mut take = || rest.split_off(..size as usize + 2).map(|framed| framed[1..=size as usize].to_vec());
                contents.push((size <= largest).then(|| take().context("git's output was cut off")).transpose()?);
            }
        }
        Ok(contents)
    }

    /// Makes `branch` a commit of `edits` on top of `parent`, provided that it still is at `expected`.
    pub async fn push(
        &self,
        branch: &str,
        expected: Option<&str>,
        parent: Option<&str>,
        message: &str,
        edits: &Edits,
    ) -> Result<()> {
        let mut script = format!("commit refs/made\ncommitter {AUTHOR} now\ndata {}\n{message}\n", message.len());
        script.extend(parent.map(|parent| format!("from {parent}\n")));
        let mut script = script.into_bytes();
        for (path, content) in edits {
            match content {
                Some(content) => {
                    write!(script, "M 100644 inline {path}\ndata {}\n", content.len())?;
                    script.extend(content.iter().chain(b"\n"));
                }
                None => writeln!(script, "D {path}")?,
            }
        }
        self.run(&["fast-import", "--quiet", "--force", "--date-format=now"], &script).await?;
        if let Some(expected) = expected {
            let trees = self.text(&["rev-parse", "refs/made^{tree}", &format!("{expected}^{{tree}}")]).await?;
            if trees.lines().all_equal() {
                return Ok(());
            }
        }
        if self.access.dry_run.skips(|| format!("PUSH {branch}\n{}", describe(edits))) {
            return Ok(());
        }
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", expected.unwrap_or_default());
        let target = format!("refs/made:refs/heads/{branch}");
        match self.run(&["push", "--quiet", "--no-thin", &lease, "origin", &target], b"").await {
            Ok(_) => Ok(()),
            Err(_) if self.fetch_branch(branch).await?.as_deref() != expected => bail!(PushConflict(branch.into())),
            Err(error) if ["remote rejected", "error: 403"].iter().any(|sign| error.to_string().contains(sign)) => {
                let Access { forge, permission, .. } = self.access;
                Err(error.context(PushRejected { forge, branch: branch.into(), permission }))
            }
            Err(error) => Err(error),
        }
    }

    /// Runs `fetch_and_push` until it is not [`PushConflict`].
    pub async fn until_pushed<T, F>(&self, fetch_and_push: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let pause = self.access.pause;
        let turns = ExponentialBuilder::new().with_min_delay(pause / 4).with_max_delay(pause * 4).with_max_times(30);
        fetch_and_push.retry(turns.with_jitter()).when(anyhow::Error::is::<PushConflict>).await
    }

    async fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8(self.run(args, b"").await?)?.trim().into())
    }

    async fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut git = Git::isolated(self.folder.path()).env("GIT_DIR", self.folder.path());
        git = git.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
        git = git.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (index, (key, value)) in self.settings.iter().enumerate() {
            git = git.env(&format!("GIT_CONFIG_KEY_{index}"), key).env(&format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.bytes_within(TIMEOUT, args, input).await
    }
}

fn describe(edits: &Edits) -> String {
    let edit = |(path, content): (&String, &Option<Vec<u8>>)| match content {
        Some(text) if path.ends_with(".txt") => {
            format!("  {path}:\n    {}\n", String::from_utf8_lossy(text).trim_end().replace('\n', "\n    "))
        }
        Some(bytes) => format!("  {path}: {}\n", count(bytes.len(), "byte")),
        None => format!("  {path}: deleted\n"),
    };
    edits.iter().map(edit).collect()
}
