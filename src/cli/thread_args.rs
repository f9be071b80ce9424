//! The arguments that name threads, and the list to choose them from.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};

use anyhow::Result;
use jiff::Timestamp;
use ratatui::crossterm::terminal;

use super::output;
use super::review::wrap::fitting;
use crate::pipeline;
use crate::project::Project;
use crate::sources::threads::{self, Access, Listing, Name, Thread};
use crate::sources::{Agent, Collection};
use crate::wording;

/// On a terminal, the list leaves this many rows for the notes around it and for the prompt.
const ROWS_AROUND_THE_LIST: usize = 8;

#[derive(clap::Args)]
pub struct ThreadArgs {
    /// claude:ID, codex:ID, gemini:ID, copilot:ID, cursor:ID, opencode:ID, superset:WORKSPACE, last,
    /// pr:N, a file, a folder of notes, a Slack export, or - for stdin. An ID may be a prefix
    #[arg(value_name = "THREAD")]
    names: Vec<OsString>,
    /// A Claude Code thread: its id, the start of it, or `last`
    #[arg(long, value_name = "ID")]
    claude: Vec<String>,
    /// A Codex thread: its id, the start of it, or `last`
    #[arg(long, value_name = "ID")]
    codex: Vec<String>,
    /// Every thread of a Superset workspace, by id, worktree name, path or branch [default: this terminal's]
    #[arg(long, value_name = "WORKSPACE", num_args = 0..=1, default_missing_value = "")]
    superset: Option<String>,
    /// The commits that give a reason, and reverts with their fixes [default range: HEAD]
    #[arg(long, value_name = "RANGE")]
    git: Option<Option<String>>,
    /// The merged and closed pull requests, through gh
    #[arg(long)]
    prs: bool,
    /// Claude Code's memory files for this repository, without the personal ones
    #[arg(long)]
    memory: bool,
    /// Take a thread by its id even though it ran outside this repository
    #[arg(long)]
    force: bool,
}

/// Where the line about a Superset workspace goes.
#[derive(Clone, Copy)]
pub enum Header {
    Stdout,
    /// For when stdout is JSON, a prompt or a transcript.
    Stderr,
}

impl ThreadArgs {
    pub fn len(&self) -> usize {
        self.names().count() + self.collections().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each named thread, once. If any name is wrong there are none, so that nothing is sent; but a
    /// file among several fails by itself when it is read.
    pub fn resolve(
        &self,
        project: &Project,
        since: Option<Timestamp>,
        header: Header,
    ) -> Result<Vec<Thread>> {
        let access = if self.force { Access::Forced } else { Access::User };
        let (mut threads, mut collections) = (Vec::new(), self.collections());
        let are_several = self.names().nth(1).is_some();
        for name in self.names() {
            if let Name::File(path) = &name
                && let Some(collection) = Collection::called(path)?
            {
                collections.push(collection);
                continue;
            }
            let resolved = match (threads::resolve(project, name.clone(), access), name) {
                // A bare word is more likely a mistyped name or flag.
                (Err(_), Name::File(path))
                    if are_several && path.to_string_lossy().contains(['.', '/']) =>
                {
                    threads.push(threads::unexamined(&path));
                    continue;
                }
                (resolved, _) => resolved?,
            };
            warn_of(&resolved.problems);
            match (resolved.workspace, header) {
                (Some(workspace), Header::Stdout) => say!("{workspace}")?,
                (Some(workspace), Header::Stderr) => note!("{workspace}"),
                (None, _) => {}
            }
            threads.extend(resolved.threads);
        }
        collections.extend(Collection::saved_among(&mut threads));
        // A note that is also named alone keeps the masking of its folder, since the first stays.
        threads.splice(..0, collect(collections, project, since)?);
        let mut seen = HashSet::new();
        threads.retain(|thread| seen.insert((thread.key.clone(), thread.label.clone())));
        threads.retain(|thread| since.is_none_or(|since| thread.modified >= since));
        Ok(threads)
    }

    /// The named threads or, with no name, all of this repository's; only those active `since`.
    pub fn named_or_all(
        &self,
        project: &Project,
        since: Option<Timestamp>,
        header: Header,
    ) -> Result<Vec<Thread>> {
        if self.is_empty() {
            let found = threads::find(project, since, Access::User)?;
            warn_of(&found.problems);
            note_unconfirmed(&found.unconfirmed);
            return Ok(found.threads);
        }
        self.resolve(project, since, header)
    }

    fn collections(&self) -> Vec<Collection> {
        let history = self.git.clone().map(|range| Collection::History { range, area: None });
        let pull_requests = self.prs.then_some(Collection::PullRequests(None));
        let memory = self.memory.then_some(Collection::Memory(None));
        [history, pull_requests, memory].into_iter().flatten().collect()
    }

    fn names(&self) -> impl Iterator<Item = Name> {
        let claude = self.claude.iter().map(|id| Name::of_agent(Agent::Claude, id));
        let codex = self.codex.iter().map(|id| Name::of_agent(Agent::Codex, id));
        let superset = self.superset.iter().map(|name| Name::Workspace(name.clone(), None));
        self.names.iter().cloned().map(Name::from).chain(claude).chain(codex).chain(superset)
    }
}

/// A terminal gets as many of the newest threads as it has room for. A pipe gets all.
pub fn print_list(project: &Project, mut threads: Vec<Thread>, json: bool) -> Result<()> {
    let screen = screen_size().filter(|_| !json);
    let total = threads.len();
    if let Some((_, rows)) = screen {
        threads.truncate(rows.saturating_sub(ROWS_AROUND_THE_LIST).max(1));
    }
    let older = total - threads.len();
    let mut listing = Listing::of(project, threads, Access::User)?;
    if let Ok(state) = project.state()
        && let Err(error) = pipeline::mark_distilled(&mut listing, &state)
    {
        warning!("cannot tell which threads are distilled: {error:#}");
    }
    warn_of(&listing.problems);
    note_closed(listing.closed);
    if json {
        return output::json(&listing);
    }
    let columns = screen.map(|(columns, _)| columns);
    for line in listing.lines(columns) {
        match columns.filter(|columns| fitting(&line, *columns) < line.len()) {
            Some(columns) => say!("{}…", line[..fitting(&line, columns - 1)].trim_end())?,
            None => say!("{line}")?,
        }
    }
    if older > 0 {
        note!(
            "{}",
            output::dim(format!("… and {older} older: `kontext distill | less` shows all."))
        );
    }
    if let Some(newest) = listing.threads.first() {
        let count = wording::count(listing.threads.len() + older, "thread", "threads");
        let label = &newest.thread.label;
        note!("{}", output::dim(format!("{count}. To distill one: kontext distill {label}")));
    } else if older == 0 {
        say!("No threads found for this repository.")?;
        note!("{}", output::dim("`kontext status` shows where they were looked for."));
    }
    Ok(())
}

/// The columns and rows of the terminal, if stdout is one that knows them.
fn screen_size() -> Option<(usize, usize)> {
    let (columns, rows) = io::stdout().is_terminal().then(terminal::size)?.ok()?;
    (columns > 0 && rows > 0).then_some((columns.into(), rows.into()))
}

fn note_unconfirmed(threads: &[Thread]) {
    let Some(newest) = threads.first() else { return };
    let count = wording::count(threads.len(), "thread", "threads");
    let folder = newest.source.dir.as_deref().map(wording::from_home);
    let folder = folder.map(|folder| format!(", from {folder}")).unwrap_or_default();
    note!(
        "{}",
        output::dim(format!(
            "Left out {count} that may be this repository's. The newest is {newest}{folder}.\n\
             To take one, name it and add --force."
        ))
    );
}

fn collect(
    collections: Vec<Collection>,
    project: &Project,
    since: Option<Timestamp>,
) -> Result<Vec<Thread>> {
    let mut threads = Vec::new();
    for collection in collections {
        if matches!(collection, Collection::PullRequests(None)) {
            note!("{}", output::dim("Fetching the pull requests through gh…"));
        }
        let collected = collection.collect(project, since)?;
        warn_of(&collected.problems);
        collected.remarks.iter().for_each(|remark| note!("{remark}"));
        threads.extend(collected.threads);
    }
    Ok(threads)
}

pub fn note_closed(threads: usize) {
    if threads > 0 {
        let threads = wording::count(threads, "thread", "threads");
        note!("{}", output::dim(format!("Left out {threads} for which kontext was switched off.")));
    }
}

pub fn warn_of(problems: &[String]) {
    for problem in problems {
        warning!("skipped: {problem}");
    }
}
