//! A report's bytes as a stream of UTF-8 that can look ahead and knows its line.
//!
//! `BufReader` cannot promise a look-ahead of a given size, which the readers' speed rests on.

use std::io::{self, BufRead, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::encoding::{DetectedEncoding, detect_encoding};
use quick_xml::events::Event;

/// The size of the buffer, and so the furthest that [`Input::peek`] sees.
pub const WINDOW: usize = 64 * 1024;

pub struct Input<'a> {
    decoded: Box<dyn Read + 'a>,
    buffer: Box<[u8]>,
    start: usize,
    end: usize,
    /// Line ends that have left the buffer.
    lines_before: u64,
}

impl<'a> Input<'a> {
    /// Decodes `head`, then `rest`, by the byte-order mark, else by the XML declaration, else as UTF-8.
    pub fn new(head: &'a [u8], rest: impl Read + 'a) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(declared_encoding(head).unwrap_or(UTF_8)))
            .bom_override(true)
            .strip_bom(true)
            .build(head.chain(rest));
        Self { decoded: Box::new(decoded), buffer: vec![0; WINDOW].into(), start: 0, end: 0, lines_before: 0 }
    }

    /// The unread bytes at hand: at least `wanted`, unless the input ends sooner.
    #[inline]
    pub fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        if self.end - self.start < wanted {
            self.refill(wanted)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[cold]
    fn refill(&mut self, wanted: usize) -> io::Result<()> {
        self.lines_before = self.line() - 1;
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        while self.end < wanted.min(WINDOW) {
            match self.decoded.read(&mut self.buffer[self.end..])? {
                0 => break,
                read => self.end += read,
            }
        }
        Ok(())
    }

    /// The line of the next unread byte.
    pub fn line(&self) -> u64 {
        self.lines_before + memchr::memchr_iter(b'\n', &self.buffer[..self.start]).count() as u64 + 1
    }
}

/// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match detect_encoding(head) {
        Some(DetectedEncoding::Utf16LeLike) => return Some(UTF_16LE),
        Some(DetectedEncoding::Utf16BeLike) => return Some(UTF_16BE),
        _ => {}
    }
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(head.trim_ascii_start()).read_event() else {
        return None;
    };
    Some(Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?.output_encoding())
}

impl Read for Input<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(into)?;
        self.consume(read);
        Ok(read)
    }
}

impl BufRead for Input<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    #[inline]
    fn consume(&mut self, amount: usize) {
        self.start += amount;
    }
}
