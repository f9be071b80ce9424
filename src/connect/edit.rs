//! Puts kontext into the text of a settings file and takes it out again, leaving the rest as it is.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

const SERVER: &str = "kontext";
const SERVERS: &str = "mcp_servers";

#[derive(Clone)]
pub enum Edit {
    /// `at` leads to the object that holds the servers.
    JsonServer {
        at: Vec<String>,
        server: Value,
    },
    TomlServer(Value),
    Hooks {
        /// For each event, a handler or a group that holds one.
        events: Vec<(&'static str, Value)>,
        /// Of the file's format, where the client wants that stated.
        version: Option<u32>,
    },
    Lines(String),
}

impl Edit {
    /// Fails on text that does not parse, or that has something else where kontext would go.
    pub fn applied(&self, text: &str, is_wanted: bool) -> Result<String> {
        match self {
            Self::JsonServer { at, server } => {
                in_json(text, at, is_wanted, |servers| Ok(json_server(servers, server, is_wanted)))
            }
            Self::Hooks { events, version } => {
                let edited = in_json(text, &["hooks".into()], is_wanted, |found| {
                    let edit = |(event, ours): &(&str, Value)| hook(found, event, ours, is_wanted);
                    events.iter().map(edit).try_fold(false, |any, changed| Ok(any | changed?))
                })?;
                match version.filter(|_| edited != text) {
                    Some(version) => in_json(&edited, &[], true, |top| Ok(versioned(top, version))),
                    None => Ok(edited),
                }
            }
            Self::TomlServer(server) => toml_server(text, server, is_wanted),
            Self::Lines(lines) => Ok(match (find_lines(text, lines), is_wanted) {
                (Some(at), false) => [&text[..at], &text[at + lines.len()..]].concat(),
                (None, true) if text.is_empty() || text.ends_with('\n') => format!("{text}{lines}"),
                (None, true) => format!("{text}\n{lines}"),
                _ => text.to_owned(),
            }),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = text.replace("\r\n", "\n");
        self.applied(&text, false).is_ok_and(|without| without != text)
    }

    pub fn subject(&self) -> &'static str {
        match self {
            Self::JsonServer { .. } | Self::TomlServer(_) => "the MCP server",
            Self::Hooks { .. } => "the hooks",
            Self::Lines(lines) if lines.starts_with('#') => "a rule that hides the personal file",
            Self::Lines(_) => "this repository",
        }
    }

    /// Kontext's share alone: the rest of a settings file may hold keys.
    pub fn fragment(&self) -> String {
        self.applied("", true).unwrap_or_default()
    }
}

fn find_lines(text: &str, lines: &str) -> Option<usize> {
    text.match_indices(lines).map(|(at, _)| at).find(|at| *at == 0 || text[..*at].ends_with('\n'))
}

/// Runs `edit`, which says whether it changed anything, on the object at `path`.
fn in_json(
    text: &str,
    path: &[String],
    is_wanted: bool,
    edit: impl FnOnce(&CstObject) -> Result<bool>,
) -> Result<String> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options)?;
    let top = root.object_value_or_create().context("it does not hold a JSON object")?;
    let (mut object, mut parents) = (top.clone(), Vec::new());
    for key in path {
        let inner = object.object_value_or_create(key);
        let inner = inner.with_context(|| format!("\"{key}\" is not an object"))?;
        parents.push((std::mem::replace(&mut object, inner), key));
    }
    if !edit(&object)? {
        return Ok(text.to_owned());
    }
    if !is_wanted {
        parents.iter().rev().for_each(|(parent, key)| remove_if_empty(parent, key));
    }
    let text = root.to_string();
    Ok(if is_empty(&text) { String::new() } else { text })
}

/// A container with a comment in it is not empty.
fn is_empty(json: &str) -> bool {
    json.chars().filter(|c| !c.is_whitespace()).count() == 2 && json.trim().starts_with(['{', '['])
}

fn remove_if_empty(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key)
        && property.value().is_some_and(|value| is_empty(&value.to_string()))
    {
        property.remove();
    }
}

/// A server of that name which the user set up in another way is theirs, and stays as it is.
fn is_ours(found: &Value, server: &Value) -> bool {
    let has_variables = found["env"].as_object().is_some_and(|variables| !variables.is_empty());
    let program = found["command"].as_str().and_then(|command| command.rsplit('/').next());
    let is_kontext = program == Some("kontext") || found["command"] == server["command"];
    is_kontext && found["args"] == server["args"] && !has_variables
}

fn json_server(servers: &CstObject, server: &Value, is_wanted: bool) -> bool {
    let Some(property) = servers.get(SERVER) else {
        return is_wanted.then(|| servers.append(SERVER, input(server))).is_some();
    };
    let found = property.value().and_then(|value| value.to_serde_value()).unwrap_or_default();
    if !is_ours(&found, server) || (is_wanted && found["command"] == server["command"]) {
        return false;
    }
    match property.object_value().and_then(|found| found.get("command")).filter(|_| is_wanted) {
        Some(command) => command.set_value(input(&server["command"])),
        None => property.remove(),
    }
    true
}

fn hook(events: &CstObject, event: &str, ours: &Value, is_wanted: bool) -> Result<bool> {
    if !is_wanted && events.get(event).is_none() {
        return Ok(false);
    }
    let list = events.array_value_or_create(event);
    let list = list.with_context(|| format!("\"{event}\" is not a list"))?;
    let our_command = &ours.pointer("/hooks/0").unwrap_or(ours)["command"];
    let command = |handler: &CstNode| handler.to_serde_value()?.get("command").cloned();
    let (mut is_there, mut has_changed) = (false, false);
    for found in list.elements() {
        let group = found.as_object().and_then(|it| it.array_value("hooks"));
        let handlers = || group.as_ref().map_or_else(|| vec![found.clone()], CstArray::elements);
        for handler in handlers() {
            let command = command(&handler).unwrap_or_default();
            if is_wanted && command == *our_command {
                is_there = true;
            } else if command.as_str().is_some_and(calls_kontext) {
                if handlers().len() == 1 { found.clone() } else { handler }.remove();
                has_changed = true;
            }
        }
    }
    if is_wanted && !is_there {
        list.append(input(ours));
        return Ok(true);
    }
    if has_changed {
        remove_if_empty(events, event);
    }
    Ok(has_changed)
}

/// The version comes with the first hook and goes with the last.
fn versioned(top: &CstObject, version: u32) -> bool {
    match (top.get("version"), top.get("hooks")) {
        (None, Some(_)) => drop(top.insert(0, "version", input(&version.into()))),
        (Some(stated), None) => stated.remove(),
        _ => return false,
    }
    true
}

fn calls_kontext(command: &str) -> bool {
    command.split_once(" agent-hook ").is_some_and(|(program, _)| program.contains("kontext"))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

fn toml_server(text: &str, server: &Value, is_wanted: bool) -> Result<String> {
    // The parser's own message quotes the line, which may hold a key.
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("{} on line {}", error.message(), before.matches('\n').count() + 1)
    })?;
    let settings: Value = toml::from_str(text).unwrap_or(json!({}));
    let found = settings[SERVERS].get(SERVER);
    let is_settled =
        |found| !is_ours(found, server) || (is_wanted && found["command"] == server["command"]);
    if found.map_or(!is_wanted, is_settled) {
        return Ok(text.to_owned());
    }
    let mut implied = Table::new();
    implied.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(implied)).as_table_like_mut();
    let servers = servers.with_context(|| format!("{SERVERS} is not a table"))?;
    let ours: DocumentMut = toml::to_string(server)?.parse()?;
    match servers.get_mut(SERVER) {
        Some(_) if !is_wanted => drop(servers.remove(SERVER)),
        Some(found) => found["command"] = ours["command"].clone(),
        None => {
            let table = ours.iter().filter_map(|(key, item)| Some((key, item.as_value()?.clone())));
            servers.insert(SERVER, Item::Table(table.collect()));
        }
    }
    Ok(document.to_string())
}
