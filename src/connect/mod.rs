//! Wires agent clients to kontext.
