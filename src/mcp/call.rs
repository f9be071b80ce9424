//! One tool call, from its arguments to the text that the model gets.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::arguments::{self, Object};
use super::reply::{self, Reply};
use super::tools::{CWD, ToolSpec};
use crate::config::Config;
use crate::error;
use crate::git::Repo;
use crate::knowledge::Inbox;
use crate::privacy::outbound::{AgentText, Outbound, OwnAgent};
use crate::privacy::switch::off_switch;
use crate::project::Project;
use crate::sources::Agent;

pub struct Request {
    pub server_dir: PathBuf,
    pub arguments: Object,
    /// What the client, not the model, says about the call.
    pub meta: Value,
}

/// What a tool works with.
pub struct Call {
    pub project: Project,
    outbound: Outbound<OwnAgent>,
    pub meta: Value,
}

impl Request {
    /// Either way the text is masked, and short enough for every client.
    pub fn answer(self, tool: &ToolSpec) -> Result<AgentText, AgentText> {
        let Self { server_dir, arguments, meta } = self;
        let schema = tool.schema();
        let (arguments, unknown) = arguments::fitted(arguments, &schema);
        let named = arguments.get(CWD).and_then(Value::as_str).unwrap_or_default().trim();
        let dir = server_dir.join(named).canonicalize().ok();
        if let Some(json) = tool.when_off
            && let Some(switch) = dir.iter().chain([&server_dir]).find_map(|dir| off_switch(dir))
        {
            let words = ["kontext is switched off here by ", switch, ".\n", json];
            return Ok(AgentText::join(words.map(AgentText::from), ""));
        }

        let open = || {
            let project = project(&server_dir, dir.as_deref())?;
            anyhow::Ok(Call { outbound: project.to_own_agent()?, project, meta })
        };
        let call = open().map_err(|error| without_settings(&server_dir, &error))?;
        let run = || {
            let unknown = (!unknown.is_empty()).then(|| {
                let known = schema["properties"].as_object().into_iter().flat_map(Object::keys);
                let known: Vec<_> = known.map(String::as_str).collect();
                format!(
                    "{} takes no `{}`, only {}",
                    tool.name,
                    unknown.join("`, `"),
                    known.join(", ")
                )
            });
            // A misspelt `visibility` or `dry_run` must not write what it was meant to hold back.
            if let Some(unknown) = unknown.as_ref().filter(|_| !tool.is_read_only) {
                bail!("{unknown}");
            }
            arguments::check(&arguments, &schema)?;
            let reply = (tool.run)(arguments, &call)?;
            Ok(match reply {
                Reply::Text(text) => Reply::warning_of(text, unknown),
                reply => reply,
            })
        };
        match run() {
            Ok(reply) => Ok(reply.rendered(&call.outbound)),
            Err(error) => Err(worded(&error, &call.outbound)),
        }
    }
}

impl Call {
    pub fn inbox(&self) -> Result<Inbox<'_>> {
        Inbox::for_model(&self.project)
    }

    /// Models seldom know their session's id, but their clients pass it on.
    pub fn client_session(&self) -> Option<(Agent, String)> {
        let from_codex = self.meta["threadId"].as_str().map(|id| (Agent::Codex, id.to_owned()));
        from_codex.or_else(|| Some((Agent::Claude, std::env::var("CLAUDE_CODE_SESSION_ID").ok()?)))
    }

    /// For tools that write, or read threads.
    pub fn ensure_on(&self) -> Result<()> {
        match off_switch(&self.project.dir) {
            Some(switch) => bail!("kontext is disabled here by {switch}, so nothing was done"),
            None => Ok(()),
        }
    }
}

/// A model may name another worktree of the server's clone, or a folder under the server's own.
fn project(server_dir: &Path, dir: Option<&Path>) -> Result<Project> {
    // One message, so that it does not tell which folders exist.
    const REFUSED: &str = "cwd is not a folder of the repository that this server was started for\n\
                           hint: leave it out";
    let dir = dir.filter(|dir| dir.is_dir()).context(REFUSED)?;
    if !dir.starts_with(server_dir) {
        let clone = |dir| Some(Repo::discover(dir).ok()??.common_dir);
        ensure!(clone(dir).is_some_and(|it| Some(it) == clone(server_dir)), REFUSED);
        // Every later check looks only at the project's folder, so `cwd` must not lead out of a switch.
        if let Some(switch) = off_switch(server_dir).filter(|_| off_switch(dir).is_none()) {
            bail!("kontext is disabled here by {switch}, so it does not work in another worktree");
        }
    }
    let mut project = Project::open(dir)?;
    let is_elsewhere = |top: &Path| project.repo.as_ref().is_none_or(|repo| repo.root != top);
    if crate::git::top_above(server_dir).is_some_and(is_elsewhere) {
        project.config.tighten(&Project::open(server_dir)?.config);
    }
    Ok(project)
}

/// Words an error from before the user's own patterns could be read.
fn without_settings(dir: &Path, error: &anyhow::Error) -> AgentText {
    match Project::new(dir.to_owned(), None, Config::default()).to_own_agent() {
        Ok(outbound) => worded(error, &outbound),
        Err(_) => "error: kontext cannot work here\nhint: `kontext status` says why".into(),
    }
}

fn worded(error: &anyhow::Error, outbound: &Outbound<OwnAgent>) -> AgentText {
    reply::bounded(outbound.text(&format!("error: {}", error::describe(error))))
}
