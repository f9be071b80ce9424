//! The settings in force: four TOML layers, merged once before any work.
//!
//! The team's layer arrives with a pull, so it can add masking but never weaken it.

mod adapter;
mod allowed;
mod inherited;
mod layer;
mod scripts;
mod secrets;
mod store;
mod trust;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

pub use adapter::{
    Adapter, BUILT_IN, Driver, EventKind, LLM_OP, Op, STORE_OP, Subscription, Visibility,
};
pub use allowed::{AllowedLlms, MCP_AGENT};
pub use inherited::Remembered;
use inherited::Restrictions;
use layer::Contents;
pub use layer::{ConfigScope, Layer, TEAM_FILE};
pub use secrets::{Pattern, Secrets};
pub use store::Store;
pub use trust::{TeamSettings, Trust};

use crate::git::Repo;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `init.llm`.
    pub llm: Option<String>,
    pub allowed_llms: AllowedLlms,
    /// What the versions of the team's file and a submodule's parent allow. Another worktree of the
    /// clone may not be bound by them.
    pub allowed_by_team: AllowedLlms,
    pub secrets: Secrets,
    /// `capture.redact = false`.
    pub captures_unmasked: bool,
    pub store: Store,
    pub adapters: BTreeMap<String, Adapter>,
    /// The team's adapters and `init.llm`, if it has any. They are among the above only if trusted.
    pub team: Option<TeamSettings>,
    /// The keys of the team's models whose trust has ended. No other model may take their place.
    lapsed_models: Vec<String>,
    /// Unknown tables and keys, each with its file. A typo there could leak, so nothing is sent.
    pub typos: Vec<String>,
    /// The unknown keys under `[store]`. No entry is placed, since it might land in the wrong folder.
    store_typos: Vec<String>,
    /// Why a committed version of the team's file cannot be read. No thread is admitted meanwhile.
    pub unreadable: Vec<String>,
    /// Settings that have no effect, and why.
    pub ignored: Vec<String>,
    /// Each name whose personal file binds the repository, its slug first.
    pub slugs: Vec<String>,
    /// Those of them that have a file.
    slugs_with_files: Vec<String>,
    /// What the team's file and the clone's file restrict, which binds a submodule too.
    inheritable: Restrictions,
}

impl Config {
    /// This only reads. [`Self::remember`] is what writes.
    pub fn load(repo: Option<&Repo>) -> Result<Self> {
        let (mut config, mut own) = (Self::default(), Restrictions::default());
        for layer in Layer::all(repo)? {
            if let Some(mut contents) = layer.read(repo)? {
                if let (ConfigScope::Team, Some(repo)) = (layer.scope, repo) {
                    config.allowed_by_team.narrow(&contents.llm.allow);
                    config.restrict_team(&mut contents, &layer);
                    config.check_trust(&mut contents, &layer, repo)?;
                }
                if matches!(layer.scope, ConfigScope::Team | ConfigScope::Clone) {
                    own.add(&Restrictions::of(&contents));
                }
                config.overlay(contents, &layer);
            }
        }
        if let Some(repo) = repo {
            config.lapsed_models = trust::lapsed_models(config.team.as_ref(), repo)?;
            config.inherit(repo, own)?;
        }
        Ok(config)
    }

    /// The defaults, with as much of `[store]` as can be read. A broken team's file counts as HEAD has it.
    pub fn with_store_only(repo: &Repo) -> Self {
        let committed = |layer: &Layer| {
            let text = repo.run(["cat-file", "blob", &format!("HEAD:{TEAM_FILE}")])?;
            layer::parse(&text, &layer.path).map(Some)
        };
        let mut config = Self::default();
        for layer in Layer::all(Some(repo)).unwrap_or_default() {
            let (read, is_team) = (layer.read(Some(repo)), layer.scope == ConfigScope::Team);
            let read = if is_team && read.is_err() { committed(&layer) } else { read };
            let Ok(Some(mut contents)) = read else { continue };
            if is_team {
                config.restrict_team(&mut contents, &layer);
            }
            config.store.overlay(contents.store);
        }
        config
    }

    pub fn has_personal_file(slug: &str) -> Result<bool> {
        Ok(!Layer::meant_for(slug)?.is_empty())
    }

    /// The adapter called `name`, declared or built in.
    pub fn adapter(&self, name: &str) -> Result<Adapter> {
        if let Some(declared) = self.adapters.get(name) {
            return Ok(declared.clone());
        }
        // Without the team's settings, a built-in model would send to its provider's own address.
        if self.lapsed_models.contains(&trust::adapter_key(name)) {
            self.ensure_no_lapsed_model()?;
        }
        if let Some(built_in) = Adapter::built_in(name) {
            return Ok(built_in);
        }
        if self.team.as_ref().is_some_and(|team| team.adapters.contains_key(name)) {
            bail!(
                "the adapter {name} comes from {TEAM_FILE}, which is not trusted as it stands\n\
                 hint: `kontext trust` shows and approves it"
            );
        }
        let known = self.adapters.keys().map(String::as_str).chain(BUILT_IN.map(|(name, _)| name));
        let near =
            known.filter(|known| strsim::levenshtein(known, name) <= 2 || known.ends_with(name));
        let guess = near.min_by_key(|known| strsim::levenshtein(known, name));
        let guess = guess.map(|guess| format!("did you mean {guess}? ")).unwrap_or_default();
        bail!("no adapter is called {name}\nhint: {guess}`kontext adapters list` shows them all")
    }

    pub fn ensure_no_lapsed_model(&self) -> Result<()> {
        ensure!(
            self.lapsed_models.is_empty(),
            "{TEAM_FILE} has changed since you trusted it, and no other model stands in for its own\n\
             hint: `kontext trust` approves it as it is now, and `kontext trust --revoke` does without it"
        );
        Ok(())
    }

    pub fn ensure_no_typos(&self) -> Result<()> {
        if !self.typos.is_empty() {
            bail!(
                "{}\nhint: correct or remove it; nothing is sent until then",
                self.typos.join("; ")
            );
        }
        Ok(())
    }

    /// Fails if a typo leaves in doubt where entries go, and whether the team gets them.
    pub fn ensure_store_is_known(&self) -> Result<()> {
        let typos = [&self.typos[..], &self.store_typos].concat();
        ensure!(
            typos.is_empty(),
            "{}\nhint: correct or remove it; no entry is added to the store until then",
            typos.join("; ")
        );
        Ok(())
    }

    /// Fails unless every rule that binds a thread could be read.
    pub fn ensure_whole(&self) -> Result<()> {
        if let Some(problem) = self.unreadable.first() {
            let cause = problem.lines().next().unwrap_or_default();
            bail!(
                "{cause}\nhint: commit a corrected file on that branch; no thread is read until then"
            );
        }
        self.ensure_no_typos()
    }

    fn restrict_team(&mut self, team: &mut Contents, layer: &Layer) {
        let mut ignore = |key| {
            self.ignored.push(format!(
                "{key} in {}: the team's file cannot weaken masking",
                layer.path.display()
            ))
        };
        if !std::mem::take(&mut team.secrets.allow).is_empty() {
            ignore("secrets.allow");
        }
        if team.capture.redact.take() == Some(false) {
            ignore("capture.redact");
        }
        // It would have kontext hide any folder from git.
        if team.store.private.take() == Some(true) {
            let file = layer.path.display();
            self.ignored.push(format!("store.private in {file}: only your own files can set it"));
        }
    }

    fn check_trust(&mut self, team: &mut Contents, layer: &Layer, repo: &Repo) -> Result<()> {
        if team.adapters.is_empty() && team.init.llm.is_none() {
            return Ok(());
        }
        let asked = TeamSettings::new(team.init.llm.clone(), team.adapters.clone(), repo)?;
        if asked.trust != Trust::Trusted {
            let why = match asked.trust {
                Trust::Changed => "they changed since you trusted them",
                _ => "they are not trusted yet",
            };
            self.ignored.push(format!(
                "adapters and init.llm in {}: {why}; `kontext trust` shows and approves them",
                layer.path.display()
            ));
            team.adapters.clear();
            team.init.llm = None;
            team.unknown.retain(|key| !key.starts_with("adapters."));
        }
        self.team = Some(asked);
        Ok(())
    }

    fn overlay(&mut self, stronger: Contents, layer: &Layer) {
        self.typos.extend(layer.typos_in(&stronger));
        self.store_typos.extend(layer.unknown_keys(&stronger, |key| key.starts_with("store.")));
        self.ignored.extend(layer.unknown_keys(&stronger, layer::cannot_restrict));
        self.llm = stronger.init.llm.or(self.llm.take());
        self.allowed_llms.narrow(&stronger.llm.allow);
        self.secrets.join(stronger.secrets, &layer.path);
        self.captures_unmasked =
            stronger.capture.redact.map_or(self.captures_unmasked, |redact| !redact);
        self.store.overlay(stronger.store);
        self.adapters.extend(stronger.adapters);
    }
}
