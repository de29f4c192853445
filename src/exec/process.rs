//! A process to start, and how one ended.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

const SHELL: &str = if cfg!(windows) { "cmd.exe" } else { "sh" };

/// A program with its arguments, folder and variables. Only this module's siblings can start it.
pub struct Process(Command);

impl Process {
    /// Fails when there is no first word.
    pub fn new(words: &[OsString]) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments);
        Ok(Self(command))
    }

    /// A line as the user would type it.
    pub fn shell(line: &str) -> Self {
        let mut command = Command::new(SHELL);
        #[cfg(unix)]
        command.args(["-c", line]);
        // With /S, cmd takes what is between the outer quotes as it is.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{line}\""));
        Self(command)
    }

    #[cfg(unix)]
    pub(super) fn into_command(self) -> Command {
        self.0
    }

    /// Windows itself finds no `npx.cmd` or `gradlew.bat`, and looks for a relative path in the parent's folder.
    #[cfg(windows)]
    pub(super) fn into_command(self) -> Command {
        let given = self.0;
        let own_path = given.get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).and_then(|it| it.1);
        let path = own_path.map(OsString::from).or_else(|| std::env::var_os("PATH"));
        let folder = std::path::absolute(given.get_current_dir().unwrap_or(Path::new("."))).unwrap_or_default();
        let found = which::which_in(given.get_program(), path, &folder);
        let Some(program) = found.ok().filter(|_| given.get_program() != SHELL) else { return given };
        let mut command = Command::new(program);
        command.args(given.get_args()).current_dir(folder);
        for (name, value) in given.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// An empty path is the current folder.
    pub fn in_folder(mut self, folder: &Path) -> Self {
        if !folder.as_os_str().is_empty() {
            self.0.current_dir(folder).env("PWD", folder);
        }
        self
    }

    pub fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn with_variables(mut self, variables: &[(OsString, OsString)]) -> Self {
        self.0.envs(variables.iter().cloned());
        self
    }

    pub fn without_variables(mut self, names: &[OsString]) -> Self {
        for name in names {
            self.0.env_remove(name);
        }
        self
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exit {
    Code(i64),
    Signal(i32),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);

    /// As a shell gives it. A failure never wraps round to 0.
    pub fn status(self) -> u8 {
        match self {
            Self::Code(code) => u8::try_from(code).unwrap_or(u8::MAX),
            Self::Signal(signal) => u8::try_from(128 + signal).unwrap_or(u8::MAX),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(out, "exited with status {code}"),
            Self::Signal(signal) => write!(out, "was killed by signal {signal}"),
        }
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(signal);
        }
        Self::Code(status.code().map_or(-1, i64::from))
    }
}
