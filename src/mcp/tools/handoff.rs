//! Tools that carry context from one session to the next.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Reply, Tool};
use crate::dashboard;
use crate::handoff::{self, BUDGETS, DEFAULT_BUDGET, Effect, Identity, Outcome, Resume, Save};
use crate::mcp::reply::MAX_BYTES;

#[derive(Deserialize, JsonSchema)]
pub struct ProjectInfo {}

impl Tool for ProjectInfo {
    const NAME: &str = "project_info";
    const ABOUT: &str =
        "The project that context is saved under. Show it to the user before context_save.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        let identity = Identity::of(&call.project)?;
        let summary = format!("Project {} ({}).", identity.display_name, identity.ctx_namespace);
        Ok(Reply::Json(summary, json!(identity)))
    }
}

impl Tool for Save {
    const NAME: &str = "context_save";
    const ABOUT: &str = "Save what the next session needs: decisions, constraints, gotchas, open \
        threads, key files (map) and preferences, but nothing that a minute with the repository would \
        tell. Call project_info first, then this once. Every entry needs evidence from this session. \
        Masking misses business secrets, so the first call only returns a preview: show it to the \
        user, and once they confirm, call again with dry_run: false.";
    const IS_READ_ONLY: bool = false;
    const WHEN_OFF: Option<&str> = Some(r#"{"disabled": true}"#);

    fn run(self, call: &Call) -> Result<Reply> {
        let client_session = call.client_session().map(|(_, id)| id);
        let mut outcome = handoff::save(&call.project, &Save { client_session, ..self })?;
        let not_shown = shorten_preview(&mut outcome);
        let (mut summary, mut json) = (outcome.to_string(), json!(outcome));
        if not_shown > 0 {
            json["not_shown"] = not_shown.into();
            summary += &format!(
                " The last {not_shown} did not fit: preview those too, with dry_run: true."
            );
        }
        if matches!(outcome.effect, Effect::Saved { .. }) {
            json["dashboard_url"] = dashboard_url(call).into();
        }
        Ok(Reply::Json(summary, json))
    }
}

/// Leaves out whole entries, since a client would cut the text where nobody notices. Counts them.
fn shorten_preview(outcome: &mut Outcome) -> usize {
    const SUMMARY_BYTES: usize = 600;
    // As long as it is once a client has escaped it again.
    let size = |json: Value| json!(json.to_string()).to_string().len();
    let mut bytes = size(json!(outcome)) + SUMMARY_BYTES;
    let Effect::Preview { entries, .. } = &mut outcome.effect else { return 0 };
    let all = entries.len();
    while bytes > MAX_BYTES && entries.len() > 1 {
        bytes -= entries.pop().map_or(0, |entry| size(json!(entry)) - 1);
    }
    all - entries.len()
}

/// The page is written as the call ends. If it cannot be, that is no reason to fail a save.
fn dashboard_url(call: &Call) -> Option<String> {
    dashboard::enable(&call.project).ok()?;
    dashboard::url(&call.project).ok()
}

#[derive(Deserialize, JsonSchema)]
pub struct Load {
    /// 1200 unless given
    #[schemars(range(min = *BUDGETS.start(), max = *BUDGETS.end()))]
    token_budget: Option<usize>,
}

impl Tool for Load {
    const NAME: &str = "context_load";
    const ABOUT: &str = "The context that earlier sessions saved, each entry with its id. Check an \
                         [uncertain] or [stale] one before you rely on it.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &Call) -> Result<Reply> {
        let budget = self.token_budget.unwrap_or(DEFAULT_BUDGET);
        Resume::of(&call.project, budget.clamp(*BUDGETS.start(), *BUDGETS.end())).map(Reply::text)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Update {
    /// Ids of open threads that are done, or of entries that no longer hold
    #[serde(default)]
    close: Vec<String>,
    /// Ids of entries that the whole team should keep
    #[serde(default)]
    to_inbox: Vec<String>,
}

impl Tool for Update {
    const NAME: &str = "context_update";
    const ABOUT: &str =
        "Close saved entries, or send them to the inbox for review. context_load shows the ids.";
    const IS_READ_ONLY: bool = false;

    fn run(self, call: &Call) -> Result<Reply> {
        call.ensure_on()?;
        ensure!(!self.close.is_empty() || !self.to_inbox.is_empty(), "give `close` or `to_inbox`");
        let updated = handoff::update(&call.inbox()?, &self.close, &self.to_inbox)?;
        Ok(Reply::warning_of(&updated, updated.captured.iter().flat_map(|it| &it.warnings)))
    }
}
