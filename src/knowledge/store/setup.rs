//! Sets the store up, for the team or for this clone alone. Doing it again changes nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use toml_edit::{DocumentMut, Value};

use super::layout::{Layout, STORE_DIR};
use super::scan::Scan;
use super::{discovery, layout};
use crate::config::TEAM_FILE;
use crate::git::Repo;
use crate::knowledge::format::front_matter::FrontMatter;
use crate::knowledge::format::kind::Kind;
use crate::project::Project;
use crate::state::files;
use crate::wording::some_of;

#[derive(Debug, Serialize)]
pub struct SetUp {
    pub dir: String,
    pub adr: Option<String>,
    pub other_adr: Vec<String>,
    /// How many records each of those folders holds.
    pub records: BTreeMap<String, usize>,
    pub exclude: Vec<String>,
    /// The file and line of the rule by which git ignores a store that should be shared.
    pub ignored_by: Option<String>,
    pub private: bool,
    /// False when everything was in place.
    pub changed: bool,
}

/// A private store stays private whatever `private` says, so that repeating this never exposes it.
/// `project`'s settings are out of date afterwards.
pub fn set_up(project: &Project, private: bool) -> Result<SetUp> {
    project.config.ensure_store_is_known()?;
    let (repo, mut layout) = (project.repo()?, Layout::of(project)?);
    if !private {
        layout.ensure_checked_out(repo)?;
    }
    let mut settings: Vec<(&str, Value)> = Vec::new();
    if !layout.is_set_up() && project.config.store.exclude.is_none() {
        layout.exclude = foreign_contents(&layout);
        if !layout.exclude.is_empty() {
            settings.push(("exclude", layout.exclude.iter().collect()));
        }
    }
    if private && !layout.is_private {
        layout.make_private(&project.state()?);
        settings.push(("private", true.into()));
    }
    if project.config.store.other_adr.is_none() {
        settings.extend(adopt_records(repo, &mut layout)?);
    }
    let mut changed = !settings.is_empty();
    if layout.is_private {
        configure(&project.state()?.file("config.toml")?, settings)?;
    } else {
        let team_file = layout.locate(TEAM_FILE)?;
        changed |= files::create_new(&team_file, include_str!("kontext.toml"))?;
        configure(&team_file, settings)?;
    }
    for folder in Kind::ALL.map(|kind| format!("{}/{}", layout.dir, kind.folder())) {
        let folder = layout.locate(&folder)?;
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    Ok(SetUp {
        records: count_records(&layout),
        ignored_by: if layout.is_private { None } else { ignoring_rule(repo, &layout) },
        dir: layout.dir,
        adr: layout.adr,
        other_adr: layout.other_adr,
        exclude: layout.exclude,
        private: layout.is_private,
        changed,
    })
}

/// Adds the folders of decision records that `layout` lacks, and returns the settings for that.
fn adopt_records(repo: &Repo, layout: &mut Layout) -> Result<Vec<(&'static str, Value)>> {
    let mut settings = Vec::new();
    let found = discovery::record_folders(repo, &layout.folders())?;
    layout.other_adr = found.others;
    match found.main {
        Some(main) if layout.adr.is_some() => layout.other_adr.insert(0, main),
        Some(main) => {
            settings.push(("adr", main.as_str().into()));
            layout.adr = Some(main);
        }
        None => {}
    }
    if !layout.other_adr.is_empty() {
        settings.push(("other_adr", layout.other_adr.iter().collect()));
    }
    Ok(settings)
}

fn count_records(layout: &Layout) -> BTreeMap<String, usize> {
    let count = |folder| Scan::of(&layout.root, &[folder], |file| layout.holds(file)).found.len();
    layout.adr_folders().map(|folder| (folder.to_owned(), count(folder))).collect()
}

/// What `.ai/` holds besides entries. Other tools keep plans and prompts in a folder of that name.
fn foreign_contents(layout: &Layout) -> Vec<String> {
    let mut has_entries = BTreeMap::<String, bool>::new();
    for found in Scan::of(&layout.root, &[STORE_DIR], layout::is_entry_name).found {
        let text = layout::read(&layout.root, &found.file).unwrap_or_default();
        let states_kind = FrontMatter::parse(&text)
            .is_ok_and(|front| front.peek("kind").and_then(Kind::named).is_some());
        let child = found.file.split('/').nth(1).unwrap_or_default();
        let path = format!("{STORE_DIR}/{child}");
        let is_ours = Kind::named(child).is_some()
            || layout.dir.starts_with(&path)
            || layout.is_adr(&found.file);
        *has_entries.entry(path).or_default() |= states_kind || is_ours;
    }
    has_entries.retain(|_, has_entries| !*has_entries);
    has_entries.into_keys().collect()
}

/// As `.gitignore:7`.
fn ignoring_rule(repo: &Repo, layout: &Layout) -> Option<String> {
    let entry = format!("{}/{}/entry.md", layout.dir, Kind::Decision.folder());
    let check = ["--no-literal-pathspecs", "check-ignore", "--verbose", "--no-index", "--"];
    let rules = repo.run(check.into_iter().chain([TEAM_FILE, &entry])).ok()?;
    rules.lines().find_map(|rule| {
        let [file, line, pattern] = rule.splitn(3, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        (!pattern.starts_with('!')).then(|| format!("{file}:{line}"))
    })
}

/// Adds `settings` to the `[store]` table, keeping the file's comments.
fn configure(file: &Path, settings: Vec<(&str, Value)>) -> Result<()> {
    if settings.is_empty() {
        return Ok(());
    }
    let text = files::read_text_if_present(file)?.unwrap_or_default();
    let mut config: DocumentMut = text.parse()?;
    let is_new = !config.contains_key("store");
    if is_new {
        config = DocumentMut::new();
        config["store"] = toml_edit::table();
    }
    ensure!(
        config["store"].is_table_like(),
        "`store` in {} is not a table\nhint: write it as [store]",
        file.display()
    );
    for (key, value) in settings {
        config["store"][key] = toml_edit::value(value);
    }
    // Appended as text, since comments that end a document would otherwise move below the table.
    let above =
        if is_new && !text.is_empty() { format!("{}\n\n", text.trim_end()) } else { String::new() };
    files::replace(file, format!("{above}{config}"))
}

impl fmt::Display for SetUp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.private {
            write!(f, "Store: {}/, private to this clone", self.dir)?;
        } else if let Some(rule) = &self.ignored_by {
            let dir = &self.dir;
            write!(
                f,
                "Store: {dir}/, which git ignores by {rule}; take that rule out to share it"
            )?;
        } else {
            write!(
                f,
                "Store: {}/, shared with the team once you commit {STORE_DIR}/kontext.toml",
                self.dir
            )?;
        }
        if !self.exclude.is_empty() {
            let files = some_of(&self.exclude);
            write!(f, "\nNot read: {files}, which the store already held (see store.exclude)")?;
        }
        for folder in self.adr.iter().chain(&self.other_adr) {
            let count = self.records.get(folder).unwrap_or(&0);
            write!(f, "\nDecision records: {count} in {folder}/")?;
            if !self.private && self.adr.as_ref() == Some(folder) {
                write!(f, ", where new decisions go in its style")?;
            }
        }
        Ok(())
    }
}
