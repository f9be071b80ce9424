//! Every way out of this machine: models, and subscribers to events. Each send is audited first.
//!
//! Nothing here knows what a transcript or an entry is.

mod audit;
mod failure;
mod models;
mod process;

pub use audit::{Audit, Sent};
pub use failure::Failure;
pub use models::{
    Account, Answer, Choice, Client, Meter, Model, OFFLINE, Offer, Prompt, Reason, Usage, choose,
};
pub use process::{RECURSION_MARKER, is_inside_adapter};
