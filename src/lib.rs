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

pub mod config;
pub mod error;
pub mod git;
pub mod mask;
pub mod parallel;
pub mod platform;
pub mod state;
pub mod wording;
