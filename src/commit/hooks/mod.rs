//! Puts kontext into git's hooks without disturbing the ones that are there, and takes it out again.
//!
//! A shell script gets one more line. Where that would break a hook or reach other people, no file is
//! touched, and this clone gets a relay instead.

mod relay;
pub mod run;
mod script;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::sync;
use crate::git::Repo;
use crate::knowledge::Layout;
use crate::project::{self, Project};
use crate::{platform, wording};
use relay::Relay;
use script::Script;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Hook {
    PreCommit,
    PrepareCommitMsg,
    CommitMsg,
    PostCommit,
    PostMerge,
    PostRewrite,
}

impl Hook {
    const ALL: [Self; 6] = [
        Self::PreCommit,
        Self::PrepareCommitMsg,
        Self::CommitMsg,
        Self::PostCommit,
        Self::PostMerge,
        Self::PostRewrite,
    ];

    pub fn name(self) -> &'static str {
        [
            "pre-commit",
            "prepare-commit-msg",
            "commit-msg",
            "post-commit",
            "post-merge",
            "post-rewrite",
        ][self as usize]
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::PreCommit => "checks staged knowledge and scans it for secrets",
            Self::PrepareCommitMsg => "adds trailers to a message that is given",
            Self::CommitMsg => "adds trailers to a message from the editor",
            Self::PostCommit | Self::PostMerge | Self::PostRewrite => {
                "clears committed candidates and tells subscribers"
            }
        }
    }
}

/// Which hooks git would really run kontext from. It displays as one line.
#[derive(Debug, Serialize)]
pub struct Health {
    /// Relative to the worktree, if it lies inside.
    pub folder: String,
    /// The folder is part of the working tree, so committing it gives teammates the hooks.
    pub shared: bool,
    /// The folder is kontext's own, and passes each hook on to the one that git would have run.
    pub relayed: bool,
    pub installed: Vec<Hook>,
    pub missing: Vec<Hook>,
    /// The file or variable that switches kontext off here.
    pub switched_off_by: Option<&'static str>,
}

pub fn health(repo: &Repo) -> Result<Health> {
    let folder = Folder::of(repo)?;
    let is_installed = |hook: &Hook| {
        platform::is_executable(&folder.run_by_git.join(hook.name()))
            && folder.script(*hook).calls_kontext()
    };
    let (installed, missing) = Hook::ALL.into_iter().partition(is_installed);
    let shown = folder.scripts.strip_prefix(&repo.root).unwrap_or(&folder.scripts);
    Ok(Health {
        folder: shown.display().to_string(),
        shared: folder.reach == Reach::Team,
        relayed: Relay::of(repo).is_at(&folder.scripts),
        installed,
        missing,
        switched_off_by: project::off_switch(&repo.root),
    })
}

/// Doing it again changes nothing.
pub fn install(project: &Project) -> Result<Health> {
    let (repo, is_private) = (project.repo()?, Layout::of(project)?.is_private);
    let (folder, relay) = (Folder::of(repo)?, Relay::of(repo));
    ensure!(
        folder.run_by_git.is_dir() || !folder.run_by_git.exists(),
        "core.hooksPath names no folder, so git runs no hooks\nhint: unset it, then run `kontext hooks install`"
    );
    let scripts = Hook::ALL.map(|hook| folder.script(hook));
    let may_edit = folder.reach == Reach::Clone || (folder.reach == Reach::Team && !is_private);
    if may_edit && !relay.is_at(&folder.scripts) && scripts.iter().all(Script::takes_a_line) {
        scripts.iter().try_for_each(|script| script.add_line(folder.reach == Reach::Clone))?;
    }
    if relay.is_at(&folder.scripts) || !health(repo)?.is_complete() {
        relay.install()?;
    }
    sync::begin(project)?;
    health(repo)
}

/// Whether there was anything to remove.
pub fn uninstall(project: &Project) -> Result<bool> {
    let repo = project.repo()?;
    let mut removed = Relay::of(repo).uninstall()?;
    let folder = Folder::of(repo)?;
    // The lines in a folder that a private store leaves alone are the team's.
    let is_ours = folder.reach == Reach::Clone || !Layout::of(project)?.is_private;
    for hook in Hook::ALL {
        removed |= is_ours && folder.script(hook).remove_line()?;
        // Left from before core.hooksPath was set.
        let by_default = repo.common_dir.join("hooks");
        removed |=
            !by_default.is_symlink() && Script::open(&by_default, hook, false).remove_line()?;
    }
    Ok(removed)
}

struct Folder {
    run_by_git: PathBuf,
    /// Where people keep their hooks. Husky 9 generates the folder that git runs below this one.
    scripts: PathBuf,
    reach: Reach,
}

/// Who runs the hooks in a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Clone,
    Team,
    OtherRepositories,
}

impl Folder {
    fn of(repo: &Repo) -> Result<Self> {
        let asked = repo.run(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
        let run_by_git = PathBuf::from(match asked {
            // Git runs no hooks then, and refuses to name their folder.
            Err(_) if repo.setting("core.hookspath") == Some("") => "/dev/null".to_owned(),
            asked => asked?,
        });
        let is_generated = run_by_git.ends_with("_")
            && (run_by_git.ends_with(".husky/_") || run_by_git.join("h").exists());
        let scripts =
            run_by_git.parent().filter(|_| is_generated).unwrap_or(&run_by_git).to_owned();
        let reach = match &scripts {
            inside if inside.starts_with(&repo.common_dir) => Reach::Clone,
            inside if inside.starts_with(&repo.root) => Reach::Team,
            _ => Reach::OtherRepositories,
        };
        Ok(Self { run_by_git, scripts, reach })
    }

    fn script(&self, hook: Hook) -> Script {
        Script::open(&self.scripts, hook, self.scripts != self.run_by_git)
    }
}

impl Health {
    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    pub(super) fn adds_trailers(&self) -> bool {
        self.installed.contains(&Hook::PrepareCommitMsg)
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let folder = &self.folder;
        if self.installed.is_empty() {
            return f.write_str("not installed; run `kontext hooks install`");
        } else if !self.is_complete() {
            let names: Vec<_> = self.missing.iter().map(|hook| hook.name()).collect();
            let missing = wording::count(names.len(), "hook", "hooks");
            write!(
                f,
                "{missing} missing from {folder} ({}); run `kontext hooks install`",
                names.join(", ")
            )?;
        } else if self.relayed {
            write!(f, "installed for this clone in {folder}; your other hooks run as before")?;
        } else {
            write!(f, "installed in {folder}")?;
        }
        self.switched_off_by.iter().try_for_each(|switch| write!(f, "; switched off by {switch}"))
    }
}
