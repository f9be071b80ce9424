//! Edits, confirms and retires recorded entries. Each change is staged, and shared by a commit.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::format::entry::{Entry, today};
use super::format::kind::Status;
use super::format::problem::Problem;
use super::format::rewrite;
use super::staging::{FileChange, Staging};
use super::store::blobs::{self, Blob};
use super::store::layout::Layout;
use super::store::repo_files::RepoFiles;
use super::store::{Store, check, lock_for_writing};
use crate::platform;
use crate::project::Project;
use crate::text::escapes::without_escapes;
use crate::wording::one_line;

const MAX_REASON_BYTES: usize = 16 << 10;

#[derive(Debug, Serialize)]
pub struct Updated {
    /// The entry as the store now has it.
    #[serde(flatten)]
    pub entry: Entry,
    /// It is false in a private store, and when nothing changed.
    pub staged: bool,
    pub warnings: Vec<String>,
    #[serde(skip)]
    action: &'static str,
}

/// Records that the entries still hold today. It confirms nothing unless every one is in force.
pub fn confirm(project: &Project, typed: &[String]) -> Result<Vec<Updated>> {
    let _lock = lock_for_writing(project)?;
    let store = Store::open(project)?;
    let (layout, entries) = (store.layout(), find_all(&store, typed)?);
    if let Some(Entry { id, status, .. }) = entries.iter().find(|entry| !entry.is_active()) {
        bail!(
            "{id} is {status}, so it cannot be confirmed\nhint: `kontext edit` changes its status"
        );
    }
    let in_head: Vec<_> = entries.iter().map(|entry| Blob::at("HEAD", &entry.file)).collect();
    let committed = blobs::entries(project.repo()?, layout, &in_head)?;
    change_all(project, &store, &entries, "confirmed", |staging, at| {
        let entry = &entries[at];
        let mut checked = today().to_string();
        // A second confirmation on one day has to change the file too, or no commit would show it.
        if committed[at].as_ref().is_ok_and(|it| it.checked == Some(today())) {
            checked += &format!("T{:.3}", jiff::ZonedDateTime::now().time());
        }
        staging.rewrite(&entry.file, |saved| {
            let mut text = rewrite::with_checked(saved, &checked)?;
            // The file of an entry that stands again still names the successor that it has lost.
            if !layout.parse(&entry.file, saved)?.is_active() {
                text = rewrite::with_status(&text, entry.status)?;
            }
            verified(layout, &entry.file, text, |it| it.is_active() && it.checked.is_some())
        })
    })
}

/// Takes the entries out of force, and writes `why` below each. What they replaced stays replaced.
pub fn retire(project: &Project, typed: &[String], why: &str) -> Result<Vec<Updated>> {
    let why = masked_reason(project, why)?;
    let _lock = lock_for_writing(project)?;
    let store = Store::open(project)?;
    let entries = find_all(&store, typed)?;
    // Running it again completes a retirement that was cut short.
    entries.iter().filter(|it| !was_retired_for(it, &why)).try_for_each(ensure_not_retired)?;
    change_all(project, &store, &entries, "retired", |staging, at| {
        retire_file(staging, store.layout(), &entries[at].file, &why)
    })
}

/// Opens the entry's file in git's editor, and stages it unless `kontext check` finds an error in it.
pub fn edit(project: &Project, typed: &str) -> Result<Vec<Updated>> {
    let store = Store::open(project)?;
    let layout = store.layout();
    // A file that cannot be read is the one most in need of an edit.
    let unreadable = || store.unreadable(typed).map(|problem| problem.file.clone());
    let file = store.find(typed).map(|it| it.file).or_else(|error| unreadable().ok_or(error))?;
    ensure_writable(layout, &file)?;
    let path = layout.locate(&file)?;
    let before = fs::read(&path)?;
    run_editor(project, &path).with_context(|| format!("{file} is not staged"))?;

    let _lock = lock_for_writing(project)?;
    let not_staged =
        || format!("{file} is not staged\nhint: your text is kept; edit it again to correct it");
    let after = fs::read(&path).with_context(|| format!("cannot read {file}"))?;
    let entry = layout.parse(&file, &after[..]).with_context(not_staged)?;
    if after == before {
        return Ok(vec![Updated {
            entry,
            staged: false,
            warnings: Vec::new(),
            action: "unchanged",
        }]);
    }
    let mut problems = check::working_tree(project)?.problems.into_iter();
    if let Some(error) = problems.find(|it| it.file == file && it.is_error()) {
        return Err(anyhow::Error::msg(error.message).context(not_staged()));
    }
    change_all(project, &store, &[entry], "edited", |staging, _| {
        staging.add(&file);
        Ok(())
    })
}

/// Waits for the editor that git would use.
pub(crate) fn run_editor(project: &Project, path: &Path) -> Result<()> {
    let editor =
        project.repo()?.run(["var", "GIT_EDITOR"]).context("no editor is set\nhint: set EDITOR")?;
    let exit = platform::shell_command(&editor).arg(path).status()?;
    ensure!(exit.success(), "the editor failed\nhint: GIT_EDITOR names another");
    Ok(())
}

pub(crate) fn retire_file(
    staging: &mut Staging,
    layout: &Layout,
    file: &str,
    why: &str,
) -> Result<FileChange> {
    staging.rewrite(file, |saved| {
        let before = layout.parse(file, saved)?;
        let status = before.status.once_retired();
        let mut text = rewrite::with_status(saved, status)?;
        if !was_retired_for(&before, why) {
            let reason = format!("Retired on {}: {}", today(), one_line(why));
            text = rewrite::with_last_paragraph(&text, &reason)?;
        }
        verified(layout, file, text, |entry| entry.status == status)
    })
}

fn was_retired_for(entry: &Entry, why: &str) -> bool {
    entry.status.is_retired() && entry.body.ends_with(&format!(": {}", one_line(why)))
}

pub(crate) fn ensure_not_retired(entry: &Entry) -> Result<()> {
    let Entry { id, status, .. } = entry;
    ensure!(entry.is_active() || *status == Status::Proposed, "{id} is already {status}");
    Ok(())
}

pub(crate) fn ensure_writable(layout: &Layout, file: &str) -> Result<()> {
    ensure!(
        !layout.is_private || layout.is_private_file(file),
        "{file} is the team's, and a private store never changes their files\nhint: `kontext capture --supersedes` replaces it for you alone"
    );
    Ok(())
}

pub(crate) fn masked_reason(project: &Project, why: &str) -> Result<String> {
    let why = without_escapes(why.trim());
    ensure!(
        !why.is_empty(),
        "a retirement needs a reason\nhint: say why the entry no longer holds"
    );
    ensure!(
        why.len() <= MAX_REASON_BYTES,
        "the reason is longer than {} KiB\nhint: link to the rest",
        MAX_REASON_BYTES >> 10
    );
    if project.config.captures_unmasked {
        return Ok(why.into_owned());
    }
    Ok(project.masker()?.mask(&why))
}

/// Each named entry once.
pub(crate) fn find_all(store: &Store, typed: &[String]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for id in typed {
        let entry = store.find(id)?;
        ensure_writable(store.layout(), &entry.file)?;
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// `text`, provided that it reads as intended. A file in an unusual form may not take an edit.
fn verified(
    layout: &Layout,
    file: &str,
    text: Vec<u8>,
    is_as_intended: impl Fn(&Entry) -> bool,
) -> Result<Vec<u8>> {
    ensure!(
        layout.parse(file, &text[..]).is_ok_and(|entry| is_as_intended(&entry)),
        "{file} is in a form that kontext cannot change\nhint: `kontext edit` opens it"
    );
    Ok(text)
}

/// Calls `change` with the place of each entry. What was written before a failure is still staged.
fn change_all<T>(
    project: &Project,
    store: &Store,
    entries: &[Entry],
    action: &'static str,
    change: impl Fn(&mut Staging, usize) -> Result<T>,
) -> Result<Vec<Updated>> {
    let mut staging = Staging::begin(project, store)?;
    let changed = (0..entries.len()).try_for_each(|at| change(&mut staging, at).map(drop));
    let export_warnings = staging.finish()?;
    changed?;

    let (store, repo_files) = (Store::open(project)?, RepoFiles::load(project.repo()?)?);
    let updated = |entry: Entry| Updated {
        warnings: check::within_entry(&entry, &repo_files).iter().map(Problem::to_string).collect(),
        staged: !store.layout().is_private,
        entry,
        action,
    };
    let mut all: Vec<_> =
        entries.iter().filter_map(|it| store.get(&it.file)).map(updated).collect();
    if let Some(last) = all.last_mut() {
        last.warnings.extend(export_warnings);
    }
    Ok(all)
}

/// The result without its warnings.
impl fmt::Display for Updated {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let staged = if self.staged { ", staged" } else { "" };
        write!(f, "{}\n  → {} ({}{staged})", self.entry.headline(), self.entry.file, self.action)
    }
}
