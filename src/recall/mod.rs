//! Brings recorded knowledge back.
