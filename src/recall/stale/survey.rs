//! Works out, for one commit, which of the entries' paths and names are gone.
//!
//! The last survey saves most of the work: an entry is looked at again only if it was edited, or
//! if one of its names has left or entered the code since.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::code::Code;
use super::names;
use crate::git::{FileDiff, Repo};
use crate::knowledge::{Entry, PathSet, Store, blobs, paths};

/// Git compares each file of each commit with every folder that it is asked about.
const MOST_FOLDERS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct StaleSurvey {
    commit: String,
    store_stamp: Option<u64>,
    /// For the revision of each entry that cites names, the commit at which it was last edited.
    edited_at: HashMap<u64, String>,
    /// The key is an entry's revision.
    pub gone_names: HashMap<u64, Vec<String>>,
    pub paths: HashMap<String, PathState>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum PathState {
    Committed,
    Deleted,
    /// It was deleted, and git found its files under this path.
    Moved(String),
    /// The file is planned, generated or ignored.
    NeverCommitted,
}

/// An entry, with the names that it cites.
type Citing<'a> = (&'a Entry, BTreeSet<String>);

/// What a survey looks at.
pub struct Subject<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
    pub head: &'a str,
    /// The entries' files that differ from `head`.
    pub uncommitted: &'a HashSet<String>,
}

impl StaleSurvey {
    pub fn is_current(&self, head: &str, store: &Store) -> bool {
        self.commit == head && self.store_stamp.is_some() && self.store_stamp == store.stamp()
    }

    pub fn updated(self, subject: &Subject) -> Result<Self> {
        let Subject { repo, store, head, .. } = *subject;
        let entries: Vec<_> = store.in_force().collect();
        let files = repo.files_at(head, &[])?;
        // Git may have collected the last survey's commit as garbage.
        let last = if repo.commit(&self.commit).is_some() { self } else { Self::default() };
        let extensions = files.iter().filter_map(|it| Some(it.file.rsplit_once('.')?.1)).collect();
        let cited = entries.par_iter().map(|it| (*it, names::cited_by(it, &extensions)));
        let citing = last_edits(subject, cited.filter(|(_, names)| !names.is_empty()).collect())?;
        Ok(Self {
            commit: head.to_owned(),
            store_stamp: store.stamp(),
            edited_at: citing.iter().map(|(edit, (it, _))| (it.revision(), edit.clone())).collect(),
            gone_names: last.gone_names_now(subject, &citing, &files)?,
            paths: last.paths_now(subject, &entries, &files)?,
        })
    }

    fn gone_names_now(
        &self,
        subject: &Subject,
        citing: &[(String, Citing)],
        files: &[FileDiff],
    ) -> Result<HashMap<u64, Vec<String>>> {
        let all_names = citing.iter().flat_map(|(_, (_, names))| names);
        let mut code = Code::new(subject.repo, subject.store.layout(), all_names)?;
        let since = if self.edited_at.is_empty() { subject.head } else { &self.commit };
        let recent = code.losses(since, subject.head)?;

        let mut gone = HashMap::new();
        let (mut suspects, mut commits) = (Vec::new(), Vec::new());
        for (edit, (entry, names)) in citing {
            let revision = entry.revision();
            let were_gone = self.gone_names.get(&revision);
            let has_changed = self.edited_at.get(&revision) != Some(edit)
                || names.iter().any(|name| recent.was_removed(name))
                || were_gone.into_iter().flatten().any(|name| recent.was_added(name));
            if has_changed {
                suspects.push((revision, names));
                commits.push(edit.as_str());
            } else if let Some(names) = were_gone {
                gone.insert(revision, names.clone());
            }
        }

        let mut removed = Vec::new();
        code.losses_since_each(&commits, subject.head, |place, losses| {
            let (revision, names) = suspects[place];
            let names = names.iter().filter(|name| losses.was_removed(name));
            removed.extend(names.map(|name| (revision, name.as_str())));
        })?;
        let missing = code.missing_from(files, removed.iter().map(|(_, name)| *name).collect())?;
        for (revision, name) in removed.into_iter().filter(|(_, name)| missing.contains(name)) {
            gone.entry(revision).or_default().push(name.to_owned());
        }
        Ok(gone)
    }

    fn paths_now(
        &self,
        subject: &Subject,
        entries: &[&Entry],
        files: &[FileDiff],
    ) -> Result<HashMap<String, PathState>> {
        let committed = PathSet::new(files.iter().map(|file| &file.file));
        let mut states = HashMap::new();
        let (mut new, mut never_committed) = (Vec::new(), Vec::new());
        for path in entries.iter().flat_map(|entry| &entry.paths).collect::<HashSet<_>>() {
            // A path inside a submodule meets the submodule's own.
            let state = match (committed.meets(path), self.paths.get(path)) {
                (true, _) => PathState::Committed,
                (false, Some(PathState::NeverCommitted)) => {
                    never_committed.push(path.as_str());
                    PathState::NeverCommitted
                }
                (false, _) => {
                    new.push(path.as_str());
                    PathState::NeverCommitted
                }
            };
            states.insert(path.clone(), state);
        }
        let recent = format!("{}..{}", self.commit, subject.head);
        for (range, paths) in [(subject.head, new), (&recent, never_committed)] {
            for (path, new_path) in deleted_in(subject.repo, range, paths)? {
                let new_path = new_path.filter(|path| committed.meets(path));
                states
                    .insert(path.to_owned(), new_path.map_or(PathState::Deleted, PathState::Moved));
            }
        }
        Ok(states)
    }
}

/// Each of `entries` after the commit at which it was last edited. To confirm an entry is to edit it,
/// but to move it is not. One that is private or uncommitted goes by the time at which it was saved.
fn last_edits<'a>(
    subject: &Subject,
    entries: Vec<Citing<'a>>,
) -> Result<Vec<(String, Citing<'a>)>> {
    let (repo, layout) = (subject.repo, subject.store.layout());
    let mut uncommitted = Vec::new();
    if !subject.uncommitted.is_empty() {
        uncommitted = blobs::diff(repo, layout, &["diff-index", subject.head])?;
    }
    // The key is the entry's file in the commit that the log has reached.
    let (mut committed, mut local) = (HashMap::new(), Vec::new());
    for citing in entries {
        let file = &citing.0.file;
        if let Some(origin) = moved_from(file, &uncommitted) {
            committed.insert(origin, citing);
        } else if layout.is_private_file(file) || subject.uncommitted.contains(file) {
            let saved = fs::metadata(repo.root.join(file)).and_then(|it| it.modified());
            local.extend(saved.ok().and_then(|it| Some((Timestamp::try_from(it).ok()?, citing))));
        } else {
            committed.insert(file.clone(), citing);
        }
    }
    let mut edits = Vec::new();

    if !committed.is_empty() {
        let mut log = repo.log([subject.head]).with_changes().touching(layout.folders()).read()?;
        while !committed.is_empty()
            && let Some(commit) = log.next().transpose()?
        {
            for FileDiff { file, .. } in commit.changes.iter().filter(|it| it.new.is_some()) {
                let Some(citing) = committed.remove(file) else { continue };
                match moved_from(file, &commit.changes) {
                    Some(origin) => _ = committed.insert(origin, citing),
                    None => edits.push((commit.sha.clone(), citing)),
                }
            }
        }
    }

    local.sort_unstable_by_key(|(saved, _)| *saved);
    if !local.is_empty() {
        let mut log = repo.log([subject.head]).options(["--first-parent"]).read()?;
        while !local.is_empty()
            && let Some(commit) = log.next().transpose()?
        {
            while let Some((_, citing)) = local.pop_if(|(saved, _)| *saved >= commit.committed) {
                edits.push((commit.sha.clone(), citing));
            }
        }
    }
    Ok(edits)
}

/// The deleted file that had the very contents with which `changes` add `file`.
fn moved_from(file: &str, changes: &[FileDiff]) -> Option<String> {
    let added = changes.iter().find(|it| it.old.is_none() && it.file == file)?;
    let deleted = changes.iter().find(|it| it.new.is_none() && it.old == added.new)?;
    Some(deleted.file.clone())
}

/// Those of `patterns` that cover a file which a commit in `range` deleted, each with the path to
/// which that commit moved it.
fn deleted_in<'a>(
    repo: &Repo,
    range: &str,
    mut patterns: Vec<&'a str>,
) -> Result<Vec<(&'a str, Option<String>)>> {
    let mut deleted = Vec::new();
    if patterns.is_empty() {
        return Ok(deleted);
    }
    let deletions = ["--diff-filter=D", "--first-parent"];
    let mut log = repo.log([range]).with_changes().options(deletions);
    let folders: HashSet<_> = patterns.iter().map(|path| paths::enclosing(path)).collect();
    if folders.len() <= MOST_FOLDERS {
        log = log.touching(folders);
    }
    let mut log = log.read()?;
    while !patterns.is_empty()
        && let Some(commit) = log.next().transpose()?
    {
        let files = PathSet::new(commit.changes.iter().map(|change| &change.file));
        let ended: Vec<_> =
            patterns.extract_if(.., |path| files.covered_by(path).next().is_some()).collect();
        if !ended.is_empty() {
            // A partial clone may lack the contents by which git recognises a rename.
            let renames = renames_in(repo, &commit.sha).unwrap_or_default();
            deleted.extend(ended.into_iter().map(|path| (path, new_path(path, &renames))));
        }
    }
    Ok(deleted)
}

fn renames_in(repo: &Repo, commit: &str) -> Option<Vec<FileDiff>> {
    let renames = ["--find-renames", "--first-parent"];
    let mut log = repo.log([commit]).limit(1).with_changes().options(renames).read().ok()?;
    Some(log.next()?.ok()?.changes)
}

/// Where the file or folder `path` went, going by a file that kept its name within it.
fn new_path(path: &str, renames: &[FileDiff]) -> Option<String> {
    let old = path.trim_end_matches("/**").trim_end_matches('/');
    renames.iter().find_map(|rename| {
        let within = rename.origin.as_ref()?.strip_prefix(old)?;
        let new = rename.file.strip_suffix(within)?;
        (within.is_empty() || within.starts_with('/'))
            .then(|| format!("{new}{}", &path[old.len()..]))
    })
}
