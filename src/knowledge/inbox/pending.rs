//! Tells what has become of the promoted candidates.
//!
//! One is kept until its file is committed, and waits for review again if the file is thrown away
//! first. This is worked out from git on every reading, so it holds with or without the hooks.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::Result;

use super::candidate::Candidate;
use crate::git::Repo;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::store::Store;
use crate::knowledge::store::blobs::{self, Blob};
use crate::knowledge::store::layout::Layout;
use crate::project::Project;

#[derive(Default)]
pub struct Outcomes {
    pub committed: Vec<Candidate>,
    pub uncommitted: Vec<Candidate>,
    pub thrown_away: Vec<Candidate>,
}

impl Outcomes {
    /// When git cannot tell, all of them go on waiting for their commit.
    pub fn of(project: &Project, promoted: Vec<Candidate>) -> Self {
        let mut outcomes = Self::default();
        if !promoted.is_empty() && outcomes.sort_in(project, &promoted).is_err() {
            return Self { uncommitted: promoted, ..Self::default() };
        }
        outcomes
    }

    fn sort_in(&mut self, project: &Project, promoted: &[Candidate]) -> Result<()> {
        let (repo, layout) = (project.repo()?, Layout::of(project)?);
        let mut by_worktree = BTreeMap::<_, Vec<_>>::new();
        for candidate in promoted {
            let worktree = candidate.other_worktree(&repo.root).unwrap_or(&repo.root);
            by_worktree.entry(worktree).or_default().push(candidate);
        }
        let mut missing = Vec::new();
        for (worktree, candidates) in by_worktree {
            let head = repo.run(["-C", &worktree.to_string_lossy(), "rev-parse", "HEAD"]);
            let files = files_now(worktree, &candidates);
            let head = head.unwrap_or("HEAD".into());
            let in_head = Vec::from_iter(files.iter().map(|file| Blob::at(&head, file)));
            let in_head = blobs::entries(repo, &layout, &in_head)?;
            for ((candidate, file), in_head) in candidates.into_iter().zip(&files).zip(in_head) {
                let is_written = File::open(worktree.join(file)).is_ok_and(|contents| {
                    layout.parse(file, contents).ok().is_none_or(|it| may_be_from(&it, candidate))
                });
                if in_head.is_ok_and(|entry| may_be_from(&entry, candidate))
                    || (is_written && layout.is_private)
                {
                    self.committed.push(candidate.clone());
                } else if is_written {
                    self.uncommitted
                        .push(Candidate { promoted_to: Some(file.clone()), ..candidate.clone() });
                } else {
                    missing.push(candidate);
                }
            }
        }
        self.sort_in_missing(repo, &layout, &missing)
    }

    /// A file may have been committed, and left behind by a switch of branch before kontext ran again.
    fn sort_in_missing(
        &mut self,
        repo: &Repo,
        layout: &Layout,
        missing: &[&Candidate],
    ) -> Result<()> {
        if missing.is_empty() {
            return Ok(());
        }
        let branches = repo.run(["for-each-ref", "--format=%(objectname)", "refs/heads"])?;
        let wanted =
            missing.iter().flat_map(|it| branches.lines().map(|tip| Blob::at(tip, file_of(it))));
        let mut found = blobs::entries(repo, layout, &Vec::from_iter(wanted))?.into_iter();
        for &candidate in missing {
            let on_branches: Vec<_> =
                found.by_ref().take(branches.lines().count()).flatten().collect();
            if on_branches.iter().any(|entry| is_from(entry, candidate)) {
                self.committed.push(candidate.clone());
            } else {
                self.thrown_away.push(Candidate { promoted_to: None, ..candidate.clone() });
            }
        }
        Ok(())
    }
}

/// Whether `entry` is surely what `candidate` became, and no namesake that someone else wrote.
fn is_from(entry: &Entry, candidate: &Candidate) -> bool {
    if candidate.retires.is_some() {
        return entry.status.is_retired();
    }
    entry.text().contains(candidate.entry.text())
        || (entry.said.is_some() && entry.said == candidate.entry.said)
}

/// As `is_from`, but an entry whose moment cannot be compared may have been edited since.
fn may_be_from(entry: &Entry, candidate: &Candidate) -> bool {
    let is_undated = entry.said.is_none() || candidate.entry.said.is_none();
    is_from(entry, candidate) || (is_undated && candidate.retires.is_none())
}

/// The file of each candidate, which may have been renamed since, as when a record is renumbered.
fn files_now(worktree: &Path, candidates: &[&Candidate]) -> Vec<String> {
    let store = LazyCell::new(|| Project::open(worktree).and_then(|it| Store::as_written(&it)));
    let renamed = |candidate: &Candidate| {
        if worktree.join(file_of(candidate)).exists() {
            return None;
        }
        let mut entries = store.as_ref().ok()?.entries().iter();
        entries.find(|entry| is_same(entry, candidate)).map(|entry| entry.file.clone())
    };
    candidates.iter().map(|it| renamed(it).unwrap_or_else(|| file_of(it).to_owned())).collect()
}

/// The moment alone does not tell, since the findings of one turn share it.
fn is_same(entry: &Entry, Candidate { entry: ours, retires, .. }: &Candidate) -> bool {
    // The title of a renumbered record may still start with its old number.
    let is_worded_alike = entry.title.ends_with(&ours.title) && entry.text().contains(ours.text());
    match retires {
        Some(id) => entry.id == *id,
        None => entry.said == ours.said && (entry.id == ours.id || is_worded_alike),
    }
}

fn file_of(candidate: &Candidate) -> &str {
    candidate.promoted_to.as_deref().unwrap_or_default()
}
