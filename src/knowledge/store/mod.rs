//! The recorded entries, as the working tree has them now.
//!
//! Opening the store costs one `stat` a file, and parses only the files that have changed.

pub mod adr;
pub mod blobs;
pub mod catalog;
pub mod check;
mod discovery;
pub mod in_force;
pub mod layout;
pub mod lookup;
mod private;
mod references;
pub mod repo_files;
pub mod scan;
pub mod setup;
pub mod typed_path;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use self::layout::{LINK, Layout};
use self::references::References;
use self::scan::Scan;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::format::paths::{self, PathSet};
use crate::knowledge::format::problem::Problem;
use crate::knowledge::format::record_name::file_stem;
use crate::project::Project;
use crate::state::Lock;

pub(super) const WRITERS_LOCK: &str = "inbox";

/// Held by whoever writes to the inbox, the store or an export, so that no two pick one name or
/// write over each other's change.
pub fn lock_for_writing(project: &Project) -> Result<Lock> {
    project.state()?.lock(WRITERS_LOCK)
}

pub struct Store {
    layout: Layout,
    scan: Scan,
    entries: Vec<Entry>,
    problems: Vec<Problem>,
    revisions: OnceLock<Vec<u64>>,
    ids: OnceLock<HashSet<String>>,
}

impl Store {
    /// Each entry has the status and links that follow from all of them; see [`in_force::resolve`].
    /// A repository without a store has an empty one.
    pub fn open(project: &Project) -> Result<Self> {
        let mut store = Self::as_written(project)?;
        in_force::resolve_beside(&mut store.entries, &store.problems, &|_| None);
        Ok(store)
    }

    /// Each entry has the status and links that its own file states.
    pub fn as_written(project: &Project) -> Result<Self> {
        let layout = Layout::of(project)?;
        if layout.is_private
            && private::move_out_of_the_working_tree(project.repo()?, &layout).is_err()
        {
            tracing::debug!("the private store could not be moved, and is read where it is");
        }
        let (mut folders, linked): (Vec<_>, Vec<_>) =
            layout.folders().into_iter().partition(|folder| layout.locate(folder).is_ok());
        if layout.is_private {
            folders.push(&layout.dir);
        }
        let scan = Scan::of(&layout.root, &folders, |file| layout.holds(file));
        let mut problems = scan.problems.clone();
        problems.extend(linked.iter().map(|folder| Problem::error(folder, format!("it {LINK}"))));

        let (state, cache) = (project.state()?, format!("entries-{}", layout.fingerprint()));
        let parse = |file: &str, contents| layout.parse(file, contents);
        let parsed = catalog::read(&state, &cache, &layout.root, &scan.found, parse).into_iter();
        let mut entries: Vec<Entry> =
            parsed.filter_map(|it| it.map_err(|problem| problems.push(problem)).ok()).collect();
        for entry in &mut entries {
            layout.resolve_mentions(entry);
        }
        problems.sort();
        Ok(Self {
            layout,
            scan,
            entries,
            problems,
            revisions: OnceLock::new(),
            ids: OnceLock::new(),
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Every entry that could be read, whatever its status, in the order of the file names.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The files that could not be read.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The file of every entry, readable or not.
    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.scan.found.iter().map(|found| found.file.as_str())
    }

    /// Removes what a killed writer left half-written. Only the holder of the writers' lock may.
    pub(crate) fn remove_temporary_files(&self) {
        self.scan.remove_temporary_files();
    }

    /// The result changes whenever a file is saved, even if its entry reads the same. It is `None`
    /// while that cannot be relied on.
    pub fn stamp(&self) -> Option<u64> {
        self.scan.found.iter().try_fold(0, |sum: u64, found| Some(sum.wrapping_add(found.stamp?)))
    }

    /// The result changes whenever any entry does.
    pub fn revision(&self) -> u64 {
        self.revisions().iter().copied().fold(0, u64::wrapping_add)
    }

    /// The revision of each entry, in the order of [`Self::entries`].
    pub fn revisions(&self) -> &[u64] {
        self.revisions.get_or_init(|| self.entries.iter().map(Entry::revision).collect())
    }

    pub fn in_force(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_active())
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.ids.get_or_init(|| self.entries.iter().map(|it| it.id.clone()).collect()).contains(id)
    }

    /// The one entry with this id, file name or record number.
    pub fn get(&self, reference: &str) -> Option<Entry> {
        let is_named = |entry: &&Entry| entry.id == reference || entry.file == reference;
        let by_other_name = || match References::to(&self.entries).matching(reference) {
            [only] => self.entries.get(*only),
            _ => None,
        };
        self.entries.iter().find(is_named).or_else(by_other_name).cloned()
    }

    /// As `get`, for what a person typed: any part of an id that no other has will do.
    pub fn find(&self, typed: &str) -> Result<Entry> {
        if let Some(entry) = self.get(typed) {
            return Ok(entry);
        }
        let hint = "`kontext list` shows them all";
        // This names a candidate, which is here only if it was promoted under the same id.
        if let Some(id) = typed.trim().strip_prefix("inbox:") {
            return self
                .get(id)
                .ok_or_else(|| anyhow!("no entry matches \"{typed}\"\nhint: {hint}"));
        }
        self.ensure_unambiguous(typed)?;
        let found = lookup::one(&self.entries, |entry| &entry.id, typed, "entry", hint).cloned();
        found.map_err(|missing| match self.unreadable(typed) {
            Some(problem) => anyhow!("{problem}\nhint: `kontext edit` opens it"),
            None => missing,
        })
    }

    /// Why the one unreadable file that `typed` names cannot be read.
    pub fn unreadable(&self, typed: &str) -> Option<&Problem> {
        let files: Vec<_> = self.problems.iter().filter(|it| self.layout.holds(&it.file)).collect();
        lookup::one(&files, |it| file_stem(&it.file), file_stem(typed), "file", "").ok().copied()
    }

    /// Fails when `typed` is the number or file name of several records, and names them.
    pub fn ensure_unambiguous(&self, typed: &str) -> Result<()> {
        let references = References::to(&self.entries);
        let ids: Vec<_> =
            references.matching(typed).iter().map(|at| &*self.entries[*at].id).collect();
        if ids.len() > 1 { Err(lookup::ambiguous("entry", typed, &ids)) } else { Ok(()) }
    }

    /// The entries in force that govern any of `paths`, the most specific first, then the newest.
    pub fn governing(&self, paths: &[impl AsRef<str>]) -> Vec<Entry> {
        self.matching_paths(paths, Entry::is_active)
    }

    /// As `governing`, whatever their status.
    pub fn covering(&self, paths: &[impl AsRef<str>]) -> Vec<Entry> {
        self.matching_paths(paths, |_| true)
    }

    fn matching_paths(
        &self,
        paths: &[impl AsRef<str>],
        is_wanted: fn(&Entry) -> bool,
    ) -> Vec<Entry> {
        let paths = PathSet::new(paths);
        let mut matched = Vec::new();
        for entry in self.entries.iter().filter(|entry| is_wanted(entry)) {
            let met = entry.paths.iter().filter(|path| paths.meets(path));
            if let Some(closest) = met.map(|path| paths::specificity(path)).max() {
                matched.push((closest, entry));
            }
        }
        matched.sort_by_key(|(closest, entry)| Reverse((*closest, entry.date)));
        matched.into_iter().map(|(_, entry)| entry.clone()).collect()
    }
}
