//! Knowledge on its way through git: the report before a commit, the hooks around it, and the log.

mod amend;
pub mod hooks;
mod log;
mod message;
mod report;
mod sync;
mod trailers;

pub use log::{LogQuery, log};
pub use report::prepare;
