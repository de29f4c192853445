//! One reader for each format, and the choice among them, which goes by content.

mod go;
mod junit;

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
    match head.iter().find(|byte| !byte.is_ascii_whitespace() && **byte != 0) {
        None if source.should_be_report() => Err(Fault::Empty),
        Some(b'<') => read_xml(source, Xml::new(input), report),
        _ => Err(Fault::NotAReport),
    }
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
        // Passing over these in a folder would hide their failures.
        "test-results" => Err(Fault::Unsupported("NUnit 2")),
        _ => Err(Fault::NotAReport),
    }
}
