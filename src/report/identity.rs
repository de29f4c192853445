//! Names, suites and files without what changes from one run or machine to the next.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::Test;
use super::failure::plain;
use super::limits::NAME_BYTES;
use crate::text::{clip, pattern};

/// A test whose class and name each fit on one line of the quarantine list.
pub fn test(class: &str, name: &str, suite: &Arc<str>, file: Option<&Arc<str>>) -> Test {
    let (class, name) = (one_line(class), one_line(name));
    // Jest repeats the name as the class.
    let class = if class == name { "" } else { &class };
    Test::new(class, &name, Arc::clone(suite), file.cloned())
}

fn one_line(text: &str) -> Cow<'_, str> {
    // No early exit, so that the compiler can vectorise it: this sees every name.
    let is_special = |found, byte| found | (byte < b' ') | (byte == b'@') | (byte == b'<') | (byte == b'/');
    if text.len() <= NAME_BYTES && !text.bytes().fold(false, is_special) {
        return text.trim_ascii().into();
    }
    let text = plain(&clip(text.trim_ascii(), NAME_BYTES)).replace(['\n', '\t'], " ");
    without_addresses(text.trim_ascii()).into_owned().into()
}

/// An argument that was printed with its address is another on every run.
fn without_addresses(name: &str) -> Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x-u)
                  ([A-Za-z0-9_;]) @[0-9a-f]{5,8} ([\])},\x20]|$)              # the JVM: shop.Cart@18ce0030
                | (\#<[A-Z][\w:]*) :0x[0-9a-f]{8,16}                           # Ruby: #<Cart:0x00007f45796c6270>
                | ([/(]|\x20) 0x(?:5[56]|7[a-f])[0-9a-f]{9}[0-9a-e]\b  # GoogleTest: a pointer,
                | ([<\x20]) (?:[0-9A-F]{2}-[0-9A-F]{2}\x20){2} [0-9A-F]{2}-(?:5[56]|7[A-F]) \x2000-00  # or one in an object's bytes",
        )
    });
    ADDRESS.replace_all(name, "$1$2$3$4$5")
}

/// A suite's name without times, run ids, shard numbers or work folders.
pub fn suite(name: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?xi-u) [\ _-]* [(\[]? (?:
                  \d{4}-\d\d-\d\d [T\ _] \d\d [:_-] \d\d (?: [:_-] \d\d (?: [.,] \d+ )? )? (?: Z | [+-] \d\d :? \d\d )?
                | [0-9a-f]{8} (?: - [0-9a-f]{4} ){3} - [0-9a-f]{12}
                | (?: \b | _ ) (?: shard | chunk | partition | worker | executor ) [\ _\#=:-]* \d+ (?: (?: / | [\ _-]?of[\ _-]? ) \d+ )? \b
                | [(\[] \d+ (?: / | \ of\ ) \d+ [)\]]
            ) [)\]]?",
        )
    });
    let name = one_line(name);
    if is_absolute(&name) && name.rsplit(['/', '\\']).next().is_some_and(|last| last.contains('.')) {
        return path(&name);
    }
    // parallel_tests numbers RSpec's suite after the process that ran it.
    if name.trim_end_matches(|c: char| c.is_ascii_digit()) == "rspec" {
        return "rspec".to_owned();
    }
    let name = name.replace('\\', "/");
    if name.contains(|c: char| c.is_ascii_digit()) { NOISE.replace_all(&name, "").trim().to_owned() } else { name }
}

/// A source file's path with forward slashes, from the repository's root as far as the path itself shows it.
pub fn path(path: &str) -> String {
    static CI_CHECKOUT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) ^ (?: .*? / (?: runner/work | _work | __w | vsts/work ) | [A-Z]:/a ) / [^/]+ / [^/]+ / # GitHub, Azure
                 | ^ .*? / buildkite[^/]* / builds (?: / [^/]+ ){3} /
                 | ^ .*? / jenkins[^/]* / (?: agent/ )? workspace / [^/]+ /",
        )
    });
    const TOP_FOLDERS: [&str; 14] = [
        "src",
        "test",
        "tests",
        "spec",
        "specs",
        "__tests__",
        "e2e",
        "cypress",
        "features",
        "packages",
        "apps",
        "libs",
        "services",
        "modules",
    ];
    let path = one_line(path).replace('\\', "/");
    let path = path.trim_start_matches("file://").trim_start_matches("./");
    if !is_absolute(path) {
        return path.to_owned();
    }
    if let Some(checkout) = CI_CHECKOUT.find(path) {
        return path[checkout.end()..].to_owned();
    }
    let parts: Vec<_> = path.split('/').collect();
    let top = parts.iter().position(|part| TOP_FOLDERS.contains(part)).unwrap_or(parts.len() - 1);
    parts[top..].join("/")
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

/// Gives the same shared path for as long as a report repeats it.
#[derive(Default)]
pub struct Files {
    written: String,
    shared: Option<Arc<str>>,
}

impl Files {
    pub fn get(&mut self, written: &str) -> Option<&Arc<str>> {
        if written.is_empty() {
            return None;
        }
        if written != self.written {
            written.clone_into(&mut self.written);
            self.shared = Some(path(written).into());
        }
        self.shared.as_ref()
    }
}
