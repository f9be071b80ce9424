//! Validates the store and scans it for secrets, for CI and for the pre-commit hook.
//!
//! An error makes the store wrong or leaks a credential. A warning is a matter of judgement.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::fs::File;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::blobs::{self, Blob};
use super::layout::{LINK, Layout};
use super::repo_files::RepoFiles;
use super::{Store, in_force};
use crate::git::{FileDiff, Repo};
use crate::knowledge::format::entry::Entry;
use crate::knowledge::format::forbid::UNREADABLE_RULES;
use crate::knowledge::format::parse;
use crate::knowledge::format::problem::{Problem, Severity};
use crate::knowledge::format::record_name::{file_stem, number};
use crate::privacy::mask::{Class, Masker};
use crate::project::Project;

#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// How many files were checked.
    pub checked: usize,
    pub problems: Vec<Problem>,
}

/// Every entry, as the working tree has it.
pub fn working_tree(project: &Project) -> Result<CheckReport> {
    let (repo, store, masker) = (project.repo()?, Store::as_written(project)?, project.masker()?);
    let files: Vec<&str> = store.files().collect();
    let scan = |file: &&str| {
        let opened = File::open(store.layout.root.join(file));
        let text = opened.map_err(Into::into).and_then(parse::text_of);
        secrets(&masker, file, &text.unwrap_or_default(), &HashSet::new())
    };
    let mut problems: Vec<_> = files.par_iter().flat_map_iter(scan).collect();
    let checked = files.len();

    let Store { layout, mut entries, problems: unreadable, .. } = store;
    problems.extend(between_entries(repo, &layout, &mut entries, &unreadable));
    let repo_files = RepoFiles::load(repo)?;
    problems.extend(entries.iter().flat_map(|entry| within_entry(entry, &repo_files)));
    problems.extend(unreadable);
    Ok(CheckReport::new(checked, problems))
}

/// The entries that the next commit changes, as the index has them, against the rest of the index.
/// Only a fault that the commit adds is an error. When it changes no entry, this is one call of git.
pub fn staged(project: &Project) -> Result<CheckReport> {
    let (repo, layout) = (project.repo()?, Layout::of(project)?);
    let Changes { written, removed, former, mut problems } = Changes::staged(repo, &layout)?;
    if written.is_empty() && removed.is_empty() {
        return Ok(CheckReport::new(problems.len(), problems));
    }
    let masker = project.masker()?;
    let before_commit = [&former[..], &removed].concat();
    let committed_secrets = secrets_in(repo, &masker, &before_commit)?;
    let mut changed = Vec::new();
    for (Blob { file, .. }, bytes) in written.iter().zip(blobs::contents(repo, &written)?) {
        let text = bytes.as_deref().ok().and_then(|bytes| parse::text_of(bytes).ok());
        problems.extend(secrets(&masker, file, &text.unwrap_or_default(), &committed_secrets));
        changed.push(blobs::parse(&layout, file, &bytes));
    }

    let index = repo.run(["ls-files", "-z"])?;
    let (others, repo_files) =
        (unchanged(project, &index, &written)?, RepoFiles::among(repo, &index));
    let faults_with = |versions: Vec<Result<Entry, Problem>>| {
        let mut faults: Vec<_> = versions.iter().filter_map(|it| it.clone().err()).collect();
        let mut entries: Vec<_> = versions.into_iter().flatten().collect();
        let count = entries.len();
        entries.extend_from_slice(&others);
        faults.extend(between_entries(repo, &layout, &mut entries, &faults));
        faults.extend(entries[..count].iter().flat_map(|entry| within_entry(entry, &repo_files)));
        faults
    };
    let faults = faults_with(changed);
    let mut inherited = HashSet::new();
    if !faults.is_empty() {
        inherited.extend(faults_with(blobs::entries(repo, &layout, &before_commit)?));
    }
    let written_files: HashSet<&str> = written.iter().map(|blob| &*blob.file).collect();
    for fault in faults {
        let as_warning = Problem::warning(&fault.file, &fault.message);
        match (written_files.contains(&*fault.file), inherited.contains(&fault)) {
            (true, false) => problems.push(fault),
            (false, true) => {}
            // The entry had it already, or the commit brings it out in an entry that it leaves alone.
            _ => problems.push(as_warning),
        }
    }
    Ok(CheckReport::new(written.len(), problems))
}

#[derive(Default)]
struct Changes {
    written: Vec<Blob>,
    /// The deleted files, as HEAD has them.
    removed: Vec<Blob>,
    /// The written files, as the commit's parents have them.
    former: Vec<Blob>,
    problems: Vec<Problem>,
}

impl Changes {
    fn staged(repo: &Repo, layout: &Layout) -> Result<Self> {
        let mut changes = Self::default();
        let without_conflicts = ["diff", "--cached", "--diff-filter=u"];
        let diffs = blobs::diff(repo, layout, &without_conflicts)?;
        let committed: HashSet<String> = diffs.iter().filter_map(|it| it.old.clone()).collect();
        let is_merging = repo.git_dir.join("MERGE_HEAD").exists();
        for FileDiff { file, old, new, is_link, .. } in diffs {
            if let Some(new) = &new {
                let renamed = committed.get(new).cloned();
                let merged = is_merging.then(|| format!("MERGE_HEAD:{file}"));
                for object in [old.clone(), renamed, merged].into_iter().flatten() {
                    changes.former.push(Blob { file: file.clone(), object });
                }
            }
            match (old, new) {
                _ if is_link => {
                    changes.problems.push(Problem::warning(&file, format!("it {LINK}")))
                }
                (_, Some(object)) => changes.written.push(Blob { file, object }),
                (old, None) => changes.removed.extend(old.map(|object| Blob { file, object })),
            }
        }
        Ok(changes)
    }
}

/// The index's other entries. Only those that differ from the working tree are read from git.
fn unchanged(project: &Project, index: &str, written: &[Blob]) -> Result<Vec<Entry>> {
    let (repo, store) = (project.repo()?, Store::as_written(project)?);
    let layout = store.layout();
    let mut wanted: HashSet<&str> = index.split('\0').filter(|file| layout.holds(file)).collect();
    for blob in written {
        wanted.remove(&*blob.file);
    }
    let edited =
        repo.run(["diff-files", "--name-only", "-z", "--"].into_iter().chain(layout.folders()))?;
    let edited: HashSet<&str> = edited.split('\0').collect();
    let as_on_disk = store
        .entries()
        .iter()
        .filter(|entry| !edited.contains(&*entry.file) && wanted.remove(&*entry.file));
    let mut entries: Vec<Entry> = as_on_disk.cloned().collect();
    let blob = |file: &str| Blob { file: file.to_owned(), object: format!(":0:{file}") };
    let rest: Vec<_> = wanted.into_iter().map(blob).collect();
    entries.extend(blobs::entries(repo, layout, &rest)?.into_iter().flatten());
    Ok(entries)
}

fn secrets_in(repo: &Repo, masker: &Masker, versions: &[Blob]) -> Result<HashSet<String>> {
    let mut values = HashSet::new();
    for bytes in blobs::contents(repo, versions)?.into_iter().flatten() {
        let text = parse::text_of(&bytes[..]).unwrap_or_default();
        values.extend(masker.spans(&text).into_iter().map(|span| text[span.range].to_owned()));
    }
    Ok(values)
}

/// Names the line and the class, never the value. A value that is `committed` is only a warning.
fn secrets(masker: &Masker, file: &str, text: &str, committed: &HashSet<String>) -> Vec<Problem> {
    let (mut line, mut counted) = (1, 0);
    let problem = |span: crate::privacy::mask::Span| {
        line += text[counted..span.range.start].matches('\n').count();
        counted = span.range.start;
        let class = span.class.name();
        let is_credential = span.class.is_credential() && span.class != Class::Random;
        if is_credential && committed.contains(&text[span.range]) {
            Problem::warning(
                file,
                format!(
                    "line {line}: holds a secret ({class}) that was committed before; revoke it"
                ),
            )
        } else if is_credential {
            Problem::error(file, format!("line {line}: holds a secret ({class}); take it out"))
        } else {
            Problem::warning(file, format!("line {line}: may hold sensitive data ({class})"))
        }
    };
    masker.spans(text).into_iter().map(problem).collect()
}

/// The faults of ids, numbers and links. It resolves `entries`, which come as they are written.
fn between_entries(
    repo: &Repo,
    layout: &Layout,
    entries: &mut [Entry],
    unreadable: &[Problem],
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (entry, twin) in twins(entries, |entry| Some(&entry.id)) {
        let message = format!("duplicate id {}: {} has it too", entry.id, twin.file);
        problems.push(Problem::error(&entry.file, message));
    }
    // Only the records directly in a folder share its numbering.
    let folder_and_number = |entry: &Entry| {
        let folder = entry.file.rsplit_once('/')?.0;
        Some((layout.adr_folders().find(|it| *it == folder)?, number(&entry.file)?))
    };
    for (entry, twin) in twins(entries, folder_and_number) {
        let message = format!("duplicate number: {} has it too", twin.file);
        problems.push(Problem::error(&entry.file, message));
    }
    let committed = LazyCell::new(|| blobs::ever_committed(repo, layout));
    let in_head = LazyCell::new(|| blobs::all_at(repo, layout, "HEAD").unwrap_or_default());
    let if_gone = |reference: &str| {
        if committed.contains_key(file_stem(reference)) {
            // The entry is deleted or on another branch.
            None
        } else if in_head.iter().flat_map(|it| &it.supersedes).any(|old| old == reference) {
            // A squash merge or a shallow clone may have left no trace of it.
            Some(Severity::Warning)
        } else {
            Some(Severity::Error)
        }
    };
    problems.extend(in_force::resolve_beside(entries, unreadable, &if_gone));
    problems
}

/// Each entry whose `key` one in another file has too, with that other one.
fn twins<'a, K: Eq + std::hash::Hash>(
    entries: &'a [Entry],
    key: impl Fn(&'a Entry) -> Option<K>,
) -> Vec<(&'a Entry, &'a Entry)> {
    let mut groups = HashMap::<K, Vec<&Entry>>::new();
    for entry in entries {
        if let Some(key) = key(entry) {
            groups.entry(key).or_default().push(entry);
        }
    }
    let mut twins = Vec::new();
    for group in groups.values_mut() {
        group.sort_by_key(|entry| &entry.file);
        for entry in group.iter() {
            twins.extend(group.iter().find(|it| it.file != entry.file).map(|twin| (*entry, *twin)));
        }
    }
    twins
}

/// The faults that one entry has by itself.
pub(crate) fn within_entry(entry: &Entry, repo_files: &RepoFiles) -> Vec<Problem> {
    let (unreadable, mut warnings): (Vec<_>, Vec<_>) =
        entry.doubts.iter().cloned().partition(|doubt| doubt == UNREADABLE_RULES);
    if entry.is_active() {
        let unmatched = entry.paths.iter().filter(|path| !repo_files.matches(path));
        warnings.extend(unmatched.map(|path| format!("the path {path} matches nothing")));
        if entry.forbid.iter().any(|rule| rule.has_delimiters()) {
            warnings.push("the slashes around a `forbid` pattern match real slashes; remove them, or write the first as `[/]`".to_owned());
        }
    }
    let warnings = warnings.iter().map(|message| Problem::warning(&entry.file, message));
    let invalid = entry.forbid.iter().filter_map(|rule| rule.validate(&entry.paths).err());
    let errors = invalid.map(|error| error.to_string()).chain(unreadable);
    errors.map(|error| Problem::error(&entry.file, error)).chain(warnings).collect()
}

impl CheckReport {
    fn new(checked: usize, mut problems: Vec<Problem>) -> Self {
        problems.sort_by(|a, b| (&a.file, a.severity).cmp(&(&b.file, b.severity)));
        problems.dedup();
        Self { checked, problems }
    }

    pub fn errors(&self) -> usize {
        self.problems.iter().filter(|problem| problem.is_error()).count()
    }

    pub fn has_errors(&self) -> bool {
        self.errors() > 0
    }
}

/// One line a problem.
impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line =
            |it: &Problem| format!("{}: {it}", if it.is_error() { "error" } else { "warning" });
        f.write_str(&self.problems.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
