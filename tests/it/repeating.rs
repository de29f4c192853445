//! A repository whose tests are a shell script, for `stress` and `fix`.

use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Ran, Sandbox};

pub const ADDS: &str = "test_cart.test_adds";
pub const SOURCE: &str = "import shop\n\n\ndef test_adds():\n    rows = list(shop.ROWS)\n    assert rows == []\n";

/// The script knows its run's number as `$n`. It makes a test fail by setting `adds` or `pays` to a message, and leaves
/// one out by setting it to `gone`.
/// A run in which the shop is broken on purpose has no number.
const HARNESS: &str = r#"adds=; pays=; status=0
if grep -qF 'ROWS = [0]' shop.py; then adds='assert [0] == []'; else
echo >> "$OUTSIDE/runs"; n=$(($(wc -l < "$OUTSIDE/runs")))
SCRIPT
fi
case_of() {
  [ "$2" = gone ] && return
  printf '<testcase classname="test_cart" name="test_%s">' "$1"
  [ -z "$2" ] || { printf '<failure message="%s"/>' "$2"; [ $status != 0 ] || status=1; }
  echo '</testcase>'
}
mkdir -p out; { echo '<testsuite name="shop">'; case_of adds "$adds"; case_of pays "$pays"; echo '</testsuite>'; } > out/report.xml
exit $status
"#;

pub struct Shop {
    pub sandbox: Sandbox,
    /// For what must not be in the repository: counters, the history, and flakeward's scratch folders.
    pub outside: Sandbox,
}

impl Shop {
    pub fn scripted(script: &str) -> Self {
        Self::with(|sandbox| {
            sandbox.write("tests.sh", HARNESS.replace("SCRIPT", script));
            sandbox.write("test_cart.py", SOURCE);
            sandbox.write("shop.py", "ROWS = []\n\n\ndef reset():\n    ROWS.clear()\n");
        })
    }

    pub fn with(fill: impl FnOnce(&Sandbox)) -> Self {
        let (mut sandbox, outside) = (Sandbox::new(), Sandbox::new());
        std::fs::create_dir(outside.path("tmp")).unwrap();
        for (name, path) in
            [("OUTSIDE", ""), ("TMPDIR", "tmp"), ("FLAKEWARD_DB", "history.db"), ("GIT_CONFIG_GLOBAL", "none")]
        {
            sandbox.set_env(name, outside.path(path).to_str().unwrap());
        }
        sandbox.set_env("TZ", "UTC");
        fill(&sandbox);
        let shop = Self { sandbox, outside };
        shop.git("init -q -b main");
        shop.commit();
        shop
    }

    pub fn git(&self, args: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=ci", "-c", "user.email=ci@example.com"]).args(args.split(' '));
        let output = git.current_dir(self.sandbox.path("")).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) {
        self.git("add .");
        self.git("commit -q -m Work");
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.sandbox.run(&whole(args))
    }

    pub fn stress(&self, flags: &str) -> Ran {
        self.run(&["stress"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
    }

    /// Stops flakeward once something has written its process id to `$OUTSIDE/pid`.
    pub fn interrupt(&self, args: &[&str]) -> Ran {
        let child = self.sandbox.command(&whole(args)).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_for(|| self.outside.path("pid").metadata().is_ok_and(|file| file.len() > 0));
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        let (output, text) = (child.wait_with_output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// The process in `$OUTSIDE/pid` has ended, though nobody may have reaped it, and no scratch folder is left.
    pub fn assert_nothing_is_left(&self) {
        if let Ok(pid) = std::fs::read_to_string(self.outside.path("pid")) {
            let state = || Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
            wait_for(|| state().trim_ascii().first().is_none_or(|&state| state == b'Z'));
        }
        let left = std::fs::read_dir(self.outside.path("tmp")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(left.filter(|name| name.to_string_lossy().starts_with("flakeward")).count(), 0);
    }

    pub fn runs(&self) -> usize {
        self.outside.read("runs").len()
    }
}

fn whole<'a>(args: &[&'a str]) -> Vec<&'a str> {
    let format: &[_] = if args.contains(&"--format") { &[] } else { &["--format", "json"] };
    [args, format, &["--reports", "out/*.xml", "--", "sh", "tests.sh"]].concat()
}

fn wait_for(condition: impl Fn() -> bool) {
    let met = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        condition()
    });
    assert!(met, "waited a minute in vain");
}

/// Shell that starts a process which would outlive the test, and waits for it.
pub const HANG: &str = r#"{ sleep 120 & echo $! > "$OUTSIDE/pid"; wait; }"#;
