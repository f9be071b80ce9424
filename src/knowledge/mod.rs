//! Entries on their way from a capture, through the inbox and a promotion, into the store.
//!
//! The files are the truth, and people edit them by hand: reading is lenient, one broken file never
//! hides another, and writing touches only what it must.

pub mod adr;
pub mod blobs;
mod candidate;
mod capture;
mod card;
mod catalog;
pub mod check;
mod edit;
mod entry;
pub mod event;
mod front_matter;
mod inbox;
mod kind;
mod known;
mod layout;
pub(crate) mod lookup;
mod parse;
pub mod paths;
mod pending;
mod problem;
mod promote;
mod prose;
pub mod review;
mod scan;
mod setup;
mod shown;
pub mod similarity;
mod store;
mod supersede;
mod typed_path;

pub use candidate::{Candidate, CandidateView, Origin, Visibility};
pub use capture::{Capture, Captured, capture};
pub use card::Card;
pub use edit::edit;
pub use entry::Entry;
pub use front_matter::split_list;
pub use inbox::{Inbox, Listing};
pub use kind::{Kind, Status};
pub use known::{Known, Place, Record};
pub use layout::{Layout, STORE_DIR, is_entry_name};
pub use paths::PathSet;
pub use problem::{Problem, Severity};
pub use promote::{Promoted, keep_both, promote};
pub use setup::{SetUp, set_up};
pub use store::Store;
