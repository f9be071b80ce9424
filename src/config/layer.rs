//! The configuration files: where they are, and what one of them says.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use etcetera::BaseStrategy;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::adapter::declaration;
use super::secrets::SecretsTable;
use super::{Adapter, AllowedLlms, Store};
use crate::git::Repo;
use crate::state::{State, files};

pub const TEAM_FILE: &str = ".ai/kontext.toml";

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ConfigScope {
    /// Committed, so anyone who can push can change it
    Team,
    /// Yours, for every repository
    User,
    /// Yours, for every clone of this repository
    Repository,
    /// Yours, for this clone
    Clone,
}

#[derive(Clone, Debug, Serialize)]
pub struct Layer {
    pub scope: ConfigScope,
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
    #[serde(default)]
    pub allow: AllowedLlms,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Capture {
    pub redact: Option<bool>,
}

impl Layer {
    /// Every place where a file would count, weakest first.
    pub fn all(repo: Option<&Repo>) -> Result<Vec<Self>> {
        let mut layers =
            vec![Self { scope: ConfigScope::User, path: personal()?.join("config.toml") }];
        if let Some(repo) = repo {
            // The slug comes from git's settings, and a failure to list them must not pass for none.
            repo.listed_settings()?;
            layers.insert(0, Self { scope: ConfigScope::Team, path: repo.root.join(TEAM_FILE) });
            layers.push(Self::of_slug(&repo.slug())?);
            layers.push(Self {
                scope: ConfigScope::Clone,
                path: State::of(repo).path("config.toml"),
            });
        }
        Ok(layers)
    }

    fn of_slug(slug: &str) -> Result<Self> {
        Ok(Self {
            scope: ConfigScope::Repository,
            path: personal()?.join(format!("repos/{slug}.toml")),
        })
    }

    /// Every personal file that may be meant for `slug`. Hosts ignore the letter case of a name, and
    /// a URL spells a space as `%20`.
    pub(super) fn meant_for(slug: &str) -> Result<Vec<Self>> {
        let plain = |name: &str| percent_decode_str(name).decode_utf8_lossy().to_lowercase();
        let folder = personal()?.join("repos");
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let (wanted, mut layers) = (plain(&format!("{slug}.toml")), Vec::new());
        for file in
            folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?
        {
            let file = file?;
            if plain(&file.file_name().to_string_lossy()) == wanted {
                layers.push(Self { scope: ConfigScope::Repository, path: file.path() });
            }
        }
        layers.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(layers)
    }

    /// The unknown keys that may be a misspelt restriction.
    pub(super) fn typos_in(&self, contents: &Contents) -> Vec<String> {
        self.unknown_keys(contents, |key| !cannot_restrict(key))
    }

    pub(super) fn unknown_keys(&self, contents: &Contents, among: fn(&str) -> bool) -> Vec<String> {
        let keys = contents.unknown.iter().filter(|key| among(key));
        keys.map(|key| format!("unknown setting `{key}` in {}", self.path.display())).collect()
    }

    pub(super) fn read(&self, repo: Option<&Repo>) -> Result<Option<Contents>> {
        // The team's file may be a committed link, to a device or to a file that is not the team's.
        if let (ConfigScope::Team, Some(repo), Ok(real)) =
            (self.scope, repo, self.path.canonicalize())
        {
            ensure!(
                real.starts_with(&repo.root)
                    && !real.starts_with(&repo.common_dir)
                    && real.is_file(),
                "{} does not lead to a file in this repository\nhint: make it an ordinary file",
                self.path.display()
            );
        }
        files::read_text_if_present(&self.path)?.map(|text| parse(&text, &self.path)).transpose()
    }

    /// Adds an adapter at the end of the file, and with `is_default` names it in `init.llm`.
    pub fn declare(&self, name: &str, adapter: &Adapter, is_default: bool) -> Result<()> {
        ensure!(
            self.scope != ConfigScope::Team || !self.path.parent().is_some_and(Path::is_symlink),
            "{TEAM_FILE} is behind a symbolic link\nhint: make its folder an ordinary one"
        );
        // A file in someone's dotfiles is often a link, and stays one.
        let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let _lock =
            lock_folder_of(&real).with_context(|| format!("cannot write {}", real.display()))?;
        let old = files::read_text_if_present(&real)?.unwrap_or_default();
        let mut text = old.replace("\r\n", "\n");
        let new = declaration(&[(name.to_owned(), adapter.clone())].into())?;
        match parse(&text, &self.path)?.adapters.remove_entry(name) {
            None if text.trim().is_empty() => text = new.clone(),
            None => text = format!("{}\n\n{new}", text.trim_end()),
            Some(declared) => ensure!(
                declaration(&[declared].into())? == new,
                "{} declares {name} already\nhint: change it there",
                self.path.display()
            ),
        }
        let mut document: toml_edit::DocumentMut = text.parse().map_err(|_| {
            anyhow!(
                "cannot add to the adapters in {}\nhint: write each as an [adapters.NAME] table",
                self.path.display()
            )
        })?;
        if is_default {
            let init = document.entry("init").or_insert(toml_edit::table());
            ensure!(
                init.is_table_like(),
                "`init` in {} is not a table\nhint: write it as [init]",
                self.path.display()
            );
            init["llm"] = toml_edit::value(name);
        }
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        files::replace(&real, document.to_string().replace('\n', line_end))
    }
}

/// No setting in these tables holds back what is sent.
pub(super) fn cannot_restrict(key: &str) -> bool {
    key.starts_with("capture.") || key.starts_with("store.")
}

fn personal() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.config_dir().join("kontext"))
}

/// The file itself cannot hold a lock, since writing replaces it.
fn lock_folder_of(file: &Path) -> io::Result<File> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    crate::platform::lock_folder(folder)
}

pub(super) fn parse(text: &str, path: &Path) -> Result<Contents> {
    let mut unknown = Vec::new();
    let parsed = toml::Deserializer::parse(text)
        .and_then(|toml| serde_ignored::deserialize(toml, |key| unknown.push(key.to_string())));
    let contents: Contents = parsed.map_err(|error| {
        // The line is named and not quoted: it may hold the very names that are to be masked.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let why = without_value(error.message());
        let hint = if why.contains("escape") {
            "put a pattern in single quotes, where a backslash is just a backslash"
        } else {
            "correct that line and try again"
        };
        anyhow!("{}, line {line}: {why}\nhint: {hint}", path.display())
    })?;
    let named = |(name, adapter): (String, Adapter)| (name.clone(), adapter.named(&name));
    let adapters = contents.adapters.into_iter().map(named).collect();
    Ok(Contents { unknown, adapters, ..contents })
}

/// Serde's message for a misplaced string quotes it.
fn without_value(message: &str) -> String {
    match (message.split_once(" string \""), message.rsplit_once("\", expected")) {
        (Some((start, _)), Some((_, end))) => format!("{start} a string, expected{end}"),
        _ => message.to_owned(),
    }
}
