//! The manual: its links, its commands, and the reference that is generated from the code.

#![cfg(feature = "server")]

use std::path::{Path, PathBuf};

use clap::{Arg, Command};
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: &Path) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CHANGELOG.md", "golden-set/README.md"].map(|name| Path::new(ROOT).join(name));
    docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain(others).sorted().collect()
}

/// The blocks whose opening fence has exactly this after it.
fn blocks(page: &Path, kind: &str) -> Vec<String> {
    let fenced = Regex::new(&format!("(?ms)^```{kind}\n(.*?)^```")).unwrap();
    fenced.captures_iter(&read(page)).map(|block| block[1].to_owned()).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |line: &str| {
        let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        Some(title.replace(|c: char| !c.is_alphanumeric() && c != '-', ""))
    };
    for page in pages() {
        for found in link.captures_iter(&read(&page)) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match| read(&target).lines().filter_map(anchor).contains(wanted.as_str());
            assert!(target.exists() && found.get(2).is_none_or(has_heading), "{}: {}", page.display(), &found[0]);
        }
    }
}

#[test]
fn every_command_parses() {
    let command = Regex::new(r"(?m)^flakeward [^#>|\n]*").unwrap();
    let code = pages().iter().flat_map(|page| blocks(page, "sh(?: manual)?")).join("");
    let lines = command.find_iter(&code).map(|line| line.as_str()).collect_vec();
    assert!(lines.len() > 30);
    for line in lines {
        let line = line.replace("OWNER/REPO@SHA", &format!("a/b@{}", "0".repeat(40))).replace("$status", "1");
        let needs = |error: clap::Error| error.kind() == clap::error::ErrorKind::MissingRequiredArgument;
        // These take an address from a variable.
        let parsed = flakeward::cli::definition().try_get_matches_from(shlex::split(&line).unwrap());
        assert!(
            parsed.err().is_none_or(|error| needs(error) && (line.contains("upload") || line.contains("copy-history"))),
            "{line}"
        );
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs pytest"]
fn the_commands_run_and_print_what_the_pages_show() {
    let (sandbox, start) = (crate::support::Sandbox::new(), Path::new(ROOT).join("docs/getting-started.md"));
    let binaries = Path::new(env!("CARGO_BIN_EXE_flakeward")).parent().unwrap().display();
    let run = |page: &Path, folder: &str| {
        let preamble = format!("unset CI GITHUB_ACTIONS; PATH='{binaries}':$PATH; cd {folder}; exec > ../said");
        sandbox.shell(&format!("{preamble}\n{}", blocks(page, "sh").join("")));
    };
    sandbox.shell("mkdir first");
    run(&start, "first");
    for shown in blocks(&start, "text") {
        assert!(sandbox.read("said").contains(&shown), "{shown}: {}", sandbox.read("said"));
    }

    // Each other page starts in that project, with its flake on record.
    let flake = "touch ../busy; flakeward run --confirm --reports junit.xml -- pytest --junitxml=junit.xml; pytest --junitxml=junit.xml";
    sandbox
        .shell(&format!("unset CI GITHUB_ACTIONS; PATH='{binaries}':$PATH; cd first/shop; git checkout main; {flake}"));
    for page in pages().iter().filter(|page| **page != start && !page.ends_with("golden-set/README.md")) {
        sandbox.shell("rm -rf copy; cp -R first copy");
        run(page, "copy/shop");
    }
}

#[test]
fn the_reference_is_what_the_code_says() {
    let (path, root) = (Path::new(ROOT).join("docs/reference.md"), flakeward::cli::definition());
    let commands = leaves(&root, "flakeward");
    let is_shared = |flag: &&Arg| {
        let has_it = |(_, command): &&(String, &Command)| command.get_arguments().any(|it| row(it) == row(flag));
        commands.iter().filter(has_it).count() > 2
    };
    let section = |(name, command): &(String, &Command)| {
        let (shared, own): (Vec<_>, Vec<_>) =
            command.get_arguments().filter(|it| !it.is_hide_set()).partition(is_shared);
        let also = shared.iter().map(|flag| format!("`{}`", spelling(flag).split(' ').next().unwrap())).join(", ");
        let also = if also.is_empty() { also } else { format!("\nShared: {also}.\n") };
        format!("\n### `{name}`\n\n{}.\n{}{also}", command.get_about().unwrap(), table(own))
    };
    let shared = commands.iter().flat_map(|(_, it)| it.get_arguments()).filter(is_shared).chain(root.get_arguments());
    let schema = schemars::schema_for!(flakeward::project::Config).to_value();
    let page = format!(
        "# Commands and settings\n\nThis page is generated from the code.\n\n## Commands\n{}\n## Shared flags\n{}\n\
         ## Settings\n\nIn `.flakeward/config.toml`, at or above the current folder. An unknown key is an error.\n\n\
         | Key | Default | Meaning |\n|---|---|---|\n{}\n## Policy\n\n```toml\n{}```\n",
        commands.iter().map(section).join(""),
        table(shared.unique_by(|flag| row(flag)).sorted_by_key(|flag| spelling(flag)).collect()),
        settings(&schema, &schema, ""),
        read(Path::new("policy/policy.toml")),
    );
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(read(&path) == page, "docs/reference.md is out of date: run `INSTA_UPDATE=always cargo test manual`");
}

fn leaves<'a>(command: &'a Command, name: &str) -> Vec<(String, &'a Command)> {
    let below = command.get_subcommands().filter(|it| !it.is_hide_set());
    let below = below.flat_map(|it| leaves(it, &format!("{name} {}", it.get_name()))).collect_vec();
    if below.is_empty() { vec![(name.into(), command)] } else { below }
}

fn spelling(flag: &Arg) -> String {
    let value = flag.get_value_names().map_or(flag.get_id().as_str().to_uppercase(), |names| names.join(" "));
    match flag.get_long() {
        Some(long) if flag.get_action().takes_values() => format!("--{long} {value}"),
        Some(long) => format!("--{long}"),
        None => value,
    }
}

fn row(flag: &Arg) -> String {
    let takes_values = flag.get_action().takes_values();
    let choices =
        flag.get_possible_values().iter().filter(|_| takes_values).map(|it| it.get_name().to_owned()).join(", ");
    let default = flag.get_default_values().iter().map(|it| it.to_string_lossy()).join(",");
    let variable = flag.get_env().unwrap_or_default().to_string_lossy().into_owned();
    let facts = [("one of", choices), ("default", default), ("variable", variable)];
    let facts = facts.iter().filter(|(_, it)| !it.is_empty()).map(|(name, it)| format!(" [{name}: {it}]")).join("");
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default() + &facts;
    format!("| `{}` | {} |\n", spelling(flag), help.trim().replace('|', r"\|"))
}

fn table(flags: Vec<&Arg>) -> String {
    if flags.is_empty() {
        String::new()
    } else {
        format!("\n| Argument | Meaning |\n|---|---|\n{}", flags.into_iter().map(row).join(""))
    }
}

fn settings(schema: &Value, table: &Value, prefix: &str) -> String {
    let row = |(key, setting): (&String, &Value)| match setting["$ref"].as_str() {
        Some(path) => settings(schema, schema.pointer(&path[1..]).unwrap(), &format!("{key}.")),
        None => {
            let default = setting.get("default").map(|it| format!("`{it}`")).unwrap_or_default();
            format!("| `{prefix}{key}` | {default} | {} |\n", setting["description"].as_str().unwrap())
        }
    };
    table["properties"].as_object().unwrap().iter().map(row).collect()
}
