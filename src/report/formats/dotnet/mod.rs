//! The formats of .NET's runners.

pub mod nunit;
pub mod trx;
pub mod xunit;

use std::sync::Arc;

use crate::report::error::ReadError;
use crate::report::xml::Xml;
use crate::report::{Failure, identity};

/// An assembly's file name and target framework: one project built for two frameworks is two sets of tests.
fn suite_of(assembly: &str) -> Arc<str> {
    let assembly = assembly.to_lowercase();
    let mut parts = assembly.rsplit(['/', '\\']);
    let name = identity::suite(parts.next().unwrap_or_default());
    let is_framework = |folder: &&str| {
        let version = folder.strip_prefix("netcoreapp").or_else(|| folder.strip_prefix("net"));
        version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
    };
    match parts.take(3).find(is_framework) {
        Some(framework) => format!("{name} ({})", identity::suite(framework)).into(),
        None => name.into(),
    }
}

/// Reads an element whose children are a message and a stack trace.
fn read_failure(xml: &mut Xml) -> Result<Failure, ReadError> {
    let kind = xml.attribute("exception-type")?;
    let (mut message, mut trace) = (String::new(), String::new());
    xml.children(|xml| {
        match xml.name() {
            "message" | "Message" => message = xml.text()?,
            "stack-trace" | "StackTrace" => trace = xml.text()?,
            _ => {}
        }
        Ok(())
    })?;
    // MSTest opens with the test's name, which would set apart failures that are alike.
    let said = message.strip_prefix("Test method ").and_then(|rest| rest.split_once(" threw exception:"));
    Ok(Failure::new(&kind, said.map_or(&message, |(_, said)| said), &trace))
}

/// xUnit writes a fixture's failed clean-up as a test, such as `[Test Class Cleanup Failure (Shop.CartTests)]`.
pub fn is_cleanup_failure(name: &str) -> bool {
    name.contains("[Test ") && name.contains(" Cleanup Failure")
}
