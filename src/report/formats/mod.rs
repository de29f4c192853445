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
use super::fault::Fault;
use super::input::{Input, WINDOW};
use super::source::Source;
use super::xml::Xml;

type XmlReader = fn(&mut Xml, &mut Report) -> Result<(), Fault>;

/// Adds to `report` all that can be read, also when a fault then stops the reading.
pub fn read(source: Source, mut input: Input, report: &mut Report) -> Result<(), Fault> {
    let head = input.peek(WINDOW)?;
    // A file that was allocated and never written is full of zeros.
    let first = head.iter().find(|byte| !byte.is_ascii_whitespace() && **byte != 0);
    match first {
        Some(b'<') => return read_xml(source, Xml::new(input), report),
        None if source.should_be_report() => return Err(Fault::Empty),
        _ => {}
    }
    let text = String::from_utf8_lossy(head);
    let read = match first {
        _ if go::json::recognises(&text) => go::json::read,
        Some(b'{') if ctrf::recognises(&text) => ctrf::read,
        _ if !source.should_be_report() => return Err(Fault::NotAReport),
        // It may have been cut off before it showed what it is.
        Some(b'{') => {
            let error = serde_json::from_str::<IgnoredAny>(&text).err();
            let cut_off = error.filter(|error| error.is_eof() && head.len() < WINDOW);
            return Err(cut_off.map_or(Fault::NotAReport, ctrf::fault));
        }
        _ if text.lines().any(go::json::is_build_failure) => go::json::read,
        _ => {
            // A report that was redirected from standard output has the runner's chatter before it.
            let start = [&b"\n<?xml"[..], b"\n<testsuite"].iter().filter_map(|start| memmem::find(head, start)).min();
            input.consume(start.ok_or(Fault::NotAReport)?);
            return read_xml(source, Xml::new(input), report);
        }
    };
    source.check_size()?;
    read(input, report)
}

fn read_xml(source: Source, mut xml: Xml, report: &mut Report) -> Result<(), Fault> {
    match xml.next_root() {
        Ok(true) => {}
        _ if !source.should_be_report() => return Err(Fault::NotAReport),
        Ok(false) => return Err(Fault::CutOff { line: xml.line() }),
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

fn xml_reader(root: &Xml) -> Result<XmlReader, Fault> {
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
        "test-results" => Err(Fault::Unsupported("NUnit 2")),
        "TestRun" => Err(Fault::Unsupported("CppUnit")),
        _ => Err(Fault::NotAReport),
    }
}
