//! Brings recorded knowledge back: by words, by id, or by the paths that it governs.
//!
//! Each result is a value whose `Display` is the text for people and agents alike.

mod brief;
mod counts;
mod failure;
mod item;
mod keywords;
mod list;
mod opening;
mod prompt;
mod rank;
mod read;
mod search;
mod section;
mod stale;
mod threads;
mod uncommitted;
mod why;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

pub use self::brief::{Brief, DEFAULT_BUDGET};
pub use self::counts::{Occasion, RecallCount};
pub use self::failure::reads_like_failure;
pub use self::item::{Item, Unreviewed};
pub use self::list::Selection;
pub use self::opening::{Opening, changed_files};
pub use self::prompt::PromptMatches;
pub use self::read::Reading;
pub use self::search::{Hit, Hits, Query, SearchScope};
pub use self::section::Section;
pub use self::stale::Stale;
use self::stale::StaleSurvey;
use self::threads::OnProgress;
pub use self::threads::Progress;
pub use self::why::Why;
use crate::error;
use crate::git::Repo;
use crate::knowledge::{Candidate, Entry, Inbox, Store, paths};
use crate::privacy::mask::Masker;
use crate::project::Project;

/// The store, the inbox and git as they are now. Open one for each question.
pub struct Recall<'a> {
    project: &'a Project,
    repo: &'a Repo,
    store: Store,
    masker: Option<Arc<Masker>>,
    is_hook: bool,
    keeps_last_marks: bool,
    on_progress: OnProgress<'a>,
    candidates: OnceCell<Vec<Candidate>>,
    head: OnceCell<Option<String>>,
    survey: OnceCell<StaleSurvey>,
    uncommitted: OnceCell<HashSet<String>>,
}

impl<'a> Recall<'a> {
    /// For a person: nothing is masked.
    pub fn open(project: &'a Project) -> Result<Self> {
        Ok(Self {
            project,
            repo: project.repo()?,
            store: Store::open(project)?,
            masker: None,
            is_hook: false,
            keeps_last_marks: false,
            on_progress: &|_| (),
            candidates: OnceCell::new(),
            head: OnceCell::new(),
            survey: OnceCell::new(),
            uncommitted: OnceCell::new(),
        })
    }

    /// Masks a text before it is shortened, so that no cut leaves half a secret. Titles, ids and
    /// paths are never cut: the caller still masks the rendered result.
    pub fn for_model(project: &'a Project) -> Result<Self> {
        Ok(Self { masker: Some(project.masker()?), ..Self::open(project)? })
    }

    /// As `for_model`, but shows no inbox candidate and has the stale marks last found.
    pub fn for_hook(project: &'a Project) -> Result<Self> {
        let candidates = OnceCell::from(Vec::new());
        Ok(Self { candidates, is_hook: true, ..Self::for_model(project)?.with_last_marks() })
    }

    /// Does not wait for git to find out what is stale now.
    pub fn with_last_marks(self) -> Self {
        Self { keeps_last_marks: true, ..self }
    }

    /// `on_progress` is told how far the threads are indexed, whenever a question has to wait for that.
    pub fn reporting(self, on_progress: OnProgress<'a>) -> Self {
        Self { on_progress, ..self }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn ensure_checked_out(&self) -> Result<()> {
        self.store.layout().ensure_checked_out(self.repo)
    }

    /// A warning for an answer that draws on more than the entries.
    pub fn why_entries_are_missing(&self) -> Option<String> {
        self.ensure_checked_out().err().as_ref().map(error::describe)
    }

    /// `typed` from the top of the repository, or `None` for the top itself.
    fn path(&self, typed: &str) -> Result<Option<String>> {
        let path = paths::in_repository(self.project, typed)?;
        Ok(Some(path).filter(|path| !matches!(path.as_str(), "" | "**")))
    }

    fn is_for_model(&self) -> bool {
        self.masker.is_some()
    }

    /// Call this on a text before it is shortened.
    fn masked(&self, text: &str) -> String {
        match &self.masker {
            Some(masker) => masker.mask(text),
            None => text.to_owned(),
        }
    }

    fn candidates(&self) -> &[Candidate] {
        let open = if self.is_for_model() { Inbox::for_model } else { Inbox::open };
        let list = || open(self.project).map(|inbox| inbox.list().candidates);
        self.candidates.get_or_init(|| list().unwrap_or_default())
    }

    /// The candidates that a brief or a search may show. A guess from `llm-offline` is only for review.
    fn waiting(&self) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        self.candidates().iter().filter(|it| !it.is_guess).map(|candidate| &candidate.entry)
    }

    /// `None` before the first commit.
    fn head(&self) -> Option<&str> {
        self.head.get_or_init(|| self.repo.head()).as_deref()
    }

    /// Whether the store's `file` differs from the last commit.
    pub fn is_uncommitted(&self, file: &str) -> bool {
        self.uncommitted().contains(file)
    }

    fn uncommitted(&self) -> &HashSet<String> {
        self.uncommitted.get_or_init(|| uncommitted::files(self.repo, self.head(), &self.store))
    }
}
