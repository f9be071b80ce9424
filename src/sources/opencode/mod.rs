//! All that kontext knows of OpenCode.

mod commands;
mod database;
mod filter;
mod locator;
mod log;
mod templates;

pub use self::filter::OpenCodeFilter;
pub use self::locator::OpenCodeLocator;
