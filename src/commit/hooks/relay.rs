//! A hooks folder for this clone alone. Each hook in it calls kontext, and then the hook that git would
//! have run, under its own name and in its own folder.
//!
//! It overrides `core.hooksPath` from an included file. So the user's setting is kept and still
//! counts, and deleting kontext's folder brings the old hooks back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Folder, Hook, script};
use crate::git::Repo;
use crate::platform;
use crate::state::{State, files};

/// Relative to the clone's own config file.
const INCLUDE: &str = "kontext/hooks/gitconfig";
/// Always passed on, so that a hook which is written later runs too.
const USUAL_HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-merge-commit pre-rebase \
                           post-checkout pre-push pre-auto-gc sendemail-validate";
/// Passed on if they exist. Git calls some of them constantly, and others by existing change what it does.
const RARE_HOOKS: &str = "reference-transaction post-index-change pre-receive update proc-receive \
                          post-receive post-update push-to-checkout p4-changelist \
                          p4-prepare-changelist p4-post-changelist p4-pre-submit";

pub struct Relay<'a> {
    repo: &'a Repo,
    folder: PathBuf,
}

impl<'a> Relay<'a> {
    pub fn of(repo: &'a Repo) -> Self {
        Self { repo, folder: State::of(repo).path("hooks") }
    }

    pub fn is_at(&self, folder: &Path) -> bool {
        self.folder == folder
    }

    pub fn install(&self) -> Result<()> {
        State::of(self.repo).folder("hooks")?;
        let passed_to = self.passed_to();
        let rare = RARE_HOOKS.split(' ').filter(|name| passed_to.join(name).exists());
        let others = USUAL_HOOKS.split(' ').chain(rare).map(|name| (name, String::new()));
        let own = Hook::ALL.map(|hook| (hook.name(), script::line(hook, true)));
        for (name, line) in others.chain(own) {
            let script = format!("#!/bin/sh\n{line}{}", include_str!("relay.sh"));
            platform::make_executable(&self.write(name, &script)?)?;
        }
        self.write_settings()?;
        if !self.is_included() {
            self.repo.run(["config", "--local", "--add", "include.path", INCLUDE])?;
        }
        let is_in_force = self.is_at(&Folder::of(self.repo)?.run_by_git);
        ensure!(
            is_in_force || !self.uninstall()?,
            "cannot add to the hooks in {}\nhint: make each call `kontext git-hook <its name> \"$@\"`",
            passed_to.display()
        );
        Ok(())
    }

    /// Whether there was one.
    pub fn uninstall(&self) -> Result<bool> {
        let is_included = self.is_included();
        if is_included {
            let unset =
                ["config", "--local", "--fixed-value", "--unset-all", "include.path", INCLUDE];
            self.repo.run(unset)?;
        }
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder)
                .with_context(|| format!("cannot remove {}", self.folder.display()))?;
        }
        Ok(is_included)
    }

    /// A relative path survives a move of the clone, but only its main worktree can use one.
    fn write_settings(&self) -> Result<()> {
        let absolute = self.folder.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let absolute = format!("[core]\n\thooksPath = \"{}\"\n", absolute.replace('\n', "\\n"));
        if self.repo.common_dir != self.repo.main_worktree().join(".git") {
            return self.write("gitconfig", &absolute).map(drop);
        }
        self.write("gitconfig-linked", &absolute)?;
        let relative = "[core]\n\thooksPath = .git/kontext/hooks\n\
                        [includeIf \"gitdir:**/.git/worktrees/*\"]\n\tpath = gitconfig-linked\n";
        self.write("gitconfig", relative).map(drop)
    }

    fn write(&self, name: &str, contents: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(contents.as_bytes()) {
            files::replace(&path, contents)?;
        }
        Ok(path)
    }

    fn is_included(&self) -> bool {
        let get = ["config", "--local", "--fixed-value", "--get-all", "include.path", INCLUDE];
        self.repo.run(get).is_ok()
    }

    fn passed_to(&self) -> PathBuf {
        let settings = self.repo.run(["config", "--type=path", "--get-all", "core.hooksPath"]);
        let settings = settings.unwrap_or_default();
        let theirs = settings.lines().rfind(|setting| !setting.ends_with("/kontext/hooks"));
        theirs.map_or(self.repo.common_dir.join("hooks"), |folder| self.repo.root.join(folder))
    }
}
