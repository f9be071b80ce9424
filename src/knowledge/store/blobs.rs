//! Entries as git has them, in the index or in a commit, whatever the working tree says.

use std::collections::HashMap;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::layout::Layout;
use super::{catalog, in_force};
use crate::error;
use crate::git::{FileDiff, Repo};
use crate::knowledge::format::entry::{Entry, MAX_ENTRY_BYTES};
use crate::knowledge::format::problem::Problem;
use crate::knowledge::format::record_name::file_stem;
use crate::state::State;

/// A store file, and git's name for one version of it: an object id, `HEAD:file` or `:file`.
#[derive(Clone, Debug)]
pub(crate) struct Blob {
    pub file: String,
    pub object: String,
}

impl Blob {
    pub fn at(commit: &str, file: &str) -> Self {
        Self { file: file.to_owned(), object: format!("{commit}:{file}") }
    }
}

/// The store's files in the diff that `command` prints.
pub fn diff(repo: &Repo, layout: &Layout, command: &[&str]) -> Result<Vec<FileDiff>> {
    Ok(held(layout, repo.raw_diff(command, &layout.folders())?))
}

/// The store's files in a commit or a tree.
pub fn files_at(repo: &Repo, layout: &Layout, revision: &str) -> Result<Vec<FileDiff>> {
    Ok(held(layout, repo.files_at(revision, &layout.folders())?))
}

fn held(layout: &Layout, files: Vec<FileDiff>) -> Vec<FileDiff> {
    files.into_iter().filter(|it| layout.holds(&it.file)).collect()
}

/// The latest version of each store file that a commit on any branch has had, under its name without
/// `.md`. This reads the whole history, so it is asked only about a link that leads nowhere.
pub(crate) fn ever_committed(repo: &Repo, layout: &Layout) -> HashMap<String, Blob> {
    let log = repo.log(["HEAD"]).options(["--all", "--full-history"]).with_changes();
    let commits = log.touching(layout.folders()).read().into_iter().flatten().map_while(Result::ok);
    let mut latest = HashMap::new();
    for FileDiff { file, new, .. } in commits.flat_map(|commit| commit.changes) {
        if let Some(object) = new.filter(|_| layout.holds(&file)) {
            latest.entry(file_stem(&file).to_owned()).or_insert(Blob { file, object });
        }
    }
    latest
}

/// The readable entries of a commit or a tree.
pub fn all_at(repo: &Repo, layout: &Layout, revision: &str) -> Result<Vec<Entry>> {
    let files = files_at(repo, layout, revision)?;
    Ok(new_sides(repo, layout, files)?.into_iter().flatten().collect())
}

/// The entries that opening the store would give after the next commit, in a fresh clone.
pub(crate) fn all_staged(repo: &Repo, layout: &Layout) -> Result<Vec<Entry>> {
    let files = diff(
        repo,
        layout,
        &["diff-index", "--cached", "--ita-invisible-in-index", &repo.empty_tree()?],
    )?;
    let (mut entries, mut unreadable) = (Vec::new(), Vec::new());
    for parsed in new_sides(repo, layout, files)? {
        match parsed {
            Ok(entry) => entries.push(entry),
            Err(problem) => unreadable.push(problem),
        }
    }
    entries.iter_mut().for_each(|entry| layout.resolve_mentions(entry));
    in_force::resolve_beside(&mut entries, &unreadable, &|_| None);
    Ok(entries)
}

/// Only the files that the last call lacked are parsed.
fn new_sides(
    repo: &Repo,
    layout: &Layout,
    files: Vec<FileDiff>,
) -> Result<Vec<Result<Entry, Problem>>> {
    let files = files.into_iter().filter(|it| !it.is_link);
    let blobs =
        Vec::from_iter(files.filter_map(|it| Some(Blob { file: it.file, object: it.new? })));
    let (state, cache) = (State::of(repo), format!("committed-{}", layout.fingerprint()));
    let stamp = |Blob { file, object }: &Blob| Some(xxh3_64(format!("{object} {file}").as_bytes()));
    let parse_all =
        |blobs: &[&Blob]| entries(repo, layout, &Vec::from_iter(blobs.iter().copied().cloned()));
    catalog::read_with(&state, &cache, &blobs, stamp, parse_all)
}

/// The entries before and after, without those that cannot be read.
pub fn before_and_after(
    repo: &Repo,
    layout: &Layout,
    diffs: &[FileDiff],
) -> Result<[Vec<Entry>; 2]> {
    let side = |object: fn(&FileDiff) -> Option<String>| {
        let blob = |diff: &FileDiff| Some(Blob { file: diff.file.clone(), object: object(diff)? });
        diffs.iter().filter_map(blob).collect::<Vec<_>>()
    };
    let (old, new) = (side(|diff| diff.old.clone()), side(|diff| diff.new.clone()));
    let mut before = entries(repo, layout, &[&old[..], &new].concat())?;
    let after = before.split_off(old.len());
    Ok([before, after].map(|entries| entries.into_iter().flatten().collect()))
}

/// The entry in each blob, in their order.
pub(crate) fn entries(
    repo: &Repo,
    layout: &Layout,
    blobs: &[Blob],
) -> Result<Vec<Result<Entry, Problem>>> {
    let contents = Vec::from_iter(blobs.iter().zip(contents(repo, blobs)?));
    Ok(catalog::map(&contents, |(blob, bytes)| parse(layout, &blob.file, bytes)))
}

pub(crate) fn parse(
    layout: &Layout,
    file: &str,
    bytes: &Result<Vec<u8>>,
) -> Result<Entry, Problem> {
    let problem = |error: &anyhow::Error| Problem::error(file, error::describe(error));
    layout.parse(file, &bytes.as_ref().map_err(problem)?[..]).map_err(|error| problem(&error))
}

/// The bytes of each blob. Of an oversized one there is just enough to tell that it is.
pub(crate) fn contents(repo: &Repo, blobs: &[Blob]) -> Result<Vec<Result<Vec<u8>>>> {
    let names: Vec<_> = blobs.iter().map(|blob| blob.object.clone()).collect();
    let contents = repo.starts_of_blobs(&names, MAX_ENTRY_BYTES as u64 + 1)?;
    Ok(contents.into_iter().map(|bytes| bytes.context("git does not have it")).collect())
}
