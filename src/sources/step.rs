//! An event for the filters whose records need no context to be understood.

use jiff::Timestamp;

use crate::sources::Json;
use crate::sources::commits::{CallId, PrintedCommit};
use crate::sources::shell::Command;
use crate::sources::writer::{CallFailure, RawItem, TurnWriter};

pub enum Step {
    Human(String),
    Agent(String),
    Edits(CallId, Vec<String>),
    Command(CallId, Command),
    Printed(CallId, Vec<PrintedCommit>),
    Failed(CallId, CallFailure),
    RanIn(String),
    /// The files and folders that a tool read or ran in.
    Touched(Vec<String>),
    /// The time of the steps that follow, where one record holds several messages.
    Time(Timestamp),
    Metadata(RawItem),
}

impl Step {
    pub fn edits(call: &str, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        Self::Edits(CallId::named(call), paths.into_iter().map(Into::into).collect())
    }

    pub fn failed(call: &str, failure: CallFailure) -> Self {
        Self::Failed(CallId::named(call), failure)
    }

    pub fn delegated(subagent: &str) -> Self {
        Self::Metadata(RawItem::Delegated(subagent.to_owned()))
    }

    pub fn command(call: &str, script: &str) -> Self {
        Self::Command(CallId::named(call), Command::new(script))
    }

    /// The steps for a call of a shell tool, which may name a folder to run in.
    pub fn shell(call: &str, script: &str, workdir: &str) -> [Self; 2] {
        [Self::Touched(vec![workdir.to_owned()]), Self::command(call, script)]
    }

    /// The step for a call of any other tool.
    pub fn other_tool(input: Json) -> Self {
        Self::Touched(paths_in(input).collect())
    }

    /// Only commits are taken from a tool's output.
    pub fn printed(call: &str, output: &str) -> Self {
        Self::Printed(CallId::named(call), PrintedCommit::all_in(output))
    }

    /// Only such a step can fail. Some models reuse the ids of calls, so the id alone does not tell.
    pub fn is_action(&self) -> bool {
        matches!(self, Self::Command(..) | Self::Edits(..))
    }

    pub fn write(self, writer: &mut TurnWriter) {
        match self {
            Self::Human(text) => {
                writer.start_lineage();
                writer.human(text);
            }
            Self::Agent(text) => writer.agent(text),
            Self::Edits(call, paths) => writer.edits(call, &paths),
            Self::Failed(call, failure) => writer.failed(call, failure),
            Self::Command(call, command) => writer.command(call, command),
            Self::Printed(call, commits) => writer.printed(call, commits),
            Self::Touched(paths) => paths.into_iter().for_each(|path| writer.touched(path)),
            Self::Time(time) => writer.time = Some(time),
            Self::RanIn(dir) => writer.ran_in(&dir),
            Self::Metadata(item) => writer.push(item),
        }
    }
}

/// The files and folders that a tool's input names. An MCP server's tool may use any key.
pub fn paths_in(input: Json) -> impl Iterator<Item = String> {
    const KEYS: [&str; 6] =
        ["file_path", "path", "filePath", "dir_path", "absolute_path", "target_directory"];
    input.entries().flat_map(|(key, value)| {
        let texts = value.texts().map(|text| text.strip_prefix("file://").unwrap_or(text));
        texts.filter(move |text| KEYS.contains(&key) || is_rooted(text)).map(str::to_owned)
    })
}

pub fn is_rooted(text: &str) -> bool {
    ["/", "~/", "../"].iter().any(|root| text.starts_with(root)) && !text.contains('\n')
}

/// The reason that a person gave for refusing a tool call, from the error that the model got.
pub fn refusal_reason(error: &str) -> Option<&str> {
    let (_, reason) = error.strip_prefix("The user rejected")?.split_once("feedback: ")?;
    Some(reason)
}
