//! The languages whose source flakeward reads.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Language {
    #[strum(to_string = "csharp", serialize = "c#")]
    CSharp,
    Go,
    Java,
    JavaScript,
    Kotlin,
    Python,
    Rust,
    TypeScript,
    Tsx,
}

/// How a language's files refer to one another, and so how its runners name a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Family {
    DotNet,
    Go,
    Jvm,
    Node,
    Python,
    Rust,
}

impl Language {
    pub fn of_path(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "cs" => Self::CSharp,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "kt" => Self::Kotlin,
            "py" => Self::Python,
            "rs" => Self::Rust,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            _ => return None,
        })
    }

    pub fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Kotlin => tree_sitter_kotlin_ng::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        }
        .into()
    }

    pub(super) fn family(self) -> Family {
        match self {
            Self::CSharp => Family::DotNet,
            Self::Go => Family::Go,
            Self::Java | Self::Kotlin => Family::Jvm,
            Self::JavaScript | Self::TypeScript | Self::Tsx => Family::Node,
            Self::Python => Family::Python,
            Self::Rust => Family::Rust,
        }
    }

    /// Another spelling of `text`, byte for byte as long, to try where the grammar rejects it.
    pub(super) fn respelled(self, text: &str) -> Option<String> {
        // The Kotlin grammar wants a separator after a class's last member, even in `object A { val b = 1 }`.
        static LAST_MEMBER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"[\w)\]}"'?!] (?:\} )*\}"#).expect("the pattern is valid"));
        (self == Self::Kotlin)
            .then(|| LAST_MEMBER.replace_all(text, |found: &Captures| found[0].replace(' ', ";")).into_owned())
    }

    /// The query that outlines a file. `queries/README.md` lists its captures.
    pub(super) fn query(self) -> &'static str {
        match self {
            Self::CSharp => include_str!("queries/csharp.scm"),
            Self::Go => include_str!("queries/go.scm"),
            Self::Java => include_str!("queries/java.scm"),
            Self::JavaScript => include_str!("queries/javascript.scm"),
            Self::Kotlin => include_str!("queries/kotlin.scm"),
            Self::Python => include_str!("queries/python.scm"),
            Self::Rust => include_str!("queries/rust.scm"),
            Self::TypeScript | Self::Tsx => {
                concat!(include_str!("queries/javascript.scm"), include_str!("queries/typescript.scm"))
            }
        }
    }
}
