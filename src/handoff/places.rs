//! Opens the outbox and the audit log that a call names. A model chose these paths.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Save;
use crate::adapters::{Audit, EventKind, Outbox, Sent};
use crate::git::{self, Repo};
use crate::project::Project;

pub(super) struct Places<'a> {
    pub outbox: Outbox<'a>,
    audit: Option<Audit>,
}

impl<'a> Places<'a> {
    /// It writes nothing.
    pub fn of(project: &'a Project, call: &Save) -> Result<Self> {
        let given = |path: &Option<PathBuf>| path.clone().filter(|it| !it.as_os_str().is_empty());
        let mut outbox = match given(&call.outbox_dir) {
            Some(named) => outbox(project, &named)?,
            None => Outbox::of(project)?,
        };
        let audit = given(&call.audit_log_path).map(|named| audit(project, &named)).transpose()?;
        if let Some(audit) = &audit {
            outbox = outbox.audited_in(audit.clone());
        }
        Ok(Self { outbox, audit })
    }

    /// Only in a named log: the clone's own is of what has left the machine, and a save has not.
    pub fn record(&self, saved: &str) -> Result<()> {
        let event = Some(EventKind::Context.to_string());
        let line = || Sent { event, ..Sent::now("context_save", "this machine", saved) };
        self.audit.as_ref().map_or(Ok(()), |audit| audit.record(&line()))
    }
}

fn outbox<'a>(project: &'a Project, named: &Path) -> Result<Outbox<'a>> {
    // Without a final slash, which would make a link count as its target.
    let dir = project.dir.join(named).components().as_path().to_owned();
    ensure!(!dir.is_symlink(), "outbox_dir is a symbolic link\nhint: name a folder");
    let outbox = Outbox::at(project, &dir)?;
    ensure_not_anothers(project.repo()?, &outbox.dir(), "outbox_dir")?;
    Ok(outbox)
}

fn audit(project: &Project, named: &Path) -> Result<Audit> {
    let path = project.dir.join(named);
    let is_folder = path.is_dir() && !path.components().as_path().is_symlink();
    let audit = Audit::at(&if is_folder { path.join("audit.jsonl") } else { path })?;
    ensure_not_anothers(project.repo()?, audit.path(), "audit_log_path")?;
    Ok(audit)
}

fn ensure_not_anothers(repo: &Repo, path: &Path, argument: &str) -> Result<()> {
    ensure!(
        !is_in_another_repository(repo, path),
        "{argument} is in another repository\nhint: leave it out"
    );
    Ok(())
}

/// A repository around this one, such as a home folder under git, does not count.
pub(super) fn is_in_another_repository(repo: &Repo, path: &Path) -> bool {
    let is_ours = |top: &Path| {
        let is_around = repo.root.starts_with(top) && !path.starts_with(top.join(".git"));
        is_around || repo.worktrees().iter().any(|worktree| worktree == top)
    };
    !path.starts_with(&repo.common_dir) && git::top_above(path).is_some_and(|top| !is_ours(top))
}
