//! The settings in force: four TOML layers, merged once before any work.
//!
//! The team's layer arrives with a pull, so it can add masking but never weaken it.

mod adapter;
mod layer;
mod secrets;
mod store;

use std::collections::BTreeMap;

use anyhow::{Result, bail};

pub use adapter::Adapter;
use layer::Contents;
pub use layer::{Layer, Scope, TEAM_FILE};
pub use secrets::{Pattern, Secrets};
pub use store::Store;

use crate::git::Repo;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub layers: Vec<Layer>,
    /// `init.llm`.
    pub llm: Option<String>,
    /// `llm.allow`; `None` allows every adapter.
    pub allowed_llms: Option<Vec<String>>,
    pub secrets: Secrets,
    /// `capture.redact = false`.
    pub captures_unmasked: bool,
    pub store: Store,
    pub adapters: BTreeMap<String, Adapter>,
    /// Unknown tables and keys, each with its file. A typo there could leak, so nothing is sent.
    pub typos: Vec<String>,
    /// Settings that have no effect, and why.
    pub ignored: Vec<String>,
}

impl Config {
    pub fn load(repo: Option<&Repo>) -> Result<Self> {
        let mut config = Self::default();
        for layer in Layer::all(repo)? {
            if let Some(mut contents) = layer.read()? {
                if layer.scope == Scope::Team {
                    config.restrict_team(&mut contents, &layer);
                }
                config.overlay(contents, &layer);
            }
            config.layers.push(layer);
        }
        Ok(config)
    }

    /// Also obeys the masking and `llm.allow` of another repository, where a thread ran.
    pub fn tighten(&mut self, other: Self) {
        self.secrets.redact.extend(other.secrets.redact);
        self.secrets.names.extend(other.secrets.names);
        self.secrets
            .allow
            .retain(|ours| other.secrets.allow.iter().any(|theirs| theirs.text == ours.text));
        self.narrow_llms(other.allowed_llms);
        self.typos.extend(other.typos);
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
        team.adapters.clear();
        team.init.llm = None;
    }

    fn overlay(&mut self, stronger: Contents, layer: &Layer) {
        self.llm = stronger.init.llm.or(self.llm.take());
        self.narrow_llms(stronger.llm.allow);
        self.secrets.join(stronger.secrets, &layer.path);
        self.captures_unmasked =
            stronger.capture.redact.map_or(self.captures_unmasked, |redact| !redact);
        self.store.overlay(stronger.store);
        self.adapters.extend(stronger.adapters);
        for key in stronger.unknown {
            let is_harmless = key.starts_with("capture.") || key.starts_with("store.");
            let list = if is_harmless { &mut self.ignored } else { &mut self.typos };
            list.push(format!("unknown setting `{key}` in {}", layer.path.display()));
        }
    }

    fn narrow_llms(&mut self, allowed: Option<Vec<String>>) {
        if let Some(allowed) = allowed {
            self.allowed_llms
                .get_or_insert_with(|| allowed.clone())
                .retain(|name| allowed.contains(name));
        }
    }
}
