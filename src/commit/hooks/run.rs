//! What each hook does. Most commits carry no knowledge, so each first looks for a reason to stop.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::Hook;
use crate::adapters::Outbox;
use crate::commit::message::Message;
use crate::commit::trailers::{self, Trailers};
use crate::commit::{amend, sync};
use crate::error;
use crate::git::Repo;
use crate::knowledge::{Inbox, Layout, Problem, STORE_DIR, check, is_entry_name};
use crate::project::{self, Project};
use crate::state::files;

/// In the worktree's git folder while the editor is open: the text that the author started from.
const TEMPLATE: &str = "KONTEXT_TEMPLATE";

/// `args` are git's. Only `pre-commit` finds problems, and only their errors should stop a commit.
pub fn run(hook: Hook, args: &[OsString]) -> Result<Vec<Problem>> {
    if project::off_switch(&env::current_dir()?).is_some() {
        return Ok(Vec::new());
    }
    let arg = |at: usize| args.get(at).and_then(|arg| arg.to_str()).unwrap_or_default();
    let message = || args.first().map(Path::new).context("git named no message file");
    match hook {
        Hook::PreCommit => return Ok(check_staged()),
        Hook::PrepareCommitMsg if arg(1) == "merge" => {}
        Hook::PrepareCommitMsg => add_trailers(message()?, Some((arg(1), arg(2))))?,
        // Trailers in an empty message would keep git from abandoning it, so those wait for the editor.
        Hook::CommitMsg if has_editor() => add_trailers(message()?, None)?,
        Hook::CommitMsg => {}
        // `post-commit` has just run.
        Hook::PostRewrite if arg(0) == "amend" => {}
        Hook::PostCommit | Hook::PostMerge | Hook::PostRewrite => catch_up(hook)?,
    }
    Ok(Vec::new())
}

fn check_staged() -> Vec<Problem> {
    let staged = staged_markdown(None);
    if staged.as_ref().is_some_and(Vec::is_empty) {
        return Vec::new();
    }
    let checked = Project::here().and_then(|project| match project.repo {
        Some(_) => Ok(check::staged(&project)?.problems),
        None => Ok(Vec::new()),
    });
    checked.unwrap_or_else(|failure| {
        // An entry must not pass unscanned, but a broken setting is no reason to hold up a README.
        let message = format!("cannot be checked: {}", error::describe(&failure));
        match staged.iter().flatten().find(|file| Path::new(file).starts_with(STORE_DIR)) {
            Some(entry) => vec![Problem::error(entry, message)],
            None => vec![Problem::warning("staged knowledge", message)],
        }
    })
}

/// `source` is where git says that the message came from, and is `None` once the editor has closed.
fn add_trailers(file: &Path, source: Option<(&str, &str)>) -> Result<()> {
    let written = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    // Compared with the parent, since this may be an amend.
    if !trailers::are_mentioned(&written) && staged_markdown(Some("HEAD^")) == Some(Vec::new()) {
        return Ok(());
    }
    let project = Project::here()?;
    let Some(repo) = &project.repo else { return Ok(()) };
    // These bring in other commits' entries, under those commits' messages.
    if repo.git_dir.join("MERGE_HEAD").exists() || repo.commit("CHERRY_PICK_HEAD").is_some() {
        return Ok(());
    }
    let layout = Layout::of(&project)?;
    let trailers = match amend::is_amending(repo).unwrap_or(source == Some(("commit", "HEAD"))) {
        true => Trailers::of_amended(repo, &layout)?,
        false => Trailers::of_staged(repo, &layout)?,
    };
    if trailers.due.is_empty() && trailers.stale.is_empty() {
        return Ok(());
    }
    let message = Message::parse(&written, comment_sign(repo, &written));

    // Git also abandons a commit whose template was left as it was.
    let (template, text) = (repo.git_dir.join(TEMPLATE), message.own_text(&trailers));
    if matches!(source, Some(("template", _))) {
        return files::replace(&template, text);
    }
    let is_untouched = fs::read(&template).is_ok_and(|template| template == text);
    let _ = fs::remove_file(&template);
    let edited = message.with(&trailers);
    if edited == written || (is_untouched && source.is_none()) {
        return Ok(());
    }
    files::replace(&std::path::absolute(file)?, edited)
}

fn catch_up(hook: Hook) -> Result<()> {
    let project = Project::here()?;
    let Some(repo) = &project.repo else { return Ok(()) };
    Inbox::open(&project)?.settle();
    // The steps of a rebase are not news. `post-rewrite` follows the last one.
    let is_rebasing =
        ["rebase-merge", "rebase-apply"].iter().any(|it| repo.git_dir.join(it).exists());
    if hook == Hook::PostRewrite || !is_rebasing {
        sync::sync(&project, if hook == Hook::PostCommit { "HEAD^" } else { "ORIG_HEAD" })?;
    }
    Outbox::of(&project)?.resume();
    Ok(())
}

/// The Markdown files in which the index differs from `base`, or from HEAD. It needs no settings, so
/// it costs one call of git. `None` if git cannot tell.
fn staged_markdown(base: Option<&str>) -> Option<Vec<String>> {
    let diff = ["diff", "--cached", "--name-only", "-z", "--no-renames"];
    let output = Command::new("git").args(diff).args(base).arg("--").output().ok()?;
    let files = String::from_utf8_lossy(&output.stdout);
    let files = files.split('\0').filter(|file| is_entry_name(file)).map(str::to_owned);
    output.status.success().then(|| files.collect())
}

/// Git sets the variable to `:` for the hooks of a commit that opens none.
fn has_editor() -> bool {
    env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":")
}

/// What starts the lines that git will drop from `message`, if it will drop any.
fn comment_sign<'a>(repo: &'a Repo, message: &[u8]) -> Option<&'a str> {
    let setting = repo.setting("core.commentstring").or(repo.setting("core.commentchar"));
    let sign = setting.unwrap_or("#");
    // Git's help text has a line with the sign alone. It shows up when `:` is the user's own editor.
    let has_help = || message.lines().any(|line| line == sign.as_bytes() || line == b"#");
    let is_stripped = match repo.setting("commit.cleanup") {
        None | Some("default") => has_editor() || has_help(),
        Some(mode) => mode == "strip",
    };
    is_stripped.then_some(sign)
}
