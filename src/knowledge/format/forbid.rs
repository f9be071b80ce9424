//! An entry's `forbid` key. It is plain data, and `rules` enforces it.

use anyhow::{Result, anyhow, ensure};
use regex_automata::meta::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::front_matter::{Writer, scalar, split_list};
use super::paths;

/// Of all doubts about an entry, this alone is an error: the team relies on a rule that stops nothing.
pub(crate) const UNREADABLE_RULES: &str = "its `forbid` is ignored; it must be one list of rules, each \
                                           with `code` or `command`, and perhaps `except`";
const LONGEST_PATTERN: usize = 500;
const LARGEST_COMPILED: usize = 1 << 20;
const TOO_LARGE: &str = "a `forbid` pattern is too large\nhint: keep it under 500 bytes, and write \
                         `+` in place of a high count such as `{100}`";
/// These lines have next to nothing in common, so a pattern that matches them all matches anything.
const UNRELATED_LINES: [&str; 3] = ["Hello", "    return total + 1;", "git status"];

/// One forbidden thing: give `code` or `command`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Forbid {
    /// A regular expression for lines that are added inside the entry's paths
    #[serde(alias = "Code", alias = "CODE", skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// A regular expression for a shell command that an agent is about to run
    #[serde(alias = "Command", alias = "COMMAND", skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The files, folders or globs where the code is allowed
    #[serde(
        alias = "Except",
        alias = "EXCEPT",
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "path_list"
    )]
    pub except: Vec<String>,
}

impl Forbid {
    pub fn patterns(&self) -> impl Iterator<Item = &String> {
        self.code.iter().chain(&self.command)
    }

    /// Checks a rule of an entry with these `paths`, inside which every line may be forbidden. The
    /// error never quotes the pattern, which may hold a secret.
    pub fn validate(&self, paths: &[String]) -> Result<()> {
        ensure!(self.patterns().next().is_some(), "a `forbid` rule needs `code` or `command`");
        let is_confined = !paths.is_empty() && !paths.iter().any(|path| path == "**");
        let code = self.code.iter().map(|code| (code, is_confined));
        for (pattern, is_confined) in code.chain(self.command.iter().map(|it| (it, false))) {
            let regex = Self::compile(pattern)?;
            let matches_all = UNRELATED_LINES.iter().all(|line| regex.is_match(*line));
            // Matching an empty line as well is the mark of a mistake, such as `a|` or `a*`.
            ensure!(
                !matches_all || (is_confined && !regex.is_match("")),
                "a `forbid` pattern matches every line\nhint: name the text that is forbidden, or freeze the entry's paths with `code: '.'`"
            );
        }
        Ok(())
    }

    /// Whether a pattern looks like JavaScript's `/a\.b/i`, and not like a path such as `/tmp/`.
    pub fn has_delimiters(&self) -> bool {
        let is_delimited = |(inner, flags): (&str, &str)| {
            inner.contains(['\\', '^', '$']) && flags.chars().all(|flag| "gimu".contains(flag))
        };
        self.patterns().filter_map(|it| it.strip_prefix('/')?.rsplit_once('/')).any(is_delimited)
    }

    pub fn compile(pattern: &str) -> Result<Regex> {
        ensure!(pattern.len() <= LONGEST_PATTERN, TOO_LARGE);
        // Lines are short, and these two engines take longer to build than they save.
        let config =
            Regex::config().onepass(false).dfa(false).nfa_size_limit(Some(LARGEST_COMPILED));
        Regex::builder().configure(config).build(pattern).map_err(|error| match error.size_limit() {
            Some(_) => anyhow!(TOO_LARGE),
            None => anyhow!(
                "a `forbid` pattern is not a valid regular expression\nhint: put a backslash before a literal ( [ or {{; look-around is not supported"
            ),
        })
    }

    /// Reads the lines of the key, which hold a list of rules or a single one.
    pub(super) fn parse_all(yaml: &str) -> Option<Vec<Self>> {
        type Key<T> = std::collections::BTreeMap<String, T>;
        let list = serde_saphyr::from_str::<Key<Option<Vec<Self>>>>(yaml).ok();
        let mut rules: Vec<Self> = match list {
            Some(list) => list.into_values().flatten().flatten().collect(),
            None => Vec::from_iter(serde_saphyr::from_str::<Key<Self>>(yaml).ok()?.into_values()),
        };
        for pattern in rules.iter_mut().flat_map(|it| it.code.iter_mut().chain(&mut it.command)) {
            *pattern = as_meant(pattern);
        }
        rules.iter().all(|rule| rule.patterns().next().is_some()).then_some(rules)
    }

    pub(crate) fn write_all(rules: &[Self], front: &mut Writer) {
        if !rules.is_empty() {
            front.lines("forbid:\n");
        }
        for rule in rules {
            let mut keys = Vec::new();
            for (key, pattern) in [("code", &rule.code), ("command", &rule.command)] {
                if let Some(pattern) = pattern {
                    keys.push(format!("{key}: {}", quoted_pattern(pattern)));
                }
            }
            if !rule.except.is_empty() {
                let paths: Vec<_> = rule.except.iter().map(|path| scalar(path)).collect();
                keys.push(format!("except:\n      - {}", paths.join("\n      - ")));
            }
            front.lines(&format!("  - {}\n", keys.join("\n    ")));
        }
    }
}

/// `code t\.Parallel\(\) except in internal/testutil`
impl std::fmt::Display for Forbid {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let code = self.code.iter().map(|code| format!("code {code}"));
        let command = self.command.iter().map(|command| format!("command {command}"));
        f.write_str(&code.chain(command).collect::<Vec<_>>().join(" and "))?;
        if !self.except.is_empty() {
            write!(f, " except in {}", self.except.join(", "))?;
        }
        Ok(())
    }
}

/// Between double quotes, YAML reads `\b` as a backspace. Curly quotes are no quotes to it at all.
/// It ends a value below `|` or `>` with a line break, which no line holds.
fn as_meant(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('\n');
    let unquoted = pattern.strip_prefix(['‘', '“']).and_then(|rest| rest.strip_suffix(['’', '”']));
    unquoted.unwrap_or(pattern).replace('\u{8}', "\\b")
}

/// Single quotes keep a pattern's backslashes readable.
fn quoted_pattern(pattern: &str) -> String {
    if pattern.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
        format!("'{}'", pattern.replace('\'', "''"))
    } else {
        scalar(pattern)
    }
}

/// A list, or one text with commas between its items.
fn path_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        List(Vec<String>),
        Text(Option<String>),
    }
    let items = match Written::deserialize(deserializer)? {
        Written::List(items) => items,
        Written::Text(text) => split_list(&text.unwrap_or_default()),
    };
    Ok(items.iter().map(|path| paths::tidy(path)).filter(|path| !path.is_empty()).collect())
}
