//! A forgiving cursor over streamed XML. Readers walk the elements they know; the rest is skipped and never kept.

use std::borrow::Cow;
use std::io::BufRead;

use memchr::{memchr, memmem};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Error, Reader};

use super::error::ReadError;
use super::failure::Excerpt;
use super::input::Input;
use super::limits;
use crate::text::clip_middle;

const CDATA_START: &[u8] = b"<![CDATA[";
const CDATA_END: &[u8] = b"]]>";

/// The values in a longer tag keep only their ends, which is more than any reader keeps.
const MAX_TAG_LEN: usize = 256 * 1024;

pub struct Xml<'a> {
    reader: Reader<Input<'a>>,
    event: Vec<u8>,
    /// The latest start tag, without its brackets.
    tag: String,
    name_length: usize,
    /// How many elements are open.
    depth: usize,
    /// Whether the innermost open element was written as `<name/>`.
    self_closed: bool,
}

enum Step {
    Opened,
    Closed,
    Other,
    End,
}

impl<'a> Xml<'a> {
    /// No piece of the input is longer than `size`.
    pub fn new(input: Input<'a>, size: u64) -> Self {
        // Room that is never touched costs no memory, and growing into it by doubling would.
        let event =
            Vec::with_capacity(if size > 16 * limits::MIB { size.min(limits::REPORT_BYTES) as usize } else { 0 });
        let mut reader = Reader::from_reader(input);
        reader.config_mut().allow_dangling_amp = true;
        Self { reader, event, tag: String::new(), name_length: 0, depth: 0, self_closed: false }
    }

    /// Moves to the next top-level element; a file may have several.
    pub fn next_root(&mut self) -> Result<bool, ReadError> {
        self.next_child_of(0)
    }

    /// Calls `visit` at each child of the element just opened. What `visit` leaves unread is skipped.
    pub fn children(&mut self, mut visit: impl FnMut(&mut Self) -> Result<(), ReadError>) -> Result<(), ReadError> {
        let parent = self.depth;
        while self.next_child_of(parent)? {
            visit(self)?;
        }
        Ok(())
    }

    /// The text of the element just opened, its descendants' included.
    pub fn text(&mut self) -> Result<String, ReadError> {
        let (element, mut text) = (self.depth, Excerpt::default());
        while self.depth >= element {
            self.step(Some(&mut text))?;
        }
        Ok(text.into())
    }

    /// Like [`Self::children`], and gives the text between them.
    pub fn text_and_children(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<(), ReadError>,
    ) -> Result<String, ReadError> {
        let (element, mut text) = (self.depth, Excerpt::default());
        while self.depth >= element {
            if let Step::Opened = self.step(Some(&mut text))? {
                visit(self)?;
                while self.depth > element {
                    self.step(None)?;
                }
            }
        }
        Ok(text.into())
    }

    /// The name of the element just opened, without a namespace prefix.
    pub fn name(&self) -> &str {
        let name = &self.tag[..self.name_length];
        name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
    }

    /// These attributes of the element just opened. A missing one is empty.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Cow<'_, str>; N], ReadError> {
        let mut values = [const { Cow::Borrowed("") }; N];
        let has_references = memchr(b'&', self.tag.as_bytes()).is_some();
        for attribute in Attributes::new(&self.tag, self.name_length).with_checks(false) {
            let attribute = attribute.map_err(|error| self.malformed(error))?;
            if let Some(index) = names.iter().position(|name| *name == attribute.key.0) {
                values[index] = if has_references { unescape(&attribute.value).into() } else { attribute.value };
            }
        }
        Ok(values)
    }

    pub fn attribute(&self, name: &str) -> Result<String, ReadError> {
        self.attributes([name]).map(|[value]| value.into_owned())
    }

    /// Counts from a header. A missing one is zero, and a locale's digit separators are passed over.
    pub fn counts<const N: usize>(&self, names: [&str; N]) -> Result<[u64; N], ReadError> {
        let count = |value: Cow<str>| {
            let digits = value.trim_end_matches(".0").replace([',', '.', '\'', ' ', '\u{a0}', '\u{202f}'], "");
            digits.parse::<u32>().map_or(0, u64::from)
        };
        Ok(self.attributes(names)?.map(count))
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        Attributes::new(&self.tag, self.name_length)
            .with_checks(false)
            .flatten()
            .any(|attribute| attribute.key.0 == name)
    }

    pub fn line(&self) -> u64 {
        self.reader.get_ref().line()
    }

    pub fn malformed(&self, cause: impl ToString) -> ReadError {
        ReadError::malformed(self.line(), cause)
    }

    fn next_child_of(&mut self, parent: usize) -> Result<bool, ReadError> {
        loop {
            match self.step(None)? {
                Step::Opened if self.depth == parent + 1 => return Ok(true),
                Step::Closed if self.depth < parent => return Ok(false),
                Step::End => return Ok(false),
                _ => {}
            }
        }
    }

    /// Reads one event. Text goes to `text`; without it, text is skipped as it streams by.
    fn step(&mut self, text: Option<&mut Excerpt>) -> Result<Step, ReadError> {
        if std::mem::take(&mut self.self_closed) {
            self.depth -= 1;
            return Ok(Step::Closed);
        }
        if text.is_none() {
            self.skip_text()?;
        }
        self.event.clear();
        match (self.reader.read_event_into(&mut self.event), text) {
            (Ok(ref event @ (Event::Start(ref tag) | Event::Empty(ref tag))), _) => {
                self.self_closed = matches!(event, Event::Empty(_));
                self.tag.clear();
                if tag.len() > MAX_TAG_LEN {
                    self.tag = shortened(tag);
                } else {
                    self.tag.push_str(tag);
                }
                self.name_length = tag.name().0.len();
                self.depth += 1;
                if self.depth > limits::NESTING {
                    return Err(ReadError::TooDeep { line: self.line() });
                }
                return Ok(Step::Opened);
            }
            (Ok(Event::End(_)), _) => {
                self.depth -= 1;
                return Ok(Step::Closed);
            }
            (Ok(Event::Text(piece)), Some(text)) => text.push(&piece),
            (Ok(Event::CData(piece)), Some(text)) => text.push(&piece),
            (Ok(Event::GeneralRef(name)), Some(text)) => match resolve(&name) {
                Some(character) => text.push(character.encode_utf8(&mut [0; 4])),
                None => text.push(&format!("&{};", &*name)),
            },
            (Ok(Event::Eof), _) if self.depth == 0 => return Ok(Step::End),
            (Ok(Event::Eof), _) => return Err(ReadError::CutOff { line: self.line() }),
            (Ok(_), _) => {}
            (Err(error), _) => return Err(self.fault(error)),
        }
        Ok(Step::Other)
    }

    fn fault(&mut self, error: Error) -> ReadError {
        match error {
            Error::Io(error) => std::io::Error::new(error.kind(), error).into(),
            Error::Syntax(_) if self.reader.get_mut().peek(CDATA_START.len()).is_ok_and(|rest| rest.len() < 3) => {
                ReadError::CutOff { line: self.line() }
            }
            error => self.malformed(error),
        }
    }

    /// Passes over text and CDATA up to the next tag. The parser would buffer them, and output can be most of a file.
    fn skip_text(&mut self) -> Result<(), ReadError> {
        let input = self.reader.get_mut();
        loop {
            let ahead = input.peek(CDATA_START.len())?;
            let skipped = match ahead {
                [b'<', ..] if ahead.starts_with(CDATA_START) => {
                    skip_cdata(input)?;
                    continue;
                }
                [] | [b'<', ..] => return Ok(()),
                [b'\n', b'<', ..] => 1,
                _ => memchr(b'<', ahead).unwrap_or(ahead.len()),
            };
            input.consume(skipped);
        }
    }
}

fn skip_cdata(input: &mut Input) -> Result<(), ReadError> {
    input.consume(CDATA_START.len());
    loop {
        let ahead = input.peek(CDATA_END.len())?;
        match (memmem::find(ahead, CDATA_END), ahead.len()) {
            (Some(end), _) => {
                input.consume(end + CDATA_END.len());
                return Ok(());
            }
            (None, length) if length < CDATA_END.len() => return Err(ReadError::CutOff { line: input.line() }),
            (None, length) => input.consume(length + 1 - CDATA_END.len()),
        }
    }
}

/// Resolves a character reference or one of XML's five entities. Those that a file declares are never expanded.
fn resolve(name: &str) -> Option<char> {
    match BytesRef::new(name).resolve_char_ref() {
        Ok(None) => resolve_xml_entity(name)?.chars().next(),
        Ok(character) => character,
        Err(_) => name.trim_start_matches(['#', 'x', '0']).is_empty().then_some('\0'),
    }
}

/// Unescapes an attribute, leaving as it is any `&` that starts no reference: runners write those too.
fn unescape(raw: &str) -> String {
    let mut pieces = raw.split('&');
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (character, rest) =
            piece.split_once(';').and_then(|(name, rest)| Some((resolve(name)?, rest))).unwrap_or(('&', piece));
        text.push(character);
        text.push_str(rest);
    }
    text
}

fn shortened(tag: &BytesStart) -> String {
    let mut short = tag.name().0.to_owned();
    for attribute in Attributes::new(tag, short.len()).with_checks(false) {
        // It stays malformed, for whoever reads it to say so.
        let Ok(attribute) = attribute else { return short + " =" };
        let value = clip_middle(&attribute.value, MAX_TAG_LEN).replace('"', "&quot;");
        short.extend([" ", attribute.key.0, "=\"", &value, "\""]);
    }
    short
}
