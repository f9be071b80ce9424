//! Tools that read recorded knowledge.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Reply, Tool, word};
use crate::commit::{self, LogQuery};
use crate::knowledge::paths::in_repository;
use crate::mcp::reply::MAX_BYTES;
use crate::recall::{DEFAULT_BUDGET, Query, Recall, SearchScope};
use crate::wording::BYTES_PER_TOKEN;

const LOG_LENGTH: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Brief {
    /// The files or folders that you will touch
    #[serde(default)]
    paths: Vec<String>,
    /// 1500 unless given
    token_budget: Option<usize>,
}

impl Tool for Brief {
    const NAME: &str = "ctx_brief";
    const ABOUT: &str = "The team's decisions, conventions and pitfalls, those that govern the given \
                         paths first. Call it before you change code.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        let budget = self.token_budget.unwrap_or(DEFAULT_BUDGET).min(MAX_BYTES / BYTES_PER_TOKEN);
        Recall::for_model(&call.project)?.brief(&self.paths, budget).map(Reply::text)
    }
}

impl Tool for Query {
    const NAME: &str = "ctx_search";
    const ABOUT: &str = "Search recorded knowledge and the inbox or, with `in`, docs, commit \
                         messages, earlier agent threads and saved context. ctx_read shows an \
                         entry in full.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        if self.scopes == [SearchScope::Threads] {
            call.ensure_on()?;
        }
        let recall = Recall::for_model(&call.project)?;
        Ok(Reply::warning_of(recall.search_with_fallback(&self)?, recall.why_entries_are_missing()))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// An id, a unique part of one, or the entry's file
    id: String,
}

impl Tool for Read {
    const NAME: &str = "ctx_read";
    const ABOUT: &str = "One entry or inbox candidate in full.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        Recall::for_model(&call.project)?.read(&self.id).map(Reply::text)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Why {
    /// A folder, a file, or a line as in src/a.rs:12
    path: String,
}

impl Tool for Why {
    const NAME: &str = "ctx_why";
    const ABOUT: &str =
        "Why a file or a line is as it is: the entries, commits and threads behind it.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        let recall = Recall::for_model(&call.project)?;
        Ok(Reply::warning_of(recall.why(&self.path)?, recall.why_entries_are_missing()))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Log {
    /// Only entries that govern these
    #[serde(default)]
    paths: Vec<String>,
    /// Only this kind, such as decision
    kind: Option<String>,
    /// 20 unless given
    limit: Option<usize>,
}

impl Tool for Log {
    const NAME: &str = "ctx_log";
    const ABOUT: &str = "Which commit introduced which entry, newest first.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        let paths = self.paths.iter().map(|path| in_repository(&call.project, path));
        let query = LogQuery {
            paths: paths.collect::<Result<_>>()?,
            kind: word(self.kind)?,
            limit: self.limit.or(Some(LOG_LENGTH)),
        };
        commit::log(&call.project, &query).map(Reply::text)
    }
}
