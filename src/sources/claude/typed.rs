//! Tells what a person typed from what the harness put on the same `user` records.

use crate::sources::TurnKind;
use crate::sources::shell::{Command, Mentions};
use crate::sources::writer::{APPROVED_PLAN, CallFailure};
use crate::text::markup;

/// A text that begins with one of these is the harness's from start to end.
const OUTPUT: [&str; 6] = [
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
];
/// These are glued before or after what was typed.
const INJECTED: [&str; 8] = [
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "teammate-message",
    "cross-session-message",
    "session-start-hook",
    "user-prompt-submit-hook",
];
/// The harness starts its own messages with these, and marks them in no other way.
const NOTICES: &[&str] = &[
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Operation stopped by hook",
    "Unknown skill: ",
    "Unknown slash command: ",
    "[Your previous response ",
    "Your response above was cut off mid-stream",
    "Base directory for this skill:",
];
/// The harness introduces what hooks and other agents say with a line that holds one of these.
const INTRODUCTIONS: &[&str] = &[
    " hook feedback:",
    " hook blocking error",
    " session sent a message",
    " plugin sent a message",
    "The coordinator sent a message",
    " in the bound conversation",
];
/// The result of a call that was not allowed starts with one of these.
const REFUSALS: [&str; 8] = [
    "The user doesn",
    "User rejected",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
    "Hook PreToolUse:",
];
/// Commands that steer the client and say nothing about the work.
const HOUSEKEEPING: &str = "/agents /clear /compact /config /context /copy /cost /doctor /effort \
    /exit /export /fast /help /hooks /ide /login /logout /mcp /memory /model /permissions /plugin \
    /quit /reload-plugins /resume /rewind /status /theme /usage";

/// Splits a user's text into turns. With `is_marked_typed`, the record says that a person sent it.
pub fn turns(text: &str, is_marked_typed: bool) -> Vec<(TurnKind, String)> {
    let is_output = |text: &str| markup::leading_tag(text).is_some_and(|tag| OUTPUT.contains(&tag));
    if is_output(text) {
        return Vec::new();
    }
    let text = markup::without(text, &INJECTED);
    let text = text.trim();
    let turn = match markup::leading_tag(text) {
        Some("task-notification") => notification(text).map(|text| (TurnKind::Notification, text)),
        Some("command-name" | "command-message") => {
            slash_command(text).map(|text| (TurnKind::Human, text))
        }
        Some(tag) if INJECTED.contains(&tag) || is_output(text) => None,
        Some(tag)
            if tag != "pasted_content" && !is_marked_typed && markup::is_one_element(text) =>
        {
            None
        }
        _ if text.is_empty() || is_housekeeping(text) => None,
        _ if NOTICES.iter().any(|notice| text.starts_with(notice)) => None,
        _ if !is_marked_typed && is_relayed(text) => None,
        _ if text.starts_with(APPROVED_PLAN) => return plan(text),
        _ => Some((
            TurnKind::Human,
            markup::unwrapped(&markup::without(text, &OUTPUT), "pasted_content"),
        )),
    };
    turn.into_iter().collect()
}

/// The paths whose contents the person showed the agent, by a `!` command or a selection.
pub fn shown_paths(text: &str) -> Option<Mentions> {
    if markup::leading_tag(text) == Some("bash-input") {
        return Some(Command::new(markup::inside(text, "bash-input")?).mentions);
    }
    let heading = markup::inside(text, "ide_selection")?.lines().next()?;
    Some(Mentions::of_paths([heading.split_once(" from ")?.1]))
}

fn is_housekeeping(text: &str) -> bool {
    text.starts_with('/') && HOUSEKEEPING.split(' ').any(|command| command == text)
}

/// Whether the text passes on what a hook, another agent or a background task said.
fn is_relayed(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default().trim_end();
    let introduces = first_line.ends_with(':') || first_line.contains("from command: ");
    let is_task = text.starts_with("{\"task_id\":") && text.ends_with('}');
    is_task || (introduces && INTRODUCTIONS.iter().any(|words| first_line.contains(words)))
}

/// Whether a person may have typed this queued text. The harness uses the same queue, and marks
/// nothing in it. A command that a person queued comes again as a message if it runs.
pub fn may_be_queued_prompt(text: &str) -> bool {
    let text = text.trim();
    let is_json = text.starts_with("{\"") && text.ends_with('}');
    let is_bare_command = text.starts_with('/') && !text.contains(char::is_whitespace);
    !is_json && !is_bare_command && !text.starts_with('!')
}

/// The command as it was typed.
pub fn slash_command(text: &str) -> Option<String> {
    let name = markup::inside(text, "command-name")?.trim_start_matches('/');
    let command = format!("/{name} {}", markup::inside(text, "command-args").unwrap_or_default());
    Some(command.trim_end().to_owned()).filter(|command| !is_housekeeping(command))
}

/// Whether the start of a failed call's result says that the call did nothing.
pub fn failure(result: &[u8]) -> Option<CallFailure> {
    if REFUSALS.iter().any(|start| result.starts_with(start.as_bytes())) {
        return Some(CallFailure::Refused);
    }
    result.starts_with(b"<tool_use_error>").then_some(CallFailure::Invalid)
}

/// The reason that was given for refusing a tool call.
pub fn rejection_feedback(result: &str) -> Option<&str> {
    let (_, said) =
        result.strip_prefix("The user doesn't want to proceed")?.split_once("the user said:\n")?;
    let said = said.split("\n\nNote: The user's next message").next()?;
    let said = said.split("<system-reminder>").next()?;
    (!said.trim_start().starts_with("The user wants to clarify")).then_some(said)
}

/// An agent's result is its own words. A command's or a monitor's is tool output.
fn notification(text: &str) -> Option<String> {
    let summary = markup::inside(text, "summary")?;
    let is_agents = summary.starts_with("Agent") || summary.contains("orkflow \"");
    Some(match markup::inside(text, "result").filter(|result| is_agents && !result.is_empty()) {
        Some(result) => format!("{summary}: {result}"),
        None => summary.lines().next()?.to_owned(),
    })
}

/// The agent wrote the plan in an earlier session; the human approved it, perhaps with a remark.
fn plan(text: &str) -> Vec<(TurnKind, String)> {
    let (plan, remark) = text[APPROVED_PLAN.len()..]
        .split_once("User feedback on this plan:")
        .unwrap_or((&text[APPROVED_PLAN.len()..], ""));
    let plan = plan.split("If you need specific details from before exiting plan mode").next();
    vec![
        (TurnKind::Human, format!("{APPROVED_PLAN} {}", remark.trim())),
        (TurnKind::Agent, plan.unwrap_or_default().to_owned()),
    ]
}
