//! A scratch folder to run flakeward in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// A file or folder under `tests/fixtures`.
pub fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A scratch folder, with none of the caller's CI, model or flakeward settings.
pub struct Sandbox {
    folder: tempfile::TempDir,
    env: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), env: Vec::new() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    /// Writes a file and gives its name back, for use as an argument.
    pub fn write<'a>(&self, name: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        name
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flakeward"));
        let ambient = [
            "GITHUB_",
            "GITLAB_",
            "CI",
            "RUNNER_",
            "BUILDKITE",
            "JENKINS_",
            "OPENAI_",
            "AZURE_",
            "JIRA_",
            "FLAKEWARD_",
        ];
        for (name, _) in std::env::vars_os() {
            if ambient.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.args(args).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("NO_PROXY", "127.0.0.1").envs(self.env.iter().cloned());
        command
    }

    /// A shell line in which git has an author.
    #[track_caller]
    pub fn shell(&self, line: &str) {
        let who = ["AUTHOR", "COMMITTER"]
            .map(|role| [(format!("GIT_{role}_NAME"), "tests"), (format!("GIT_{role}_EMAIL"), "tests@example.com")]);
        let output =
            Command::new("sh").args(["-ec", line]).envs(who.concat()).current_dir(self.path("")).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON on standard output: {self:#?}"))
    }

    /// Every failure of every incident, from `--format json`.
    pub fn failures(&self) -> Vec<Value> {
        let json = self.json();
        json["incidents"].as_array().unwrap().iter().flat_map(|i| i["failures"].as_array().unwrap().clone()).collect()
    }
}
