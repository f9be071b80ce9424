//! Reads a thread into a compact, masked transcript.
