//! Wires agent clients to kontext: their settings, the hooks that those call, and the autopilot.

pub mod autopilot;
mod client;
mod edit;
pub mod hooks;
mod plan;

pub use self::client::{Client, Scope};
pub use self::plan::{Change, Goal, Plan};
