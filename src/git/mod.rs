//! A repository, asked through the `git` program so that it behaves as it does for the user.

mod blobs;
mod diff;
mod log;
mod patch;
mod remote;
mod stream;

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};

pub use diff::{DIFF_TREE, FileDiff, RAW_DIFF};
pub use log::{BOUNDED_MEMORY, Commit, Commits, Log};
pub use patch::Patch;
pub use remote::Remote;
use stream::{NO_GIT, Stream};

use crate::error;

#[derive(Clone, Debug)]
pub struct Repo {
    /// The top of this worktree, with symlinks resolved.
    pub root: PathBuf,
    /// This worktree's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that all worktrees share. It identifies the clone.
    pub common_dir: PathBuf,
    settings: OnceLock<Result<String, String>>,
    worktrees: OnceLock<Vec<PathBuf>>,
}

impl Repo {
    /// The repository that holds `dir`, which is absolute.
    ///
    /// One that git refuses to open is an error and not `None`: its masking rules would be missed.
    pub fn discover(dir: &Path) -> Result<Option<Self>> {
        let mut git = if dir.is_dir() && top_above(dir).is_some() {
            git_in(dir)
        } else if env::var_os("GIT_DIR").is_some() && env::current_dir().is_ok_and(|it| it == dir) {
            // A work tree without a `.git`, as for dotfiles, is named by the environment alone.
            Command::new("git")
        } else {
            return Ok(None);
        };
        let paths = ["--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
        let output =
            git.env("LC_ALL", "C").arg("rev-parse").args(paths).output().context(NO_GIT)?;
        if output.stderr.starts_with(b"fatal: not a git repository") {
            return Ok(None);
        }
        let printed = text(succeeded(output)?);
        let [root, git_dir, common_dir] = printed.lines().collect::<Vec<_>>()[..] else {
            bail!("cannot tell where the repository is\nhint: kontext needs git 2.36 or later");
        };
        Ok(Some(Self {
            root: root.into(),
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            settings: OnceLock::new(),
            worktrees: OnceLock::new(),
        }))
    }

    /// `git`, to be run at the top of this worktree. Paths given to it are never patterns.
    pub fn command(&self) -> Command {
        let mut git = git_in(&self.root);
        if !self.root.join(".git").exists() {
            git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root);
        }
        git.arg("--literal-pathspecs");
        git
    }

    /// What git prints, without the final newline.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        succeeded(self.command().args(args).output().context(NO_GIT)?).map(text)
    }

    /// What git prints when given `input`, byte for byte.
    pub fn feed(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Vec<u8>> {
        let mut git = self.command();
        git.args(args);
        let (mut git, mut printed) = (Stream::start(git, input)?, Vec::new());
        git.output.read_to_end(&mut printed)?;
        git.finish()?;
        Ok(printed)
    }

    /// A git setting, named as `git config --list` prints it.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings_named(key).last()
    }

    /// Every value of a setting that may be given several times.
    pub fn settings_named<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a str> {
        self.settings().filter(move |(name, _)| *name == key).map(|(_, value)| value)
    }

    fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.listed_settings().unwrap_or_default();
        all.split('\0').filter_map(|setting| setting.split_once('\n'))
    }

    /// All settings. Callers whose masking depends on one must not take a failure for its absence.
    pub fn listed_settings(&self) -> Result<&str> {
        let list = || self.run(["config", "--list", "-z"]).map_err(|it| error::describe(&it));
        self.settings.get_or_init(list).as_deref().map_err(|failure| anyhow!("{failure}"))
    }

    /// Where `origin` fetches from, once git has expanded an `insteadOf` shorthand.
    pub fn origin(&self) -> Option<Remote> {
        let url = self.setting("remote.origin.url")?;
        Remote::parse(&self.expanded(url, ".insteadof"))
    }

    /// Every address of every remote, both as it is written and as git expands it.
    pub fn remotes(&self) -> Result<Vec<Remote>> {
        self.listed_settings()?;
        let is_url = |key: &str| {
            key.starts_with("remote.") && (key.ends_with(".url") || key.ends_with(".pushurl"))
        };
        let mut remotes = Vec::new();
        for (_, url) in self.settings().filter(|(key, _)| is_url(key)) {
            let fetched = self.expanded(url, ".insteadof");
            let pushed = self.expanded(url, ".pushinsteadof");
            for remote in [url, &fetched, &pushed].into_iter().filter_map(Remote::parse) {
                if !remotes.contains(&remote) {
                    remotes.push(remote);
                }
            }
        }
        Ok(remotes)
    }

    /// Applies the `url.<base><rule>` setting with the longest matching prefix, as git does.
    fn expanded(&self, url: &str, rule: &str) -> String {
        let rewrites = self.settings().filter_map(|(key, prefix)| {
            let base = key.strip_prefix("url.")?.strip_suffix(rule)?;
            Some((base, url.strip_prefix(prefix)?))
        });
        match rewrites.min_by_key(|(_, rest)| rest.len()) {
            Some((base, rest)) => format!("{base}{rest}"),
            None => url.to_owned(),
        }
    }

    /// The repository's name: what `origin` calls it or, with no such remote, its main folder's.
    pub fn slug(&self) -> String {
        self.origin().map(|origin| origin.name).unwrap_or_else(|| {
            self.main_worktree().file_name().unwrap_or_default().to_string_lossy().into_owned()
        })
    }

    pub fn main_worktree(&self) -> &Path {
        if self.git_dir == self.common_dir {
            &self.root
        } else {
            self.worktrees().first().unwrap_or(&self.root)
        }
    }

    /// The top of every worktree, the main one first.
    pub fn worktrees(&self) -> &[PathBuf] {
        self.worktrees.get_or_init(|| {
            if !self.common_dir.join("worktrees").exists() {
                return vec![self.root.clone()];
            }
            let listed = self.run(["worktree", "list", "--porcelain", "-z"]).unwrap_or_default();
            listed
                .split('\0')
                .filter_map(|line| line.strip_prefix("worktree "))
                .map(PathBuf::from)
                .collect()
        })
    }

    /// The ignore rules of this clone alone.
    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    pub fn is_tracked(&self, file: &str) -> bool {
        self.run(["ls-files", "--error-unmatch", "--", file]).is_ok()
    }

    /// The commit that `revision` names, if there is one.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.run([
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    /// The last commit, if there is one. A hook can afford to ask, since git is seldom started.
    pub fn head(&self) -> Option<String> {
        let loose = || {
            let mut text = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
            if let Some(branch) = text.strip_prefix("ref: ") {
                text = fs::read_to_string(self.common_dir.join(branch.trim_end())).ok()?;
            }
            let sha = text.trim_end();
            (sha.len() >= 40 && sha.bytes().all(|c| c.is_ascii_hexdigit())).then(|| sha.to_owned())
        };
        loose().or_else(|| self.commit("HEAD"))
    }

    /// The name and the email address of each author, committer and co-author, on any branch.
    pub fn authors(&self) -> Result<Vec<(String, String)>> {
        // With no commit to start from, `shortlog` would read a log from stdin.
        if self.run(["rev-list", "--all", "--max-count=1"])?.is_empty() {
            return Ok(Vec::new());
        }
        let groups = ["--group=author", "--group=committer", "--group=trailer:co-authored-by"];
        let summary = ["shortlog", "--summary", "--numbered", "--email", "--all"];
        let listed = self.run(summary.into_iter().chain(groups))?;
        let author = |line: &str| {
            let (name, email) = line.split_once('\t')?.1.rsplit_once('<')?;
            Some((name.trim().to_owned(), email.trim_end_matches('>').to_owned()))
        };
        Ok(listed.lines().filter_map(author).collect())
    }

    /// What comes before a first commit.
    pub fn empty_tree(&self) -> Result<String> {
        self.feed(["hash-object", "-t", "tree", "--stdin"], b"").map(text)
    }

    /// The names under which the default branch may be found, the likeliest first.
    pub fn default_branches(&self) -> Vec<String> {
        let local =
            ["main", "master", "trunk"].into_iter().chain(self.setting("init.defaultbranch"));
        let on_origin = ["HEAD"].into_iter().chain(local.clone()).map(|it| format!("origin/{it}"));
        on_origin.chain(local.map(str::to_owned)).collect()
    }

    /// A detached HEAD has no branch.
    pub fn branch(&self) -> Option<String> {
        self.run(["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()
    }
}

/// The nearest folder at or above the absolute `path` that has a `.git`. Git itself is not asked.
pub fn top_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|dir| dir.is_absolute() && is_top(dir))
}

pub fn is_top(dir: &Path) -> bool {
    dir.join(".git").exists()
}

/// Whether git passes over `file` in the worktree at `root`. It never does over a committed one.
pub fn is_ignored(root: &Path, file: &str) -> bool {
    git_in(root).args(["check-ignore", "--", file]).output().is_ok_and(|it| it.status.success())
}

fn git_in(dir: &Path) -> Command {
    let mut git = Command::new("git");
    // Hooks inherit these, and they would override the directory. GIT_INDEX_FILE must stay: it is
    // how a hook sees what `git commit -a` is about to commit.
    git.current_dir(dir)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_COMMON_DIR");
    git
}

fn succeeded(output: Output) -> Result<Vec<u8>> {
    if !output.status.success() {
        bail!("git failed: {}", text(output.stderr));
    }
    Ok(output.stdout)
}

fn text(printed: Vec<u8>) -> String {
    String::from_utf8_lossy(printed.strip_suffix(b"\n").unwrap_or(&printed)).into_owned()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A repository in a temporary folder.
    pub(crate) struct Scratch(tempfile::TempDir);

    impl Scratch {
        pub fn new() -> Self {
            let scratch = Self(tempfile::tempdir().unwrap());
            scratch.git(&["init"]);
            scratch.git(&["config", "user.name", "Dev"]);
            scratch.git(&["config", "user.email", "dev@shop.example"]);
            scratch
        }

        pub fn git(&self, args: &[&str]) {
            let mut git = git_in(self.0.path());
            git.env("HOME", self.0.path()).env_remove("GIT_INDEX_FILE");
            let output = git.args(args).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }

        pub fn commit(&self, file: &str, message: &str) {
            std::fs::write(self.0.path().join(file), message).unwrap();
            self.git(&["add", "--all"]);
            self.git(&["commit", "-m", message]);
        }

        pub fn repo(&self) -> Repo {
            Repo::discover(self.0.path()).unwrap().unwrap()
        }
    }

    #[test]
    fn a_remote_behind_a_shorthand_is_known_by_every_address() {
        let scratch = Scratch::new();
        scratch.git(&["remote", "add", "origin", "work:shop.git"]);
        scratch.git(&["config", "url.https://short.example/.insteadOf", "wo"]);
        scratch.git(&["config", "url.https://git.example/acme/.insteadOf", "work:"]);
        scratch.git(&["config", "url.git@push.example:acme/.pushInsteadOf", "work:"]);
        let repo = scratch.repo();
        let hosts: Vec<_> = repo.remotes().unwrap().into_iter().map(|it| it.host).collect();
        assert_eq!(hosts, ["work", "git.example", "push.example"]);
        assert_eq!((&*repo.origin().unwrap().organisation, &*repo.slug()), ("acme", "shop"));
    }
}
