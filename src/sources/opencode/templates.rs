//! Finds the templates of OpenCode's custom commands, and tells which part of a prompt one made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::Result;
use jiff::Timestamp;
use jsonc_parser::ParseOptions;
use regex_automata::Span;
use regex_automata::meta::Regex;
use serde_json::Value;

use crate::git::{self, Repo};
use crate::platform;
use crate::sources::threads::locators::{entries, variable};
use crate::sources::threads::per_folder::PerFolder;
use crate::state::files;

const MAX_FOLDER_DEPTH: usize = 4;
/// The names are singular in version 1 and plural in version 2, both as folders and as keys.
const COMMANDS: [&str; 2] = ["command", "commands"];
const SETTINGS: [&str; 2] = ["opencode.json", "opencode.jsonc"];

static SNIPPET: LazyLock<Regex> = LazyLock::new(|| Regex::new("!`[^`]+`").expect("it is fixed"));
static ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:ARGUMENTS|[0-9]+)").expect("it is fixed"));

pub struct Template {
    pub name: String,
    pub changed: Timestamp,
    text: String,
    pattern: OnceLock<Option<Regex>>,
}

impl Template {
    fn new(name: &str, text: &str, changed: Timestamp) -> Self {
        Self { name: name.to_owned(), changed, text: text.to_owned(), pattern: OnceLock::new() }
    }

    pub fn has_snippet(&self) -> bool {
        SNIPPET.is_match(&self.text)
    }

    /// A template without words of its own matches every prompt.
    pub fn has_words(&self) -> bool {
        self.pieces().iter().any(|piece| !piece.replace(".*?", "").is_empty())
    }

    /// A pattern for each stretch between the snippets.
    fn pieces(&self) -> Vec<String> {
        SNIPPET.split(&self.text).map(|span| words(&self.text[span.range()])).collect()
    }

    /// The capture runs from the first snippet to the last. It is greedy and arguments are lazy, so
    /// that whatever is in doubt counts as output.
    fn compile(&self) -> Option<Regex> {
        let pattern = match &self.pieces()[..] {
            [before, between @ .., after] => {
                let between: String = between.iter().map(|piece| format!("{piece}.*")).collect();
                format!("{before}(.*{between}){after}")
            }
            whole => whole.concat(),
        };
        Regex::new(&format!(r"(?s)^\s*{pattern}")).ok()
    }

    /// Returns `None` for a prompt that it did not make, and an inner `None` if it has no snippet.
    fn output_in(&self, prompt: &str) -> Option<Option<Span>> {
        let pattern = self.pattern.get_or_init(|| self.compile()).as_ref()?;
        let mut captures = pattern.create_captures();
        pattern.captures(prompt, &mut captures);
        captures.is_match().then(|| captures.get_group(1))
    }
}

/// Cuts out all that any of the templates takes for output. Returns `None` if none made the prompt.
pub fn without_output<'a>(
    templates: impl Iterator<Item = &'a Template>,
    prompt: &str,
) -> Option<String> {
    let matches: Vec<_> = templates.filter_map(|it| it.output_in(prompt)).collect();
    let outputs = || matches.iter().flatten();
    match outputs().map(|it| it.start).min().zip(outputs().map(|it| it.end).max()) {
        Some((start, end)) => Some(format!("{} … {}", &prompt[..start], &prompt[end..])),
        None => (!matches.is_empty()).then(|| prompt.to_owned()),
    }
}

/// Reads the commands that a session in `dir` could use now.
pub fn on_disk(dir: &Path) -> Vec<Template> {
    let home = std::env::home_dir().unwrap_or_default();
    let config = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
    let mut folders = vec![config.join("opencode"), home.join(".opencode")];
    folders.extend(variable("OPENCODE_CONFIG_DIR"));
    folders.extend(dir.ancestors().map(|folder| folder.join(".opencode")));

    let mut templates = Vec::new();
    for folder in &folders {
        for name in COMMANDS {
            in_folder(&folder.join(name), "", &mut templates);
        }
    }
    let holders = folders.iter().map(PathBuf::as_path).chain(dir.ancestors());
    let settings = holders.flat_map(|holder| SETTINGS.map(|name| holder.join(name)));
    for file in settings.chain(variable("OPENCODE_CONFIG")) {
        if let Ok(text) = files::read_text(&file) {
            templates.extend(in_settings(&text, last_change(&file)));
        }
    }
    templates
}

/// Every version of the commands that the repository holds or has held, in any folder and on any
/// branch. Where `dir` is gone or lies on another machine, the one that kontext runs in stands in.
pub fn in_repository(dir: &Path) -> Arc<[Template]> {
    static KNOWN: LazyLock<PerFolder<Arc<[Template]>>> = LazyLock::new(PerFolder::default);
    let is_in_repository = dir.is_dir() && git::top_above(dir).is_some();
    let here = std::env::current_dir().unwrap_or_default();
    let dir = if is_in_repository { dir } else { &here };
    KNOWN.get(dir, || on_disk(dir).into_iter().chain(in_history(dir).unwrap_or_default()).collect())
}

fn in_history(dir: &Path) -> Result<Vec<Template>> {
    let Some(repo) = Repo::discover(dir)? else { return Ok(Vec::new()) };
    let commands = COMMANDS.map(|name| format!("**/.opencode/{name}/**/*.md"));
    let globs = commands.into_iter().chain(SETTINGS.map(|name| format!("**/{name}")));
    let options = ["--all", "--full-history", "--diff-merges=first-parent"];
    let log = repo.log(["HEAD"]).options(options).with_changes().matching(globs);
    let mut files_by_blob = BTreeMap::new();
    // A partial clone's history ends where its trees do.
    for commit in log.read()?.map_while(Result::ok) {
        let changes = commit.changes.into_iter();
        files_by_blob.extend(changes.filter_map(|change| Some((change.new?, change.file))));
    }

    let (blobs, files): (Vec<_>, Vec<_>) = files_by_blob.into_iter().unzip();
    let mut templates = Vec::new();
    for (file, bytes) in files.iter().zip(repo.blobs(&blobs)?) {
        let Ok(text) = files::text_from(&bytes.unwrap_or_default()[..]) else { continue };
        match file.strip_suffix(".md") {
            Some(name) => templates.push(in_markdown(name, &text, Timestamp::MAX)),
            None => templates.extend(in_settings(&text, Timestamp::MAX)),
        }
    }
    Ok(templates)
}

/// A command in a subfolder has a name such as `team/audit`, whose start is the `prefix`.
fn in_folder(folder: &Path, prefix: &str, templates: &mut Vec<Template>) {
    for path in entries(folder, |_| prefix.matches('/').count() < MAX_FOLDER_DEPTH) {
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        let Some(name) = name.strip_suffix(".md") else {
            in_folder(&path, &format!("{name}/"), templates);
            continue;
        };
        if let Ok(text) = files::read_text(&path) {
            templates.push(in_markdown(name, &text, last_change(&path)));
        }
    }
}

fn in_markdown(name: &str, text: &str, changed: Timestamp) -> Template {
    let after_keys = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    Template::new(name, after_keys.map_or(text, |(_, body)| body), changed)
}

fn in_settings(text: &str, changed: Timestamp) -> Vec<Template> {
    let root = jsonc_parser::cst::CstRootNode::parse(text, &ParseOptions::default());
    let settings: Value = root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default();
    let commands = COMMANDS.into_iter().filter_map(|key| settings[key].as_object());
    let template = |(name, command): (&String, &Value)| {
        Some(Template::new(name, command["template"].as_str()?, changed))
    };
    commands.flatten().filter_map(template).collect()
}

/// A file whose time is unknown counts as changed after every prompt.
fn last_change(file: &Path) -> Timestamp {
    let changed = file.metadata().ok().and_then(|metadata| {
        Timestamp::UNIX_EPOCH.checked_add(platform::last_change(&metadata).0).ok()
    });
    changed.unwrap_or(Timestamp::MAX)
}

/// A pattern for a piece of a template that holds no snippet.
fn words(piece: &str) -> String {
    let literal = |text: &str| {
        let words = text.split_whitespace().map(regex_syntax::escape);
        words.collect::<Vec<_>>().join(r"\s+")
    };
    ARGUMENT.split(piece).map(|span| literal(&piece[span])).collect::<Vec<_>>().join(".*?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_around_the_snippets_stay() {
        for (template, prompt, expected) in [
            ("Audit: !`ls`\r\nSee $1", "Audit: OUT See OUT\n\nSee tax", Some("Audit: … See tax")),
            ("Fix $ARGUMENTS in\n!`ls`", "Fix tax in\nOUT in OUT", Some("Fix tax in … ")),
            ("!`ls` or !`ls -a` $1 now", "OUT or OUT tax now", Some(" … now")),
            ("Audit: !`ls`", "Please audit: the cart", None),
            ("Audit: $ARGUMENTS", "Audit: the cart", Some("Audit: the cart")),
            ("{file:audit.md}", "Audit: OUT", None),
            ("!`ls` $ARGUMENTS", "Any prompt", Some(" … ")),
        ] {
            let kept = without_output(
                [&Template::new("audit", template, Timestamp::MAX)].into_iter(),
                prompt,
            );
            assert_eq!(kept.as_deref(), expected, "{template}");
        }
    }

    #[test]
    fn what_any_template_takes_for_output_goes() {
        let templates = ["Please review this carefully: !`status`", "!`cat intro`."];
        let templates = templates.map(|text| Template::new("audit", text, Timestamp::MAX));
        let kept = without_output(templates.iter(), "Please review this carefully: Up. OUT");
        assert_eq!(kept.as_deref(), Some(" … "));
    }
}
