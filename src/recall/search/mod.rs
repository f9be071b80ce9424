//! Finds things by their words: entries and, on request, docs, commits, threads and saved context.
//!
//! Each scope ranks by BM25 and says how much of the query a hit has earned, from 0 to 1. That
//! strength is what orders the hits of different scopes.

mod commits;
mod docs;
mod entries;
mod hit;
mod saved;
mod threads;

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::hit::{Hit, ThreadHit};
use super::Recall;
use super::keywords::{Keywords, Ranked};
use crate::error;
use crate::knowledge::Kind;
use crate::privacy::switch::off_switch;
use crate::wording::count;

/// It leaves room for a pasted error message.
const MAX_QUERY_CHARS: usize = 4000;
/// An entry that has earned less of the query than this shares only a word or two with it.
const FITTING_STRENGTH: f64 = 0.1;
const REST_SHOWN: usize = 5;
/// Nobody asked for the rest, so a long history must not hold it up.
const REST_COMMITS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(try_from = "String")]
pub enum SearchScope {
    #[value(alias = "entry")]
    Entries,
    #[value(alias = "doc")]
    Docs,
    #[value(alias = "commit")]
    Commits,
    #[value(alias = "thread")]
    Threads,
    Saved,
    All,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Query {
    /// Words, identifiers or paths
    pub query: String,
    /// Any of entries (the default), docs, commits, threads, saved, or all
    #[schemars(with = "Vec<String>")]
    #[serde(default, rename = "in")]
    pub scopes: Vec<SearchScope>,
    /// Only what concerns these files or folders
    #[serde(default)]
    pub path: Vec<String>,
    /// Only this kind: decision, convention, pitfall, incident or architecture
    #[schemars(with = "Option<String>")]
    pub kind: Option<Kind>,
    /// At most this many results; 10 unless given
    pub limit: Option<usize>,
    /// Also superseded, retired and rejected entries
    #[serde(default)]
    pub all: bool,
}

#[derive(Debug, Default)]
pub struct Hits {
    /// The best is first.
    pub best: Vec<Hit>,
    /// How many more matched, past the limit.
    pub left_out: usize,
    /// How many are superseded, retired, rejected or closed.
    pub hidden: usize,
    /// The best of the other scopes, when a plain search found no entry that fits.
    pub rest: Vec<Hit>,
    /// Why hits may be missing. These may name files of other repositories, so only the user sees them.
    pub problems: Vec<String>,
    best_strength: f64,
}

/// A query as each scope gets it.
struct Request<'q> {
    query: &'q Query,
    keywords: Keywords,
    /// These start at the top of the repository. An empty list stands for all of it.
    paths: Vec<String>,
    limit: usize,
    most_commits: Option<usize>,
}

impl SearchScope {
    const EACH: [Self; 5] = [Self::Entries, Self::Docs, Self::Commits, Self::Threads, Self::Saved];
}

impl TryFrom<String> for SearchScope {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        Self::from_str(name.trim(), true).map_err(|_| {
            anyhow!("`in` takes entries, docs, commits, threads, saved or all, not \"{name}\"")
        })
    }
}

impl Query {
    pub const DEFAULT_LIMIT: usize = 10;

    pub fn reaches(&self, scope: SearchScope) -> bool {
        match &self.scopes[..] {
            [] => scope == SearchScope::Entries,
            scopes => scopes.contains(&scope) || scopes.contains(&SearchScope::All),
        }
    }
}

impl Recall<'_> {
    pub fn search(&self, query: &Query) -> Result<Hits> {
        let scopes: Vec<_> =
            SearchScope::EACH.into_iter().filter(|it| query.reaches(*it)).collect();
        self.search_in(&scopes, &self.request(query)?)
    }

    /// As [`Self::search`], but a plain search for which no entry fits also looks everywhere else.
    pub fn search_with_fallback(&self, query: &Query) -> Result<Hits> {
        let mut hits = self.search(query)?;
        if query.scopes.is_empty()
            && query.kind.is_none()
            && hits.best_strength < FITTING_STRENGTH
            && query.limit != Some(0)
        {
            let mut request = self.request(query)?;
            (request.limit, request.most_commits) =
                (request.limit.min(REST_SHOWN), Some(REST_COMMITS));
            let mut scopes = vec![SearchScope::Docs, SearchScope::Commits, SearchScope::Saved];
            if off_switch(&self.project.dir).is_none() {
                scopes.push(SearchScope::Threads);
            }
            let rest = self.search_in(&scopes, &request)?;
            hits.rest = rest.best;
            hits.problems.extend(rest.problems);
        }
        Ok(hits)
    }

    fn request<'q>(&self, query: &'q Query) -> Result<Request<'q>> {
        ensure!(
            query.query.chars().count() <= MAX_QUERY_CHARS,
            "the query is longer than {MAX_QUERY_CHARS} characters\nhint: search for its most telling words"
        );
        let paths =
            query.path.iter().map(|typed| self.path(typed)).collect::<Result<Option<_>>>()?;
        Ok(Request {
            query,
            keywords: Keywords::new(&query.query),
            paths: paths.unwrap_or_default(),
            limit: query.limit.unwrap_or(Query::DEFAULT_LIMIT),
            most_commits: None,
        })
    }

    /// Among several scopes, one that fails is only a problem.
    fn search_in(&self, scopes: &[SearchScope], request: &Request) -> Result<Hits> {
        let (mut hits, mut all, mut matched) = (Hits::default(), Vec::new(), 0);
        for scope in scopes {
            let ranked = match scope {
                SearchScope::Entries | SearchScope::All => {
                    hits.problems.extend(self.why_entries_are_missing());
                    Ok(self.search_entries(request, &mut hits.hidden))
                }
                SearchScope::Docs => self.search_docs(request, &mut hits.problems),
                SearchScope::Commits => self.search_commits(request),
                SearchScope::Threads => self.search_threads(request, &mut hits.problems),
                SearchScope::Saved => self.search_saved(request, &mut hits.hidden),
            };
            match ranked {
                Ok(ranked) => {
                    matched += ranked.matched;
                    all.extend(ranked.best);
                }
                Err(error) if scopes.len() > 1 => hits.problems.push(error::describe(&error)),
                Err(error) => return Err(error),
            }
        }
        let best = Ranked::of(all, request.limit).best;
        hits.best_strength = best.first().map_or(0.0, |(strength, _)| *strength);
        hits.left_out = matched - best.len();
        hits.best = best.into_iter().map(|(_, hit)| hit).collect();
        Ok(hits)
    }
}

/// Each scope's hits stand under its heading, and the scope with the best hit is first.
fn grouped(hits: &[Hit]) -> String {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for hit in hits {
        match groups.iter_mut().find(|(heading, _)| *heading == hit.heading()) {
            Some((_, shown)) => shown.push(hit.to_string()),
            None => groups.push((hit.heading(), vec![hit.to_string()])),
        }
    }
    let group = |(heading, shown): &(_, Vec<_>)| format!("## {heading}\n{}", shown.join("\n"));
    groups.iter().map(group).collect::<Vec<_>>().join("\n\n")
}

impl fmt::Display for Hits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_mixed = self.best.iter().any(|hit| hit.heading() != self.best[0].heading());
        let mut lines = if is_mixed {
            vec![grouped(&self.best)]
        } else {
            self.best.iter().map(Hit::to_string).collect()
        };
        if self.left_out > 0 {
            let more = count(self.left_out, "weaker match", "weaker matches");
            lines.push(format!("Left out: {more}. Raise the limit to see more."));
        } else if lines.is_empty() && self.rest.is_empty() {
            lines.push("Nothing matches.".to_owned());
        }
        if self.hidden > 0 {
            let hidden = self.hidden;
            lines.push(format!("Hidden: {hidden} not in force; `--all` shows them."));
        }
        if !self.rest.is_empty() {
            let verdict =
                if self.best.is_empty() { "No entry matches." } else { "\nNo entry fits well." };
            lines.push(format!(
                "{verdict} This is the best of the rest:\n\n{}",
                grouped(&self.rest)
            ));
        }
        f.write_str(&lines.join("\n"))
    }
}
