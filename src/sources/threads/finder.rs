//! Looks through this machine's threads once, on behalf of a project.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::discovery::{self, Inventory, Location};
use super::locators::{self, Root};
use super::ownership::{Ownership, Relation, Selection, Verdict};
use super::preview::{Preview, Until};
use super::{Access, Thread};
use crate::error;
use crate::privacy::switch;
use crate::project::Project;
use crate::sources::Agent;
use crate::sources::shell::paths::path_in_wsl;

/// Threads are examined this many at a time, which bounds what is held besides the result.
const CHUNK: usize = 1024;
/// A machine can hold thousands of threads from folders that are gone and were never ours. Judging
/// one takes reading it whole, so only this many of the newest are judged.
const MOST_UNKNOWN: usize = 100;

pub(super) struct Finder<'a> {
    pub project: &'a Project,
    pub access: Access,
    pub ownership: Ownership<'a>,
    pub roots: Vec<Arc<Root>>,
    pub inventory: Inventory,
    /// The threads that met an off switch, each with its [`Preview::opening`].
    closed: OnceLock<Vec<(u64, Arc<Location>)>>,
    problems: Mutex<Vec<String>>,
}

/// A thread that may be this repository's, of which only the folder is known yet.
struct Sighting<'l> {
    location: &'l Arc<Location>,
    dir: Option<PathBuf>,
    relation: Relation,
}

impl<'a> Finder<'a> {
    /// Finds the threads of one agent, or of all.
    pub fn new(project: &'a Project, agent: Option<Agent>, access: Access) -> Self {
        if let Some(repo) = &project.repo {
            project.config.remember(repo);
        }
        let mut roots = locators::roots();
        roots.retain(|root| agent.is_none_or(|agent| root.agent == agent));
        // Git lists the worktrees while the folders are walked.
        let (ownership, mut inventory) =
            rayon::join(|| Ownership::of(project.repo.as_ref()), || Inventory::of(&roots));
        let problems = Mutex::new(std::mem::take(&mut inventory.problems));
        Self { project, access, ownership, roots, inventory, closed: OnceLock::new(), problems }
    }

    /// Picks out this repository's threads, the newest first. One that cannot be read becomes a problem.
    pub fn select(&self, locations: &[&Arc<Location>]) -> Selection {
        let sightings = locations.par_iter().filter_map(|it| self.or_skip(self.sighting(it))?);
        let (mut unknown, known): (Vec<_>, Vec<_>) =
            sightings.partition(|sighting| sighting.relation == Relation::Unknown);
        unknown.par_sort_by_cached_key(|sighting| Reverse(sighting.location.modified().ok()));
        unknown.truncate(MOST_UNKNOWN);

        let (mut ours, mut doubtful) = (Vec::with_capacity(known.len()), Vec::new());
        let mut sightings = known.into_iter().chain(unknown).peekable();
        while sightings.peek().is_some() {
            let chunk: Vec<_> = sightings.by_ref().take(CHUNK).collect();
            let judged = chunk.into_par_iter().filter_map(|it| self.or_skip(self.judge(it))?);
            for (thread, verdict) in judged.collect::<Vec<_>>() {
                match verdict {
                    Verdict::Ours => ours.push(thread),
                    Verdict::Doubtful => doubtful.push(thread),
                    Verdict::Theirs => {}
                }
            }
        }
        let Selection { ours: confirmed, mut unconfirmed } =
            self.or_skip(self.ownership.confirm(self.project, doubtful)).unwrap_or_default();
        ours.extend(confirmed);
        sort_newest_first(&mut ours);
        sort_newest_first(&mut unconfirmed);
        Selection { ours, unconfirmed }
    }

    /// The thread, wherever it ran. It is `None` for a sub-agent's, and for a file that is no thread.
    pub fn thread(&self, location: &Arc<Location>) -> Result<Option<Thread>> {
        Ok(self.open(location, self.directory(location)?)?.map(|(thread, _)| thread))
    }

    pub fn directory(&self, location: &Location) -> Result<Option<PathBuf>> {
        let dir = location.root.locator.directory(location, &self.ownership.worktrees)?;
        Ok(dir.map(|dir| dir.to_str().and_then(path_in_wsl).map_or(dir, PathBuf::from)))
    }

    fn sighting<'l>(&self, location: &'l Arc<Location>) -> Result<Option<Sighting<'l>>> {
        if location.root.locator.is_out_of_reach(location, &self.ownership.worktrees) {
            return Ok(None);
        }
        let dir = self.directory(location)?;
        let relation = self.ownership.relation(dir.as_deref());
        Ok((relation != Relation::Unrelated).then_some(Sighting { location, dir, relation }))
    }

    fn judge(&self, sighting: Sighting) -> Result<Option<(Thread, Verdict)>> {
        let Sighting { location, dir, relation } = sighting;
        Ok(self.open(location, dir)?.map(|(thread, preview)| {
            let began = preview.began.or(thread.created).unwrap_or(Timestamp::MIN);
            (thread, self.ownership.verdict(relation, &preview.remotes, began))
        }))
    }

    fn open(
        &self,
        location: &Arc<Location>,
        dir: Option<PathBuf>,
    ) -> Result<Option<(Thread, Preview)>> {
        if self.access == Access::Restricted && !self.is_in_a_root(location) {
            return Ok(None);
        }
        let (locator, agent) = (&location.root.locator, location.agent());
        let Some(preview) =
            locator.preview(location, Until::FirstTurn)?.filter(|it| !it.is_subagent)
        else {
            return Ok(None);
        };
        let modified = location.modified()?;
        let mut source = locator.source(location.clone()).of_thread(agent, &location.id);
        let parent = location.clone();
        source.subagents =
            Some(Arc::new(move |family| parent.root.locator.subagents(&parent, family)));
        source.dir = dir;
        source.modified = Some(modified);
        source.forked_from = self.closed_ancestors(location, &preview);
        let thread = Thread {
            label: self.inventory.label(location),
            key: Some(super::key(agent, &location.id)),
            agent: Some(agent),
            id: Some(location.id.clone()),
            accounts: location.accounts(),
            workspace: None,
            modified,
            created: location.created(),
            size: preview.size,
            location: Some(location.clone()),
            source: Box::new(source),
        };
        Ok(Some((thread, preview)))
    }

    /// Most agents' forks do not name the thread whose turns they copied, so one of a closed thread
    /// is known only by beginning as that does.
    fn closed_ancestors(&self, fork: &Location, preview: &Preview) -> Vec<String> {
        let opening =
            |it: &Location| it.root.locator.preview(it, Until::FirstPrompt).ok()??.opening;
        let closed = self.closed.get_or_init(|| {
            let marks = switch::Marks::load(self.project.repo.as_ref());
            let marked = self.inventory.threads.iter().filter(|it| marks.has(&it.id));
            marked.filter_map(|it| Some((opening(it)?, it.clone()))).collect()
        });
        let own = LazyCell::new(|| preview.opening.or_else(|| opening(fork)));
        let relatives = closed.iter().filter(|(it, _)| Some(*it) == *own);
        let older = relatives.filter(|(_, relative)| relative.created() <= fork.created());
        older.map(|(_, ancestor)| ancestor.id.clone()).collect()
    }

    /// Whether its files are still in an agent's folder once symlinks are resolved.
    fn is_in_a_root(&self, location: &Location) -> bool {
        let is_held = |file: &PathBuf| discovery::at_path(&self.roots, file).is_some();
        location.row.is_some() || location.files.iter().all(is_held)
    }

    /// Turns a failure into a problem, so that the search goes on.
    pub fn or_skip<T>(&self, result: Result<T>) -> Option<T> {
        let note = |problem| {
            let mut problems = self.problems.lock().unwrap_or_else(PoisonError::into_inner);
            problems.push(error::describe(&problem));
        };
        result.map_err(note).ok()
    }

    /// Lists what could not be read so far, each once.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.problems.lock().unwrap_or_else(PoisonError::into_inner).clone();
        problems.sort();
        problems.dedup();
        problems
    }
}

pub(super) fn sort_newest_first(threads: &mut [Thread]) {
    threads.sort_unstable_by(|a, b| b.modified.cmp(&a.modified).then_with(|| a.key.cmp(&b.key)));
}
