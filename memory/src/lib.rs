//! The memory format.
