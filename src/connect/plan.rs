//! Works out every change before making the first, so that a file that does not parse stops them all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::client::{self, Client, Part, Reach, Scope};
use super::edit::Edit;
use crate::digest::name_for;
use crate::git::{self, Repo};
use crate::state::{State, files};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Connect,
    Remove,
}

#[derive(Serialize)]
pub struct Plan {
    pub client: Client,
    pub scope: Scope,
    pub changes: Vec<Change>,
    /// What is left for the user to do or to know.
    pub notes: Vec<String>,
    #[serde(skip)]
    state: State,
    #[serde(skip)]
    _turn: Option<File>,
}

#[derive(Serialize)]
pub struct Change {
    pub file: PathBuf,
    pub subject: &'static str,
    pub is_added: bool,
    pub fragment: String,
    /// `None` is no file.
    #[serde(skip)]
    before: Option<String>,
    #[serde(skip)]
    after: Option<String>,
}

/// Brings a file back byte for byte, as long as nothing else has changed it.
#[derive(Serialize, Deserialize)]
struct Undo {
    written: u64,
    /// How many bytes stayed the same at either end, and what stood between them.
    kept: (usize, usize),
    replaced: String,
}

impl Plan {
    pub fn new(repo: &Repo, client: Client, scope: Scope, goal: Goal) -> Result<Self> {
        // Some files serve every repository, so the lock is on the folder that all of them share.
        let home = std::env::home_dir().and_then(|home| File::open(home).ok());
        let _turn = home.filter(|home| home.lock().is_ok());
        let (changes, notes, state) = (Vec::new(), Vec::new(), State::of(repo));
        let mut plan = Self { client, scope, changes, notes, state, _turn };
        let parts = client.parts(scope, repo, &client::program(scope)?)?;
        match goal {
            Goal::Connect => plan.connect(repo, &parts)?,
            Goal::Remove => plan.remove(repo, &parts)?,
        }
        Ok(plan)
    }

    fn connect(&mut self, repo: &Repo, parts: &[Part]) -> Result<()> {
        let (client, is_personal) = (self.client, self.scope == Scope::Personal);
        if let Some(file) = client.personal_file().filter(|_| is_personal) {
            ensure!(
                repo.run(["ls-files", "--", file])?.is_empty(),
                "{file} is committed, so it cannot hold personal settings\n\
                 hint: connect the whole team with --shared, or run `git rm --cached {file}`"
            );
        }
        if let Some(rule) =
            client.exclusion(repo).filter(|_| is_personal || client == Client::Cursor)
        {
            self.add(&rule, is_personal)?;
        }
        for part in parts {
            if !self.add(part, true)?.is_some_and(|text| part.edit.is_in(&text)) {
                let file = part.file.display();
                self.notes.push(format!(
                    "{file} has a kontext server of your own, which stays as it is."
                ));
            }
        }
        self.notes.extend(client.next_steps(self.scope).iter().map(ToString::to_string));
        Ok(())
    }

    fn remove(&mut self, repo: &Repo, parts: &[Part]) -> Result<()> {
        let mut serves_others = false;
        for part in parts.iter().rev() {
            match part.reach {
                Reach::User if serves_others => {}
                Reach::Worktree(file) => self.remove_from_worktrees(repo, file, &part.edit)?,
                _ => {
                    if let (Some(others), Edit::Lines(_)) = (self.add(part, false)?, &part.edit)
                        && !others.trim().is_empty()
                    {
                        let list = part.file.display();
                        self.notes.push(format!(
                            "The user-wide settings stay for the repositories in {list}."
                        ));
                        serves_others = true;
                    }
                }
            }
        }
        if let Some(rule) = self.client.exclusion(repo).filter(|_| self.scope == Scope::Personal) {
            self.add(&rule, false)?;
        }
        Ok(())
    }

    /// The team's connection has the same file, so it goes only where it is hidden from git.
    fn remove_from_worktrees(&mut self, repo: &Repo, file: &str, edit: &Edit) -> Result<()> {
        for root in repo.worktrees().iter().filter(|root| root.join(file).exists()) {
            if git::is_ignored(root, file) {
                self.add(&Part::new(root.join(file), edit.clone()), false)?;
            }
        }
        Ok(())
    }

    /// Returns the text that the file will have.
    fn add(&mut self, Part { file, edit, .. }: &Part, is_added: bool) -> Result<Option<String>> {
        let before = read(file)?;
        let undone =
            before.as_deref().filter(|_| !is_added).and_then(|text| self.undone(file, text));
        let text = undone.as_deref().or(before.as_deref());
        let edited = in_its_style(text.unwrap_or_default(), |text| edit.applied(text, is_added));
        let edited = edited.with_context(|| {
            format!("cannot edit {}\nhint: correct that file; nothing was changed", file.display())
        })?;
        let is_left_over = edited.is_empty() && text != Some("") && !file.is_symlink();
        let after = (!is_left_over).then_some(edited);
        if after != before {
            let (file, subject, fragment) = (file.clone(), edit.subject(), edit.fragment());
            self.changes.push(Change {
                file,
                subject,
                is_added,
                fragment,
                before,
                after: after.clone(),
            });
        }
        Ok(after)
    }

    pub fn apply(&self) -> Result<()> {
        for Change { file, is_added, before, after, .. } in &self.changes {
            let undo = self.state.folder("connect")?.join(undo_name(file));
            match (before, after) {
                (Some(before), Some(after)) if *is_added => {
                    files::replace(&undo, serde_json::to_vec(&Undo::between(before, after))?)?;
                }
                _ => drop(fs::remove_file(undo)),
            }
            let Some(after) = after else {
                fs::remove_file(file)
                    .with_context(|| format!("cannot remove {}", file.display()))?;
                // Only a client's own folder, and only if nothing else is in it.
                let is_clients = |dir: &&Path| dir.ends_with(format!(".{}", self.client.name()));
                let _ = file.parent().filter(is_clients).map(fs::remove_dir);
                continue;
            };
            let target = target(file, self.scope);
            files::replace(
                &target.with_context(|| format!("cannot write {}", file.display()))?,
                after,
            )?;
        }
        Ok(())
    }

    fn undone(&self, file: &Path, text: &str) -> Option<String> {
        let undo = self.state.path("connect").join(undo_name(file));
        let Undo { written, kept: (head, tail), replaced } = files::read_json(&undo)?;
        let ends = (text.get(..head)?, text.get(text.len().checked_sub(tail)?..)?);
        (written == xxh3_64(text.as_bytes())).then(|| [ends.0, &replaced, ends.1].concat())
    }
}

impl Undo {
    fn between(before: &str, after: &str) -> Self {
        fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
            pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        }
        let head = shared(before.chars().zip(after.chars()));
        let tail = shared(before[head..].chars().rev().zip(after[head..].chars().rev()));
        let replaced = before[head..before.len() - tail].to_owned();
        Self { written: xxh3_64(after.as_bytes()), kept: (head, tail), replaced }
    }
}

fn undo_name(file: &Path) -> String {
    format!("undo-{}", name_for(file))
}

/// With its byte-order mark, if it is UTF-8 and has one.
fn read(file: &Path) -> Result<Option<String>> {
    ensure!(
        file.exists() || !file.is_symlink(),
        "{} is a link to nothing\nhint: mend or remove it; nothing was changed",
        file.display()
    );
    let Some(text) = files::read_text_if_present(file)? else { return Ok(None) };
    let is_marked = fs::read(file)?.starts_with(BYTE_ORDER_MARK.as_bytes());
    Ok(Some(if is_marked { BYTE_ORDER_MARK.to_owned() + &text } else { text }))
}

/// Lets `edit` see plain text, and gives the result the mark and line ends that `text` had.
fn in_its_style(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let (mark, body) =
        text.strip_prefix(BYTE_ORDER_MARK).map_or(("", text), |it| (BYTE_ORDER_MARK, it));
    let plain = body.replace("\r\n", "\n");
    Ok(match edit(&plain)? {
        same if same == plain => text.to_owned(),
        edited if plain.len() < body.len() => mark.to_owned() + &edited.replace('\n', "\r\n"),
        edited => mark.to_owned() + &edited,
    })
}

/// Where a link leads, so that it stays a link. A client may put keys into a personal file, so a new
/// one starts as a temporary file does: readable by the user alone.
fn target(file: &Path, scope: Scope) -> io::Result<PathBuf> {
    if file.exists() {
        return file.canonicalize();
    }
    if let Some(dir) = file.parent().filter(|_| scope == Scope::Personal) {
        fs::create_dir_all(dir)?;
        tempfile::NamedTempFile::new_in(dir)?.persist_noclobber(file)?;
    }
    Ok(file.to_owned())
}
