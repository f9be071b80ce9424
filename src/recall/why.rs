//! The entries and commits behind a file or folder, also those that no longer hold.

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::{Item, Recall};
use crate::knowledge::{Entry, PathSet};

const MAX_ENTRIES: usize = 25;
const MAX_COMMITS_SHOWN: usize = 10;
/// Older commits are not searched for trailers and earlier names.
const MAX_COMMITS_READ: usize = 500;
const SHORTEST_SHA: usize = 7;

#[derive(Debug, Serialize)]
pub struct Why {
    pub path: String,
    /// The active ones first.
    pub entries: Vec<Item>,
    pub entries_left_out: usize,
    /// Newest first.
    pub commits: Vec<Commit>,
    pub has_older_commits: bool,
}

#[derive(Debug, Serialize)]
pub struct Commit {
    pub sha: String,
    pub date: String,
    pub subject: String,
    /// The ids in its trailers, and of the entries that name it.
    pub entries: Vec<String>,
    /// Their values, one a line.
    #[serde(skip)]
    trailers: String,
    /// Git's letter for what happened to the file.
    #[serde(skip)]
    change: String,
    /// What the file was called then.
    #[serde(skip)]
    names: Vec<String>,
}

impl Recall<'_> {
    pub fn why(&self, typed: &str) -> Result<Why> {
        let path = self.path(typed)?;
        let mut commits = self.commits(path.as_deref())?;
        let mut entries = match &path {
            Some(path) => {
                let earlier = commits.iter().flat_map(|commit| &commit.names);
                self.store.covering(&earlier.chain([path]).collect::<Vec<_>>())
            }
            None => self.store.entries().iter().rev().cloned().collect(),
        };
        let waiting = self.candidates().iter().map(|candidate| &candidate.entry);
        let asked = PathSet::new(&path);
        entries.extend(waiting.clone().filter(|entry| asked.meets_any(&entry.paths)).cloned());
        entries.extend(link(self.store.entries().iter().chain(waiting), &mut commits));
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert((entry.id.clone(), entry.file.clone())));
        entries.sort_by_key(|entry| (!entry.is_active(), entry.file.is_empty()));

        let count = commits.len();
        let mut place = 0_usize..;
        commits.retain(|commit| {
            let is_listed =
                |id: &String| entries.iter().take(MAX_ENTRIES).any(|entry| entry.id == *id);
            place.next() < Some(MAX_COMMITS_SHOWN) || commit.entries.iter().any(is_listed)
        });
        Ok(Why {
            path: path.unwrap_or_else(|| ".".to_owned()),
            entries_left_out: entries.len().saturating_sub(MAX_ENTRIES),
            entries: entries.iter().take(MAX_ENTRIES).map(|entry| self.item(entry)).collect(),
            has_older_commits: commits.len() < count,
            commits,
        })
    }

    fn commits(&self, path: Option<&str>) -> Result<Vec<Commit>> {
        let Some(head) = self.head() else { return Ok(Vec::new()) };
        let most = format!("--max-count={MAX_COMMITS_READ}");
        let format = "--format=%x1e%H%x00%as%x00%s%x00%(trailers:only,valueonly,unfold)";
        let mut args = vec!["log", "--no-show-signature", "-z", &most, format];
        if path.is_some_and(|path| !self.repo.root.join(path).is_dir()) {
            args.extend(["--follow", "--name-status"]);
        }
        let log = self.repo.run(args.into_iter().chain([head, "--"]).chain(path))?;
        let mut commits: Vec<_> = log.split('\x1e').filter_map(Commit::parse).collect();
        // Git also follows a new file to any other that it resembles.
        if let Some(first) = commits.iter().position(|commit| commit.change.starts_with('C')) {
            commits.truncate(first + 1);
            commits[first].names.clear();
        }
        Ok(commits)
    }
}

/// The entries that one of `commits` names in a trailer, or that name one. Each commit gets their ids.
fn link<'e>(entries: impl Iterator<Item = &'e Entry>, commits: &mut [Commit]) -> Vec<Entry> {
    let mut places = HashMap::<String, Vec<usize>>::new();
    for (at, commit) in commits.iter().enumerate() {
        let shas = (SHORTEST_SHA..=commit.sha.len()).filter_map(|length| commit.sha.get(..length));
        for name in shas.chain(commit.trailers.lines()) {
            places.entry(name.trim().to_owned()).or_default().push(at);
        }
    }
    let mut linked = Vec::new();
    for entry in entries {
        let names = entry.commits.iter().chain([&entry.id]);
        let found: HashSet<_> = names.filter_map(|name| places.get(name)).flatten().collect();
        found.iter().for_each(|at| commits[**at].entries.push(entry.id.clone()));
        linked.extend((!found.is_empty()).then(|| entry.clone()));
    }
    linked
}

impl Commit {
    fn parse(record: &str) -> Option<Self> {
        let mut fields = record.split('\0').map(|field| field.trim_matches('\n').to_owned());
        let (sha, date, subject) = (fields.next()?, fields.next()?, fields.next()?);
        let (trailers, change) = (fields.next()?, fields.next().unwrap_or_default());
        let names = fields.filter(|name| !name.is_empty()).collect();
        Some(Self { sha, date, subject, entries: Vec::new(), trailers, change, names })
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "## Entries behind {}", self.path)?;
        if self.entries.is_empty() {
            write!(f, "\nNothing recorded.")?;
        }
        self.entries.iter().try_for_each(|item| write!(f, "\n{item}"))?;
        if self.entries_left_out > 0 {
            write!(f, "\nLeft out: {} more. Name a narrower path.", self.entries_left_out)?;
        }
        write!(f, "\n\n## Commits")?;
        if self.commits.is_empty() {
            write!(f, "\nNo commit has touched it.")?;
        }
        for Commit { sha, date, subject, entries, .. } in &self.commits {
            write!(f, "\n- {sha:.8} {date} {subject}")?;
            if !entries.is_empty() {
                write!(f, " ({})", entries.join(", "))?;
            }
        }
        if self.has_older_commits {
            write!(f, "\nOlder commits are left out; `git log` has them.")?;
        }
        Ok(())
    }
}
