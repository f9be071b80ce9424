//! Finds the threads on this machine.
