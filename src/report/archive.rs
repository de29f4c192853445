//! Reports inside a zip, as CI artifacts come. Nothing is written to disk.

use std::io::{Cursor, Read, Seek};

use zip::ZipArchive;

use super::error::ReadError;
use super::source::{self, Source};
use super::{Report, limits};

pub fn read(zip: Source, bytes: impl Read + Seek) -> Result<Vec<Report>, ReadError> {
    let mut unzip = Unzip { reports: Vec::new(), bytes: 0, entries: 0 };
    unzip.archive(zip, bytes, Level::Outer)?;
    if zip.named && unzip.reports.is_empty() {
        return Ok(vec![Report::unreadable(zip.origin, "holds no test report; check what the job uploads")]);
    }
    Ok(unzip.reports)
}

/// An uploaded zip is zipped once more when it is downloaded, so one level of nesting is ordinary.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Outer,
    Inner,
}

struct Unzip {
    reports: Vec<Report>,
    bytes: u64,
    entries: usize,
}

impl Unzip {
    fn archive(&mut self, zip: Source, bytes: impl Read + Seek, level: Level) -> Result<(), ReadError> {
        let mut archive = ZipArchive::new(bytes)?;
        let mut entries = Vec::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            self.bytes = self.bytes.saturating_add(entry.size());
            self.entries += 1;
            if self.bytes > limits::UNZIPPED_BYTES || self.entries > limits::ZIP_ENTRIES {
                return Err(ReadError::ZipTooLarge);
            }
            let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            if entry.is_file() && !name.split('/').any(super::find::is_skipped_folder) {
                entries.push((format!("{}/{name}", zip.origin), entry.size(), index));
            }
        }
        entries.sort();
        for (origin, size, index) in entries {
            let source = Source { origin: &origin, named: false, size, ..zip };
            // An entry may lie about its size. One byte more lets an honest one reach its checksum.
            let entry = archive.by_index(index).map(|entry| entry.take(size + 1));
            if let Err(fault) =
                entry.map_err(ReadError::from).and_then(|mut entry| self.entry(source, &mut entry, level))
            {
                self.reports.push(Report::unreadable(&origin, fault));
            }
        }
        Ok(())
    }

    fn entry(&mut self, source: Source, entry: &mut dyn Read, level: Level) -> Result<(), ReadError> {
        let mut bytes = source::head(&mut &mut *entry)?;
        if !source.is_zip(&bytes) {
            self.reports.extend(source.read_report(&bytes, entry));
            return Ok(());
        }
        if level == Level::Inner || source.size > limits::INNER_ZIP_BYTES {
            return Err(ReadError::InnerZip);
        }
        entry.read_to_end(&mut bytes)?;
        self.archive(source, Cursor::new(bytes), Level::Inner)
    }
}
