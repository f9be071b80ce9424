//! Looks for a set of names in committed code.
//!
//! Most questions need only the files that differ between two commits, and each version of a file
//! is read once however many questions it is part of.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::iter;

use aho_corasick::AhoCorasick;
use anyhow::{Context, Result};
use bstr::ByteSlice;

use crate::git::{DIFF_TREE, FileDiff, RAW_DIFF, Repo};
use crate::knowledge::Layout;
use crate::state::files;
use crate::text::comments::{is_starred, opens_comment, within_blocks};

/// A name lives on in plans and change logs long after the code has lost it.
const PROSE: [&str; 5] = [".md", ".mdx", ".mdc", ".rst", ".adoc"];
/// A larger file is data or a build's output.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// A longer line is minified code.
const MAX_COMMENT_BYTES: usize = 1000;
const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub(super) struct Code<'a> {
    repo: &'a Repo,
    layout: &'a Layout,
    names: Vec<&'a String>,
    finder: AhoCorasick,
    /// The names that each blob holds.
    read: HashMap<String, Vec<&'a str>>,
    /// The blobs that are too large or have not been fetched. A name is not known to have left them.
    unread: HashSet<String>,
}

/// For each name, how many fewer files hold it in the last commit than in an earlier one.
#[derive(Default)]
pub(super) struct Losses<'a>(HashMap<&'a str, i32>);

impl Losses<'_> {
    /// Other files may still hold it.
    pub fn was_removed(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|lost| *lost > 0)
    }

    pub fn was_added(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|lost| *lost < 0)
    }
}

impl<'a> Code<'a> {
    pub fn new(
        repo: &'a Repo,
        layout: &'a Layout,
        names: impl Iterator<Item = &'a String>,
    ) -> Result<Self> {
        let names = Vec::from_iter(names.collect::<HashSet<_>>());
        let finder = AhoCorasick::new(&names)?;
        Ok(Self { repo, layout, names, finder, read: HashMap::new(), unread: HashSet::new() })
    }

    pub fn losses(&mut self, since: &str, head: &str) -> Result<Losses<'a>> {
        self.losses_since_each(&[since], head, |_, _| {})
    }

    /// Shows `visit` each of `commits` with the losses since then, and returns the last of those.
    /// Each commit is compared with the one before it in the list, so the newest should be first.
    pub fn losses_since_each(
        &mut self,
        commits: &[&str],
        head: &str,
        mut visit: impl FnMut(usize, &Losses),
    ) -> Result<Losses<'a>> {
        let mut losses = Losses::default();
        if self.names.is_empty() || commits.iter().all(|commit| *commit == head) {
            return Ok(losses);
        }
        let mut steps = steps_back(self.repo, head, commits)?;
        for files in &mut steps {
            files.retain(|it| self.is_code(&it.file));
        }
        self.read_blobs(steps.iter().flatten(), |_| false)?;
        for (place, files) in steps.iter().enumerate() {
            let files =
                files.iter().filter(|it| !it.new.iter().any(|new| self.unread.contains(new)));
            for (blob, change) in files.flat_map(|it| [(&it.old, 1), (&it.new, -1)]) {
                for name in blob.iter().flat_map(|blob| &self.read[blob]) {
                    *losses.0.entry(name).or_default() += change;
                }
            }
            visit(place, &losses);
        }
        Ok(losses)
    }

    /// Those of `names` that none of `files` holds. Reading stops once all have been found.
    pub fn missing_from(
        &mut self,
        files: &[FileDiff],
        mut names: HashSet<&'a str>,
    ) -> Result<HashSet<&'a str>> {
        let code: Vec<_> = files.iter().filter(|it| self.is_code(&it.file)).collect();
        for name in code.iter().filter_map(|it| self.read.get(it.new.as_ref()?)).flatten() {
            names.remove(name);
        }
        if !names.is_empty() {
            self.read_blobs(code, |held| {
                for name in held {
                    names.remove(name);
                }
                names.is_empty()
            })?;
        }
        Ok(names)
    }

    fn is_code(&self, file: &str) -> bool {
        let lowercase = file.to_ascii_lowercase();
        !PROSE.iter().any(|end| lowercase.ends_with(end)) && !self.layout.holds(file)
    }

    /// Reads both sides of `files`. `is_enough` is shown the names in each blob that is new to it.
    fn read_blobs<'f>(
        &mut self,
        files: impl IntoIterator<Item = &'f FileDiff>,
        mut is_enough: impl FnMut(&[&'a str]) -> bool,
    ) -> Result<()> {
        let (mut blobs, mut file_of) = (Vec::new(), HashMap::new());
        for FileDiff { file, old, new, .. } in files {
            for blob in old.iter().chain(new) {
                if !self.read.contains_key(blob) && file_of.insert(blob, file).is_none() {
                    blobs.push(blob.clone());
                }
            }
        }
        if blobs.is_empty() {
            return Ok(());
        }
        let mut contents = self.repo.stream_blobs(&blobs, MAX_FILE_BYTES)?;
        for blob in blobs {
            let text = contents.next().context("git stopped early")??.unwrap_or_else(|| {
                self.unread.insert(blob.clone());
                Vec::new()
            });
            let held = self
                .find_whole_words(file_of[&blob], &files::source_text(&text).unwrap_or_default());
            if is_enough(self.read.entry(blob).or_insert(held)) {
                break;
            }
        }
        Ok(())
    }

    /// A name that only comments still mention has left the code.
    fn find_whole_words(&self, file: &str, text: &str) -> Vec<&'a str> {
        let bytes = text.as_bytes();
        let continues =
            |at: usize| bytes.get(at).is_some_and(|c| c.is_ascii_alphanumeric() || *c == b'_');
        let line_ends =
            LazyCell::new(|| Vec::from_iter(text.match_indices(LINE_ENDS).map(|(at, _)| at)));
        let is_in_block = LazyCell::new(|| within_blocks(text.split(LINE_ENDS)));
        let is_in_comment = |at: usize| {
            let near = &bytes[at.saturating_sub(MAX_COMMENT_BYTES)..at];
            let line_start =
                near[near.rfind_byteset("\r\n").map_or(0, |end| end + 1)..].to_str_lossy();
            opens_comment(file, &line_start)
                && (!is_starred(file, &line_start)
                    || is_in_block[line_ends.partition_point(|end| *end < at)])
        };
        let mut found = HashSet::new();
        for hit in self.finder.find_overlapping_iter(text) {
            let is_whole =
                !continues(hit.end()) && !hit.start().checked_sub(1).is_some_and(continues);
            let name = hit.pattern().as_usize();
            if is_whole && !found.contains(&name) && !is_in_comment(hit.start()) {
                found.insert(name);
            }
        }
        found.into_iter().map(|at| self.names[at].as_str()).collect()
    }
}

/// For each of `commits`, what changed from it to the one before it in the list, or else to `head`.
fn steps_back(repo: &Repo, head: &str, commits: &[&str]) -> Result<Vec<Vec<FileDiff>>> {
    let newer = iter::once(&head).chain(commits);
    let pairs: String = newer.zip(commits).map(|(to, from)| format!("{to} {from}\n")).collect();
    let options = DIFF_TREE.into_iter().chain(RAW_DIFF).chain(["--stdin", "--always"]);
    let printed = repo.feed(options, pairs.as_bytes())?;
    let printed = printed.to_str_lossy();
    let mut fields = printed.split('\0').peekable();
    let next_step = |_| {
        // Git names a commit before each list of files.
        fields.next();
        FileDiff::take_all(&mut fields)
    };
    Ok(commits.iter().map(next_step).collect())
}
