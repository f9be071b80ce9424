//! Puts kontext into git's hooks without disturbing the ones that are there, and takes it out again.
//!
//! A shell script gets one more line. Where that would break a hook or reach other people, no file is
//! touched, and this clone gets a relay instead.

use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::GitHook;
use super::folder::{Folder, RunBy};
use super::lefthook;
use super::relay::Relay;
use crate::commit::sync;
use crate::git::Repo;
use crate::knowledge::Layout;
use crate::privacy::switch::off_switch;
use crate::project::Project;
use crate::wording;

/// Which hooks git would really run kontext from. It displays as one line.
#[derive(Debug, Serialize)]
pub struct Health {
    /// The path is relative to the worktree, if it lies inside.
    pub folder: String,
    /// The folder is part of the working tree, so committing it gives teammates the hooks.
    pub shared: bool,
    /// The folder is kontext's own, and passes each hook on to the one that git would have run.
    pub relayed: bool,
    /// The repository is set up for lefthook.
    pub lefthook: bool,
    pub installed: Vec<GitHook>,
    pub missing: Vec<GitHook>,
    /// The file or variable that switches kontext off here.
    pub switched_off_by: Option<&'static str>,
}

pub fn health(repo: &Repo) -> Result<Health> {
    // A clone that cannot be written is still described.
    let _ = Relay::of(repo).follow_move();
    let folder = Folder::in_use(repo)?;
    let (installed, missing) =
        GitHook::ALL.into_iter().partition(|hook| folder.runs_kontext(*hook));
    let shown = folder.scripts.strip_prefix(&repo.root).unwrap_or(&folder.scripts);
    Ok(Health {
        folder: shown.display().to_string(),
        shared: folder.reach == RunBy::Team,
        relayed: Relay::of(repo).is_at(&folder.scripts),
        lefthook: lefthook::is_used(repo),
        installed,
        missing,
        switched_off_by: off_switch(&repo.root),
    })
}

/// Installing again changes nothing.
pub fn install(project: &Project) -> Result<Health> {
    let (repo, is_private) = (project.repo()?, Layout::of(project)?.is_private);
    let relay = Relay::of(repo);
    relay.follow_move()?;
    let folder = Folder::in_use(repo)?;
    ensure!(
        folder.run_by_git.is_dir() || !folder.run_by_git.exists(),
        "core.hooksPath names no folder, so git runs no hooks\nhint: unset it, then run `kontext hooks install`"
    );
    let may_edit = match folder.reach {
        // Husky points git at another folder once it is installed, and only the relay survives that.
        RunBy::Clone => !relay.is_at(&folder.scripts) && !repo.root.join(".husky").is_dir(),
        RunBy::Team => !is_private,
        RunBy::OtherRepositories => false,
    };
    if may_edit && GitHook::ALL.iter().all(|hook| folder.script(*hook).takes_a_line()) {
        GitHook::ALL.into_iter().try_for_each(|hook| folder.add_line(hook))?;
    }
    if relay.is_at(&folder.scripts) || !health(repo)?.is_complete() {
        relay.install()?;
    }
    join_lefthook(repo, &Folder::in_use(repo)?)?;
    sync::begin(project)?;
    health(repo)
}

/// Prepares every hook for the day on which lefthook generates it.
fn join_lefthook(repo: &Repo, folder: &Folder) -> Result<()> {
    if folder.reach != RunBy::Clone || !lefthook::is_used(repo) {
        return Ok(());
    }
    GitHook::ALL.into_iter().try_for_each(|hook| folder.lefthook_rc(hook).add_line(true))?;
    lefthook::set_rc(repo)
}

/// Returns whether there was anything to remove.
pub fn uninstall(project: &Project) -> Result<bool> {
    let repo = project.repo()?;
    let mut removed = Relay::of(repo).uninstall()?;
    lefthook::unset_rc(repo)?;
    // The lines in a folder that a private store leaves alone are the team's.
    let is_private = Layout::of(project)?.is_private;
    let in_use = Some(Folder::in_use(repo)?).filter(|it| it.reach == RunBy::Clone || !is_private);
    // The default folder may hold lines from before core.hooksPath was set.
    let by_default = Some(Folder::by_default(repo)).filter(|it| it.reach == RunBy::Clone);
    for folder in in_use.iter().chain(&by_default) {
        for hook in GitHook::ALL {
            removed |= folder.remove_line(hook)?;
        }
    }
    Ok(removed)
}

/// What became of the `pre-commit` hook since it was installed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PreCommit {
    /// It runs kontext, or was never meant to.
    Unchanged,
    Restored,
    Lost,
}

/// Puts kontext back into hooks that a manager has generated anew, and follows a moved clone.
pub fn restore(repo: &Repo) -> Result<PreCommit> {
    Relay::of(repo).follow_move()?;
    let (folder, by_default) = (Folder::in_use(repo)?, Folder::by_default(repo));
    let mut missing = GitHook::ALL.to_vec();
    missing.retain(|hook| !folder.runs_kontext(*hook));
    let was_installed = missing.len() < GitHook::ALL.len()
        || GitHook::ALL.iter().any(|hook| by_default.runs_kontext(*hook));
    if missing.is_empty() || !was_installed {
        return Ok(PreCommit::Unchanged);
    }
    for &hook in &missing {
        let is_restorable = folder.is_generated(hook) && folder.script(hook).takes_a_line();
        if folder.reach == RunBy::Clone && is_restorable {
            folder.add_line(hook)?;
            join_lefthook(repo, &folder)?;
        }
    }
    Ok(if !missing.contains(&GitHook::PreCommit) {
        PreCommit::Unchanged
    } else if folder.runs_kontext(GitHook::PreCommit) {
        PreCommit::Restored
    } else {
        PreCommit::Lost
    })
}

/// A clone that was moved to another machine finds no forwarding folder there, so no hook in a linked
/// worktree can repair the relay. Whatever may have written an entry calls this.
pub fn follow_move(project: &Project) -> Result<()> {
    Relay::of(project.repo()?).follow_move()
}

pub const LOST: &str = "another tool has replaced the pre-commit hook that scans entries for secrets; \
                    run `kontext hooks install`";

/// Returns a warning if the secret check was installed, has been lost, and cannot be put back.
pub fn restore_or_warn(repo: &Repo) -> Option<&'static str> {
    restore(repo).is_ok_and(|hook| hook == PreCommit::Lost).then_some(LOST)
}

impl Health {
    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    pub(crate) fn adds_trailers(&self) -> bool {
        self.installed.contains(&GitHook::PrepareCommitMsg)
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
        } else if self.lefthook {
            write!(f, "installed in {folder}, alongside lefthook")?;
        } else {
            write!(f, "installed in {folder}")?;
        }
        self.switched_off_by.iter().try_for_each(|switch| write!(f, "; switched off by {switch}"))
    }
}
