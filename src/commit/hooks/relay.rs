//! A hooks folder for this clone alone. Each hook in it calls kontext, and then the hook that git would
//! have run, under its own name and in its own folder.
//!
//! It overrides `core.hooksPath` from an included file. So the user's setting is kept and still
//! counts, and deleting kontext's folder brings the old hooks back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use jiff::Timestamp;

use super::folder::Folder;
use super::{GitHook, script};
use crate::digest::name_for;
use crate::git::Repo;
use crate::platform;
use crate::state::{State, files};

/// Scripts and settings know a folder of kontext's by this end of its path.
const FOLDER: &str = "kontext/hooks";
/// The path is relative to the clone's own config file.
const INCLUDE: &str = "kontext/hooks/gitconfig";
/// These are always passed on, so that a hook which is written later runs too.
const USUAL_HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-merge-commit pre-rebase \
                           pre-push pre-auto-gc sendemail-validate";
/// These are passed on only if they exist. Git calls some of them constantly, and the mere presence
/// of others changes what it does.
const RARE_HOOKS: &str = "reference-transaction post-index-change pre-receive update proc-receive \
                          post-receive post-update push-to-checkout p4-changelist \
                          p4-prepare-changelist p4-post-changelist p4-pre-submit";

const SCRIPT: &str = include_str!("relay.sh");
/// Each hook of the forwarding folder runs the relay of whatever clone git is in.
const FORWARD: &str = include_str!("forward.sh");
/// Every version of the script holds this.
const SIGNATURE: &str = "KONTEXT_RELAYING";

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
        let own = GitHook::ALL.into_iter().chain([GitHook::PostCheckout]);
        let own = own.map(|hook| (hook.name(), script::line(hook, true)));
        for (name, line) in others.chain(own) {
            self.hand_back(&self.folder, name)?;
            write_script(&self.folder.join(name), &format!("#!/bin/sh\n{line}{SCRIPT}"))?;
        }
        self.write_settings()?;
        if !self.is_included() {
            self.repo.run(["config", "--local", "--add", "include.path", INCLUDE])?;
        }
        let is_in_force = self.is_at(&Folder::in_use(self.repo)?.run_by_git);
        ensure!(
            is_in_force || !self.uninstall()?,
            "cannot add to the hooks in {}\nhint: make each call `kontext git-hook <its name> \"$@\"`",
            passed_to.display()
        );
        Ok(())
    }

    /// Returns whether there was one.
    pub fn uninstall(&self) -> Result<bool> {
        let is_included = self.is_included();
        if is_included {
            let unset =
                ["config", "--local", "--fixed-value", "--unset-all", "include.path", INCLUDE];
            self.repo.run(unset)?;
        }
        if self.folder.exists() {
            if let Ok(forwarding) = self.forwarding_home() {
                self.remove(&forwarding.join(FOLDER))?;
                let _ = fs::remove_dir_all(forwarding);
            }
            self.remove(&self.folder)?;
        }
        Ok(is_included)
    }

    fn remove(&self, folder: &Path) -> Result<()> {
        all_hooks().try_for_each(|name| self.hand_back(folder, name))?;
        if folder.exists() {
            fs::remove_dir_all(folder)
                .with_context(|| format!("cannot remove {}", folder.display()))?;
        }
        Ok(())
    }

    /// Points the settings at the place where the clone is now, if it has a relay.
    pub fn follow_move(&self) -> Result<()> {
        if self.folder.join("gitconfig").exists() { self.write_settings() } else { Ok(()) }
    }

    /// Only the main worktree can use a relative path. The others get an absolute one that counts
    /// only while the clone stays where it is. After a move they go through the forwarding folder.
    fn write_settings(&self) -> Result<()> {
        write(&self.folder.join("gitconfig-main"), &hooks_path(".git/kontext/hooks".as_ref()))?;
        write(&self.folder.join("gitconfig-linked"), &hooks_path(&self.folder))?;

        let mut clone = String::new();
        for c in self.repo.common_dir.to_string_lossy().chars() {
            // A section's name cannot hold a newline, and `?` matches any one character.
            clone.push(if matches!(c, '*' | '[' | '\\' | '\n') { '?' } else { c });
        }
        let main = if self.repo.common_dir == self.repo.main_worktree().join(".git") {
            include("**/.git", "gitconfig-main")
        } else {
            include(&clone, "gitconfig-linked")
        };
        let linked = include(&format!("{clone}/worktrees/"), "gitconfig-linked");
        // The last setting counts, and a home folder that cannot be written must not cost the others.
        let moved = self.write_forwarding_folder().unwrap_or_default();
        write(&self.folder.join("gitconfig"), &(moved + &main + &linked))
    }

    /// Writes hooks outside the clone, where no move affects them, and returns the setting that
    /// includes them. Git ignores it once they are gone, and then runs the user's hooks directly.
    fn write_forwarding_folder(&self) -> Result<String> {
        let folder = self.forwarding_home()?.join(FOLDER);
        for name in all_hooks() {
            self.hand_back(&folder, name)?;
            if self.folder.join(name).exists() {
                write_script(&folder.join(name), FORWARD)?;
            }
        }
        let settings = folder.join("gitconfig");
        write(&settings, &hooks_path(&folder))?;
        // Git stops at a file that it may not read, so another user must not meet it in the main worktree.
        Ok(include("**/worktrees/*", &settings.to_string_lossy()))
    }

    /// Each clone has its own, since other tools install their hooks there too.
    fn forwarding_home(&self) -> Result<PathBuf> {
        let file = self.folder.join("id");
        if !file.exists() {
            write(&file, &name_for(format!("{} {}", self.folder.display(), Timestamp::now())))?;
        }
        Ok(State::of_user()?.folder("relays")?.join(name_for(fs::read_to_string(file)?)))
    }

    /// Lefthook and Git LFS install into whatever folder git uses. Such a hook moves to the default
    /// folder, where it would have gone without the relay, and one that is there is kept as `.old`.
    fn hand_back(&self, from: &Path, name: &str) -> Result<()> {
        let hook = from.join(name);
        if fs::read(&hook).is_ok_and(|script| !script.contains_str(SIGNATURE)) {
            let folder = self.repo.common_dir.join("hooks");
            let place = folder.join(name);
            fs::create_dir_all(&folder)?;
            if place.symlink_metadata().is_ok() {
                fs::rename(&place, place.with_extension("old"))?;
            }
            // The forwarding folder may be on another file system.
            let moved = fs::rename(&hook, &place).or_else(|_| fs::copy(&hook, &place).map(drop));
            moved.with_context(|| format!("cannot move {}", hook.display()))?;
        }
        Ok(())
    }

    fn is_included(&self) -> bool {
        let get = ["config", "--local", "--fixed-value", "--get-all", "include.path", INCLUDE];
        self.repo.run(get).is_ok()
    }

    fn passed_to(&self) -> PathBuf {
        let settings = self.repo.run(["config", "--type=path", "--get-all", "core.hooksPath"]);
        let settings = settings.unwrap_or_default();
        let theirs = settings.lines().rfind(|setting| !Path::new(setting).ends_with(FOLDER));
        theirs.map_or(self.repo.common_dir.join("hooks"), |folder| self.repo.root.join(folder))
    }
}

fn all_hooks() -> impl Iterator<Item = &'static str> {
    let own = GitHook::ALL.into_iter().chain([GitHook::PostCheckout]).map(GitHook::name);
    USUAL_HOOKS.split(' ').chain(RARE_HOOKS.split(' ')).chain(own)
}

fn write(file: &Path, contents: &str) -> Result<()> {
    if fs::read(file).ok().as_deref() != Some(contents.as_bytes()) {
        files::replace(file, contents)?;
    }
    Ok(())
}

fn write_script(file: &Path, contents: &str) -> Result<()> {
    write(file, contents)?;
    Ok(platform::make_executable(file)?)
}

fn include(git_dir: &str, file: &str) -> String {
    format!("[includeIf \"gitdir:{}\"]\n\tpath = \"{}\"\n", quoted(git_dir), quoted(file))
}

fn hooks_path(folder: &Path) -> String {
    format!("[core]\n\thooksPath = \"{}\"\n", quoted(&folder.to_string_lossy()))
}

/// `text` as it is written between double quotes in git's config.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
