//! The binary, run in scratch homes.
