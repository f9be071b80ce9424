//! The team's adapters and `init.llm` run commands and choose where transcripts go, so they count
//! only while they are exactly what the user approved.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::adapter::{Adapter, declaration};
use crate::digest::{sha256, sha256_of_file};
use crate::git::Repo;
use crate::platform;
use crate::state::{State, files};

const RECORD: &str = "trusted";
const SCRIPT_EXTENSIONS: &[&str] = &[
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "lua", "go",
    "jar",
];

/// What the team's file asks to be trusted with.
#[derive(Clone, Debug)]
pub struct TeamSettings {
    pub llm: Option<String>,
    pub adapters: BTreeMap<String, Adapter>,
    /// The repository's scripts that its commands name, with their hashes: a pull can change those too.
    pub scripts: BTreeMap<String, String>,
    pub trust: Trust,
    hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    Trusted,
    Untrusted,
    /// Something else was trusted.
    Changed,
}

impl TeamSettings {
    pub(super) fn new(
        llm: Option<String>,
        adapters: BTreeMap<String, Adapter>,
        repo: &Repo,
    ) -> Result<Self> {
        let scripts = adapters.values().flat_map(|adapter| scripts(adapter, &repo.root)).collect();
        let hash = sha256(serde_json::to_vec(&(&llm, &adapters, &scripts))?);
        let trust = match files::read_text_if_present(&State::of(repo).path(RECORD))? {
            Some(recorded) if recorded.trim() == hash => Trust::Trusted,
            Some(_) => Trust::Changed,
            None => Trust::Untrusted,
        };
        Ok(Self { llm, adapters, scripts, trust, hash })
    }

    /// Everything that the hash covers, with no comment or layout to hide behind.
    pub fn to_toml(&self) -> Result<String> {
        let llm =
            self.llm.as_deref().map(|llm| format!("[init]\nllm = {}\n\n", toml::Value::from(llm)));
        let adapters =
            (!self.adapters.is_empty()).then(|| declaration(&self.adapters)).transpose()?;
        Ok(llm.into_iter().chain(adapters).collect())
    }

    pub fn approve(&self, state: &State) -> Result<()> {
        files::replace(&state.file(RECORD)?, &self.hash)
    }

    /// Whether there was any trust to take back.
    pub fn revoke(state: &State) -> Result<bool> {
        files::remove_if_present(&state.path(RECORD)).context("cannot take the trust back")
    }
}

/// Each word of `adapter`'s commands that names code in the repository, with that file's hash.
/// Other files are left out, since the command may be writing to them.
fn scripts(adapter: &Adapter, root: &Path) -> Vec<(String, String)> {
    let arguments = adapter.ops.values().flat_map(|op| &op.command).chain(&adapter.program);
    // An argument may itself be a line for a shell.
    let words = arguments
        .flat_map(|argument| argument.split([' ', '\n', ';', '\'', '"']).chain([&**argument]));
    let hashed = |word: &str| {
        let file = root
            .join(word)
            .canonicalize()
            .ok()
            .filter(|file| file.starts_with(root) && file.is_file())?;
        let extension = Path::new(word).extension().and_then(|extension| extension.to_str());
        let is_code = platform::is_executable(&file) || SCRIPT_EXTENSIONS.contains(&extension?);
        is_code.then(|| (word.to_owned(), sha256_of_file(&file).unwrap_or_default()))
    };
    words.filter_map(hashed).collect()
}
