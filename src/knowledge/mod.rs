//! Entries on their way from a capture, through the inbox and a promotion, into the store.
//!
//! The files are the truth, and people edit them by hand: reading is lenient, one broken file never
//! hides another, and writing touches only what it must.

pub mod docs;
pub mod export;
mod format;
mod inbox;
mod staging;
mod store;
pub mod upkeep;

pub use crate::config::Visibility;
pub use format::entry::{Entry, Importance};
pub use format::forbid::Forbid;
pub use format::front_matter::split_list;
pub use format::kind::{Kind, Status};
pub use format::paths::PathSet;
pub use format::problem::{Problem, Severity};
pub use format::record_name::file_stem;
pub use inbox::candidate::{Candidate, CandidateView, Origin};
pub use inbox::capture::{Capture, Captured, capture};
pub use inbox::edit::edit;
pub use inbox::filter::Filter;
pub use inbox::known::{Known, Place, Record};
pub use inbox::promote::{Promoted, Rivals, promote};
pub use inbox::records::Records;
pub use inbox::retirement::propose_retirement;
pub use inbox::{Inbox, Listing};
pub use inbox::{event, review, similarity};
pub use store::in_force::resolve;
pub use store::layout::{Layout, STORE_DIR, is_entry_name};
pub(crate) use store::lookup;
pub use store::repo_files::RepoFiles;
pub use store::setup::{SetUp, set_up};
pub use store::{Store, lock_for_writing};
pub use store::{adr, blobs, check};

/// An entry's paths: what they cover, and how a typed one is stored.
pub mod paths {
    pub use crate::knowledge::format::paths::*;
    pub use crate::knowledge::store::typed_path::in_repository;
}
