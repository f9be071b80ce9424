//! The configuration files: where they are, and what one of them says.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::secrets::SecretsTable;
use super::{Adapter, Store};
use crate::git::Repo;
use crate::state::{State, files};

pub const TEAM_FILE: &str = ".ai/kontext.toml";

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Committed, so anyone who can push can change it.
    Team,
    User,
    Repository,
    Clone,
}

#[derive(Clone, Debug, Serialize)]
pub struct Layer {
    pub scope: Scope,
    pub path: PathBuf,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Contents {
    pub init: Init,
    pub llm: Llm,
    pub secrets: SecretsTable,
    pub capture: Capture,
    pub store: Store,
    pub adapters: BTreeMap<String, Adapter>,
    /// Dotted names that mean nothing to kontext.
    #[serde(skip)]
    pub unknown: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Init {
    pub llm: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Llm {
    pub allow: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Capture {
    pub redact: Option<bool>,
}

impl Layer {
    /// Every place where a file would count, weakest first.
    pub(super) fn all(repo: Option<&Repo>) -> Result<Vec<Self>> {
        let personal = etcetera::choose_base_strategy()?.config_dir().join("kontext");
        let places = [
            (Scope::Team, repo.map(|repo| repo.root.join(TEAM_FILE))),
            (Scope::User, Some(personal.join("config.toml"))),
            (
                Scope::Repository,
                repo.map(|repo| personal.join(format!("repos/{}.toml", repo.slug()))),
            ),
            (Scope::Clone, repo.map(|repo| State::of(repo).path("config.toml"))),
        ];
        Ok(places
            .into_iter()
            .filter_map(|(scope, path)| Some(Self { scope, path: path? }))
            .collect())
    }

    pub(super) fn read(&self) -> Result<Option<Contents>> {
        files::read_text_if_present(&self.path)?.map(|text| parse(&text, &self.path)).transpose()
    }
}

fn parse(text: &str, path: &Path) -> Result<Contents> {
    let mut unknown = Vec::new();
    let parsed = toml::Deserializer::parse(text)
        .and_then(|toml| serde_ignored::deserialize(toml, |key| unknown.push(key.to_string())));
    let contents: Contents = parsed.map_err(|error| {
        // The line is named and not quoted: it may hold the very names that are to be masked.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        anyhow!(
            "{}, line {line}: {}\nhint: correct that line and try again",
            path.display(),
            error.message()
        )
    })?;
    let named = |(name, adapter): (String, Adapter)| (name.clone(), adapter.named(&name));
    let adapters = contents.adapters.into_iter().map(named).collect();
    Ok(Contents { unknown, adapters, ..contents })
}
