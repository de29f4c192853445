//! Whose code a frame is in.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The project under test, and its tests.
    Application,
    /// A standard library or a dependency.
    Library,
    /// The test runner, assertion and mocking libraries, and reflection: the same for every failure.
    Runner,
}

#[rustfmt::skip]
const RUNNER_FUNCTIONS: &[&str] = &[
    // JVM
    "org.junit.", "junit.", "org.testng.", "org.opentest4j.", "org.assertj.", "org.hamcrest.", "org.mockito.",
    "org.spockframework.", "io.kotest.", "io.mockk.", "kotlin.test.", "org.scalatest.", "com.google.common.truth.",
    "org.awaitility.", "org.apache.maven.", "org.apache.tools.ant.", "org.gradle.", "worker.org.gradle.",
    "sun.reflect.", "jdk.internal.reflect.", "java.lang.reflect.", "com.sun.proxy.", "jdk.proxy",
    // .NET
    "Xunit.", "NUnit.", "Microsoft.VisualStudio.", "Microsoft.Testing.", "FluentAssertions.", "Shouldly.", "Moq.",
    "System.Reflection.", "System.Runtime.", "System.RuntimeMethodHandle.",
    // Go and Rust
    "testing.", "runtime.", "runtime/debug.", "github.com/stretchr/testify/", "test::", "core::panicking::",
    "std::panicking::", "__rustc::", "rust_begin_unwind", "core::ops::function::",
];

#[rustfmt::skip]
const LIBRARY_FUNCTIONS: &[&str] = &[
    "java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "kotlin.", "kotlinx.", "scala.", "groovy.",
    "org.codehaus.groovy.", "android.", "androidx.", "org.springframework.", "org.hibernate.", "io.netty.", "io.grpc.",
    "reactor.", "okhttp3.", "okio.", "org.apache.http.", "org.apache.hc.", "org.eclipse.jetty.", "com.google.common.",
    "com.google.protobuf.", "org.postgresql.", "com.mysql.", "com.zaxxer.", "org.testcontainers.", "org.openqa.",
    "System.", "Microsoft.", "Npgsql.", "Newtonsoft.", "Castle.", "Polly.",
    "std::", "core::", "alloc::", "tokio::",
];

const RUNNER_PATHS: &[&str] = &[
    "/_pytest/",
    "/pluggy/",
    "/unittest/",
    "node_modules/jest",
    "node_modules/@jest/",
    "node_modules/expect/",
    "node_modules/vitest/",
    "node_modules/@vitest/",
    "node_modules/mocha/",
    "node_modules/chai/",
];

const LIBRARY_PATHS: &[&str] = &[
    "site-packages/",
    "dist-packages/",
    "/lib/python",
    "/Lib/",
    "<frozen ",
    "node_modules/",
    "node:",
    "/pkg/mod/",
    "/usr/local/go/",
    "/hostedtoolcache/",
    "/vendor/",
    "/rustc/",
    "/.cargo/",
    "/.rustup/",
];

impl Origin {
    pub(super) fn of_function(function: &str) -> Self {
        let function = function.trim_start_matches('<');
        let under = |prefixes: &[&str]| prefixes.iter().any(|prefix| function.starts_with(prefix));
        Self::from_tests(under(RUNNER_FUNCTIONS), under(LIBRARY_FUNCTIONS))
    }

    pub(super) fn of_path(path: &str) -> Self {
        let under = |folders: &[&str]| folders.iter().any(|folder| path.contains(folder));
        Self::from_tests(under(RUNNER_PATHS), under(LIBRARY_PATHS))
    }

    fn from_tests(is_runner: bool, is_library: bool) -> Self {
        match (is_runner, is_library) {
            (true, _) => Self::Runner,
            (false, true) => Self::Library,
            (false, false) => Self::Application,
        }
    }
}
