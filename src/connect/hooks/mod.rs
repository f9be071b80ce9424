//! What runs inside an agent's client: at a thread's start and end, on a prompt, and around tools.
//!
//! A hook adds context, and refuses once what a committed rule forbids. It never approves anything,
//! and it never fails: an error is kept for `kontext status`.

mod fault;
mod guard;
mod handler;
mod injection;
mod memory;

use std::env;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use anyhow::{Result, anyhow};

pub use self::fault::Fault;
use super::autopilot::Autopilot;
use super::client::{Client, ClientScope};
use super::event::{AgentHook, HookEvent, Reply};
use crate::adapters::is_inside_adapter;
use crate::git::Repo;
use crate::privacy::switch::{self, off_switch};
use crate::project::Project;
use crate::sources::Agent;
use crate::state::{State, files};

/// Where a hook is written down. A client runs them all, so each gives way to those above it.
#[derive(Clone, Copy)]
pub enum Installation {
    PersonalSettings,
    SharedSettings,
    Plugin,
}

/// What to print for the event in `input`, which a hook that was written for `owner` was given.
pub fn answer(
    hook: AgentHook,
    owner: Client,
    installation: Installation,
    input: impl Read,
) -> Option<String> {
    // The first release ran Cursor's hook after a tool under the name that `before-tool` inherited.
    let hook =
        if hook == AgentHook::BeforeTool && !owner.has(hook) { AgentHook::AfterTool } else { hook };
    let event = HookEvent::read(input);
    let (dir, repo) = connected_dir(event.as_ref().ok(), owner, installation)?;
    let state = State::of(&repo);
    let event = event.inspect_err(|error| Fault::record(&state, hook, error)).ok()?;
    let client = owner.sender_of(&event);
    let is_guest = client.agent != owner.agent;
    if is_guest && (!client.triggers_on(&event, hook) || client.serves(&repo)) {
        return None;
    }
    let mut reply = Reply::default();
    let work = AssertUnwindSafe(|| run(hook, client, &event, dir, repo, &mut reply));
    // A panic's own message may quote unmasked text.
    if let Err(error) = catch_unwind(work).unwrap_or_else(|_| Err(anyhow!("kontext crashed"))) {
        Fault::record(&state, hook, &error);
    }
    if reply == Reply::default() {
        return None;
    }
    Some((client.print)(&reply, &event))
}

/// The first of the event's folders in which this hook is the one to answer.
fn connected_dir(
    event: Option<&HookEvent>,
    owner: Client,
    installation: Installation,
) -> Option<(PathBuf, Repo)> {
    let mut dirs = event.map(HookEvent::dirs).unwrap_or_default();
    if dirs.is_empty() {
        dirs.push(".".into());
    }
    dirs.into_iter().find_map(|dir| {
        let dir = dir.canonicalize().ok()?;
        let repo = Repo::discover(&dir).ok()??;
        let is_personal = || owner.is_connected(ClientScope::Personal, &repo);
        let is_in_charge = match installation {
            // User-wide hooks fire in every repository. Only Claude Code's lie in the clone.
            Installation::PersonalSettings => owner.agent == Agent::Claude || is_personal(),
            Installation::SharedSettings => !is_personal(),
            Installation::Plugin => !is_personal() && !runs_shared_hooks(owner, &repo),
        };
        is_in_charge.then_some((dir, repo))
    })
}

/// Claude Code reads the team's settings only when it is started at the top of the repository.
fn runs_shared_hooks(client: Client, repo: &Repo) -> bool {
    let started_in = env::var_os("CLAUDE_PROJECT_DIR").filter(|_| client.agent == Agent::Claude);
    let is_at_top = started_in.is_none_or(|dir| files::real_path(dir.as_ref()) == repo.root);
    is_at_top && client.is_connected(ClientScope::Shared, repo)
}

/// The autopilot's news stays in `reply` after an error, since it may be about that very error.
fn run(
    hook: AgentHook,
    client: Client,
    event: &HookEvent,
    dir: PathBuf,
    repo: Repo,
    reply: &mut Reply,
) -> Result<()> {
    let (autopilot, state) = (Autopilot::of(&repo), State::of(&repo));
    let call = event.tool_call();
    let mut files = call.read.iter().chain(call.edits.iter().map(|edit| &edit.path));
    let is_off = off_switch(&dir).is_some() || files.any(|file| switch::is_off_at(&dir.join(file)));
    if is_off || is_inside_adapter() {
        // Or else the run after some other thread would send this one.
        return switch::close(event.session());
    }
    if hook == AgentHook::End {
        return autopilot.wake(&repo);
    }
    let project = Project::load(dir, Some(repo));
    if hook == AgentHook::Start && event.sub_agent().is_none() && event.source() != Some("compact")
    {
        if let Ok(Project { config, repo: Some(repo), .. }) = &project {
            // This keeps the thread with its repository once the worktree is removed.
            config.remember(repo);
        }
        match autopilot.notice(project.as_ref().ok()) {
            Ok(notice) => reply.message = notice,
            Err(error) => Fault::record(&state, hook, &error),
        }
    }
    *reply = handler::reply(hook, client, event, &project?, reply.message.clone())?;
    Ok(())
}
