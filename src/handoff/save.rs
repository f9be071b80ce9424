//! `context_save`: check, mask, look for the evidence, then preview or store.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::draft::{Draft, NoteInput};
use super::evidence::{self, Citation, Session};
use super::first_run::FirstRun;
use super::places;
use super::store::{self, SaveDetails};
use super::{Effect, EvidenceCheck, Failure, Identity, Outcome};
use crate::adapters::{self, Audit, EventKind, Outbox};
use crate::privacy::outbound::{AgentText, Outbound, OwnAgent};
use crate::project::Project;
use crate::sources::threads;

const MAX_NOTES: usize = 100;
const MAX_CITATIONS: usize = 100;
const MAX_WARNINGS: usize = 10;
const LINE_CHARS: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Save {
    /// The client that you run in: claude-code or codex
    pub host: String,
    /// This session's id; "unknown" if you were not told
    pub session_id: String,
    #[schemars(with = "Vec<NoteInput>", length(min = 1, max = MAX_NOTES))]
    pub entries: Vec<Value>,
    /// true only previews. Leave it out otherwise, except to pass false once the user has confirmed the first preview
    pub dry_run: Option<bool>,
    /// The entries that you doubt, counted from 0
    #[serde(default)]
    pub uncertain_indexes: Vec<usize>,
    /// This session's .jsonl, for the evidence check; normally found without it
    pub transcript_path: Option<PathBuf>,
    /// Leave it out. A folder under .git/kontext, next to which the first run is recorded
    pub outbox_dir: Option<PathBuf>,
    /// Leave it out. A further audit log under .git/kontext, ending in .jsonl or .log
    pub audit_log_path: Option<PathBuf>,
    /// The session's id as the client itself gave it, tried when `session_id` names no thread.
    #[serde(skip)]
    pub client_session: Option<String>,
}

/// The caller has asked `off_switch` before it read any configuration.
pub fn save(project: &Project, call: &Save) -> Result<Outcome> {
    let agent = threads::agent_called(&call.host).context("host must be claude-code or codex")?;
    ensure!(!call.session_id.trim().is_empty(), "session_id is blank");
    ensure!((1..=MAX_NOTES).contains(&call.entries.len()), "a call takes 1 to {MAX_NOTES} entries");
    let session = Session::of(project, agent, call);
    let project = &session.admission().map_or_else(|| project.clone(), |it| project.masking_as(it));
    let (repo, outbound) = (project.repo()?, project.to_own_agent()?);
    let audit = places::audit_log(project, call)?;
    let first_run = FirstRun::of(project.state()?, &places::outbox_dir(project, call)?)?;
    let namespace = Identity::of(project)?.ctx_namespace;

    let ParsedNotes { mut drafts, cited, failures } =
        ParsedNotes::read(call, &outbound, &repo.root);
    let checked = session.check(&cited);
    let mut evidence_not_found = Vec::new();
    for (place, draft) in drafts.iter_mut().enumerate() {
        let is_unfounded = checked.as_ref().is_ok_and(|holds| !holds[place]);
        if is_unfounded {
            evidence_not_found.push(draft.index);
        }
        draft.uncertain = is_unfounded || call.uncertain_indexes.contains(&draft.index);
    }
    let uncertain = drafts.iter().filter(|draft| draft.uncertain).map(|it| it.index).collect();
    let mut warnings = Vec::new();
    if call.uncertain_indexes.iter().any(|index| *index >= call.entries.len()) {
        warnings
            .push("uncertain_indexes names an entry that is not there; it counts from 0".into());
    }

    let effect = if first_run.allows_saving(call.dry_run) {
        first_run.acknowledge()?;
        let details = SaveDetails {
            branch: repo.branch(),
            source: line(&outbound, &session.label),
            is_checked: checked.is_ok(),
        };
        keep(project, &drafts, &details, audit, &namespace, &mut warnings)?
    } else {
        if !drafts.is_empty() {
            first_run.record_preview()?;
        }
        Effect::Preview { dry_run: true, first_run: first_run.is_pending, entries: drafts }
    };
    Ok(Outcome {
        effect,
        failed: failures.len(),
        namespace,
        uncertain,
        evidence_check: checked.map_or_else(EvidenceCheck::Skipped, |_| EvidenceCheck::Done),
        evidence_not_found,
        failures,
        warnings: warnings.iter().take(MAX_WARNINGS).map(|text| line(&outbound, text)).collect(),
    })
}

fn keep(
    project: &Project,
    drafts: &[Draft],
    details: &SaveDetails,
    audit: Option<Audit>,
    namespace: &str,
    warnings: &mut Vec<String>,
) -> Result<Effect> {
    // The clone's own log is of what has left the machine, so only a named one records a save.
    if let Some(audit) = &audit {
        let line =
            adapters::Sent::now("context_save", "this machine", &serde_json::to_string(drafts)?);
        audit.record(&adapters::Sent { event: Some(EventKind::Context.to_string()), ..line })?;
    }
    let outbox = Outbox::of(project)?.audited_in(audit);
    let written = outbox.publish_with(|database| {
        let written = details.write(database, drafts)?;
        let events = store::events(database, &written.new_ids, namespace)?;
        Ok((written, events))
    });
    let written = written.context("nothing was saved")?;
    warnings.extend(written.warnings);
    Ok(Effect::Saved {
        stored: written.new_ids.len(),
        deduped: written.ids.len() - written.new_ids.len(),
        superseded: written.superseded,
        outbox_pending: outbox.summary().is_ok_and(|it| it.waiting > 0),
        ids: written.ids,
    })
}

#[derive(Default)]
struct ParsedNotes {
    drafts: Vec<Draft>,
    /// Of each draft, from its evidence before masking, since the transcript is not masked either.
    cited: Vec<Vec<Citation>>,
    failures: Vec<Failure>,
}

impl ParsedNotes {
    fn read(call: &Save, outbound: &Outbound<OwnAgent>, root: &Path) -> Self {
        let mut notes = Self::default();
        for (index, entry) in call.entries.iter().enumerate() {
            let mut read = || {
                let sent = NoteInput::parse(entry)?;
                let draft = sent.draft(index, outbound, root)?;
                let citations = evidence::citations(&sent.evidence, root);
                ensure!(
                    citations.len() <= MAX_CITATIONS,
                    "it cites more than {MAX_CITATIONS} paths and commands"
                );
                notes.drafts.push(draft);
                notes.cited.push(citations);
                Ok(())
            };
            if let Err(error) = read() {
                notes
                    .failures
                    .push(Failure { index, reason: line(outbound, &format!("{error:#}")) });
            }
        }
        notes
    }
}

fn line(outbound: &Outbound<OwnAgent>, text: &str) -> AgentText {
    outbound.text(text).one_line(LINE_CHARS)
}
