//! One reader for each format, and the choice among them, which goes by content.

mod ctrf;
mod dotnet;
mod go;
mod junit;
mod testng;

use std::io::BufRead;

use memchr::memmem;
use serde::de::IgnoredAny;

use super::Report;
use super::error::ReadError;
use super::input::{Input, WINDOW};
use super::source::Source;
use super::xml::Xml;

type XmlReader = fn(&mut Xml, &mut Report) -> Result<(), ReadError>;

/// Adds to `report` all that can be read, also when a fault then stops the reading.
pub fn read(source: Source, mut input: Input, report: &mut Report) -> Result<(), ReadError> {
    let read = match detect(source, input.peek(WINDOW)?)? {
        Syntax::Xml { start } => {
            input.consume(start);
            return read_xml(source, Xml::new(input, source.size), report);
        }
        Syntax::GoEvents => go::json::read,
        Syntax::Ctrf => ctrf::read,
    };
    source.check_size()?;
    read(input, report)
}

enum Syntax {
    Xml { start: usize },
    GoEvents,
    Ctrf,
}

fn detect(source: Source, head: &[u8]) -> Result<Syntax, ReadError> {
    // A file that was allocated and never written is full of zeros.
    let first = head.iter().find(|byte| !byte.is_ascii_whitespace() && **byte != 0);
    if first == Some(&b'<') {
        return Ok(Syntax::Xml { start: 0 });
    }
    let text = String::from_utf8_lossy(head);
    match first {
        _ if go::json::recognises(&text) => Ok(Syntax::GoEvents),
        Some(b'{') if ctrf::recognises(&text) => Ok(Syntax::Ctrf),
        _ if !source.should_be_report() => Err(ReadError::NotAReport),
        None => Err(ReadError::Empty),
        _ => detect_damaged(head, &text),
    }
}

/// Looks harder at a file that is named like a report, since passing over one would hide its failures.
fn detect_damaged(head: &[u8], text: &str) -> Result<Syntax, ReadError> {
    // A report that was redirected from standard output has the runner's chatter before it.
    let xml = ["\n<?xml", "\n<testsuite"].iter().filter_map(|start| memmem::find(head, start.as_bytes())).min();
    if let Some(start) = xml {
        return Ok(Syntax::Xml { start });
    }
    if text.lines().any(go::json::is_build_failure) {
        return Ok(Syntax::GoEvents);
    }
    if text.contains("\"CTRF\"") && ctrf::recognises(text) {
        return Ok(Syntax::Ctrf);
    }
    match serde_json::from_str::<IgnoredAny>(text) {
        Err(error) if error.is_eof() && head.len() < WINDOW => Err(error.into()),
        _ if text.contains("\"Action\":") && text.contains("\"Package\":") => {
            Err(ReadError::malformed(1, "`go test -json` must stay one event a line"))
        }
        _ => Err(ReadError::NotAReport),
    }
}

fn read_xml(source: Source, mut xml: Xml, report: &mut Report) -> Result<(), ReadError> {
    match xml.next_root() {
        Ok(true) => {}
        _ if !source.should_be_report() => return Err(ReadError::NotAReport),
        Ok(false) => return Err(ReadError::CutOff { line: xml.line() }),
        Err(fault) => return Err(fault),
    }
    let mut reader = xml_reader(&xml)?;
    source.check_size()?;
    loop {
        reader(&mut xml, report)?;
        if !xml.next_root()? {
            return Ok(());
        }
        reader = xml_reader(&xml).map_err(|_| xml.malformed(format!("<{}> after the report's end", xml.name())))?;
    }
}

fn xml_reader(root: &Xml) -> Result<XmlReader, ReadError> {
    match root.name() {
        "testsuites" | "testsuite" => Ok(junit::read),
        "TestRun" if root.has_attribute("id") || root.has_attribute("xmlns") => Ok(dotnet::trx::read),
        "test-run" => Ok(dotnet::nunit::read),
        "test-suite" if root.has_attribute("result") => Ok(dotnet::nunit::read),
        "assemblies" => Ok(dotnet::xunit::read),
        // Maven's descriptors and Windows' manifests have this root too.
        "assembly" if root.has_attribute("total") => Ok(dotnet::xunit::read),
        "testng-results" => Ok(testng::read),
        // Passing over these in a folder would hide their failures.
        "test-results" => Err(ReadError::Unsupported("NUnit 2")),
        "TestRun" => Err(ReadError::Unsupported("CppUnit")),
        _ => Err(ReadError::NotAReport),
    }
}
