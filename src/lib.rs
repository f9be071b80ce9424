//! Turns coding-agent threads into reviewed team knowledge.
//!
//! The modules are listed in layers, top first. Imports only point down the list. The public
//! ones are what the binary, the tests and the benchmarks call; they are no stable interface.

pub mod cli;

mod mcp;

mod connect;
pub mod dashboard;

mod commit;
pub mod distill;
mod handoff;
pub mod recall;

pub mod knowledge;
mod threads;

pub mod adapters;
pub mod transcript;

pub mod project;

pub mod mask;

pub mod config;

mod state;

pub mod git;

mod bits;
pub mod digest;
mod error;
mod parallel;
mod platform;
mod wording;
