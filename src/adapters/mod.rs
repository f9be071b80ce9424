//! Models and event subscribers.
