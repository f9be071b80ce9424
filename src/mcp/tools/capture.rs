//! Tools that take knowledge through the inbox and into a commit.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Reply, Tool, word};
use crate::commit;
use crate::config::AllowedLlms;
use crate::knowledge::{self, Candidate, Forbid, Kind, Origin, Rivals};
use crate::pipeline::{self, Transcript};
use crate::project::Project;
use crate::sources::threads::{self, Access, Thread};
use crate::text::quote;

#[derive(Deserialize, JsonSchema)]
pub struct Capture {
    #[schemars(extend("enum" = Kind::ALL))]
    kind: String,
    /// One line that states it
    title: String,
    /// What holds, why, and what follows. This or a summary is required
    #[serde(default)]
    body: String,
    /// One sentence for lists
    summary: Option<String>,
    /// The files, folders or globs that it governs
    #[serde(default)]
    paths: Vec<String>,
    /// The tasks and symptoms that it matters for
    when: Option<String>,
    /// Words that a searcher would type and the text lacks
    #[serde(default)]
    tags: Vec<String>,
    /// 3 unless given
    #[schemars(range(min = 1, max = 5))]
    importance: Option<i64>,
    /// Code or commands that kontext stops once the entry is committed
    #[serde(default)]
    forbid: Vec<Forbid>,
    /// The shas of the commits that it was made in
    #[serde(default)]
    commits: Vec<String>,
    /// The ids of the entries that it replaces
    #[serde(default)]
    supersedes: Vec<String>,
    /// The thread that it came from, such as claude:4f1c2a9b
    source: Option<String>,
    /// A quote that backs it, shown to the reviewer only
    evidence: Option<String>,
    /// Such as proposed; accepted unless given
    status: Option<String>,
    /// team unless given. A private capture can never be promoted
    #[schemars(extend("enum" = ["team", "private"]))]
    visibility: Option<String>,
    /// Skip the inbox: write it into the working tree and stage it
    #[serde(default)]
    promote: bool,
}

impl Tool for Capture {
    const NAME: &str = "ctx_capture";
    const ABOUT: &str = "Record a decision, convention, pitfall or incident that the team should keep. \
                         It waits in the local inbox for review. Name roles, not people, and leave \
                         out customer data, credentials and hosts.";
    const IS_READ_ONLY: bool = false;

    fn run(self, call: &Call) -> Result<Reply> {
        call.ensure_on()?;
        let thread = self.source.as_deref().and_then(|name| named_thread(call, name));
        let quote = self.evidence.as_deref().unwrap_or_default();
        let found = thread.as_ref().map(|thread| find_in(call, thread, quote));
        let (said, allowed_llms) = found.unzip();
        let mut capture = knowledge::Capture {
            kind: self.kind.parse()?,
            title: self.title,
            body: self.body,
            summary: self.summary,
            when: self.when,
            importance: word(self.importance.map(|number| number.to_string()))?,
            forbid: self.forbid,
            status: word(self.status)?,
            paths: self.paths,
            tags: self.tags,
            commits: self.commits,
            supersedes: self.supersedes,
            visibility: word(self.visibility)?.unwrap_or_default(),
            origin: Origin::Agent,
            source: self.source,
            evidence: Vec::from_iter(self.evidence.filter(|quote| !quote.trim().is_empty())),
            uncertain: false,
            said,
            allowed_llms: allowed_llms.unwrap_or_default(),
            promote: self.promote,
        };
        // The agent may have it from ctx_threads, which hides the remote.
        let outbound = call.project.to_outsider()?;
        for text in capture.texts_mut() {
            *text = match thread {
                Some(_) => outbound.restore(text),
                None => outbound.restore_addresses(text),
            };
        }
        let masking = masking_of_own_thread(call);
        let inbox = knowledge::Inbox::for_model(masking.as_ref().unwrap_or(&call.project))?;
        let captured = knowledge::capture(&inbox, capture)?;
        Ok(Reply::warning_of(&captured, &captured.warnings))
    }
}

/// The agent may be retelling what it read in another repository.
fn masking_of_own_thread(call: &Call) -> Option<Project> {
    let (agent, id) = call.client_session()?;
    let thread = threads::of_session(&call.project, agent, &id).ok()?;
    let admission = thread.source.admit(&call.project.gate().ok()?).ok()?;
    Some(call.project.masking_as(&admission))
}

/// A source may be any text, and need not be a thread's name.
fn named_thread(call: &Call, source: &str) -> Option<Thread> {
    let named = threads::resolve(&call.project, source.trim(), Access::Restricted).ok()?;
    named.threads.into_iter().next()
}

/// When it was said, and which models may see it. Dated now, a finding from an old thread would
/// supersede what was decided since.
fn find_in(call: &Call, thread: &Thread, quote: &str) -> (Timestamp, AllowedLlms) {
    let read = async {
        let gate = call.project.gate()?.for_agent();
        let transcript = pipeline::transcript(&thread.source, &gate).await?;
        let allowed = transcript.admission.allowed_for_findings.clone();
        anyhow::Ok((time_of(quote, transcript).await?, allowed))
    };
    let (time, allowed) = tokio::runtime::Handle::current().block_on(read).unwrap_or_default();
    (time.unwrap_or(thread.modified), allowed)
}

/// When `quote` was first said. If it never was, this is when the thread ended.
async fn time_of(quote: &str, mut transcript: Transcript) -> Result<Option<Timestamp>> {
    let mut time = None;
    while let Some(turns) = transcript.next_batch().await? {
        for turn in turns {
            time = turn.time.or(time);
            if !quote.is_empty() && quote::find(quote, &quote::plain_words(&turn.text)).is_some() {
                return Ok(time);
            }
        }
    }
    Ok(time)
}

#[derive(Deserialize, JsonSchema)]
pub struct Inbox {
    /// list unless given
    #[schemars(extend("enum" = ["list", "show", "promote", "drop", "restore", "retire"]))]
    #[serde(default)]
    action: String,
    /// The candidates to act on, or the entries to retire; a unique part of an id will do
    #[serde(default)]
    ids: Vec<String>,
    /// For retire: what shows that the entry no longer holds
    #[serde(default)]
    why: String,
}

impl Tool for Inbox {
    const NAME: &str = "ctx_inbox";
    const ABOUT: &str = "List or show the candidates that wait for review. promote writes them into \
                         the working tree and stages them; drop sets them aside until restored. \
                         When you find a recorded entry wrong, retire proposes that to the reviewer.";
    const IS_READ_ONLY: bool = false;

    fn writes(&self) -> bool {
        !self.ids.is_empty()
    }

    fn run(self, call: &Call) -> Result<Reply> {
        let project = &call.project;
        let (inbox, ids) = (call.inbox()?, &self.ids);
        let action = self.action.trim().to_lowercase();
        if action == "list" || (action.is_empty() && ids.is_empty()) {
            let listing = inbox.list();
            // Their messages are for the user: a file that cannot be read may be a private one.
            let unreadable = (!listing.problems.is_empty())
                .then_some("some files in the inbox cannot be read; `kontext inbox` names them");
            return Ok(Reply::warning_of(listing.shown(&project.repo()?.root), unreadable));
        }
        let ensure_may_change = || {
            ensure!(!ids.is_empty(), "`ids` is required for {action}");
            call.ensure_on()
        };
        let mut warnings = Vec::new();
        let lines: Vec<String> = match &*action {
            "" | "show" => {
                ensure!(!ids.is_empty(), "`ids` is required for show");
                ids.iter().map(|id| Ok(format!("{}\n", inbox.find(id)?))).collect::<Result<_>>()?
            }
            "promote" => {
                ensure_may_change()?;
                let promoted = knowledge::promote(&inbox, ids, Rivals::Retire)?;
                warnings.extend(promoted.iter().flat_map(|it| it.warnings.clone()));
                promoted.iter().map(ToString::to_string).collect()
            }
            "drop" => {
                ensure_may_change()?;
                inbox.drop_all(ids)?.iter().map(|it| format!("Dropped {}", it.entry.id)).collect()
            }
            "restore" => {
                ensure_may_change()?;
                inbox
                    .restore_all(ids)?
                    .iter()
                    .map(|it| format!("Restored {}", it.entry.id))
                    .collect()
            }
            "retire" => {
                ensure_may_change()?;
                let proposals = knowledge::propose_retirement(&inbox, ids, &self.why)?;
                let lines = proposals.iter().map(Candidate::summary);
                lines
                    .chain(["The entry stays in force until the user has reviewed this.".into()])
                    .collect()
            }
            _ => bail!("the action must be list, show, promote, drop, restore or retire"),
        };
        Ok(Reply::warning_of(lines.join("\n").trim_end(), warnings))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PrepareCommit {
    /// Inbox candidates that belong to this commit; they are written and staged
    #[serde(default)]
    promote: Vec<String>,
    /// Inbox candidates to set aside
    #[serde(default)]
    drop: Vec<String>,
}

impl Tool for PrepareCommit {
    const NAME: &str = "ctx_prepare_commit";
    const ABOUT: &str = "Call it before a commit. Reports the knowledge that covers the change, the \
                         inbox candidates that may belong with it, and what would block the commit.";
    const IS_READ_ONLY: bool = false;

    fn writes(&self) -> bool {
        !self.promote.is_empty() || !self.drop.is_empty()
    }

    fn run(self, call: &Call) -> Result<Reply> {
        if self.writes() {
            call.ensure_on()?;
        }
        let report = commit::prepare(&call.inbox()?, &self.promote, &self.drop)?;
        Ok(Reply::text(report.masked(&*call.project.masker()?)))
    }
}
