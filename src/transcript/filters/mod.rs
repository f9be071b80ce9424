//! One filter for each agent.

pub mod claude;
pub mod codex;
