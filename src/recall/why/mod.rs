//! The entries and commits behind a folder, a file or a line, also those that no longer hold.

mod history;
mod nearest;
mod threads;

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;

use super::search::ThreadHit;
use super::{Item, Recall};
use crate::error;
use crate::git;
use crate::knowledge::{Entry, PathSet, RepoFiles};
use crate::text::line_range::LineRange;

const MAX_ENTRIES: usize = 25;
const MAX_COMMITS_SHOWN: usize = 10;
const SHORTEST_SHA: usize = 7;
/// A commit that adds more entries than this brings in a backlog, not the reasons for its change.
const MAX_ENTRIES_OF_A_CHANGE: usize = 3;

#[derive(Debug, Default, Serialize)]
pub struct Why {
    pub path: String,
    pub lines: Option<LineRange>,
    pub exists: bool,
    /// The path most like one that does not exist.
    pub nearest: Option<String>,
    /// Whether any of the lines differs from the last commit.
    pub has_uncommitted_lines: bool,
    /// The active ones are first. For lines, those of their commits precede those of the whole file.
    pub entries: Vec<Item>,
    pub entries_left_out: usize,
    /// The newest is first.
    pub commits: Vec<ShownCommit>,
    pub has_older_commits: bool,
    /// The threads that made the commits. They are looked for only for lines.
    pub threads: Vec<ThreadHit>,
    /// Why threads may be missing. This is for the user only.
    #[serde(skip)]
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ShownCommit {
    pub sha: String,
    pub date: Date,
    pub subject: String,
    /// The ids of the entries that it names or adds, and of those that name it.
    pub entries: Vec<String>,
}

impl Recall<'_> {
    /// `typed` is a path, which may end in `:12` or `:12-20`.
    pub fn why(&self, typed: &str) -> Result<Why> {
        let (path, lines) = self.place(typed)?;
        let mut why =
            Why { path: path.clone().unwrap_or_else(|| ".".to_owned()), ..Why::default() };
        why.problems.extend(self.why_entries_are_missing());
        why.exists = self.repo.root.join(&why.path).exists();
        if !why.exists {
            let files = RepoFiles::load(self.repo)?;
            why.exists = files.matches(&why.path);
            why.nearest = (!why.exists).then(|| nearest::to(&why.path, &files));
        }
        why.lines = lines.filter(|_| self.repo.root.join(&why.path).is_file());
        let history = match why.lines {
            Some(lines) => history::of_lines(self.repo, &why.path, lines)?,
            None => history::of_path(self.repo, path.as_deref())?,
        };
        why.has_uncommitted_lines = history.has_uncommitted_lines;

        let mut commits: Vec<_> = history.commits.iter().map(ShownCommit::from).collect();
        let linked =
            link(self.store.entries().iter().chain(self.waiting()), &history.commits, &mut commits);
        let mut entries = [self.governing_names(&history.names), linked].concat();
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert((entry.id.clone(), entry.file.clone())));
        let is_of_whole_file = |entry: &Entry| why.lines.is_some() && !names(&commits, &entry.id);
        entries.retain(|entry| entry.is_active() || !is_of_whole_file(entry));
        entries.sort_by_key(|it| (is_of_whole_file(it), !it.is_active(), it.is_candidate()));
        why.entries_left_out = entries.len().saturating_sub(MAX_ENTRIES);
        why.entries = entries.iter().take(MAX_ENTRIES).map(|entry| self.item(entry)).collect();

        let is_listed = |id: &String| why.entries.iter().any(|item| item.id == *id);
        for (at, commit) in commits.into_iter().enumerate() {
            if at < MAX_COMMITS_SHOWN || commit.entries.iter().any(is_listed) {
                why.commits.push(commit);
            } else {
                why.has_older_commits = true;
            }
        }
        if why.lines.is_some() && !history.commits.is_empty() {
            let newest = &history.commits[..history.commits.len().min(MAX_COMMITS_SHOWN)];
            match self.threads_behind(newest, &history.names, &mut why.problems) {
                Ok(threads) => why.threads = threads,
                Err(error) => why.problems.push(error::describe(&error)),
            }
        }
        Ok(why)
    }

    /// A file's own name may end as a line number does.
    fn place(&self, typed: &str) -> Result<(Option<String>, Option<LineRange>)> {
        match LineRange::split_off(typed.trim()) {
            Some((path, lines)) if !self.project.dir.join(typed.trim()).exists() => {
                Ok((self.path(path)?, Some(lines)))
            }
            _ => Ok((self.path(typed)?, None)),
        }
    }

    /// The entries and candidates that cover a path under any of its `names`. The top has no name.
    fn governing_names(&self, names: &[String]) -> Vec<Entry> {
        let mut entries = match names {
            [] => self.store.entries().iter().rev().cloned().collect(),
            names => self.store.covering(&names.iter().collect::<Vec<_>>()),
        };
        let asked = PathSet::new(names);
        entries.extend(self.waiting().filter(|entry| asked.meets_any(&entry.paths)).cloned());
        entries
    }
}

fn names(commits: &[ShownCommit], id: &str) -> bool {
    commits.iter().any(|commit| commit.entries.iter().any(|named| named == id))
}

/// The entries that a commit of `history` names in a trailer or adds, and those that name one. The
/// commit at the same place in `shown` gets their ids.
fn link<'e>(
    entries: impl Iterator<Item = &'e Entry> + Clone,
    history: &[git::Commit],
    shown: &mut [ShownCommit],
) -> Vec<Entry> {
    let files: HashSet<_> = entries.clone().map(|entry| entry.file.as_str()).collect();
    let mut places = HashMap::<&str, Vec<usize>>::new();
    for (at, commit) in history.iter().enumerate() {
        let shas = (SHORTEST_SHA..=commit.sha.len()).filter_map(|length| commit.sha.get(..length));
        let trailers = commit.trailers.iter().map(|(_, value)| value.trim());
        let added = commit.changes.iter().filter(|change| change.status == 'A');
        let mut added: Vec<_> = added.map(|it| &*it.file).filter(|it| files.contains(it)).collect();
        if added.len() > MAX_ENTRIES_OF_A_CHANGE {
            added.clear();
        }
        for name in shas.chain(trailers).chain(added).filter(|name| !name.is_empty()) {
            places.entry(name).or_default().push(at);
        }
    }
    let mut linked = Vec::new();
    for entry in entries {
        let names = entry.commits.iter().chain([&entry.id, &entry.file]);
        let found: HashSet<_> = names.filter_map(|it| places.get(it.as_str())).flatten().collect();
        for at in &found {
            shown[**at].entries.push(entry.id.clone());
        }
        if !found.is_empty() {
            linked.push(entry.clone());
        }
    }
    linked
}

impl From<&git::Commit> for ShownCommit {
    fn from(commit: &git::Commit) -> Self {
        let (sha, subject) = (commit.sha.clone(), commit.subject.clone());
        Self { sha, date: commit.date, subject, entries: Vec::new() }
    }
}

impl Why {
    fn write_entries(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (own, of_whole_file): (Vec<_>, Vec<_>) = (self.entries.iter())
            .partition(|item| self.lines.is_none() || names(&self.commits, &item.id));
        let lines = self.lines.map(|lines| format!(":{lines}")).unwrap_or_default();
        write!(f, "## Entries behind {}{lines}", self.path)?;
        if own.is_empty() {
            write!(f, "\nNothing recorded.")?;
        }
        own.iter().try_for_each(|item| write!(f, "\n{item}"))?;
        if !of_whole_file.is_empty() {
            write!(f, "\n\n## Entries for the whole file")?;
        }
        of_whole_file.iter().try_for_each(|item| write!(f, "\n{item}"))?;
        if self.entries_left_out > 0 {
            write!(f, "\nLeft out: {} more. Name a narrower path.", self.entries_left_out)?;
        }
        Ok(())
    }

    fn write_commits(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n\n## Commits")?;
        if self.has_uncommitted_lines {
            write!(f, "\nIt has a change that is not committed yet.")?;
        } else if self.commits.is_empty() {
            write!(f, "\nNo commit has touched it.")?;
        }
        for ShownCommit { sha, date, subject, entries } in &self.commits {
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

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(nearest) = &self.nearest {
            writeln!(f, "{} does not exist. The nearest path that does is {nearest}\n", self.path)?;
        }
        self.write_entries(f)?;
        self.write_commits(f)?;
        if !self.threads.is_empty() {
            write!(f, "\n\n## Threads")?;
        }
        self.threads.iter().try_for_each(|thread| write!(f, "\n{thread}"))
    }
}
