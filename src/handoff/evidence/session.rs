//! Finds the transcript of the session that is saving.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Citation, search};
use crate::handoff::Save;
use crate::privacy::admit::Admission;
use crate::project::Project;
use crate::sources::Agent;
use crate::sources::threads::{self, Thread};

/// A client tells its server the session's id once, and may have begun another session since.
const STILL_RUNNING: SignedDuration = SignedDuration::from_mins(5);
/// The message is the same for every cause, so that it tells nothing about a file that was named.
const NO_TRANSCRIPT: &str = "no transcript of this session could be read";

pub struct Session {
    /// The label looks like `claude:4f1c2a9b`, and is not masked.
    pub label: String,
    admitted: Option<(Thread, Arc<Admission>)>,
}

impl Session {
    pub fn of(project: &Project, agent: Agent, call: &Save) -> Self {
        let id = call.session_id.trim();
        let id = id.strip_prefix(&format!("{}:", agent.name())).unwrap_or(id);
        let by_id = |id| threads::of_session(project, agent, id).ok();
        let is_running = |thread: &Thread| thread.modified > Timestamp::now() - STILL_RUNNING;
        let by_path = |path| threads::at_path_or_copy(project, path);
        let thread = (call.transcript_path.as_deref().and_then(by_path))
            .or_else(|| by_id(id))
            .or_else(|| by_id(call.client_session.as_deref()?).filter(is_running));
        let label = match &thread {
            Some(thread) if thread.agent.is_some() => thread.label.clone(),
            _ => format!("{}:{id:.8}", agent.name()),
        };
        let admission = thread.as_ref().and_then(|it| it.source.admit(&project.gate().ok()?).ok());
        Self { label, admitted: thread.zip(admission) }
    }

    pub fn admission(&self) -> Option<&Admission> {
        self.admitted.as_ref().map(|(_, admission)| &**admission)
    }

    /// Tells for each note whether all that it cites was found, or why the check was skipped.
    pub fn check(&self, cited: &[Vec<Citation>]) -> Result<Vec<bool>, &'static str> {
        let (thread, admission) = self.admitted.as_ref().ok_or(NO_TRANSCRIPT)?;
        let (agent, batches) = thread.source.records(admission).map_err(|_| NO_TRANSCRIPT)?;
        let tool_calls = agent.tool_calls().ok_or(NO_TRANSCRIPT)?;
        let all: Vec<_> = cited.iter().flatten().collect();
        let mut found =
            search::found(&all, tool_calls, batches).map_err(|_| NO_TRANSCRIPT)?.into_iter();
        let missing =
            |citations: &Vec<_>| found.by_ref().take(citations.len()).filter(|it| !it).count();
        Ok(cited.iter().map(missing).map(|missing| missing == 0).collect())
    }
}
