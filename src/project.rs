//! Where a command runs: its directory, repository and settings, resolved once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use crate::config::Config;
use crate::git::Repo;
use crate::privacy::admit::{Admission, Gate};
use crate::privacy::mask::Masker;
use crate::privacy::outbound::{Outbound, Outsider, OwnAgent};
use crate::privacy::places::Places;
use crate::state::State;

#[derive(Clone)]
pub struct Project {
    pub dir: PathBuf,
    pub repo: Option<Repo>,
    pub config: Config,
    masker: OnceLock<Arc<Masker>>,
}

impl Project {
    pub fn here() -> Result<Self> {
        Self::open(Path::new("."))
    }

    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))?;
        let repo = Repo::discover(&dir)?;
        Self::load(dir, repo)
    }

    /// Reads the settings, and has the repository's rules remembered for when its folder is gone.
    pub fn load(dir: PathBuf, repo: Option<Repo>) -> Result<Self> {
        let config = Config::load(repo.as_ref())?;
        if let Some(repo) = repo.as_ref().filter(|_| config.has_own_rules()) {
            config.remember(repo);
        }
        Ok(Self::new(dir, repo, config))
    }

    pub fn new(dir: PathBuf, repo: Option<Repo>, config: Config) -> Self {
        Self { dir, repo, config, masker: OnceLock::new() }
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().with_context(|| {
            format!("{} is not in a git repository\nhint: run kontext inside one, or name one with -C DIR", self.dir.display())
        })
    }

    pub fn state(&self) -> Result<State> {
        self.repo().map(State::of)
    }

    /// The door in, for every thread that this command reads.
    pub fn gate(&self) -> Result<Gate> {
        Ok(Gate::new(self.repo.clone(), self.config.clone(), self.masker()?))
    }

    /// The same project for what an agent writes in a thread, which obeys that thread's masking.
    pub fn masking_as(&self, admission: &Admission) -> Self {
        let mut project = Self { masker: admission.masker.clone().into(), ..self.clone() };
        project.config.secrets.clone_from(&admission.config.secrets);
        project
    }

    /// The door out to a subscriber or a model. A thread's text leaves by its own admission.
    pub fn to_outsider(&self) -> Result<Outbound<Outsider>> {
        Outbound::to_outsider(self.masker()?, &Places::of(self.repo.as_ref())?)
    }

    /// The door out to the agent that works in this repository.
    pub fn to_own_agent(&self) -> Result<Outbound<OwnAgent>> {
        Ok(Outbound::to_own_agent(self.masker()?))
    }

    /// For text that stays on this machine. It fails on a bad pattern or an unknown setting, so that
    /// nothing is half-masked.
    pub fn masker(&self) -> Result<Arc<Masker>> {
        if let Some(masker) = self.masker.get() {
            return Ok(masker.clone());
        }
        self.config.ensure_no_typos()?;
        let masker = Arc::new(Masker::new(&self.config.secrets)?);
        Ok(self.masker.get_or_init(|| masker).clone())
    }
}
