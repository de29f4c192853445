//! Trials around real runners, on the projects in `tests/fixtures/trials`.
//!
//! Each has a flake that the base has too, and a steady bug where a careless base would run the change's code.

use super::{Repository, assert_ends, assert_unsettled};
use crate::support::{Ran, fixture};

const CHILD: &str = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', ''], env={})";

struct Project {
    repository: Repository,
    product: &'static str,
    reports: &'static str,
}

impl Project {
    /// Its base fails in its first two runs.
    fn new(name: &str, product: &'static str, reports: &'static str) -> Self {
        let project = Self { repository: Repository::empty(), product, reports };
        project.repository.sandbox.shell(&format!("cp -R {}/. .", fixture(&format!("trials/{name}"))));
        project.schedule("base: 0 1 ");
        project.repository.git("checkout -q -b feature");
        project
    }

    fn schedule(&self, schedule: &str) {
        let text = self.repository.sandbox.read(self.product);
        let text = regex::Regex::new(r#""\w+: [\w ]*""#).unwrap().replace(&text, format!("\"{schedule}\""));
        self.repository.commit(&[(self.product, &text)]);
    }

    fn confirm(&self, command: &str) -> Ran {
        let _ = std::fs::remove_dir_all(self.repository.sandbox.path(".flakeward"));
        let line = format!("run --confirm --format json --reports {} -- {command}", self.reports);
        self.repository.sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
    }

    #[track_caller]
    fn clears_a_flake(&self, command: &str) {
        self.schedule("change: 0 2 ");
        let ran = self.confirm(command);
        assert!(
            ran.code == 0 && ran.err.contains("on the base") && !ran.err.contains("whole command, on the base"),
            "{}\n{}",
            ran.err,
            ran.out
        );
        assert_eq!(ran.failures()[0]["trial"]["base"], serde_json::json!({ "runs": 2, "failures": 2 }));
        self.schedule("change: all ");
    }

    #[track_caller]
    fn blames_a_bug(&self, command: &str) {
        assert_ends(&self.confirm(command), 1, "introduced", "introduced");
    }

    fn set_env(&mut self, name: &str, value: impl AsRef<std::path::Path>) {
        self.repository.sandbox.set_env(name, value.as_ref().to_str().unwrap());
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let (mut project, command) = (Project::new("pytest", "src/shop.py", "junit.xml"), "pytest --junitxml=junit.xml");
    let (source, site) = (project.repository.sandbox.path("src"), project.repository.outside.path("site-packages"));
    project.set_env("PYTHONDONTWRITEBYTECODE", "1");
    project.set_env("PYTHONPATH", &source);
    project.clears_a_flake(command);
    project.blames_a_bug(command);

    // As editable installs do it: at the end of the path, and ahead of all of it.
    project.set_env("PYTHONPATH", &site);
    project
        .repository
        .outside
        .write("site-packages/sitecustomize.py", format!("import sys\nsys.path.append({source:?})"));
    project.blames_a_bug(command);
    project.repository.git("checkout -q main");
    project.repository.commit(&[("test_child.py", CHILD)]);
    project.repository.git("rebase -q main feature");
    assert_unsettled(&project.confirm(command), "without PYTHONPATH");
    project
        .repository
        .outside
        .write("site-packages/sitecustomize.py", format!("import sys\nsys.path.insert(0, {source:?})"));
    project.repository.git("checkout -q main");
    project.repository.commit(&[("test_child.py", "")]);
    project.repository.git("rebase -q main feature");
    assert_unsettled(&project.confirm(command), "which is the change's");
    // An ordinary install.
    project.repository.outside.write("site-packages/sitecustomize.py", "");
    project.repository.outside.write("site-packages/shop.py", project.repository.sandbox.read("src/shop.py"));
    assert_unsettled(&project.confirm(command), "site-packages/shop.py");
}

/// These take minutes, so `.ci/try-further-runners` runs them.
mod further {
    use super::*;

    fn workspace() -> Project {
        let project = Project::new("javascript", "packages/shop/shop.js", "junit.xml");
        project.repository.sandbox.shell("mkdir node_modules && ln -s \"$PWD/packages/shop\" node_modules/shop");
        project
    }

    #[test]
    #[ignore = "needs Jest and Vitest"]
    fn jest_and_vitest_with_a_linked_package() {
        for command in [
            "jest --roots test --reporters=default --reporters=jest-junit",
            "vitest run --dir test --globals --reporter=default --reporter=junit --outputFile=junit.xml",
        ] {
            let project = workspace();
            project.clears_a_flake(command);
            project.blames_a_bug(command);
        }
    }

    #[test]
    #[ignore = "needs Playwright"]
    fn playwright_with_a_server_that_is_already_running() {
        let (mut project, command) =
            (workspace(), "env PLAYWRIGHT_JUNIT_OUTPUT_FILE=junit.xml playwright test e2e --reporter=list,junit");

        project.clears_a_flake(command);
        project.blames_a_bug(command);
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        project.set_env("SHOP_URL", format!("http://{}/", server.server_addr()));
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|it| drop(it.respond(tiny_http::Response::from_string("change: all "))))
        });
        assert_unsettled(&project.confirm(command), "read no source of that module");
    }

    #[test]
    #[ignore = "needs Go and gotestsum"]
    fn go_with_a_workspace_named_by_its_full_path() {
        let (mut project, command) = (Project::new("go", "shop.go", "junit.xml"), "gotestsum --junitfile junit.xml");
        project.clears_a_flake(command);
        project.blames_a_bug(command);
        project.repository.sandbox.shell(&format!(
            "cd {} && go work init {}",
            project.repository.outside.path("").display(),
            project.repository.sandbox.path("").display()
        ));
        project.set_env("GOWORK", project.repository.outside.path("go.work"));
        assert_unsettled(&project.confirm("gotestsum --junitfile junit.xml -- shop"), "base");
    }

    #[test]
    #[ignore = "needs cargo-nextest"]
    fn nextest_with_a_shared_target_folder() {
        let (mut project, command) = (
            Project::new("nextest", "src/lib.rs", "target/nextest/default/junit.xml"),
            "cargo nextest run --no-fail-fast",
        );
        project.set_env("CARGO_TARGET_DIR", project.repository.outside.path("target"));
        project.clears_a_flake(command);
        project.blames_a_bug(command);
    }

    #[test]
    #[ignore = "needs Maven"]
    fn maven_with_a_module_from_the_local_repository() {
        let project = Project::new("java", "cart/src/main/java/shop/Shop.java", "**/surefire-reports/*.xml");
        project.clears_a_flake("mvn -B test");
        project.blames_a_bug("mvn -B test");
        project.repository.sandbox.shell("mvn -B -q install -DskipTests");
        assert_unsettled(&project.confirm("mvn -B test -pl orders"), "read no source of that module");
    }

    #[test]
    #[ignore = "needs Gradle"]
    fn gradle_with_a_shared_build_cache() {
        let project = Project::new("java", "cart/src/main/java/shop/Shop.java", "**/test-results/**/*.xml");
        let command = "gradle -Dorg.gradle.daemon.idletimeout=20000 -Dorg.gradle.caching=true test --continue";
        project.clears_a_flake(command);
        project.blames_a_bug(command);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_set_up_installs_nothing_into_the_users_python() {
    let mut project = Project::new("pytest", "src/shop.py", "junit.xml");
    project.set_env("PYTHONPATH", project.repository.sandbox.path("src"));
    project.schedule("change: all ");
    let setup =
        r#"python3 -c 'import sys; print(sys.prefix)' > "$SHOP_DICE/prefix"; command -v pip >> "$SHOP_DICE/prefix""#;
    let run = ["run", "--confirm", "--reports", "junit.xml", "--setup", setup, "--", "pytest", "--junitxml=junit.xml"];
    assert!(project.repository.sandbox.run(&run).out.contains("your change"));
    assert_eq!(project.repository.outside.read("prefix").matches("flakeward-trial-").count(), 2);
}
