//! Turns a transcript into inbox candidates.
