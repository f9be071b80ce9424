//! Whether the code has moved on since an entry was written.

use std::fmt;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Recall;
use super::history::{History, Touch};
use crate::knowledge::Entry;

/// "A lot" is this many commits, and at least one for each file covered, since a wide folder is
/// always changing somewhere.
const MANY_COMMITS: usize = 10;
/// An entry's date has no time zone. Its day is over everywhere this long after it began in UTC.
const END_OF_DAY: i64 = 36 * 3600;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Drift {
    /// These of its paths were once committed and match nothing now.
    Gone(Vec<String>),
    /// This many commits have changed its paths.
    Commits(usize),
}

impl Recall<'_> {
    /// `None` also when git cannot tell.
    pub fn drift(&self, entry: &Entry) -> Option<Drift> {
        if entry.paths.is_empty() || !entry.is_active() {
            return None;
        }
        self.drift_in(self.history()?, entry).ok()?
    }

    fn drift_in(&self, history: &History, entry: &Entry) -> Result<Option<Drift>> {
        let is_later = self.later_than(history, entry)?;
        let mut known = self.coverage.borrow_mut();
        for pattern in &entry.paths {
            if !known.contains_key(pattern) {
                known.insert(pattern.clone(), history.coverage(pattern, |it| self.exists(it))?);
            }
        }
        let (mut gone, mut commits, mut file_count) = (Vec::new(), Vec::new(), 0);
        for (pattern, coverage) in entry.paths.iter().filter_map(|it| known.get_key_value(it)) {
            let is_there = |file: &str| {
                self.exists(file)
                    || self.exists(pattern.trim_end_matches("/**"))
                    || self.is_outside_checkout(file)
            };
            if !coverage.example.as_deref().is_none_or(is_there) {
                gone.push(pattern.clone());
            }
            commits.extend(coverage.touches.iter().filter(|it| is_later(it)).map(|it| it.commit));
            file_count += coverage.files as usize;
        }
        // This sort merges runs that are in order already.
        commits.sort();
        commits.dedup();
        let is_a_lot = commits.len() >= MANY_COMMITS.max(file_count);
        let changed = is_a_lot.then_some(Drift::Commits(commits.len()));
        Ok(if gone.is_empty() { changed } else { Some(Drift::Gone(gone)) })
    }

    /// An entry counts as written when it was last edited, so an edit is the way to confirm it.
    /// Until then it is as old as its date or its commit, whichever came first.
    fn later_than(&self, history: &History, entry: &Entry) -> Result<impl Fn(&Touch) -> bool> {
        let edits = history.touches(&entry.file)?;
        let is_being_edited = !edits.is_empty() && self.is_uncommitted(&entry.file);
        let last = edits.last().map(|edit| edit.commit).filter(|_| !is_being_edited);
        let date = entry.date.filter(|_| edits.len() <= 1 && !is_being_edited);
        let start = date.and_then(|date| date.to_zoned_datetime(TimeZone::UTC).ok());
        let end = start.map(|start| start.timestamp().as_second() + END_OF_DAY);
        Ok(move |touch: &Touch| {
            last.is_some_and(|last| touch.commit > last)
                || (last != Some(touch.commit)
                    && end.is_some_and(|end| i64::from(touch.time) > end))
        })
    }

    fn exists(&self, path: &str) -> bool {
        self.repo.root.join(path).symlink_metadata().is_ok()
    }

    /// A sparse checkout leaves out files that are not gone.
    fn is_outside_checkout(&self, file: &str) -> bool {
        self.repo.git_dir.join("info/sparse-checkout").exists()
            && self.repo.run(["ls-files", "-t", "--", file]).is_ok_and(|it| it.starts_with('S'))
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gone(paths) if paths.len() > 1 => {
                write!(f, "{} and {} more of its paths are gone", paths[0], paths.len() - 1)
            }
            Self::Gone(paths) => write!(f, "{} is gone", paths.concat()),
            Self::Commits(count) => write!(f, "{count} commits have changed its paths since"),
        }
    }
}
