//! `[secrets]`: what the user wants masked beyond the built-in rules, and what not.

use std::path::{Path, PathBuf};

use serde::Deserialize;

/// The table as one file has it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct SecretsTable {
    pub redact: Vec<String>,
    pub names: Vec<String>,
    pub allow: Vec<String>,
}

/// All layers, joined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Secrets {
    pub redact: Vec<Pattern>,
    pub names: Vec<String>,
    pub allow: Vec<Pattern>,
}

/// A regular expression, and the file to name if it does not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub text: String,
    pub file: PathBuf,
}

impl Secrets {
    pub(super) fn join(&mut self, table: SecretsTable, file: &Path) {
        let pattern = |text| Pattern { text, file: file.to_owned() };
        self.redact.extend(table.redact.into_iter().map(pattern));
        self.names.extend(table.names);
        self.allow.extend(table.allow.into_iter().map(pattern));
    }
}
