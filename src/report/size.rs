//! How much a body holds once inflated, found without keeping any of it: a few bytes can stand for gigabytes.

use std::io::{self, Cursor, Read, Write};

use memchr::{memchr_iter, memchr3_iter, memmem};
use zip::ZipArchive;

use super::error::ReadError;
use super::limits;

/// A value in a JSON array takes about a tenth of the memory of an element.
const COMMAS_AN_ELEMENT: u64 = 10;
/// Up to these, reading takes a quarter of a gigabyte at worst.
const SMALL_BYTES: u64 = 32 * limits::MIB;
const SMALL_ELEMENTS: u64 = 20_000;

#[derive(Debug, Default)]
pub struct Size {
    bytes: u64,
    opened: u64,
    commas: u64,
}

impl Size {
    /// Of a file, or of the entries of a zip that `is_read`. Fails as soon as it is too much to read in memory. Damage
    /// is left for the readers to name.
    pub fn of(bytes: &[u8], is_read: fn(&str) -> bool) -> Result<Self, ReadError> {
        let mut size = Self::default();
        if !size.add_zip(bytes, is_read, None) || !bytes.starts_with(b"PK") {
            size.add(bytes);
        }
        if size.is_too_much() { Err(ReadError::TooMuchAtOnce) } else { Ok(size) }
    }

    pub fn is_small(&self) -> bool {
        self.bytes <= SMALL_BYTES && self.elements() <= SMALL_ELEMENTS
    }

    fn elements(&self) -> u64 {
        self.opened + self.commas / COMMAS_AN_ELEMENT
    }

    fn is_too_much(&self) -> bool {
        self.bytes > limits::RECEIVED_BYTES || self.elements() > limits::RECEIVED_ELEMENTS
    }

    /// False if it is no zip. `inside` is the name of the entry that it is.
    fn add_zip(&mut self, bytes: &[u8], is_read: fn(&str) -> bool, inside: Option<&str>) -> bool {
        let Ok(mut zip) = ZipArchive::new(Cursor::new(bytes)) else { return false };
        for index in 0..zip.len() {
            let Ok(mut entry) = zip.by_index(index) else { continue };
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if self.is_too_much() || !is_read(&name) {
                continue;
            }
            self.bytes += (inside.map_or(0, str::len) + name.len()) as u64;
            if inside.is_none() && name.to_ascii_lowercase().ends_with(".zip") {
                let mut inner = Vec::new();
                let _ = entry.take(limits::RECEIVED_BYTES + 1).read_to_end(&mut inner);
                if self.add_zip(&inner, is_read, Some(&name)) {
                    self.bytes += inner.len() as u64;
                } else {
                    self.add(&inner);
                }
            } else {
                let _ = io::copy(&mut entry, self);
            }
        }
        true
    }

    fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.opened += (memchr3_iter(b'<', b'{', b'[', bytes).count() - memmem::find_iter(bytes, b"</").count()) as u64;
        self.commas += memchr_iter(b',', bytes).count() as u64;
    }
}

impl Write for Size {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        if self.is_too_much() { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
