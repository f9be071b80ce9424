//! Reads `git log` as a stream of commits.
//!
//! Only one commit is in memory at a time, and dropping the stream stops git.

use std::io::BufRead;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;

use super::stream::Stream;
use super::{FileDiff, RAW_DIFF, Repo};

/// Each field ends in a NUL, the one byte that no message, name or path can hold.
const FORMAT: &str = "--format=%H%x00%P%x00%at%x00%ct%x00%as%x00%aN%x00%aE%x00%s%x00%b%x00\
                      %(trailers:only,unfold,key_value_separator=%x3a)";

/// These options override the user's settings that would change what git prints.
const PLAIN_OUTPUT: [&str; 6] =
    ["-z", "--root", "--no-show-signature", "--no-follow", "--no-color", "--encoding=UTF-8"];

/// Left to itself, git keeps in memory all that a walk has read: about 200 MiB for 100,000 commits.
pub const BOUNDED_MEMORY: [&str; 6] = [
    "-c",
    "core.packedGitWindowSize=1m",
    "-c",
    "core.packedGitLimit=16m",
    "-c",
    // With less, git keeps rebuilding the trees of large folders, and is several times slower.
    "core.deltaBaseCacheLimit=16m",
];

#[derive(Clone, Debug)]
pub struct Commit {
    pub sha: String,
    pub parents: Vec<String>,
    pub authored: Timestamp,
    pub committed: Timestamp,
    /// The day on which it was authored, in the author's time zone.
    pub date: Date,
    pub author: String,
    pub email: String,
    pub subject: String,
    /// The message after the subject, trailers included.
    pub body: String,
    /// Each trailer's key and value.
    pub trailers: Vec<(String, String)>,
    /// This is empty unless [`Log::with_changes`] asked for it.
    pub changes: Vec<FileDiff>,
}

/// A question to `git log`. [`Log::read`] asks it.
#[must_use]
pub struct Log<'r> {
    repo: &'r Repo,
    revisions: Vec<String>,
    options: Vec<String>,
    paths: Vec<String>,
    are_globs: bool,
}

impl Repo {
    /// The history of `revisions`, such as `HEAD` or `main..topic`, with the newest commit first.
    pub fn log(&self, revisions: impl IntoIterator<Item = impl Into<String>>) -> Log<'_> {
        let revisions = revisions.into_iter().map(Into::into).collect();
        Log { repo: self, revisions, options: Vec::new(), paths: Vec::new(), are_globs: false }
    }
}

impl Log<'_> {
    /// Adds options that choose or order commits, such as `--first-parent` or `--reverse`.
    pub fn options(mut self, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.extend(options.into_iter().map(Into::into));
        self
    }

    pub fn limit(self, most: usize) -> Self {
        self.options([format!("--max-count={most}")])
    }

    /// Reads the named commits without their ancestors, and skips those that git does not know.
    pub fn without_ancestors(self) -> Self {
        self.options(["--no-walk", "--ignore-missing"])
    }

    /// Lists each commit's changed files. A merge has some only under `--first-parent`, and a
    /// rename is a removal and an addition unless `--follow` or `--find-renames` is added later.
    pub fn with_changes(self) -> Self {
        self.options(RAW_DIFF)
    }

    /// Keeps only the commits and changes at or under `paths`.
    pub fn touching(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.paths.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Keeps only the commits and changes of the files that match one of `globs`.
    pub fn matching(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { are_globs: true, ..self.touching(globs) }
    }

    pub fn read(self) -> Result<Commits> {
        let mut revisions = String::new();
        for revision in &self.revisions {
            let is_revision =
                !revision.is_empty() && !revision.starts_with('-') && !revision.contains('\n');
            ensure!(is_revision, "{revision:?} is not a revision or a range of commits");
            revisions += revision;
            revisions.push('\n');
        }

        let mut git = self.repo.command();
        if self.are_globs {
            git.args(["--no-literal-pathspecs", "--glob-pathspecs"]);
        }
        git.args(BOUNDED_MEMORY).args(["log", FORMAT]).args(PLAIN_OUTPUT).args(&self.options);
        // Git shows HEAD when no revision is left, unless a pattern of refs was given as well.
        git.args(["--glob=refs/kontext/none/*", "--stdin", "--"]).args(&self.paths);
        // A partial clone must not fetch what it lacks.
        git.env("GIT_NO_LAZY_FETCH", "1");
        Ok(Commits(Some(Reader(Stream::start(git, revisions)?))))
    }
}

/// The commits that git prints. If git fails, the last item is its error.
pub struct Commits(Option<Reader>);

impl Iterator for Commits {
    type Item = Result<Commit>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.0.take()?;
        match reader.next_commit() {
            Ok(Some(commit)) => {
                self.0 = Some(reader);
                Some(Ok(commit))
            }
            Ok(None) => reader.0.finish().err().map(Err),
            Err(error) => Some(Err(error)),
        }
    }
}

struct Reader(Stream);

impl Reader {
    fn next_commit(&mut self) -> Result<Option<Commit>> {
        if self.peek()?.is_none() {
            return Ok(None);
        }
        Ok(Some(Commit {
            sha: self.field()?,
            parents: self.field()?.split_whitespace().map(str::to_owned).collect(),
            authored: timestamp(&self.field()?),
            committed: timestamp(&self.field()?),
            date: self.field()?.parse().unwrap_or_default(),
            author: self.field()?,
            email: self.field()?,
            subject: self.field()?,
            body: self.field()?.trim_end().to_owned(),
            trailers: self.field()?.lines().filter_map(trailer).collect(),
            changes: self.changes()?,
        }))
    }

    fn changes(&mut self) -> Result<Vec<FileDiff>> {
        let mut changes = Vec::new();
        while self.peek()? == Some(b':') {
            let (facts, file) = (self.field()?, self.field()?);
            let mut change = FileDiff::parse(&facts, &file).context("cannot read git's log")?;
            if matches!(change.status, 'R' | 'C') {
                change.origin = Some(file);
                change.file = self.field()?;
            }
            changes.push(change);
        }
        Ok(changes)
    }

    /// The first byte of the next record, past the separators that git puts between records.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.0.output.fill_buf()?.first() {
                Some(b'\n' | b'\0') => self.0.output.consume(1),
                next => return Ok(next.copied()),
            }
        }
    }

    fn field(&mut self) -> Result<String> {
        let mut field = Vec::new();
        self.0.output.read_until(b'\0', &mut field)?;
        ensure!(field.pop() == Some(b'\0'), "git's log ends in the middle of a commit");
        Ok(String::from_utf8_lossy(&field).into_owned())
    }
}

/// Git stores any number as a time, so one that makes no sense counts as 1970.
fn timestamp(seconds: &str) -> Timestamp {
    let seconds = seconds.parse().unwrap_or_default();
    Timestamp::from_second(seconds).unwrap_or_default()
}

fn trailer(line: &str) -> Option<(String, String)> {
    let (key, value) = line.split_once(':')?;
    Some((key.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::tests::Scratch;

    fn all(log: Log) -> Vec<Commit> {
        log.read().unwrap().collect::<Result<_>>().unwrap()
    }

    #[test]
    fn a_commit_comes_whole_whatever_its_message_and_paths_hold() {
        let scratch = Scratch::new();
        let message = "Round\n\n:100644 \u{1e}\u{1}\n\nDecision: half\n even\nSee: a:b";
        scratch.commit(":odd\nname", message);
        scratch.git(&["commit", "--allow-empty", "--allow-empty-message", "-m", ""]);
        scratch.commit("b.txt", "Last");

        let commits = all(scratch.repo().log(["HEAD"]).with_changes());
        let [last, empty, first] = &commits[..] else { panic!("{commits:?}") };
        assert_eq!((&*last.subject, &*last.changes[0].file), ("Last", "b.txt"));
        assert_eq!((&*empty.subject, empty.changes.len()), ("", 0));
        assert_eq!((&empty.parents[0], first.parents.len()), (&first.sha, 0));
        assert_eq!(format!("{}\n\n{}", first.subject, first.body), message);
        assert_eq!(&*first.changes[0].file, ":odd\nname");
        let trailers: Vec<_> = first.trailers.iter().map(|(k, v)| (&**k, &**v)).collect();
        assert_eq!(trailers, [("Decision", "half even"), ("See", "a:b")]);
    }

    #[test]
    fn a_followed_file_names_its_origin() {
        let scratch = Scratch::new();
        scratch.commit("a.txt", "Add");
        scratch.git(&["mv", "a.txt", "b.txt"]);
        scratch.git(&["commit", "-m", "Move"]);
        let repo = scratch.repo();
        let commits =
            all(repo.log(["HEAD"]).with_changes().options(["--follow"]).touching(["b.txt"]));
        assert_eq!(commits.len(), 2);
        let moved = &commits[0].changes[0];
        assert_eq!((moved.origin.as_deref(), &*moved.file), (Some("a.txt"), "b.txt"));
    }

    #[test]
    fn an_unknown_commit_is_skipped_or_an_error_but_never_head() {
        let scratch = Scratch::new();
        scratch.commit("a.txt", "Add");
        let repo = scratch.repo();
        assert!(all(repo.log(["0123abc"]).without_ancestors()).is_empty());
        assert!(repo.log(["0123abc"]).read().unwrap().next().unwrap().is_err());
        assert!(repo.log(["--all"]).read().is_err());
    }
}
