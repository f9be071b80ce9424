//! The restrictions that a repository has besides those in the files that are checked out now.
//!
//! Rules only add up. A sparse checkout, an older branch, a submodule, a changed `origin` and a
//! deleted folder must not make a client's masking or `llm.allow` lapse.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::layer::{self, Contents};
use super::{AllowedLlms, Config, Layer, Pattern, TEAM_FILE};
use crate::digest::name_for;
use crate::error;
use crate::git::{self, Remote, Repo};
use crate::state::{State, files};

/// The git setting that lists each name under which a personal file has bound the clone.
const FORMER_SLUGS: &str = "kontext.slug";
const FOLDERS: &str = "folders";

/// The settings that can only hide more or send less.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Restrictions {
    names: Vec<String>,
    redact: Vec<String>,
    allowed_llms: AllowedLlms,
}

/// What kontext remembers of a worktree, for when it is gone or another project has its folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    /// The first is the slug that it had. Their personal files are read anew each time.
    pub slugs: Vec<String>,
    pub remotes: Vec<Remote>,
    /// The git folder of its clone, which may outlive the worktree.
    pub clone: PathBuf,
    /// When that folder was made. This stays the same when the clone is moved.
    cloned: Option<Timestamp>,
    restrictions: Restrictions,
}

impl Config {
    /// Adds what the repository inherits. `own` is from its team's file and its clone's file.
    pub(super) fn inherit(&mut self, repo: &Repo, mut own: Restrictions) -> Result<()> {
        for committed in self.committed_team_files(repo)? {
            self.allowed_by_team.narrow(&committed.allowed_llms);
            own.add(&committed);
        }
        if let Some(parent) = superproject(repo)? {
            let parent = Self::load(Some(&parent))?;
            self.typos.extend(parent.typos.iter().cloned());
            self.unreadable.extend(parent.unreadable);
            self.allowed_by_team.narrow(&parent.inheritable.allowed_llms);
            own.add(&parent.inheritable);
            self.slugs.extend(parent.slugs);
        }
        self.restrict(&own, &repo.root.join(TEAM_FILE));
        self.inheritable = own;

        let folder = repo.main_worktree().file_name().unwrap_or_default().to_string_lossy();
        self.slugs.insert(0, repo.slug());
        self.slugs.extend(repo.settings_named(FORMER_SLUGS).map(str::to_owned));
        self.slugs.extend(repo.remotes()?.into_iter().map(|remote| remote.name));
        self.slugs.push(folder.into_owned());
        self.obey_personal_files()
    }

    /// The settings of a repository that is known only by its slugs.
    pub fn of_slugs(slugs: Vec<String>) -> Result<Self> {
        let mut config = Self { slugs, ..Self::load(None)? };
        config.obey_personal_files()?;
        Ok(config)
    }

    /// Also obeys the masking and `llm.allow` of a repository that a thread touched.
    pub fn tighten(&mut self, other: &Self) {
        if !other.slugs.first().is_some_and(|slug| self.slugs.contains(slug)) {
            let is_shared =
                |ours: &Pattern| other.secrets.allow.iter().any(|theirs| theirs.text == ours.text);
            self.secrets.allow.retain(is_shared);
        }
        self.add_patterns(other.secrets.redact.iter().cloned());
        add_missing(&mut self.secrets.names, &other.secrets.names);
        self.allowed_llms.narrow(&other.allowed_llms);
        add_missing(&mut self.typos, &other.typos);
        add_missing(&mut self.unreadable, &other.unreadable);
    }

    fn restrict(&mut self, more: &Restrictions, file: &Path) {
        let pattern = |text: &String| Pattern { text: text.clone(), file: file.to_owned() };
        self.add_patterns(more.redact.iter().map(pattern));
        add_missing(&mut self.secrets.names, &more.names);
        self.allowed_llms.narrow(&more.allowed_llms);
    }

    fn add_patterns(&mut self, patterns: impl Iterator<Item = Pattern>) {
        for pattern in patterns {
            if !self.secrets.redact.iter().any(|known| known.text == pattern.text) {
                self.secrets.redact.push(pattern);
            }
        }
    }

    fn obey_personal_files(&mut self) -> Result<()> {
        let mut slugs = Vec::new();
        add_missing(&mut slugs, &self.slugs);
        for slug in &slugs {
            for layer in Layer::meant_for(slug)? {
                let Some(contents) = layer.read(None)? else { continue };
                self.restrict(&Restrictions::of(&contents), &layer.path);
                add_missing(&mut self.typos, &layer.typos_in(&contents));
                add_missing(&mut self.slugs_with_files, std::slice::from_ref(slug));
            }
        }
        self.slugs = slugs;
        Ok(())
    }

    /// A broken version only stops threads, since the commit that mends it must still be possible.
    fn committed_team_files(&mut self, repo: &Repo) -> Result<Vec<Restrictions>> {
        let revisions = ["HEAD", "main-worktree/HEAD"]
            .map(str::to_owned)
            .into_iter()
            .chain(repo.default_branches());
        let names: Vec<_> = revisions.map(|revision| format!("{revision}:{TEAM_FILE}")).collect();
        let mut seen = Vec::from_iter(std::fs::read(repo.root.join(TEAM_FILE)).ok());
        let mut all = Vec::new();
        for (name, blob) in names.iter().zip(repo.blobs(&names)?) {
            let Some(bytes) = blob.filter(|bytes| !seen.contains(bytes)) else { continue };
            match Restrictions::parse(&bytes, name) {
                Ok(restrictions) => all.push(restrictions),
                Err(problem) => self.unreadable.push(error::describe(&problem)),
            }
            seen.push(bytes);
        }
        Ok(all)
    }

    /// Whether the repository has any rule that the user's other repositories lack.
    pub fn has_own_rules(&self) -> bool {
        self.inheritable != Restrictions::default() || !self.slugs_with_files.is_empty()
    }

    /// Makes the worktree's rules outlast a rename or a removal. A clone or a home folder that
    /// cannot be written is no reason to fail a command.
    pub fn remember(&self, repo: &Repo) {
        let is_new = |slug: &&String| repo.settings_named(FORMER_SLUGS).all(|it| it != *slug);
        for slug in self.slugs_with_files.iter().filter(is_new) {
            // Unlike `--add`, this can be repeated while `repo` still has the old settings.
            let set = ["config", "--local", "--fixed-value", "--replace-all", FORMER_SLUGS];
            let _ = repo.run(set.into_iter().chain([slug.as_str(); 2]));
        }
        let _ = self.remember_folder(repo);
    }

    /// Records the worktree's rules and remotes in the user's own folder, which outlives it.
    fn remember_folder(&self, repo: &Repo) -> Result<()> {
        let now = Remembered {
            slugs: self.slugs.clone(),
            remotes: repo.remotes()?,
            clone: repo.common_dir.clone(),
            cloned: cloned(repo),
            restrictions: self.inheritable.clone(),
        };
        let mut all = Remembered::at(&repo.root);
        if all.last() != Some(&now) {
            all.retain(|earlier| {
                earlier.slugs.first() != now.slugs.first() || !earlier.is_of(repo)
            });
            all.push(now);
            let file = State::of_user()?.folder(FOLDERS)?.join(name_for(&repo.root));
            files::replace(&file, serde_json::to_vec(&all)?)?;
        }
        Ok(())
    }
}

impl Remembered {
    /// Each project that has had a worktree at `top`. The one seen last comes last.
    pub fn at(top: &Path) -> Vec<Self> {
        let file = State::of_user().map(|state| state.path(FOLDERS).join(name_for(top)));
        file.ok().and_then(|file| files::read_json(&file)).unwrap_or_default()
    }

    /// When the project that was seen last at `top` came there, at the latest.
    pub fn last_change(top: &Path) -> Option<Timestamp> {
        let file = State::of_user().ok()?.path(FOLDERS).join(name_for(top));
        file.metadata().ok()?.modified().ok()?.try_into().ok()
    }

    /// Whether it was a worktree of this clone, or of another clone of the same remote.
    pub fn is_of(&self, repo: &Repo) -> bool {
        let is_same_clone = match (self.cloned, cloned(repo)) {
            (Some(then), Some(now)) => then == now,
            _ => self.clone == repo.common_dir && self.remotes.is_empty(),
        };
        let is_known = |now: &Remote| self.remotes.iter().any(|then| then.is_same(now));
        is_same_clone || repo.remotes().unwrap_or_default().iter().any(is_known)
    }

    pub fn config(&self) -> Result<Config> {
        let mut config = Config::of_slugs(self.slugs.clone())?;
        config.restrict(&self.restrictions, Path::new(TEAM_FILE));
        Ok(config)
    }
}

impl Restrictions {
    pub(super) fn of(contents: &Contents) -> Self {
        Self {
            names: contents.secrets.names.clone(),
            redact: contents.secrets.redact.clone(),
            allowed_llms: contents.llm.allow.clone(),
        }
    }

    pub(super) fn add(&mut self, more: &Self) {
        add_missing(&mut self.names, &more.names);
        add_missing(&mut self.redact, &more.redact);
        self.allowed_llms.narrow(&more.allowed_llms);
    }

    fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let contents = layer::parse(&files::text_from(bytes)?, Path::new(name))?;
        let is_valid = |pattern: &String| regex_syntax::parse(pattern).is_ok();
        anyhow::ensure!(contents.secrets.redact.iter().all(is_valid), "{name} has a bad pattern");
        Ok(Self::of(&contents))
    }
}

fn cloned(repo: &Repo) -> Option<Timestamp> {
    repo.common_dir.metadata().ok()?.created().ok()?.try_into().ok()
}

/// The repository that has `repo` as a submodule.
fn superproject(repo: &Repo) -> Result<Option<Repo>> {
    match repo.root.parent().and_then(git::top_above) {
        Some(top) if top.join(".gitmodules").exists() => Repo::discover(top),
        _ => Ok(None),
    }
}

fn add_missing(list: &mut Vec<String>, more: &[String]) {
    let mut known: std::collections::HashSet<&String> = list.iter().collect();
    let missing: Vec<String> = more.iter().filter(|item| known.insert(item)).cloned().collect();
    list.extend(missing);
}
