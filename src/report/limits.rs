//! How much is read before an input is refused. `docs/reports.md` lists the same numbers.

pub const MIB: u64 = 1024 * 1024;

/// One report, as stored.
pub const REPORT_BYTES: u64 = 1024 * MIB;
/// XML elements inside one another. It also bounds the readers' recursion.
pub const NESTING: usize = 100;
/// All the entries of a zip, and of the zips inside it, once inflated.
pub const UNZIPPED_BYTES: u64 = 2048 * MIB;
pub const ZIP_ENTRIES: usize = 200_000;
/// A zip inside a zip is held in memory.
pub const INNER_ZIP_BYTES: u64 = 256 * MIB;

// What comes over the network is read in memory, beside other people's work.
pub const RECEIVED_BYTES: u64 = 256 * MIB;
/// XML elements, and JSON objects and arrays.
pub const RECEIVED_ELEMENTS: u64 = 3_000_000;
/// What its results may take in memory.
pub const RECEIVED_RESULTS_BYTES: usize = 512 << 20;

// Texts longer than these are shortened, not refused.
pub const TRACE_BYTES: usize = 64 * 1024;
pub const MESSAGE_BYTES: usize = 8 * 1024;
pub const NAME_BYTES: usize = 2 * 1024;
