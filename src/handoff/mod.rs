//! What one agent session leaves for the next: saved by `context_save`, read by `context_load`.
//!
//! Notes stay in this clone and are never reviewed. One that should last is sent to the inbox.

mod bucket;
mod note;
mod resume;
mod upkeep;

pub use bucket::Bucket;
pub use note::{Note, notes};
pub use resume::{BUDGETS, DEFAULT_BUDGET, Resume};
pub use upkeep::{Updated, update};
