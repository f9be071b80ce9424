//! Turns coding-agent threads into reviewed team knowledge.
//!
//! The modules are listed in layers, top first. Imports only point down the list.

pub mod cli;

pub mod mcp;

pub mod connect;
pub mod dashboard;

pub mod commit;
pub mod distill;
pub mod handoff;
pub mod recall;

pub mod knowledge;
pub mod threads;

pub mod adapters;
pub mod transcript;

pub mod project;

pub mod mask;

pub mod config;

pub mod state;

pub mod git;

pub mod digest;
pub mod error;
pub mod parallel;
pub mod platform;
pub mod wording;
