//! Hands one thread's context to the next.
