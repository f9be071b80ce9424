//! Which files differ between two versions, and the entries that they hold.

use anyhow::Result;

use crate::git::Repo;
use crate::knowledge::blobs::{self, Blob};
use crate::knowledge::{Entry, Layout};

/// Makes any of git's diff commands print what `parse` reads, whatever the user has configured.
pub const RAW: [&str; 4] = ["--raw", "-z", "--no-renames", "--no-abbrev"];

/// A file's object ids. A side that does not have the file has none.
pub struct FileDiff {
    pub file: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl FileDiff {
    /// `facts` is `:<old mode> <new mode> <old id> <new id> <status>`.
    pub fn parse(facts: &str, file: &str) -> Option<Self> {
        let facts: Vec<&str> = facts.trim_start().strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, old, new, _] = facts[..] else { return None };
        let side = |mode: &str, id: &str| (mode != "000000").then(|| id.to_owned());
        Some(Self { file: file.to_owned(), old: side(old_mode, old), new: side(new_mode, new) })
    }
}

/// The store's files in the diff that `command` prints.
pub fn of_store(repo: &Repo, layout: &Layout, command: &[&str]) -> Result<Vec<FileDiff>> {
    let printed = repo.run([command, &RAW, &["--"], &layout.folders()].concat())?;
    let fields: Vec<&str> = printed.split('\0').collect();
    let held = fields.as_chunks().0.iter().filter(|[_, file]| layout.holds(file));
    Ok(held.filter_map(|[facts, file]| FileDiff::parse(facts, file)).collect())
}

/// The entries before and after, without those that cannot be read.
pub fn entries(repo: &Repo, layout: &Layout, diffs: &[FileDiff]) -> Result<[Vec<Entry>; 2]> {
    let side = |object: fn(&FileDiff) -> Option<String>| {
        let blob = |diff: &FileDiff| Some(Blob { file: diff.file.clone(), object: object(diff)? });
        diffs.iter().filter_map(blob).collect::<Vec<_>>()
    };
    let (old, new) = (side(|diff| diff.old.clone()), side(|diff| diff.new.clone()));
    let mut before = blobs::entries(repo, layout, &[&old[..], &new].concat())?;
    let after = before.split_off(old.len());
    Ok([before, after].map(|entries| entries.into_iter().flatten().collect()))
}

/// The commit that `revision` names, if there is one.
pub fn commit(repo: &Repo, revision: &str) -> Option<String> {
    repo.run(["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")]).ok()
}

/// What comes before a first commit.
pub fn empty_tree(repo: &Repo) -> Result<String> {
    let id = repo.feed(["hash-object", "-t", "tree", "--stdin"], b"")?;
    Ok(String::from_utf8(id)?.trim_end().to_owned())
}
