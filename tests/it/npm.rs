//! The npm packages, around a script that stands in for the binary.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Sandbox;

#[test]
#[ignore = "needs Node and Python"]
fn the_launcher_passes_on_signals_and_never_makes_a_failure_zero() {
    let sandbox = Sandbox::new();
    sandbox.write("binary", "#!/bin/sh\neval \"$1\"\n");
    sandbox.shell(&format!(
        "'{}/packaging/npm/pack.py' out linux-$(node -p process.arch)=binary; npm install --offline --prefix . ./out/*.tgz",
        env!("CARGO_MANIFEST_DIR")
    ));
    let launcher = |script: &str| {
        let mut command = Command::new(sandbox.path("node_modules/.bin/flakeward"));
        command.arg(script).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap()
    };
    let status = |script| launcher(script).wait().unwrap().code().unwrap();
    assert_eq!(["exit 0", "exit 1", "kill -KILL $$", "kill -TERM $$"].map(status), [0, 1, 137, 143]);

    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut child =
            launcher("trap 'exit 7' TERM INT HUP; sleep 0.3; echo ready; for n in $(seq 200); do sleep 0.1; done");
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(7));
    }
    sandbox.shell("rm -r node_modules/@flakeward");
    assert_eq!(status("exit 0"), 2);
}
