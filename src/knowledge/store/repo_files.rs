//! Tells whether an entry's path matches anything in the repository, and completes one that a
//! person or a model gave only the end of.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use memchr::memmem::Finder;

use super::layout;
use crate::git::Repo;
use crate::knowledge::format::forbid::Forbid;
use crate::knowledge::format::paths::{self, PathSet};
use crate::text::words::normalised;

/// The files that git tracks or would add.
pub struct RepoFiles {
    root: PathBuf,
    files: PathSet,
    /// Each file's name in lower case and between slashes, in the order of `files`.
    folded: OnceCell<Vec<String>>,
}

impl RepoFiles {
    pub fn load(repo: &Repo) -> Result<Self> {
        let listed = repo.run(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        Ok(Self::among(repo, &listed))
    }

    /// `listed` is what `git ls-files -z` printed.
    pub(crate) fn among(repo: &Repo, listed: &str) -> Self {
        let files = PathSet::new(listed.split_terminator('\0'));
        Self { root: repo.root.clone(), files, folded: OnceCell::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.files.iter()
    }

    /// Whether `pattern` covers a file. One that git ignores counts when it is named outright.
    pub fn matches(&self, pattern: &str) -> bool {
        self.covers_a_file(pattern) || self.is_on_disk(pattern)
    }

    /// `pattern` itself if it matches, or else the only path that ends in it, in any letter case:
    /// `session/state.go` becomes `cmd/shop/session/state.go`. `None` when none or several do.
    pub fn complete(&self, pattern: &str) -> Option<String> {
        if self.covers_a_file(pattern) {
            return Some(pattern.to_owned());
        }
        let completions = self.completions(pattern);
        // Where the file system ignores letter case, the misspelt path exists too.
        let is_respelt = |path: &&String| normalised(path) == normalised(pattern);
        if let Some(respelt) = only(completions.iter().filter(is_respelt)) {
            return Some(respelt);
        }
        if self.is_on_disk(pattern) {
            return Some(pattern.to_owned());
        }
        only(completions.iter().filter(|path| path.ends_with(pattern))).or(only(&completions))
    }

    /// Completes each of `patterns` that can be, and returns those that match nothing.
    pub fn complete_all(&self, patterns: &mut Vec<String>) -> Vec<String> {
        let mut unmatched = Vec::new();
        for given in std::mem::take(patterns) {
            let complete = self.complete(&given);
            if complete.is_none() {
                unmatched.push(given.clone());
            }
            let pattern = complete.unwrap_or(given);
            if !patterns.contains(&pattern) {
                patterns.push(pattern);
            }
        }
        unmatched
    }

    /// An exception may name files that are yet to come, so one that matches nothing is no fault.
    pub fn complete_exceptions(&self, rules: &mut [Forbid]) {
        for rule in rules {
            self.complete_all(&mut rule.except);
        }
    }

    /// Each way to put folders in front of `pattern`, or respell its start, so that it matches.
    fn completions(&self, pattern: &str) -> BTreeSet<String> {
        // A name such as `[id]` only looks like a glob, so the whole is tried as a literal too.
        let whole = pattern.trim_end_matches('/');
        let before_glob = pattern[..paths::specificity(pattern)].rsplit_once('/').map(|it| it.0);
        let mut completions = BTreeSet::new();
        for literal in [whole].into_iter().chain(before_glob) {
            for path in self.paths_ending_in(literal) {
                completions.insert(path + &pattern[literal.len()..]);
            }
        }
        completions.retain(|completion| self.covers_a_file(completion));
        completions
    }

    /// The files and folders whose last parts are `end`.
    fn paths_ending_in(&self, end: &str) -> BTreeSet<String> {
        let between_slashes = |path: &str| format!("/{}/", normalised(path));
        let folded = self.folded.get_or_init(|| self.files.iter().map(between_slashes).collect());
        let end = between_slashes(end);
        let (finder, mut found) = (Finder::new(&end), BTreeSet::new());
        for (file, folded) in self.files.iter().zip(folded) {
            for at in finder.find_iter(folded.as_bytes()) {
                let parts = folded[..at + end.len()].matches('/').count() - 1;
                found.insert(file.split('/').take(parts).collect::<Vec<_>>().join("/"));
            }
        }
        found
    }

    fn covers_a_file(&self, pattern: &str) -> bool {
        self.files.covered_by(pattern).next().is_some()
    }

    fn is_on_disk(&self, path: &str) -> bool {
        layout::locate(&self.root, path).is_ok_and(|path| path.exists())
    }
}

fn only<'a>(paths: impl IntoIterator<Item = &'a String>) -> Option<String> {
    match Vec::from_iter(paths)[..] {
        [only] => Some(only.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partial_path_is_completed_only_when_one_path_fits() {
        let names = [
            "cmd/shop/session/state.go",
            "cmd/shop/main.go",
            "cmd/admin/main.go",
            "web/app/[id]/Page.tsx",
            "web/README.md",
            "README.md",
        ];
        let files = RepoFiles {
            root: "/nowhere".into(),
            files: PathSet::new(names),
            folded: OnceCell::new(),
        };
        for (given, expected) in [
            ("session/state.go", Some("cmd/shop/session/state.go")),
            ("state.go", Some("cmd/shop/session/state.go")),
            ("session/", Some("cmd/shop/session/")),
            ("session/*.go", Some("cmd/shop/session/*.go")),
            ("app/[id]/page.tsx", Some("web/app/[id]/Page.tsx")),
            ("readme.md", Some("README.md")),
            ("README.md", Some("README.md")),
            ("*.go", Some("*.go")),
            ("main.go", None),
            ("ate.go", None),
            ("session/*.rs", None),
        ] {
            assert_eq!(files.complete(given).as_deref(), expected, "{given}");
        }
    }
}
