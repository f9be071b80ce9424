//! The candidates that wait for review, one file each, and the dropped ones, which are kept so that
//! they are not found again.
//!
//! Every change is one atomic file operation under one lock, so a kill or a race loses nothing.

pub mod candidate;
pub mod capture;
pub mod edit;
pub mod event;
pub mod filter;
pub mod known;
mod links;
mod pending;
pub mod promote;
pub mod records;
pub mod retirement;
pub mod review;
pub mod shown;
pub mod similarity;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result, bail, ensure};

use self::candidate::Candidate;
use self::known::Place;
use self::pending::Outcomes;
use crate::config::MCP_AGENT;
use crate::knowledge::export;
use crate::knowledge::format::dates;
use crate::knowledge::format::problem::Problem;
use crate::knowledge::store::Store;
use crate::knowledge::store::scan::Scan;
use crate::knowledge::store::{WRITERS_LOCK, catalog, lock_for_writing, lookup};
use crate::project::Project;
use crate::state::{Lock, State, files};

const WAITING: &str = "inbox";
const DROPPED: &str = "dropped";

pub struct Inbox<'a> {
    pub(crate) project: &'a Project,
    state: State,
    is_for_model: bool,
    /// A sweep takes the lock for each thread, and must not list the folder as often.
    tidying: Once,
}

/// Each list is in the order of its ids, so the oldest comes first.
#[derive(Debug, Default)]
pub struct Listing {
    /// What waits for review, from every worktree.
    pub candidates: Vec<Candidate>,
    /// Promoted, and kept until their file is committed.
    pub promoted: Vec<Candidate>,
    pub problems: Vec<Problem>,
}

impl<'a> Inbox<'a> {
    /// It needs no set-up, and creates nothing until a candidate is added.
    pub fn open(project: &'a Project) -> Result<Self> {
        Ok(Self { project, state: project.state()?, is_for_model: false, tidying: Once::new() })
    }

    /// The inbox as a model may see and change it: without what a person captured as private.
    pub fn for_model(project: &'a Project) -> Result<Self> {
        Ok(Self { is_for_model: true, ..Self::open(project)? })
    }

    /// What was found in a thread quotes it, and a guess is nothing but a quote.
    fn is_kept_from_model(&self, candidate: &Candidate) -> bool {
        let is_from_thread = candidate.origin == candidate::Origin::Thread;
        candidate.is_a_persons_secret()
            || !candidate.allowed_llms.allows(MCP_AGENT)
            || (is_from_thread && !self.project.config.allowed_llms.allows(MCP_AGENT))
    }

    pub fn list(&self) -> Listing {
        let (all, problems) = self.read(WAITING);
        let (marked, mut candidates): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|candidate| candidate.promoted_to.is_some());
        let Outcomes { committed, uncommitted, thrown_away } = Outcomes::of(self.project, marked);
        self.prune(&committed);
        if !thrown_away.is_empty() {
            candidates.extend(thrown_away);
            candidates.sort_by(|a, b| a.entry.id.cmp(&b.entry.id));
        }
        Listing { candidates, promoted: uncommitted, problems }
    }

    /// Removes the promoted candidates whose files are committed, as every listing does.
    pub fn forget_committed(&self) {
        let (mut marked, _) = self.read(WAITING);
        marked.retain(|candidate| candidate.promoted_to.is_some());
        self.prune(&Outcomes::of(self.project, marked).committed);
    }

    /// This never waits for the lock, since the next listing comes to the same conclusion.
    fn prune(&self, committed: &[Candidate]) {
        if !committed.is_empty()
            && let Ok(Some(lock)) = self.state.try_lock(WRITERS_LOCK)
        {
            let _ = self.forget_unchanged(committed, &lock);
        }
    }

    pub fn dropped(&self) -> Vec<Candidate> {
        self.read(DROPPED).0
    }

    /// The waiting or promoted candidate with this id, or with this part of one.
    pub fn find(&self, typed: &str) -> Result<Candidate> {
        self.ensure_not_elsewhere(&[typed], Place::Inbox)?;
        self.list().find(typed).cloned()
    }

    /// Fails if one of `typed` is the whole id of something that is not in the `wanted` place. There
    /// it could be taken for a part of a longer id, as `…-cache` would be for `…-cache-2`.
    pub fn ensure_not_elsewhere(&self, typed: &[impl AsRef<str>], wanted: Place) -> Result<()> {
        let (store, listing, dropped) = (Store::open(self.project), self.list(), self.dropped());
        let ids = typed.iter().map(|it| it.as_ref().trim().trim_start_matches("inbox:"));
        // Without a date it is only words, which may well be meant as a part.
        for id in ids.filter(|id| dates::in_name(id).is_some()) {
            let is_among = |all: &[Candidate]| all.iter().any(|it| it.entry.id == id);
            let is_in = |place: &Place| match place {
                Place::Store => store.as_ref().is_ok_and(|store| store.has_id(id)),
                Place::Inbox => is_among(&listing.candidates) || is_among(&listing.promoted),
                Place::Dropped => is_among(&dropped),
            };
            let found =
                [wanted, Place::Store, Place::Inbox, Place::Dropped].into_iter().find(is_in);
            let (place, hint) = match found.filter(|place| *place != wanted) {
                Some(Place::Store) => ("in the store", "`kontext edit` or `kontext retire` it"),
                Some(Place::Inbox) => {
                    ("in the inbox", "`kontext inbox` edits and drops candidates")
                }
                Some(Place::Dropped) => ("dropped", "`kontext inbox restore` brings it back"),
                None => continue,
            };
            bail!("{id} is {place}\nhint: {hint}");
        }
        Ok(())
    }

    /// Gives each candidate its worktree and an id that is none of `store`'s, and stores it. Its text
    /// must be masked already.
    pub fn add_all(&self, candidates: &mut [Candidate], store: &Store) -> Result<()> {
        self.add_each(candidates, store, |_, _| {})
    }

    /// As [`Self::add_all`], and shows `before_write` each candidate and its file under the lock.
    fn add_each(
        &self,
        candidates: &mut [Candidate],
        store: &Store,
        mut before_write: impl FnMut(&Candidate, &Path),
    ) -> Result<()> {
        let _lock = self.lock()?;
        for candidate in candidates {
            let is_local =
                |id: &str| [WAITING, DROPPED].iter().any(|folder| self.path(folder, id).exists());
            candidate.entry.id = candidate.entry.free_id(|id| store.has_id(id) || is_local(id));
            candidate.worktree = Some(self.project.repo()?.root.clone());
            before_write(candidate, &self.path(WAITING, &candidate.entry.id));
            self.write(candidate)?;
        }
        Ok(())
    }

    /// Applies `change` to the candidate as its file has it now, so that no other change is lost.
    /// Returns `None`, and changes nothing, when it was promoted or dropped meanwhile.
    pub fn amend(
        &self,
        id: &str,
        change: impl FnOnce(&mut Candidate),
    ) -> Result<Option<Candidate>> {
        let _lock = self.lock()?;
        let Some(text) = files::read_text_if_present(&self.path(WAITING, id))? else {
            return Ok(None);
        };
        let mut candidate = Candidate::parse(id, text.as_bytes())?;
        if candidate.promoted_to.take().is_some() {
            let is_back = self.list().candidates.iter().any(|it| it.entry.id == id);
            if !is_back {
                return Ok(None);
            }
        }
        change(&mut candidate);
        id.clone_into(&mut candidate.entry.id);
        self.write(&candidate)?;
        Ok(Some(candidate))
    }

    pub fn drop(&self, typed: &str) -> Result<Candidate> {
        self.drop_all(&[typed])?.pop().context("nothing was dropped")
    }

    /// Drops nothing unless every id names a waiting candidate.
    pub fn drop_all(&self, typed: &[impl AsRef<str>]) -> Result<Vec<Candidate>> {
        let _lock = self.lock()?;
        self.ensure_not_elsewhere(typed, Place::Inbox)?;
        let listing = self.list();
        let chosen = listing.find_all(typed)?;
        for Candidate { entry, promoted_to, retires, .. } in &chosen {
            let file = promoted_to.as_deref().unwrap_or_default();
            let undo = if retires.is_some() { "git checkout HEAD --" } else { "git rm -f" };
            ensure!(
                promoted_to.is_none(),
                "{} is already promoted\nhint: `{undo} {file}` takes that back",
                entry.id
            );
        }
        let ids: HashSet<_> = chosen.iter().map(|candidate| &candidate.entry.id).collect();
        ids.iter().try_for_each(|id| self.shift(id, WAITING, DROPPED))?;
        // A promotion that was thrown away has left its text in the staged exports.
        if self.dropped().iter().any(|it| it.promoted_to.is_some() && ids.contains(&it.entry.id)) {
            export::refresh(self.project);
        }
        Ok(chosen)
    }

    /// Puts dropped candidates back, and none unless every id names one.
    pub fn restore_all(&self, typed: &[impl AsRef<str>]) -> Result<Vec<Candidate>> {
        let _lock = self.lock()?;
        self.ensure_not_elsewhere(typed, Place::Dropped)?;
        let (dropped, hint) = (self.dropped(), "`kontext inbox list --dropped` lists them all");
        let find =
            |typed| lookup::one(&dropped, |it| &it.entry.id, typed, "dropped candidate", hint);
        let chosen = each_once(typed.iter().map(|id| find(id.as_ref())))?;
        for candidate in &chosen {
            self.shift(&candidate.entry.id, DROPPED, WAITING)?;
        }
        Ok(chosen)
    }

    /// Deletes candidates for good, but none that has changed since it was read. By now its id may
    /// even be another candidate's.
    pub(crate) fn forget_unchanged(&self, candidates: &[Candidate], lock: &Lock) -> Result<()> {
        for candidate in candidates {
            let id = &candidate.entry.id;
            let text = files::read_text_if_present(&self.path(WAITING, id))?;
            let now = text.and_then(|text| Candidate::parse(id, text.as_bytes()).ok());
            if now.as_ref() == Some(candidate) {
                self.forget(id, lock)?;
            }
        }
        Ok(())
    }

    /// Deletes a waiting or dropped candidate for good.
    fn forget(&self, id: &str, _: &Lock) -> Result<()> {
        for folder in [WAITING, DROPPED] {
            files::remove_if_present(&self.path(folder, id))?;
        }
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<Lock> {
        let lock = lock_for_writing(self.project)?;
        self.tidying.call_once(|| {
            Scan::of(&self.state.path(""), &[WAITING], |_| false).remove_temporary_files();
        });
        Ok(lock)
    }

    pub(crate) fn write(&self, candidate: &Candidate) -> Result<()> {
        let (id, text) = (&candidate.entry.id, candidate.to_markdown());
        // What is acknowledged must be readable.
        Candidate::parse(id, text.as_bytes()).context("cannot store the entry")?;
        let folder = if self.path(DROPPED, id).exists() { DROPPED } else { WAITING };
        self.state.folder(folder)?;
        files::replace(&self.path(folder, id), text)
    }

    fn shift(&self, id: &str, from: &str, to: &str) -> Result<()> {
        self.state.folder(to)?;
        fs::rename(self.path(from, id), self.path(to, id))
            .with_context(|| format!("cannot move {id}"))
    }

    fn path(&self, folder: &str, id: &str) -> PathBuf {
        self.state.path(folder).join(format!("{id}.md"))
    }

    /// An id spells its title, so a model sees no link to a candidate that is kept from it either.
    fn read(&self, folder: &str) -> (Vec<Candidate>, Vec<Problem>) {
        let (mut candidates, problems) = self.read_all(folder);
        if self.is_for_model && !candidates.is_empty() {
            let (others, _) = self.read_all(if folder == WAITING { DROPPED } else { WAITING });
            let kept = candidates.iter().chain(&others).filter(|it| self.is_kept_from_model(it));
            let kept: HashSet<String> = kept.map(|it| it.entry.id.clone()).collect();
            candidates.retain(|it| !kept.contains(&it.entry.id));
            candidates.iter_mut().for_each(|it| it.remove_links_to(&kept));
        }
        (candidates, problems)
    }

    fn read_all(&self, folder: &str) -> (Vec<Candidate>, Vec<Problem>) {
        let Scan { found, mut problems, .. } =
            Scan::of(&self.state.path(""), &[folder], |file| file.ends_with(".md"));
        let mut candidates = Vec::new();
        for value in
            catalog::read(&self.state, folder, &self.state.path(""), &found, Candidate::parse)
        {
            match value {
                Ok(candidate) => candidates.push(candidate),
                Err(problem) => problems.push(problem),
            }
        }
        for problem in &mut problems {
            problem.file = self.state.path(&problem.file).display().to_string();
        }
        candidates.sort_by_cached_key(|candidate| candidate.entry.id.clone());
        (candidates, problems)
    }
}

impl Listing {
    pub fn find(&self, typed: &str) -> Result<&Candidate> {
        let all: Vec<&Candidate> = self.candidates.iter().chain(&self.promoted).collect();
        let hint = "`kontext inbox` lists them all";
        lookup::one(&all, |it| &it.entry.id, typed, "inbox candidate", hint).copied()
    }

    /// Each named candidate once.
    pub(crate) fn find_all(&self, typed: &[impl AsRef<str>]) -> Result<Vec<Candidate>> {
        each_once(typed.iter().map(|id| self.find(id.as_ref())))
    }
}

fn each_once<'a>(found: impl Iterator<Item = Result<&'a Candidate>>) -> Result<Vec<Candidate>> {
    let (mut found, mut seen) = (found.collect::<Result<Vec<_>>>()?, HashSet::new());
    found.retain(|candidate| seen.insert(&candidate.entry.id));
    Ok(found.into_iter().cloned().collect())
}
