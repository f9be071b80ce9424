//! Moves candidates into the store and stages them.
//!
//! The candidate records its file before that file is written, and stays until the file is committed.
//! So a promotion that is cut short loses nothing, and running it again completes it.

use std::collections::HashSet;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::candidate::{Candidate, Origin};
use super::known::Place;
use super::links::{Linker, Links};
use super::{Inbox, event};
use crate::config::TEAM_FILE;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::format::kind::{Kind, Status};
use crate::knowledge::format::record_name::file_stem;
use crate::knowledge::format::rewrite;
use crate::knowledge::staging::{self, FileChange, Staging};
use crate::knowledge::store::layout::Layout;
use crate::knowledge::store::{Store, adr};
use crate::knowledge::upkeep;
use crate::project::Project;

#[derive(Debug, Serialize)]
pub struct Promoted {
    /// The entry as the store now has it. For a retirement, it is the one that was retired.
    #[serde(flatten)]
    pub entry: Entry,
    /// It is false in a private store.
    pub staged: bool,
    pub warnings: Vec<String>,
    /// The entries that were in force until it took their place.
    #[serde(skip)]
    retired: Vec<Entry>,
    #[serde(skip)]
    before: Before,
}

/// What `Promoted::undo` puts back.
#[derive(Debug, Default)]
struct Before {
    candidate: Candidate,
    files: Vec<FileChange>,
    /// The other candidates whose links were changed.
    linked: Vec<Candidate>,
}

/// What becomes of the entries that a candidate would supersede.
#[derive(Clone, Copy, PartialEq)]
pub enum Rivals {
    Retire,
    Keep,
}

/// Promotes nothing unless every id names a team candidate.
pub fn promote(inbox: &Inbox, typed: &[impl AsRef<str>], rivals: Rivals) -> Result<Vec<Promoted>> {
    let mut promoted = promote_unannounced(inbox, typed, rivals)?;
    for one in &mut promoted {
        one.warn_of_suggested_retirements();
    }
    let warnings = announce(inbox.project, &promoted);
    if let Some(last) = promoted.last_mut() {
        last.warnings.extend(warnings);
    }
    Ok(promoted)
}

/// Tells subscribers, and returns any warnings.
pub(crate) fn announce(project: &Project, promoted: &[Promoted]) -> Vec<String> {
    // They hear of a retirement as of any other change to an entry: once it is committed.
    let added = promoted.iter().filter(|promoted| promoted.before.candidate.retires.is_none());
    let entries = added.map(|promoted| &promoted.entry);
    let mut warnings = Vec::from_iter(event::announce_promotions(project, entries));
    // Promotion stages only its own files, so what `init` wrote is easily never committed.
    let is_staged = promoted.iter().any(|promoted| promoted.staged);
    if is_staged && project.repo().is_ok_and(|repo| !repo.is_tracked(TEAM_FILE)) {
        warnings.push(format!("teammates' clones need {TEAM_FILE} too; `git add` it"));
    }
    warnings
}

fn how_to_keep_both(file: &str) -> String {
    format!("restore the older entry with git, and take `supersedes` out of {file}")
}

/// As `promote`, for a caller that may yet undo them, and calls `announce` once it will not.
pub(crate) fn promote_unannounced(
    inbox: &Inbox,
    typed: &[impl AsRef<str>],
    rivals: Rivals,
) -> Result<Vec<Promoted>> {
    let (project, lock) = (inbox.project, inbox.lock()?);
    inbox.ensure_not_elsewhere(typed, Place::Inbox)?;
    let listing = inbox.list();
    let mut chosen = listing.find_all(typed)?;
    chosen.iter().try_for_each(|candidate| ensure_promotable(inbox, candidate, rivals))?;
    // With the older one written first, both files of a link can name each other.
    let ids: HashSet<String> = chosen.iter().map(|candidate| candidate.entry.id.clone()).collect();
    chosen.sort_by_key(|Candidate { entry, .. }| {
        entry.supersedes.iter().any(|id| ids.contains(id)).then_some((entry.date, entry.said))
    });

    let store = Store::open(project)?;
    let layout = store.layout();
    project.config.ensure_store_is_known()?;
    layout.ensure_set_up(project.repo()?)?;
    let mut promotion = Promotion {
        rivals,
        inbox,
        layout,
        staging: Staging::begin(project, &store)?,
        linker: Linker::new(
            project.repo()?,
            &store,
            [listing.candidates, inbox.dropped()].concat(),
        ),
    };
    let promoted: Result<Vec<_>> = chosen.into_iter().map(|it| promotion.promote(it)).collect();
    let export_warnings = promotion.staging.finish()?;
    let mut promoted = promoted?;
    if let Some(last) = promoted.last_mut() {
        last.warnings.extend(export_warnings);
    }
    if layout.is_private {
        ids.iter().try_for_each(|id| inbox.forget(id, &lock))?;
    }
    Ok(promoted)
}

fn ensure_promotable(inbox: &Inbox, candidate: &Candidate, rivals: Rivals) -> Result<()> {
    let id = &candidate.entry.id;
    ensure!(
        !candidate.is_private(),
        "{id} is private and cannot be promoted\nhint: capture it again without --private"
    );
    if let (Some(file), Rivals::Keep) = (&candidate.promoted_to, rivals) {
        bail!("it is already promoted\nhint: {}", how_to_keep_both(file));
    }
    // A private store has no diff in which a reviewer would see what was superseded.
    let supersedes_unseen =
        inbox.project.config.store.private == Some(true) && !candidate.entry.supersedes.is_empty();
    ensure!(
        !inbox.is_for_model || (candidate.retires.is_none() && !supersedes_unseen),
        "{id} would retire an entry, so only the user can promote it\nhint: ask them to run `kontext review`"
    );
    Ok(())
}

struct Promotion<'a> {
    rivals: Rivals,
    inbox: &'a Inbox<'a>,
    layout: &'a Layout,
    staging: Staging<'a>,
    linker: Linker<'a>,
}

impl Promotion<'_> {
    fn promote(&mut self, chosen: Candidate) -> Result<Promoted> {
        let id = chosen.entry.id.clone();
        // An earlier one of this batch may have changed its links.
        let mut candidate = self.linker.candidates.remove(&id).unwrap_or(chosen);
        if self.rivals == Rivals::Keep {
            candidate.remove_links();
        }
        let elsewhere = candidate.other_worktree(&self.layout.root);
        if let Some(worktree) = elsewhere.filter(|_| candidate.promoted_to.is_some()) {
            let worktree = worktree.display();
            bail!("{id} is already promoted in the worktree {worktree}\nhint: commit it there");
        }
        let (links, mut files) = (self.linker.links_of(&candidate), Vec::new());
        let entry = match (&candidate.retires, &candidate.promoted_to) {
            (Some(target), _) => self.retire(&candidate, target, &mut files)?,
            (None, Some(file)) => {
                self.staging.add(file);
                self.read(file)?
            }
            (None, None) => self.create(&candidate, &links, &mut files)?,
        };
        let mut retired = Vec::new();
        for old in links.older.iter().filter(|_| entry.status.was_adopted()) {
            files.extend(self.mark_as_superseded(old, &entry)?);
            if old.is_active() {
                retired.push(old.clone());
            }
        }
        let linked = self.linker.record(&id, &entry, &links);
        for other in &linked {
            self.inbox.write(&self.linker.candidates[&other.entry.id])?;
        }
        let warnings = [links.warnings, candidate.entry.doubts.clone()].concat();
        Ok(Promoted {
            entry,
            staged: !self.layout.is_private,
            warnings,
            retired,
            before: Before { candidate, files, linked },
        })
    }

    fn create(
        &mut self,
        candidate: &Candidate,
        links: &Links,
        files: &mut Vec<FileChange>,
    ) -> Result<Entry> {
        let supersedes = links.older.iter().map(|old| old.id.clone()).collect();
        let mut entry = Entry { supersedes, superseded_by: Vec::new(), ..candidate.entry.clone() };
        let mut text = self.name_and_render(&mut entry, &links.older).into_bytes();
        let parse = |text: &[u8]| {
            let id = &candidate.entry.id;
            let hint = || format!("cannot promote {id}\nhint: `kontext inbox edit` opens it");
            self.layout.parse(&entry.file, text).with_context(hint)
        };
        ensure!(
            adr::reads_as_meant(&parse(&text)?, &entry, &links.older),
            "in a decision record, the text of {} would set a status or supersede another record\n\
             hint: reword it with `kontext inbox edit`, or add that record to `supersedes`",
            candidate.entry.id
        );
        for newer in &links.newer {
            text = rewrite::superseded(&text, &parse(&text)?, newer)?;
        }
        let Entry { status, superseded_by, .. } = parse(&text)?;

        self.layout.locate(&entry.file)?;
        self.note_destination(candidate, &entry.file)?;
        let Some(created) = self.staging.create(&entry.file, text)? else {
            self.inbox.write(candidate)?;
            bail!("{} has just been created by something else\nhint: try again", entry.file);
        };
        files.push(created);
        Ok(Entry { status, superseded_by, doubts: Vec::new(), ..entry })
    }

    /// Gives `entry` its file and final id, and returns that file's text.
    fn name_and_render(&self, entry: &mut Entry, older: &[Entry]) -> String {
        let takes_records = entry.kind == Kind::Decision && !self.layout.is_private;
        if let Some(folder) = self.layout.adr.as_deref().filter(|_| takes_records) {
            let style = adr::Style::of(self.layout, folder);
            entry.file = style.next_file(entry, |id| self.linker.is_here(id));
            entry.id = file_stem(&entry.file).to_owned();
            return style.render(entry, older);
        }
        let folder = format!("{}/{}", self.layout.dir, entry.kind.folder());
        let file = |id: &str| format!("{folder}/{id}.md");
        let is_there = |id: &str| self.layout.root.join(file(id)).symlink_metadata().is_ok();
        let is_taken = |id: &str| self.linker.is_here(id) || is_there(id);
        // The title may have been edited, perhaps to take something out that the id still spells.
        if is_taken(&entry.id) || !entry.id_spells_title() {
            entry.id = entry.free_id(|id| is_taken(id) || self.linker.candidates.contains_key(id));
        }
        entry.file = file(&entry.id);
        entry.to_markdown()
    }

    fn retire(
        &mut self,
        proposal: &Candidate,
        target: &str,
        files: &mut Vec<FileChange>,
    ) -> Result<Entry> {
        let entry = self.linker.recorded(target).filter(|entry| self.linker.is_here(&entry.id));
        let entry = entry.with_context(|| {
            format!(
                "{target} is not in the store\nhint: `kontext inbox drop` sets the proposal aside"
            )
        })?;
        if proposal.promoted_to.is_none() {
            upkeep::ensure_not_retired(&entry)?;
        }
        upkeep::ensure_writable(self.layout, &entry.file)?;
        self.note_destination(proposal, &entry.file)?;
        let why = proposal.entry.text();
        files.push(upkeep::retire_file(&mut self.staging, self.layout, &entry.file, why)?);
        self.read(&entry.file)
    }

    /// The link in the newer file is enough, so a file that cannot or should not say so is left alone.
    fn mark_as_superseded(&mut self, old: &Entry, new: &Entry) -> Result<Option<FileChange>> {
        let layout = self.layout;
        if !self.linker.is_here(&old.id) || upkeep::ensure_writable(layout, &old.file).is_err() {
            return Ok(None);
        }
        let mark = |saved: &[u8]| {
            let marked = rewrite::superseded(saved, &layout.parse(&old.file, saved)?, new)?;
            layout.parse(&old.file, &marked[..]).map(|_| marked)
        };
        // Should the successor go, a marked file would stand again, which these never did.
        let stood = |old: Entry| old.is_active() || old.status == Status::Superseded;
        if !stood(self.read(&old.file)?) || mark(&fs::read(layout.locate(&old.file)?)?).is_err() {
            return Ok(None);
        }
        self.staging.rewrite(&old.file, mark).map(Some)
    }

    fn note_destination(&self, candidate: &Candidate, file: &str) -> Result<()> {
        let (worktree, promoted_to) = (Some(self.layout.root.clone()), Some(file.to_owned()));
        self.inbox.write(&Candidate { worktree, promoted_to, ..candidate.clone() })
    }

    fn read(&self, file: &str) -> Result<Entry> {
        let contents = fs::File::open(self.layout.locate(file)?)?;
        self.layout.parse(file, contents).with_context(|| format!("cannot read {file}"))
    }
}

impl Promoted {
    /// Nobody typed what a thread's finding supersedes: a model chose it.
    fn warn_of_suggested_retirements(&mut self) {
        let remedy = how_to_keep_both(&self.entry.file);
        let suggested =
            self.retired.iter().filter(|_| self.before.candidate.origin == Origin::Thread);
        self.warnings.extend(suggested.map(|Entry { title, .. }| {
            format!("\"{title}\" is retired, as distill suggested; if it still holds, {remedy}")
        }));
    }

    /// Puts the candidates, the store and git's index back as they were.
    pub(crate) fn undo(&self, inbox: &Inbox) -> Result<()> {
        let (project, layout) = (inbox.project, Layout::of(inbox.project)?);
        let Before { candidate, files, linked } = &self.before;
        let lock = inbox.lock()?;
        staging::ensure_untouched(project.repo()?, &layout, files)?;
        inbox.write(candidate)?;
        staging::undo(project, &layout, files)?;
        drop(lock);
        for Candidate { entry, .. } in linked {
            inbox.amend(&entry.id, |now| {
                now.entry.supersedes.clone_from(&entry.supersedes);
                now.entry.superseded_by.clone_from(&entry.superseded_by);
            })?;
        }
        Ok(())
    }
}

/// The result without its warnings.
impl fmt::Display for Promoted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let retired = if self.before.candidate.retires.is_some() { "retired, " } else { "" };
        let state = if self.staged { "staged" } else { "private store" };
        write!(f, "{}\n  → {} ({retired}{state})", self.entry.headline(), self.entry.file)?;
        if !self.entry.superseded_by.is_empty() {
            write!(f, "\n  superseded by {}", self.entry.superseded_by.join(", "))?;
        }
        for old in &self.retired {
            write!(f, "\n  supersedes {}\n    → {} (retired)", old.headline(), old.file)?;
        }
        Ok(())
    }
}
