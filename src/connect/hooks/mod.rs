//! What runs inside an agent's client: at a thread's start, before an edit, and at its end.
//!
//! A hook only ever adds context. It never fails, and never approves or blocks anything.

mod event;
mod fault;
mod injection;
mod shown;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use self::event::Event;
pub use self::fault::Fault;
use self::shown::Shown;
use super::autopilot::Autopilot;
use super::{Client, Scope};
use crate::adapters::{Outbox, is_inside_adapter};
use crate::config::Config;
use crate::git::Repo;
use crate::handoff::Resume;
use crate::knowledge::paths;
use crate::project::{Project, off_switch};
use crate::recall::Recall;
use crate::state::State;
use crate::wording::BYTES_PER_TOKEN;

/// In tokens. The first two together stay under what an injection may hold.
const BRIEF_BUDGET: usize = 1300;
const RESUME_BUDGET: usize = 800;
const EDIT_BUDGET: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Hook {
    Start,
    Edit,
    End,
}

impl Hook {
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Edit => "edit",
            Self::End => "end",
        }
    }

    /// The reply for the client, if there is anything to say. A failure is kept for `status`.
    pub fn answer(self, client: Client, scope: Scope, input: impl Read) -> Option<Value> {
        let event = Event::read(input);
        let mut dirs: Vec<_> = event.iter().flat_map(Event::dirs).collect();
        dirs.extend(dirs.is_empty().then_some(Path::new(".")));
        let (dir, repo) = dirs.into_iter().find_map(|dir| {
            let dir = dir.canonicalize().ok()?;
            let repo = Repo::discover(&dir).ok()??;
            is_in_charge(client, scope, &repo).then_some((dir, repo))
        })?;
        // Cursor runs Claude Code's hooks as well as its own.
        let is_cursors = event.as_ref().is_ok_and(Event::is_cursors);
        if is_cursors && client != Client::Cursor && Client::Cursor.serves(&repo) {
            return None;
        }
        let state = State::of(&repo);
        let mut reply = json!({});
        let work = AssertUnwindSafe(|| self.work(event?, dir, repo, &mut reply));
        // A panic's own message may quote unmasked text.
        if let Err(error) = catch_unwind(work).unwrap_or_else(|_| Err(anyhow!("kontext crashed"))) {
            let _ = Fault::record(&state, self, &error);
        }
        (reply != json!({})).then_some(reply)
    }

    fn work(self, event: Event, dir: PathBuf, repo: Repo, reply: &mut Value) -> Result<()> {
        let autopilot = Autopilot::of(&repo);
        if off_switch(&dir).is_some() || is_inside_adapter() {
            // Or else the run after some other thread would send this one.
            return autopilot.spare(event.session());
        }
        if self == Self::End {
            return autopilot.wake(&repo);
        }
        let open = || Config::load(Some(&repo)).map(|it| Project::new(dir, Some(repo.clone()), it));
        let (name, context) = if self == Self::Start {
            let project = open();
            let is_midway = event.source.as_deref() == Some("compact");
            let notice = if is_midway { None } else { autopilot.notice(project.as_ref().ok())? };
            if let Some(notice) = &notice {
                reply["systemMessage"] = notice.as_str().into();
            }
            ("SessionStart", at_start(&project?, &event, notice)?)
        } else {
            ("PreToolUse", before_edit(&open()?, &event)?)
        };
        match context {
            Some(context) if event.is_cursors() => {
                reply["additional_context"] = context.into();
            }
            Some(context) => {
                reply["hookSpecificOutput"] =
                    json!({"hookEventName": name, "additionalContext": context});
            }
            None => {}
        }
        Ok(())
    }
}

/// User-wide hooks fire in every repository, and a client runs personal and shared ones alike.
fn is_in_charge(client: Client, scope: Scope, repo: &Repo) -> bool {
    match scope {
        Scope::Personal => client == Client::Claude || client.is_connected(scope, repo),
        Scope::Shared => !client.is_connected(Scope::Personal, repo),
    }
}

fn at_start(project: &Project, event: &Event, notice: Option<String>) -> Result<Option<String>> {
    if event.source.as_deref() != Some("resume") {
        Shown::forget(&project.state()?, &event.reader());
    }
    Outbox::of(project)?.resume();
    injection::of(project, || {
        let brief = Recall::for_hook(project)?.brief(&[""; 0], BRIEF_BUDGET)?;
        let resume = Resume::of(project, RESUME_BUDGET)?;
        let brief = (!brief.is_empty()).then(|| format!("# Recorded team knowledge\n\n{brief}"));
        let resume =
            (!resume.is_empty()).then(|| format!("# Saved from earlier threads\n\n{resume}"));
        Ok([notice, brief, resume].into_iter().flatten().collect())
    })
}

fn before_edit(project: &Project, event: &Event) -> Result<Option<String>> {
    let is_inside = |file: &String| paths::in_repository(project, file).is_ok();
    let files: Vec<_> = event.edited_files(&project.dir).filter(is_inside).collect();
    if files.is_empty() {
        return Ok(None);
    }
    let recall = Recall::for_hook(project)?;
    let mut shown = Shown::open(&project.state()?, &event.reader())?;
    let governing: Vec<_> =
        files.iter().map(|file| recall.governing(file)).collect::<Result<_>>()?;
    if governing.iter().flat_map(|it| &it.entries).all(|entry| shown.contains(&entry.id)) {
        return Ok(None);
    }
    let context = injection::of(project, || {
        let (mut blocks, mut budget) = (Vec::new(), EDIT_BUDGET);
        for mut unseen in governing {
            unseen.entries.retain(|entry| !shown.contains(&entry.id));
            let brief = recall.brief_of(unseen, budget);
            if brief.items().next().is_some() {
                shown.extend(brief.items().map(|item| item.id.clone()));
                let block = brief.to_string();
                budget = budget.saturating_sub(block.len() / BYTES_PER_TOKEN);
                blocks.push(block);
            }
        }
        Ok(blocks)
    })?;
    shown.save()?;
    Ok(context)
}
