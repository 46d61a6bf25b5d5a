//! Where each harness keeps its memory.
