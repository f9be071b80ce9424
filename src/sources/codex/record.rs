//! What one Codex record says, without regard to the others.

use jiff::Timestamp;
use serde_json::Value;

use super::{code_mode, typed};
use crate::sources::commits::{CallId, PrintedCommit};
use crate::sources::shell::{self, Command, Mentions};
use crate::sources::writer::{CallFailure, RawItem};
use crate::sources::{Json, TurnKind, records, step};
use crate::text::markup;

/// Types of envelope that hold nothing for a transcript.
pub const BOOKKEEPING: [&str; 6] = [
    "world_state",
    "token_usage_record",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "security_risk_score",
    "realtime_item",
];

/// The output of a call that was not allowed starts with one of these.
const REFUSALS: [&str; 7] = [
    "exec command rejected",
    "patch rejected",
    "rejected by ",
    "approval policy is ",
    "This action was rejected",
    "Command blocked by ",
    "Tool call blocked by ",
];
/// This starts the output of a command that the sandbox ended, and of one that was not allowed.
const NOT_COMPLETED: &str = "exec_command failed";
const BAD_PATCH: &str = "apply_patch verification failed";

/// Codex records most things in more than one of these forms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Item,
    /// A call in the JavaScript of "code mode", which may not have run.
    Script,
    Event,
}

pub enum Event {
    Session(Box<Session>),
    RanIn(String),
    /// A file or folder that a tool read or ran in.
    Touched(String),
    /// What the person showed the agent.
    Shown(Mentions),
    /// A turn began at this time, which its id gives even in a copy.
    TurnStart(Timestamp),
    Title(String),
    Say(TurnKind, Form, String),
    Run(Form, CallId, Command),
    Edit(Form, CallId, Vec<String>),
    Failed(CallId, CallFailure),
    /// A sub-agent was started or heard from. It has a rollout of its own.
    Delegated,
    Poll(CallId),
    Printed(CallId, Vec<PrintedCommit>),
    Asked(CallId, Vec<(String, String)>),
    Answered(CallId, Vec<(String, String)>),
    Notification(String),
    /// It holds the summary, where the record has one.
    Compacted(String),
    RolledBack(usize),
}

pub struct Session {
    pub id: String,
    pub cwd: String,
    pub started: Option<Timestamp>,
    /// The branch, the commit, the remote, and the thread that this one was forked from.
    pub metadata: Vec<RawItem>,
    pub is_paginated: bool,
    pub is_subagent: bool,
    pub own_start: u64,
    /// The ordinal from which this file replaces the one before it.
    pub reverted_to: Option<u64>,
}

type Emit<'a> = &'a mut dyn FnMut(Event);

pub fn is_codexs(record: Json) -> bool {
    match record.text("type") {
        "session_meta" | "response_item" | "event_msg" | "turn_context" | "compacted" => {
            record.has("payload")
        }
        "function_call_output" => record.has("call_id"),
        "" => is_bare_header(record) || record.text("record_type") == "state",
        _ => false,
    }
}

/// The first line of a rollout from before records had envelopes.
fn is_bare_header(record: Json) -> bool {
    ["id", "timestamp", "instructions"].iter().all(|key| record.has(key))
}

pub fn read(record: Json, emit: Emit) -> bool {
    let payload = record.get("payload");
    match record.text("type") {
        "response_item" => return item(payload, emit),
        "event_msg" => event(payload, emit),
        "session_meta" => emit(session(payload)),
        "turn_context" => {
            if let Some(start) = time_in_uuid(payload.text("turn_id")) {
                emit(Event::TurnStart(start));
            }
            emit(Event::RanIn(payload.text("cwd").to_owned()));
        }
        "compacted" => emit(Event::Compacted(payload.text("message").to_owned())),
        "" if is_bare_header(record) => emit(session(record)),
        "" => return record.has("record_type"),
        other => return BOOKKEEPING.contains(&other) || item(record, emit),
    }
    true
}

fn session(meta: Json) -> Event {
    let item = |value: Json, make: fn(String) -> RawItem| Some(make(value.as_str()?.to_owned()));
    let metadata = [
        item(meta.get("git").get("branch"), RawItem::Branch),
        item(meta.get("git").get("commit_hash"), RawItem::Head),
        item(meta.get("git").get("repository_url"), RawItem::Remote),
        item(meta.get("forked_from_id"), RawItem::Id),
    ];
    Event::Session(Box::new(Session {
        id: meta.text("id").to_owned(),
        cwd: meta.text("cwd").to_owned(),
        started: meta.get("timestamp").as_time().or_else(|| time_in_uuid(meta.text("id"))),
        metadata: metadata.into_iter().flatten().collect(),
        is_paginated: meta.text("history_mode") == "paginated",
        is_subagent: meta.get("source").has("subagent") || meta.text("thread_source") == "subagent",
        own_start: meta.get("subagent_history_start_ordinal").as_u64().unwrap_or(0),
        reverted_to: meta.get("history_base").get("end_ordinal_exclusive").as_u64(),
    }))
}

/// A UUID of version 7 begins with the millisecond in which it was made.
fn time_in_uuid(id: &str) -> Option<Timestamp> {
    if id.get(13..15) != Some("-7") {
        return None;
    }
    let milliseconds = i64::from_str_radix(&id[..13].replace('-', ""), 16).ok()?;
    Timestamp::from_millisecond(milliseconds).ok()
}

fn item(item: Json, emit: Emit) -> bool {
    let call = || CallId::named(item.text("call_id"));
    match (item.text("type"), item.text("role"), item.text("name")) {
        ("message", "user", _) => {
            item.get("content").texts().for_each(|text| user_block(text, emit))
        }
        ("message", "assistant", _) => reply(Form::Item, item.get("content"), emit),
        ("function_call", _, name) => function(name, item.text("arguments"), call(), emit),
        ("custom_tool_call", _, "apply_patch") => {
            emit(patch(Form::Item, call(), item.text("input")))
        }
        ("custom_tool_call", _, "exec") => code_mode::read(item.text("input"), call(), emit),
        ("local_shell_call", ..) => {
            emit(Event::Run(Form::Item, call(), argv(item.get("action").get("command"))))
        }
        ("function_call_output" | "custom_tool_call_output", ..) => {
            for output in item.get("output").texts() {
                if let Some(failure) = failure(output) {
                    emit(Event::Failed(call(), failure));
                }
                printed(call(), output, emit);
                answers(output)
                    .into_iter()
                    .for_each(|answers| emit(Event::Answered(call(), answers)));
            }
        }
        (
            "additional_tools" | "message" | "reasoning" | "custom_tool_call" | "web_search_call"
            | "agent_message",
            ..,
        ) => {}
        _ => return false,
    }
    true
}

fn event(event: Json, emit: Emit) {
    match event.text("type") {
        "user_message" => request(Form::Event, event.text("message"), emit),
        "agent_message" => reply(Form::Event, event.get("message"), emit),
        "item_completed" => completed(event.get("item"), emit),
        "patch_apply_end" => {
            let status = if event.is_true("success") { "completed" } else { "failed" };
            let status = event.get("status").as_str().unwrap_or(status);
            changes(event, CallId::named(event.text("call_id")), status, emit);
        }
        "collab_agent_spawn_end" | "sub_agent_activity" | "entered_review_mode" => {
            emit(Event::Delegated)
        }
        "context_compacted" => emit(Event::Compacted(String::new())),
        "thread_name_updated" => emit(Event::Title(event.text("thread_name").to_owned())),
        "thread_rolled_back" => {
            emit(Event::RolledBack(event.get("num_turns").as_u64().unwrap_or(1) as usize))
        }
        _ => {}
    }
}

fn completed(item: Json, emit: Emit) {
    match item.text("type") {
        "UserMessage" => {
            request(Form::Event, &item.get("content").texts().collect::<Vec<_>>().join("\n"), emit)
        }
        "AgentMessage" => reply(Form::Event, item.get("content"), emit),
        "Plan" => reply(Form::Event, item.get("text"), emit),
        "FileChange" => changes(item, CallId::named(item.text("id")), item.text("status"), emit),
        "McpToolCall" => other_tool(item.get("arguments"), emit),
        "CollabAgentToolCall" | "SubAgentActivity" | "EnteredReviewMode" => emit(Event::Delegated),
        // A `!` command is the human's own business.
        "CommandExecution" if item.text("source") != "user_shell" => {
            let call = CallId::named(item.text("id"));
            let dir = item.text("cwd");
            emit(Event::Touched(dir.strip_prefix("file://").unwrap_or(dir).to_owned()));
            emit(Event::Run(Form::Event, call, argv(item.get("command"))));
            if item.text("status") == "declined" {
                emit(Event::Failed(call, CallFailure::Refused));
            }
            printed(call, item.text("aggregated_output"), emit);
        }
        _ => {}
    }
}

fn user_block(text: &str, emit: Emit) {
    if let Some(mentions) = typed::shown_paths(text) {
        emit(Event::Shown(mentions));
    }
    match markup::leading_tag(text) {
        Some("environment_context") => {
            markup::inside(text, "cwd")
                .into_iter()
                .for_each(|dir| emit(Event::RanIn(dir.to_owned())));
        }
        Some("subagent_notification") => {
            emit(Event::Delegated);
            let notice = markup::inside(text, "subagent_notification").unwrap_or_default();
            let notice: Value = serde_json::from_str(notice).unwrap_or_default();
            if let Some(report) = notice["status"]["completed"].as_str() {
                emit(Event::Notification(format!("Agent finished: {report}")));
            }
        }
        Some(tag) if tag.contains('_') || matches!(tag, "skill" | "image") => {}
        _ if text.trim_start().starts_with("# AGENTS.md instructions") || text == "</image>" => {}
        _ => request(Form::Item, text, emit),
    }
}

fn request(form: Form, text: &str, emit: Emit) {
    for (kind, text) in typed::turns(text) {
        // The message's event brings the other kinds, and its item would only repeat them.
        if kind == TurnKind::Human || form == Form::Event {
            emit(Event::Say(kind, form, text.trim().to_owned()));
        }
    }
}

/// A plan is a turn of its own, because one form has it inside the reply and the other apart.
fn reply(form: Form, content: Json, emit: Emit) {
    for text in content.texts() {
        let text = typed::without_imported_tools(text);
        let plan = markup::inside(&text, "proposed_plan");
        let rest = markup::without(&text, &["oai-mem-citation", "proposed_plan"]);
        for text in [rest.trim()].into_iter().chain(plan).filter(|text| !text.is_empty()) {
            emit(Event::Say(TurnKind::Agent, form, text.to_owned()));
        }
    }
}

fn function(name: &str, json: &str, call: CallId, emit: Emit) {
    match name {
        "spawn_agent" => emit(Event::Delegated),
        "write_stdin" | "wait" => emit(Event::Poll(call)),
        _ => _ = records::parse(json.as_bytes(), |input| function_input(name, input, call, emit)),
    }
}

fn function_input(name: &str, input: Json, call: CallId, emit: Emit) {
    let either = |key, other| input.get(if input.has(key) { key } else { other });
    match name {
        "exec_command" | "shell" | "shell_command" | "container.exec" => {
            if let Some(dir) = input.get("workdir").as_str() {
                emit(Event::Touched(dir.to_owned()));
            }
            let command = argv(either("cmd", "command"));
            if command.outline.is_empty() {
                emit(Event::Edit(Form::Item, call, command.edits));
            } else {
                emit(Event::Run(Form::Item, call, command));
            }
        }
        "apply_patch" => {
            emit(patch(Form::Item, call, either("input", "patch").as_str().unwrap_or_default()));
        }
        "request_user_input" => {
            let asked = |it: Json| (it.text("id").to_owned(), it.text("question").to_owned());
            emit(Event::Asked(call, input.get("questions").items().map(asked).collect()));
        }
        _ => other_tool(input, emit),
    }
}

fn other_tool(input: Json, emit: Emit) {
    step::paths_in(input).for_each(|path| emit(Event::Touched(path)));
}

fn answers(output: &str) -> Option<Vec<(String, String)>> {
    output.strip_prefix("{\"answers\"")?;
    let output: Value = serde_json::from_str(output).ok()?;
    let answer = |(id, answer): (&String, &Value)| {
        let said: Vec<_> = answer["answers"].as_array()?.iter().filter_map(Value::as_str).collect();
        Some((id.clone(), said.join("\n")))
    };
    Some(output["answers"].as_object()?.iter().filter_map(answer).collect())
}

fn argv(command: Json) -> Command {
    command
        .as_str()
        .map_or_else(|| Command::from_argv(&command.texts().collect::<Vec<_>>()), Command::new)
}

fn patch(form: Form, call: CallId, patch: &str) -> Event {
    Event::Edit(form, call, shell::patched_files(patch))
}

fn changes(holder: Json, call: CallId, status: &str, emit: Emit) {
    let paths = holder.get("changes").entries().map(|(path, _)| path.to_owned());
    emit(Event::Edit(Form::Event, call, paths.collect()));
    match status {
        "declined" => emit(Event::Failed(call, CallFailure::Refused)),
        "failed" => emit(Event::Failed(call, CallFailure::Invalid)),
        _ => {}
    }
}

/// The prefilter asks this of a raw output.
pub fn may_be_failure(output: &[u8]) -> bool {
    let mut starts = REFUSALS.iter().chain(&[NOT_COMPLETED, BAD_PATCH]);
    starts.any(|start| output.starts_with(start.as_bytes()))
}

fn failure(output: &str) -> Option<CallFailure> {
    let is_refused = REFUSALS.iter().any(|start| output.starts_with(start))
        || (output.starts_with(NOT_COMPLETED) && output.contains("message: \"Rejected("));
    if is_refused {
        return Some(CallFailure::Refused);
    }
    output.starts_with(BAD_PATCH).then_some(CallFailure::Invalid)
}

fn printed(call: CallId, output: &str, emit: Emit) {
    let commits = PrintedCommit::all_in(output);
    if !commits.is_empty() {
        emit(Event::Printed(call, commits));
    }
}
