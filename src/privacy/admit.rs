//! The one door in. It answers whether a thread may be read, under whose masking rules, and by which
//! models.
//!
//! A thread obeys every repository that it touched, from its first turn. So the answer needs the
//! thread's whole [`Footprint`], and no turn is masked, shown or sent before it is given.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::mask::Masker;
use super::outbound::Outbound;
use super::places::Places;
use super::switch::{self, OffPeriod, SwitchFile};
use crate::config::{AllowedLlms, Config, MCP_AGENT, Remembered, Secrets};
use crate::digest::name_for;
use crate::git::{self, Remote, Repo};
use crate::state::files::real_path_by;

/// Most threads of a repository share one admission, and each costs two automata.
const ADMISSIONS_KEPT: usize = 16;

/// Everywhere that a thread has been. Nothing here is masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Footprint {
    /// Its own session id, and those of the threads whose turns it copied.
    pub ids: BTreeSet<String>,
    /// The folders that it ran in, in order.
    pub folders: Vec<String>,
    /// The other folders that it edited in or changed to, and the one that a given file lies in.
    pub touched: BTreeSet<String>,
    /// The URLs that its records give for its repository.
    pub remotes: BTreeSet<String>,
    /// The home folders in its actions, if it does not say where it ran.
    pub homes: BTreeSet<String>,
    /// When its file last changed.
    pub last_active: Option<Timestamp>,
    /// The start and the end of each stretch of time in which it had turns.
    pub sittings: Vec<(Timestamp, Timestamp)>,
}

/// The permission to read one thread.
pub struct Admission {
    /// The caller's settings, tightened by those of every repository that the thread touched.
    pub config: Config,
    pub masker: Arc<Masker>,
    /// The only way to turn the thread's text into turns.
    pub outbound: Outbound,
    /// The part of `llm.allow` that a candidate takes with it, since whoever reads the inbox may not
    /// be bound by it.
    pub allowed_for_findings: AllowedLlms,
    places: Places,
    owners: Vec<Arc<Owner>>,
}

#[derive(Debug, thiserror::Error)]
#[error("it was in a folder or a session where kontext is switched off, so it stays closed")]
pub struct Closed;

#[derive(Debug, thiserror::Error)]
#[error(
    "llm.allow keeps it from agents\nhint: the user can add \"{MCP_AGENT}\" to that list, or run `kontext distill`"
)]
pub struct Withheld;

/// Admits threads for one command. It remembers what it learns, since they share their folders.
#[derive(Clone)]
pub struct Gate {
    repo: Option<Repo>,
    config: Config,
    masker: Arc<Masker>,
    learned: Arc<Mutex<Learned>>,
    is_for_agent: bool,
}

/// What the gate has found out so far.
#[derive(Default)]
struct Learned {
    folders: HashMap<String, Arc<Folder>>,
    ancestors: HashMap<OsString, Arc<Ancestor>>,
    worktrees: HashMap<PathBuf, Arc<Owner>>,
    slugs: HashMap<String, Arc<Owner>>,
    admissions: Vec<Arc<Admission>>,
}

/// What is known of one folder on the way up. Hundreds of folders share the same few.
struct Ancestor {
    /// Its path with the symlinks resolved, if it exists.
    real: Option<PathBuf>,
    is_top: bool,
    switch: Option<SwitchFile>,
    off_periods: Vec<OffPeriod>,
    remembered: Vec<Remembered>,
}

#[derive(Default)]
struct Folder {
    switch: Option<SwitchFile>,
    /// When it or a folder above it was switched off.
    off_periods: Vec<OffPeriod>,
    /// The worktree that holds it now.
    repo: Option<Repo>,
    owners: Vec<Arc<Owner>>,
}

/// A repository whose rules bind a thread. It need not be on this machine any more.
struct Owner {
    repo: Option<Repo>,
    config: Config,
    remotes: Vec<Remote>,
}

impl Footprint {
    fn was_active_in(&self, period: &OffPeriod) -> bool {
        let last_active = self.last_active.map(|time| (time, time));
        self.sittings.iter().copied().chain(last_active).any(|times| period.overlaps(times))
    }
}

impl Admission {
    /// Stands for what is hidden. Text that was masked under another fingerprint is out of date.
    pub fn fingerprint(&self) -> String {
        let Secrets { redact, names, allow } = &self.config.secrets;
        let [redact, allow] = [redact, allow]
            .map(|patterns| patterns.iter().map(|pattern| &pattern.text).collect::<Vec<_>>());
        let Places { remotes, other_remotes, .. } = &self.places;
        name_for(format!("{:?}", (redact, names, allow, remotes, other_remotes)))
    }
}

impl Gate {
    /// `masker` is that of `config`, which holds the rules of `repo`.
    pub fn new(repo: Option<Repo>, config: Config, masker: Arc<Masker>) -> Self {
        Self { repo, config, masker, learned: Arc::default(), is_for_agent: false }
    }

    /// The same gate for text that goes to the calling agent, whose model `llm.allow` must then name.
    pub fn for_agent(self) -> Self {
        Self { is_for_agent: true, ..self }
    }

    /// Fails with [`Closed`] or [`Withheld`], or when the rules of a repository cannot be read.
    pub fn admit(&self, footprint: &Footprint) -> Result<Arc<Admission>> {
        let learned = &mut *self.learned.lock().unwrap_or_else(PoisonError::into_inner);
        let mut places = Places::of(self.repo.as_ref())?;
        let (mut owners, mut switch, mut was_off) = (Vec::new(), None, false);
        for (index, dir) in footprint.folders.iter().chain(&footprint.touched).enumerate() {
            let folder = self.folder(dir, learned)?;
            if index < footprint.folders.len() {
                places.enter(Path::new(dir), folder.repo.as_ref(), index == 0)?;
            }
            switch = switch.or_else(|| folder.switch.clone());
            was_off |= folder.off_periods.iter().any(|period| footprint.was_active_in(period));
            add_owners(&mut owners, &folder.owners);
        }
        self.ensure_open(footprint, switch, &owners)?;
        if was_off {
            // Its forks are closed by the mark. The thread is refused now in any case.
            footprint.ids.iter().for_each(|id| _ = switch::close(id));
            bail!(Closed);
        }

        for remote in footprint.remotes.iter().filter_map(|url| Remote::parse(url)) {
            add_owners(&mut owners, self.by_slug(&remote.name, learned)?.as_slice());
            places.add_remotes(&[remote]);
        }
        for owner in &owners {
            places.add_remotes(&owner.remotes);
        }
        places.add_homes(&footprint.homes);
        let admission = self.admission(owners, places, learned)?;
        if self.is_for_agent && !admission.config.allowed_llms.allows(MCP_AGENT) {
            bail!(Withheld);
        }
        Ok(admission)
    }

    fn ensure_open(
        &self,
        footprint: &Footprint,
        switch: Option<SwitchFile>,
        owners: &[Arc<Owner>],
    ) -> Result<()> {
        if let Some(switch) = switch {
            for id in &footprint.ids {
                // The thread is refused now in any case.
                let _ = switch.close(id, footprint.last_active);
            }
            bail!(Closed);
        }
        let clones = || owners.iter().flat_map(|owner| &owner.repo).chain(&self.repo);
        if footprint.ids.iter().any(|id| switch::is_closed(id, clones())) {
            bail!(Closed);
        }
        Ok(())
    }

    fn admission(
        &self,
        owners: Vec<Arc<Owner>>,
        places: Places,
        learned: &mut Learned,
    ) -> Result<Arc<Admission>> {
        let is_same = |earlier: &&Arc<Admission>| {
            let theirs = earlier.owners.iter().map(Arc::as_ptr);
            earlier.places == places && theirs.eq(owners.iter().map(Arc::as_ptr))
        };
        if let Some(earlier) = learned.admissions.iter().find(is_same) {
            return Ok(earlier.clone());
        }
        let mut config = self.config.clone();
        let mut allowed_for_findings = config.allowed_by_team.clone();
        let here = self.repo.as_ref().map(|repo| &repo.root);
        for owner in &owners {
            config.tighten(&owner.config);
            if owner.repo.as_ref().is_none_or(|repo| Some(&repo.root) != here) {
                allowed_for_findings.narrow(&owner.config.allowed_llms);
            }
        }
        config.ensure_whole()?;
        let twin =
            learned.admissions.iter().find(|earlier| earlier.config.secrets == config.secrets);
        let masker = match twin {
            Some(twin) => twin.masker.clone(),
            None if config.secrets == self.config.secrets => self.masker.clone(),
            None => Arc::new(Masker::new(&config.secrets)?),
        };
        let outbound = Outbound::to_outsider(masker.clone(), &places)?;
        let admission =
            Arc::new(Admission { config, masker, outbound, allowed_for_findings, places, owners });
        learned.admissions.insert(0, admission.clone());
        learned.admissions.truncate(ADMISSIONS_KEPT);
        Ok(admission)
    }

    fn folder(&self, dir: &str, learned: &mut Learned) -> Result<Arc<Folder>> {
        if let Some(folder) = learned.folders.get(dir) {
            return Ok(folder.clone());
        }
        let folder = Arc::new(self.examine(Path::new(dir), learned)?);
        learned.folders.insert(dir.to_owned(), folder.clone());
        Ok(folder)
    }

    fn examine(&self, dir: &Path, learned: &mut Learned) -> Result<Folder> {
        // A path from Windows is no path here, and must not be taken for a relative one.
        if !dir.is_absolute() {
            return Ok(Folder::default());
        }
        let real = real_path_by(dir, |folder| learned.ancestor(folder).real.clone());
        let top = real.ancestors().find(|folder| learned.ancestor(folder).is_top);
        let holder = top.map(|top| self.worktree(top, learned)).transpose()?;
        let mut owners = Vec::from_iter(holder.clone());
        // Any folder on the way may once have been a worktree, of this project or of another.
        for folder in real.ancestors() {
            let is_top = Some(folder) == top;
            let ancestor = learned.ancestor(folder);
            for earlier in &ancestor.remembered {
                let slugs = holder.iter().flat_map(|holder| &holder.config.slugs);
                if !(is_top && slugs.take(1).eq(earlier.slugs.first())) {
                    owners.extend(self.remembered(earlier, learned)?);
                }
            }
            if is_top {
                break;
            }
            if let Some(name) = folder.file_name().filter(|_| ancestor.real.is_none()) {
                owners.extend(self.by_slug(&name.to_string_lossy(), learned)?);
            }
        }
        let above = real.ancestors().chain(dir.ancestors());
        let above: Vec<_> = above.map(|folder| learned.ancestor(folder)).collect();
        let switch = above.iter().find_map(|ancestor| ancestor.switch.clone());
        let off_periods = above.iter().flat_map(|it| it.off_periods.clone()).collect();
        Ok(Folder {
            switch,
            off_periods,
            repo: holder.and_then(|holder| holder.repo.clone()),
            owners,
        })
    }

    fn worktree(&self, top: &Path, learned: &mut Learned) -> Result<Arc<Owner>> {
        if let Some(owner) = learned.worktrees.get(top) {
            return Ok(owner.clone());
        }
        let (repo, config) = if self.repo.as_ref().is_some_and(|here| here.root == top) {
            (self.repo.clone(), self.config.clone())
        } else {
            let repo = Repo::discover(top)?;
            let config = Config::load(repo.as_ref())?;
            (repo, config)
        };
        if let Some(repo) = &repo {
            config.remember(repo);
        }
        let remotes = repo.as_ref().map(Repo::remotes).transpose()?.unwrap_or_default();
        let owner = Arc::new(Owner { repo, config, remotes });
        learned.worktrees.insert(top.to_owned(), owner.clone());
        Ok(owner)
    }

    /// The rules that a worktree had, and those that its clone has now if that is still there.
    fn remembered(&self, earlier: &Remembered, learned: &mut Learned) -> Result<Vec<Arc<Owner>>> {
        let then =
            Owner { repo: None, config: earlier.config()?, remotes: earlier.remotes.clone() };
        let mut owners = vec![Arc::new(then)];
        if let Some(main) = earlier.clone.parent().filter(|_| earlier.clone.is_dir()) {
            owners.push(self.worktree(main, learned)?);
        }
        Ok(owners)
    }

    /// The personal file of a repository that is known only by name, unless it is obeyed already.
    fn by_slug(&self, slug: &str, learned: &mut Learned) -> Result<Option<Arc<Owner>>> {
        if self.config.slugs.iter().any(|own| own == slug) || !Config::has_personal_file(slug)? {
            return Ok(None);
        }
        if !learned.slugs.contains_key(slug) {
            let config = Config::of_slugs(vec![slug.to_owned()])?;
            let owner = Owner { repo: None, config, remotes: Vec::new() };
            learned.slugs.insert(slug.to_owned(), Arc::new(owner));
        }
        Ok(learned.slugs.get(slug).cloned())
    }
}

impl Learned {
    fn ancestor(&mut self, folder: &Path) -> Arc<Ancestor> {
        if let Some(ancestor) = self.ancestors.get(folder.as_os_str()) {
            return ancestor.clone();
        }
        let exists = folder.exists();
        let switch = if exists { SwitchFile::at(folder) } else { None };
        let ancestor = Arc::new(Ancestor {
            real: if exists { folder.canonicalize().ok() } else { None },
            is_top: exists && git::is_top(folder),
            off_periods: OffPeriod::record(folder, switch.as_ref()),
            switch,
            remembered: Remembered::at(folder),
        });
        self.ancestors.insert(folder.into(), ancestor.clone());
        ancestor
    }
}

fn add_owners(owners: &mut Vec<Arc<Owner>>, more: &[Arc<Owner>]) {
    for owner in more {
        if !owners.iter().any(|known| Arc::ptr_eq(known, owner)) {
            owners.push(owner.clone());
        }
    }
}
