//! `claude -p`, with everything that it would add to a prompt switched off.

use serde_json::Value;

use super::sealed::{self, SYSTEM, Sealed};
use super::{Reply, Usage, api};
use crate::adapters::failure::{Failure, Outgoing};
use crate::adapters::process;

/// Not `--bare` or `--setting-sources`: those would also drop the user's login or key.
const ARGUMENTS: &[&[&str]] = &[
    &["-p", "--output-format", "json"],
    &["--tools", ""],
    &["--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"],
    &["--settings", r#"{"disableAllHooks":true}"#],
    &["--system-prompt", "{system}"],
    &["--json-schema", "{schema}"],
];

const VARIABLES: [(&str, &str); 5] = [
    ("CLAUDE_CODE_SAFE_MODE", "1"),
    // Otherwise each `@path` in a transcript sends that file, unmasked.
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // The default spends three minutes on a wrong key.
    ("CLAUDE_CODE_MAX_RETRIES", "2"),
];

pub(super) async fn call(
    sealed: Sealed<'_>,
    schema: &Value,
    outgoing: Outgoing<'_>,
) -> Result<Reply, Failure> {
    let built_in = ARGUMENTS.concat().into_iter().map(str::to_owned).collect();
    let arguments =
        sealed.arguments(built_in, &[("{system}", SYSTEM), ("{schema}", &schema.to_string())]);
    let mut command = sealed.command();
    command.args(arguments).envs(VARIABLES);
    let finished = process::run(command, outgoing.text).await?;

    // With `verbose` in the user's settings, the result is one of a list of events.
    let printed: Value = serde_json::from_str(&finished.stdout).unwrap_or_default();
    let events = printed.as_array().map_or(std::slice::from_ref(&printed), Vec::as_slice);
    let Some(result) = events.iter().rfind(|event| event["type"] == "result") else {
        // The user's own arguments may ask for plain text.
        return match finished.status.success() {
            true => Ok(finished.stdout.into()),
            false => Err(sealed.did_not_start(&finished, outgoing)),
        };
    };
    let said = result["result"].as_str();
    if result["is_error"] == true || !finished.status.success() {
        let complaint = said.or(result["subtype"].as_str()).unwrap_or_default().replace('\n', " ");
        let cause = sealed::cause_of(result["api_error_status"].as_u64(), &complaint);
        return Err(outgoing.failure(cause, "claude failed", &complaint));
    }
    let structured = result.get("structured_output").filter(|output| output.is_object());
    Ok(Reply {
        text: structured.map_or_else(|| said.unwrap_or_default().to_owned(), Value::to_string),
        usage: Usage::of_anthropic(&result["usage"]),
        is_cut_off: api::is_cut_off(&result["stop_reason"]),
    })
}
