//! The prompts that a client offers as commands, and the instructions that every model gets.

use rmcp::model::{GetPromptResult, Prompt, PromptArgument, PromptMessage, Role};
use serde_json::Value;

use super::arguments::Object;

/// Codex never asks for prompts, so this carries their gist. At first it shows only the first line.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");

struct Template {
    name: &'static str,
    about: &'static str,
    /// The name and description of its one optional argument.
    argument: (&'static str, &'static str),
    text: &'static str,
}

const TEMPLATES: [Template; 3] = [
    Template {
        name: "kontext-distill",
        about: "Turn an earlier agent thread into inbox candidates",
        argument: ("thread", "Such as claude:4f1c2a9b, codex:01a0e6c1 or last"),
        text: include_str!("distill.md"),
    },
    Template {
        name: "kontext-save",
        about: "Save this session's context for the next one",
        argument: ("focus", "What matters most"),
        text: include_str!("save.md"),
    },
    Template {
        name: "kontext-resume",
        about: "Pick up the context that earlier sessions saved",
        argument: ("focus", "What to work on"),
        text: include_str!("resume.md"),
    },
];

pub fn list() -> Vec<Prompt> {
    let listed = |Template { name, about, argument, .. }: &Template| {
        let argument = PromptArgument::new(argument.0).with_description(argument.1);
        Prompt::new(*name, Some(*about), Some(vec![argument.with_required(false)]))
    };
    TEMPLATES.iter().map(listed).collect()
}

pub fn get(name: &str, arguments: &Object) -> Option<GetPromptResult> {
    let template = TEMPLATES.iter().find(|template| template.name == name)?;
    let (argument, mut text) = (template.argument.0, template.text.to_owned());
    let given = arguments.get(argument).and_then(Value::as_str).map(str::trim);
    if let Some(given) = given.filter(|given| !given.is_empty()) {
        text += &format!("\nThe {argument}: {given}\n");
    }
    let messages = vec![PromptMessage::new_text(Role::User, text)];
    Some(GetPromptResult::new(messages).with_description(template.about))
}
