//! How much memrepo agrees to read. Each limit is far above what real memory folders hold.

/// Bytes in one file that is read as text.
pub const FILE_BYTES: usize = 32 << 20;
/// Bytes in one entry of a file.
pub const ENTRY_BYTES: usize = 1 << 20;
/// Bytes in the text given to `remember`.
pub const NEW_ENTRY_BYTES: usize = 64 << 10;
/// Lists and quotes inside one another.
pub const NESTING: usize = 64;
/// Files in one repo or imported folder.
pub const FILES: usize = 200_000;
