//! The text that a new agent starts with, which says nothing about the user.

/// The fact of each entry in the `human` (every personality), `project` and `style` prompts of 0.32.18.
pub const FACTS: &[u64] = &[
    0x019ed144b157051f,
    0x0bb75dc8f91c267f,
    0x0d80fea629706cb1,
    0x251e0d0869887401,
    0x2a6433cac1bc209a,
    0x426eb59340d5335a,
    0x43e43baea674ac75,
    0x5154af2372ae96d7,
    0x57bf974fc97ffc03,
    0x76d17f29777abd50,
    0x8b0c5872236d5f4d,
    0x8b72305f19fe690b,
    0x8fbe3a5ddfe35314,
    0x9d61a1d3c64a76d2,
    0xa035ae2cc9d8637d,
    0xae0940e86d6a2e66,
    0xba2954ecd6f9e010,
    0xbfcf0387210d2ba9,
    0xcf70b6ac975d06f1,
    0xd6ac51306f827d7b,
    0xdde00776005b886f,
    0xdf5b20c69ffb7a4d,
];
