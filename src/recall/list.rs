//! Lists the store's entries, without ranking them.

use std::cmp::Reverse;

use anyhow::Result;

use super::{Item, Recall};
use crate::knowledge::{Entry, Kind, PathSet};

pub struct Selection {
    /// They are as the user typed them. Without any, every entry is listed.
    pub paths: Vec<String>,
    pub kinds: Vec<Kind>,
    pub only_stale: bool,
    /// Includes the entries that are not in force.
    pub all: bool,
}

impl Recall<'_> {
    /// The newest come first.
    pub fn list(&self, selection: &Selection) -> Result<Vec<Item>> {
        self.ensure_checked_out()?;
        let paths: Vec<_> =
            selection.paths.iter().map(|it| self.path(it)).collect::<Result<_>>()?;
        // The top of the repository stands for every entry, also for those without paths.
        let paths: Option<Vec<_>> = paths.into_iter().collect();
        let paths = paths.as_ref().filter(|paths| !paths.is_empty()).map(PathSet::new);
        let is_selected = |entry: &&Entry| {
            (selection.all || entry.is_active())
                && (selection.kinds.is_empty() || selection.kinds.contains(&entry.kind))
                && paths.as_ref().is_none_or(|paths| paths.meets_any(&entry.paths))
                && (!selection.only_stale || self.stale(entry).is_some())
        };
        let mut entries: Vec<_> = self.store.entries().iter().rev().filter(is_selected).collect();
        entries.sort_by_key(|entry| Reverse((entry.date, entry.said)));
        Ok(entries.into_iter().map(|entry| self.item(entry)).collect())
    }
}
