//! What one Claude Code record says, without regard to the others.

use xxhash_rust::xxh3::xxh3_64;

use super::typed;
use crate::sources::commits::{CallId, PrintedCommit};
use crate::sources::shell::{Command, Mentions};
use crate::sources::writer::{CallFailure, RawItem};
use crate::sources::{Json, TurnKind, step};

/// Types of record that hold nothing for a transcript.
pub const BOOKKEEPING: [&str; 15] = [
    "last-prompt",
    "permission-mode",
    "mode",
    "file-history-snapshot",
    "file-history-delta",
    "bridge-session",
    "agent-name",
    "summary",
    "progress",
    "worktree-state",
    "atis-latch",
    "tag",
    "content-replacement",
    "cost-state",
    "api-request",
];

/// The type of attachment that holds what was selected in the editor.
pub const SELECTION: &str = "selected_lines_in_ide";

pub enum Event {
    Message(Message),
    /// Something that the message before it says or does.
    Act(Act),
    Queued(TurnKind, String),
    Title {
        text: String,
        is_custom: bool,
    },
    Remote(String),
}

pub struct Message {
    pub uuid: Option<u64>,
    pub parent: Option<u64>,
    pub is_sidechain: bool,
    pub has_agent_id: bool,
    /// Whether the thread is that of a member of an agent team, other than its lead.
    pub is_teammate: bool,
    pub cwd: String,
    pub session: String,
    /// Only a message from the human brings the branch and the session it was forked from.
    pub metadata: Vec<RawItem>,
}

pub enum Act {
    /// What the human typed at the prompt, which a rewind can go back to.
    Request(String),
    Say(TurnKind, String),
    /// A prompt that the agent wrote for the harness to send it later.
    Schedule(String),
    Edit(CallId, String),
    /// A file or folder that a tool read or searched.
    Touch(String),
    /// What the person showed the agent.
    Show(Mentions),
    Run(CallId, Command),
    Printed(CallId, Vec<PrintedCommit>),
    Failed(CallId, CallFailure),
    /// The id of a sub-agent that was started.
    Delegated(String),
}

pub fn is_claudes(record: Json) -> bool {
    match record.text("type") {
        "" => false,
        "user" | "assistant" if record.get("message").has("content") => {
            record.has("parentUuid")
                || record.has("sessionId")
                || record.has("session_id")
                || !record.has("uuid")
                || record.has("cwd")
        }
        "file-history-snapshot" => record.has("messageId"),
        "summary" => record.has("leafUuid"),
        "queue-operation" | "permission-mode" | "ai-title" | "custom-title" => {
            record.has("sessionId")
        }
        _ => record.has("parentUuid") && record.has("uuid"),
    }
}

pub fn read(record: Json, events: &mut Vec<Event>) -> bool {
    let mut acts = Vec::new();
    let title = |key, is_custom| Event::Title { text: record.text(key).to_owned(), is_custom };
    match record.text("type") {
        "user" => user(record, &mut acts),
        "assistant" => assistant(record, &mut acts),
        "attachment" if record.get("attachment").text("type") == SELECTION => {
            acts.push(Act::Touch(record.get("attachment").text("filename").to_owned()));
        }
        "attachment" => queued_command(record.get("attachment"), &mut acts),
        "system" if record.text("subtype") == "local_command" => {
            let command = typed::slash_command(record.text("content"));
            if let Some(command) = command.filter(|command| command.contains(' ')) {
                acts.push(Act::Say(TurnKind::Human, command));
            }
        }
        "queue-operation" if record.text("operation") == "enqueue" => {
            let texts =
                record.get("content").texts().filter(|text| typed::may_be_queued_prompt(text));
            let said = texts.flat_map(|text| typed::turns(text, false));
            events.extend(said.map(|(kind, text)| Event::Queued(kind, text)));
        }
        "pr-link" => {
            let url = record.text("prUrl");
            let end = ["/pull/", "/-/", "/pull-requests/"].iter().find_map(|part| url.find(part));
            events.extend(end.map(|end| Event::Remote(url[..end].to_owned())));
        }
        "custom-title" => events.push(title("customTitle", true)),
        "ai-title" => events.push(title("aiTitle", false)),
        "system" | "queue-operation" => {}
        other => return BOOKKEEPING.contains(&other) || other.starts_with("api-request"),
    }
    if !acts.is_empty() {
        events.push(Event::Message(message(record, &acts)));
        events.extend(acts.into_iter().map(Event::Act));
    }
    true
}

fn message(record: Json, acts: &[Act]) -> Message {
    let hash = |key| record.get(key).as_str().map(|id| xxh3_64(id.as_bytes()));
    let is_request = matches!(acts.first(), Some(Act::Request(_) | Act::Say(TurnKind::Human, _)));
    let mut metadata = Vec::new();
    if is_request {
        let branch = record.get("gitBranch").as_str().filter(|branch| !branch.is_empty());
        metadata.extend(branch.map(|branch| RawItem::Branch(branch.to_owned())));
        let original = record.get("forkedFrom").get("sessionId").as_str();
        metadata.extend(original.map(|id| RawItem::Id(id.to_owned())));
    }
    Message {
        uuid: hash("uuid"),
        parent: if is_request { hash("parentUuid") } else { None },
        is_sidechain: record.is_true("isSidechain"),
        has_agent_id: is_request && record.has("agentId"),
        is_teammate: record.has("teamName")
            && !matches!(record.text("agentName"), "" | "team-lead"),
        cwd: record.text("cwd").to_owned(),
        session: record.text("sessionId").to_owned(),
        metadata,
    }
}

fn user(record: Json, acts: &mut Vec<Act>) {
    let origin = record.get("origin").text("kind");
    let is_injected = ["isMeta", "isCompactSummary"].iter().any(|flag| record.is_true(flag));
    if is_injected || !matches!(origin, "" | "human" | "task-notification") {
        return;
    }
    let source = record.text("promptSource");
    let is_marked_typed = origin == "human" || matches!(source, "typed" | "queued");
    let is_marked_machine = origin == "task-notification" || source == "system";
    let content = record.get("message").get("content");
    let mut is_prompt = true;
    for block in content.items().filter(|block| block.text("type") == "tool_result") {
        is_prompt = false;
        tool_result(block, record, acts);
    }
    let mut shown = Vec::new();
    let blocks = content.items().filter(|block| block.text("type") == "text");
    for text in content.as_str().into_iter().chain(blocks.map(|block| block.text("text"))) {
        for (kind, text) in typed::turns(text, is_marked_typed) {
            match kind {
                TurnKind::Human if is_marked_machine => {}
                TurnKind::Human if std::mem::take(&mut is_prompt) => acts.push(Act::Request(text)),
                _ => acts.push(Act::Say(kind, text)),
            }
        }
        shown.extend(typed::shown_paths(text).map(Act::Show));
    }
    acts.append(&mut shown);
}

/// Lifts out the human's own words, the commits, and whether the call did anything.
fn tool_result(block: Json, record: Json, acts: &mut Vec<Act>) {
    let (call, details) = (CallId::named(block.text("tool_use_id")), record.get("toolUseResult"));
    let output = || block.get("content").texts();
    if block.is_true("is_error") {
        let is_refused = record.has("toolDenialKind") || record.has("toolRefusal");
        let worded = || typed::failure(output().next()?.as_bytes());
        let failure = is_refused.then_some(CallFailure::Refused).or_else(worded);
        acts.extend(failure.map(|failure| Act::Failed(call, failure)));
    }
    acts.extend(details.get("agentId").as_str().map(|id| Act::Delegated(id.to_owned())));
    let feedback = output().next().and_then(typed::rejection_feedback);
    acts.extend(feedback.map(|text| Act::Say(TurnKind::Human, text.to_owned())));
    for (question, answer) in details.get("answers").entries().filter(|_| details.has("questions"))
    {
        let notes = details.get("annotations").get(question).text("notes");
        let mut answer = answer.texts().collect::<Vec<_>>().join(", ");
        if !answer.contains(notes) {
            answer.extend(["\n", notes]);
        }
        acts.push(Act::Say(TurnKind::Agent, question.to_owned()));
        acts.push(Act::Say(TurnKind::Human, answer));
    }
    let reported = PrintedCommit::reported(details.get("gitOperation").get("commit").text("sha"));
    let commits: Vec<_> = output().flat_map(PrintedCommit::all_in).chain(reported).collect();
    if !commits.is_empty() {
        acts.push(Act::Printed(call, commits));
    }
}

fn assistant(record: Json, acts: &mut Vec<Act>) {
    if record.is_true("isApiErrorMessage") {
        return;
    }
    let say = |text: &str| {
        (!matches!(text, "" | "No response requested." | "(no content)"))
            .then(|| Act::Say(TurnKind::Agent, text.to_owned()))
    };
    let content = record.get("message").get("content");
    acts.extend(content.as_str().and_then(say));
    for block in content.items() {
        let (input, call) = (block.get("input"), || CallId::named(block.text("id")));
        match (block.text("type"), block.text("name")) {
            ("text", _) => acts.extend(say(block.text("text"))),
            ("tool_use", "Bash" | "PowerShell") => {
                acts.push(Act::Run(call(), Command::new(input.text("command"))));
            }
            ("tool_use", "Edit" | "MultiEdit" | "Write") => {
                acts.push(Act::Edit(call(), input.text("file_path").to_owned()));
            }
            ("tool_use", "NotebookEdit") => {
                acts.push(Act::Edit(call(), input.text("notebook_path").to_owned()));
            }
            ("tool_use", "ScheduleWakeup" | "CronCreate") => {
                acts.push(Act::Schedule(input.text("prompt").to_owned()));
            }
            ("tool_use", "ExitPlanMode") => acts.extend(say(input.text("plan"))),
            ("tool_use", name) if !is_silent_tool(name.as_bytes()) => {
                acts.extend(step::paths_in(input).map(Act::Touch));
            }
            _ => {}
        }
    }
}

/// Whether `name` starts as that of a tool which says nothing and opens no file.
pub fn is_silent_tool(name: &[u8]) -> bool {
    let starts = ["Task", "Agent", "Todo", "Web", "ToolSearch"];
    starts.iter().any(|start| name.starts_with(start.as_bytes()))
}

/// Reads what was typed, or what arrived, while the agent was working.
fn queued_command(attachment: Json, acts: &mut Vec<Act>) {
    if attachment.text("type") != "queued_command" {
        return;
    }
    let origin = attachment.get("origin").text("kind");
    let is_typed = matches!(attachment.text("commandMode"), "prompt" | "")
        && matches!(origin, "human" | "")
        && !attachment.is_true("isMeta");
    let said =
        attachment.get("prompt").texts().flat_map(|text| typed::turns(text, origin == "human"));
    let said = said.filter(|(kind, _)| is_typed || *kind == TurnKind::Notification);
    acts.extend(said.map(|(kind, text)| Act::Say(kind, text)));
}
