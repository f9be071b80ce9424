//! Tells what a person typed from what Codex, its editors and its importer put in the same messages.

use std::borrow::Cow;

use memchr::memchr_iter;
use serde::Deserialize;

use crate::sources::shell::{Command, Mentions};
use crate::sources::writer::APPROVED_PLAN;
use crate::sources::{TurnKind, claude};
use crate::text::markup;

const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];
/// A text that begins with one of these is the harness's from start to end.
const INJECTED: [&str; 5] =
    ["user_shell_command", "environment_context", "user_instructions", "hook_prompt", "heartbeat"];
const ANSWERS_TAG: &str = "send_user_message_question_reply";
const PLAN_START: &str = "A previous agent produced the plan below";
/// Codex stores the tool calls and results of a thread that it imports as text between these.
const IMPORTED_TOOL: [&str; 2] = ["[external_agent_tool_", "[/external_agent_tool_"];
const IMPORT_MARK: &str = "<EXTERNAL SESSION IMPORTED>";

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    question: String,
    answer: String,
}

/// Splits a user's message into turns.
pub fn turns(message: &str) -> Vec<(TurnKind, String)> {
    let text = without_imported_tools(message);
    let text = without_preamble(text.trim()).trim();
    match markup::leading_tag(text) {
        Some(ANSWERS_TAG) => answers(text),
        Some(tag) if INJECTED.contains(&tag) => Vec::new(),
        Some(tag) if tag.contains('_') && markup::is_one_element(text) => Vec::new(),
        _ if text.starts_with(PLAN_START) => {
            let (_, plan) = text.split_once("\n\n").unwrap_or_default();
            vec![(TurnKind::Human, APPROVED_PLAN.to_owned()), (TurnKind::Agent, plan.to_owned())]
        }
        // An imported message still holds what Claude Code put around the typed words.
        _ => claude::typed::turns(text, true),
    }
}

/// The paths whose contents the person showed the agent, by a `!` command or from the editor.
pub fn shown_paths(message: &str) -> Option<Mentions> {
    let message = message.trim();
    if markup::leading_tag(message) == Some("user_shell_command") {
        return Some(Command::new(markup::inside(message, "command")?).mentions);
    }
    let preamble = &message[..message.len() - without_preamble(message).len()];
    let files = preamble.lines().filter_map(|line| line.strip_prefix("## ")?.split_once(": "));
    (!preamble.is_empty()).then(|| Mentions::of_paths(files.map(|(_, path)| path)))
}

/// Removes all from the first imported tool call or result to the end of the last, because a
/// tool's output can itself hold a closing mark.
pub fn without_imported_tools(text: &str) -> Cow<'_, str> {
    let [opener, closer] = IMPORTED_TOOL;
    if text.trim() == IMPORT_MARK {
        return "".into();
    }
    let mut openers =
        memchr_iter(b'[', text.as_bytes()).filter(|at| text[*at..].starts_with(opener));
    let starts_line = |at: &usize| *at == 0 || text[..*at].ends_with('\n');
    let Some(start) = openers.find(starts_line) else {
        return text.into();
    };
    let after = text[start..].rsplit_once(closer).and_then(|(_, rest)| rest.split_once(']'));
    let after = after.map(|(_, after)| after).filter(|after| !after.contains(opener));
    [&text[..start], after.unwrap_or_default()].concat().into()
}

/// Editors and the desktop app put open files, pages and selections before a heading.
fn without_preamble(text: &str) -> &str {
    let is_context = |tag| !INJECTED.contains(&tag) && !tag.starts_with("bash-");
    if !text.starts_with("# ") && !markup::leading_tag(text).is_some_and(is_context) {
        return text;
    }
    let split = REQUEST_HEADINGS.iter().find_map(|heading| text.rsplit_once(heading));
    split.map_or(text, |(_, typed)| typed)
}

fn answers(text: &str) -> Vec<(TurnKind, String)> {
    let json = markup::inside(text, ANSWERS_TAG).unwrap_or_default();
    let answers: Vec<Answer> = serde_json::from_str(json).unwrap_or_default();
    let turns = |it: Answer| [(TurnKind::Agent, it.question), (TurnKind::Human, it.answer)];
    answers.into_iter().flat_map(turns).collect()
}
