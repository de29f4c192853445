//! A fake forge's git repository.

use std::io::Write;
use std::process::{Command, Stdio};

pub struct Remote(tempfile::TempDir);

impl Remote {
    pub fn new() -> Self {
        let remote = Self(tempfile::Builder::new().suffix(".git").tempdir().unwrap());
        remote.git(&["init", "--bare", "--template=", "--initial-branch=main"], b"").unwrap();
        let mut config = std::fs::File::options().append(true).open(remote.0.path().join("config")).unwrap();
        config.write_all(b"[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n").unwrap();
        remote
    }

    pub fn remove(&self) {
        std::fs::remove_dir_all(self.0.path()).ok();
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.0.path().display())
    }

    pub fn git(&self, args: &[&str], input: &[u8]) -> Option<String> {
        let mut git = Command::new("git");
        git.args(args).env("GIT_DIR", self.0.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// A fork's branch, `owner:branch`, is kept where the repository's own branches are not.
    fn reference(branch: &str) -> String {
        match branch.split_once(':') {
            Some((owner, branch)) => format!("refs/forks/{owner}/{branch}"),
            None => format!("refs/heads/{branch}"),
        }
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        Some(std::fs::read_to_string(self.0.path().join(Self::reference(branch))).ok()?.trim().into())
    }

    /// A new branch starts from main. A content that starts with `-> ` makes a symbolic link.
    pub fn commit(&self, branch: &str, files: &[(&str, &str)]) -> String {
        let reference = Self::reference(branch);
        let mut script =
            format!("commit {reference}\ncommitter a <a@example.com> now\ndata {}\n{branch}\n", branch.len());
        script.extend(self.tip(branch).or(self.tip("main")).map(|parent| format!("from {parent}\n")));
        for (path, content) in files {
            let (mode, content) = content.strip_prefix("-> ").map_or(("100644", *content), |target| ("120000", target));
            script += &format!("M {mode} inline {path}\ndata {}\n{content}\n", content.len());
        }
        self.git(&["fast-import", "--quiet", "--date-format=now"], script.as_bytes()).unwrap();
        self.tip(branch).unwrap()
    }

    pub fn read(&self, branch: &str, path: &str) -> Option<String> {
        self.git(&["show", &format!("{}:{path}", Self::reference(branch))], b"")
    }

    pub fn files(&self, branch: &str, folder: &str) -> Vec<String> {
        let listing = self.git(&["ls-tree", "-r", "--name-only", &Self::reference(branch), folder], b"");
        listing.unwrap_or_default().lines().map(String::from).collect()
    }
}
