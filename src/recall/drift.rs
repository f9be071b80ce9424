//! Whether the code has moved on since an entry was written.

use std::fmt;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Recall;
use super::history::{History, Touch};
use crate::knowledge::{Entry, PathSet, paths};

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
        let exists = |path: &str| self.repo.root.join(path).symlink_metadata().is_ok();
        let (mut gone, mut commits, mut file_count) = (Vec::new(), Vec::new(), 0);
        for pattern in &entry.paths {
            let literal = pattern[..paths::specificity(pattern)].trim_end_matches('/');
            let is_anchored = literal == pattern || pattern.contains('/');
            let files = history.files(if is_anchored { literal } else { "" })?;
            let near = PathSet::new(files.keys());
            let covered: Vec<&str> = near.covered_by(pattern).collect();
            let is_there = exists(pattern.trim_end_matches("/**"))
                || covered.iter().any(|file| exists(file))
                || covered.first().is_none_or(|file| self.is_outside_checkout(file));
            if !is_there {
                gone.push(pattern.clone());
            }
            let touches = covered.iter().filter_map(|file| files.get(*file)).flatten();
            commits.extend(touches.filter(|touch| is_later(touch)).map(|touch| touch.commit));
            file_count += covered.len();
        }
        commits.sort_unstable();
        commits.dedup();
        let is_a_lot = commits.len() >= MANY_COMMITS.max(file_count);
        let changed = is_a_lot.then_some(Drift::Commits(commits.len()));
        Ok(if gone.is_empty() { changed } else { Some(Drift::Gone(gone)) })
    }

    /// An entry counts as written when it was last edited, so an edit is the way to confirm it.
    /// Until then it is as old as its date or its commit, whichever came first.
    fn later_than(&self, history: &History, entry: &Entry) -> Result<impl Fn(&Touch) -> bool> {
        let edits = match entry.file.as_str() {
            "" => Vec::new(),
            file => history.files(file)?.remove(file).unwrap_or_default(),
        };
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
