//! What the runners on the JVM share.

use itertools::Itertools;

use super::filter::function;
use crate::runner::{Addition, Selected};

/// JUnit 4 reports a class that it could not load as a method of this name.
pub fn method<'a>(test: &Selected<'a>) -> Option<&'a str> {
    function(test).filter(|&name| name != "initializationError")
}

/// The properties that shuffle JUnit 5's classes and methods.
pub fn jupiter_order(seed: u32) -> [String; 3] {
    [
        "-Djunit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$Random".to_owned(),
        "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random".to_owned(),
        format!("-Djunit.jupiter.execution.order.random.seed={seed}"),
    ]
}

/// HotSpot has no seed, but other ways to number objects, which decide the order of sets of enums and plain objects.
pub fn with_hash_seed(seed: u32) -> Option<Addition> {
    const IN_SEQUENCE: u8 = 3;
    const ONE_GENERATOR: u8 = 0;
    const BY_ADDRESS: u8 = 4;
    let way = *[IN_SEQUENCE, ONE_GENERATOR, BY_ADDRESS].get(seed.checked_sub(1)? as usize)?;
    Some(Addition::options("JAVA_TOOL_OPTIONS", format!("-XX:+UnlockExperimentalVMOptions -XX:hashCode={way}")))
}

/// A JVM ignores a locale that the system lacks, though it has its own data for it.
pub fn in_locale(locale: &str) -> Addition {
    match locale.split(['_', '.', '@']).next_tuple().filter(|_| locale.contains('_')) {
        Some((language, country)) => {
            Addition::options("_JAVA_OPTIONS", format!("-Duser.language={language} -Duser.country={country}"))
        }
        None => Addition::default(),
    }
}
