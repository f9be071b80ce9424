//! One sitting at the inbox: the candidates, what was decided about each, and how to take it back.
//!
//! A decision takes effect at once. Only its event waits for the end, since that cannot be undone.

use std::collections::{HashMap, VecDeque};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::Inbox;
use super::candidate::Candidate;
use super::edit::edit;
use super::filter::{Filter, rank};
use super::promote::{self, Promoted};
use crate::knowledge::docs::{Docs, Statement, Statements};
use crate::knowledge::format::entry::Entry;
use crate::knowledge::format::problem::Problem;
use crate::knowledge::store::Store;
use crate::knowledge::store::repo_files::RepoFiles;
use crate::project::Project;
use crate::wording::count;

const GONE: &str = "it was promoted or dropped elsewhere meanwhile";

pub struct Review<'a> {
    project: &'a Project,
    inbox: Inbox<'a>,
    files: RepoFiles,
    statements: Statements,
    /// This worktree's come first, and among those the most important.
    items: Vec<ReviewItem>,
    filter: Filter,
    /// The places in `items` that the filter shows.
    shown: Vec<usize>,
    /// A place in `shown`.
    selected: usize,
    history: Vec<UndoStep>,
    pub problems: Vec<Problem>,
}

pub struct ReviewItem {
    pub candidate: Candidate,
    pub related: Vec<Related>,
    /// Its paths that match no file.
    pub unmatched: Vec<String>,
    /// Where the repository's docs seem to say it already.
    pub documented: Option<Statement>,
    pub is_elsewhere: bool,
    pub verdict: Option<Verdict>,
}

/// An entry or another candidate that the reviewer should see beside a candidate.
pub struct Related {
    pub relation: Relation,
    pub entry: Entry,
    pub is_candidate: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Retires,
    Replaces,
    /// Its successor was promoted first.
    ReplacedBy,
    Contradicts,
    /// Only the words are alike, which changes nothing.
    Resembles,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Promoted,
    Dropped,
    Skipped,
}

/// What one key did to the items at these places.
struct UndoStep {
    items: Vec<usize>,
    action: Action,
}

/// Each holds what its undoing needs.
enum Action {
    Promoted(Box<Promoted>),
    Dropped,
    Skipped,
    Changed(Box<Candidate>),
}

impl ReviewItem {
    /// A skipped one can still be decided.
    pub fn is_open(&self) -> bool {
        matches!(self.verdict, None | Some(Verdict::Skipped))
    }
}

impl<'a> Review<'a> {
    pub fn begin(project: &'a Project, filter: Filter) -> Result<Self> {
        let (inbox, repo) = (Inbox::open(project)?, project.repo()?);
        let listing = inbox.list();
        let item = |candidate: Candidate| ReviewItem {
            is_elsewhere: candidate.other_worktree(&repo.root).is_some(),
            candidate,
            related: Vec::new(),
            unmatched: Vec::new(),
            documented: None,
            verdict: None,
        };
        let mut items: Vec<_> = listing.candidates.into_iter().map(item).collect();
        items.sort_by_key(|item| (item.is_elsewhere, rank(&item.candidate)));
        let files = RepoFiles::load(repo)?;
        let mut review = Self {
            project,
            inbox,
            statements: Statements::of(&Docs::among(project, &files)?),
            files,
            items,
            filter: Filter::default(),
            shown: Vec::new(),
            selected: 0,
            history: Vec::new(),
            problems: listing.problems,
        };
        review.set_filter(filter);
        review.look_up(0..review.items.len())?;
        Ok(review)
    }

    pub fn items(&self) -> &[ReviewItem] {
        &self.items
    }

    pub fn shown(&self) -> impl ExactSizeIterator<Item = &ReviewItem> {
        self.shown.iter().map(|at| &self.items[*at])
    }

    /// The place of `current` in `shown`.
    pub fn selected(&self) -> usize {
        self.selected
    }

    /// `None` when the filter shows nothing.
    pub fn current(&self) -> Option<&ReviewItem> {
        self.shown().nth(self.selected)
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn set_filter(&mut self, filter: Filter) {
        let places = 0..self.items.len();
        self.shown = places.filter(|at| filter.matches(&self.items[*at].candidate)).collect();
        (self.filter, self.selected) = (filter, 0);
        self.select_undecided();
    }

    pub fn select_by(&mut self, offset: isize) {
        let last = self.shown.len().saturating_sub(1);
        self.selected = self.selected.saturating_add_signed(offset).min(last);
    }

    /// Like each action, it returns a line that says what happened.
    pub fn promote(&mut self) -> Result<String> {
        let (at, id) = self.open()?;
        let promoted =
            promote::promote_unannounced(&self.inbox, &[id], promote::Rivals::Retire)?.pop();
        let promoted = promoted.context("nothing was promoted")?;
        let verb =
            if self.items[at].candidate.retires.is_some() { "Retired" } else { "Promoted to" };
        let said = [format!("{verb} {}", promoted.entry.file)];
        let said = [&said[..], &promoted.warnings].concat().join("; ");
        self.decide(vec![at], Verdict::Promoted, Action::Promoted(promoted.into()));
        self.reload()?;
        Ok(said)
    }

    pub fn drop(&mut self) -> Result<String> {
        let (at, id) = self.open()?;
        let dropped = self.inbox.drop(id)?;
        self.decide(vec![at], Verdict::Dropped, Action::Dropped);
        Ok(format!("Dropped \"{}\"", dropped.entry.title))
    }

    /// Drops all that the filter shows, but for those that were decided or skipped.
    pub fn drop_shown(&mut self) -> Result<String> {
        ensure!(!self.filter.is_empty(), "this drops all that a filter shows\nhint: / sets one");
        let mut undecided = self.shown.clone();
        undecided.retain(|at| self.items[*at].verdict.is_none());
        ensure!(!undecided.is_empty(), "the filter shows nothing that is undecided");
        let ids: Vec<_> = undecided.iter().map(|at| &self.items[*at].candidate.entry.id).collect();
        let dropped = self.inbox.drop_all(&ids)?.len();
        self.decide(undecided, Verdict::Dropped, Action::Dropped);
        Ok(format!("Dropped {}; u brings them back", count(dropped, "candidate", "candidates")))
    }

    pub fn skip(&mut self) -> Result<String> {
        self.decide(vec![self.open()?.0], Verdict::Skipped, Action::Skipped);
        Ok("Skipped; it stays in the inbox".to_owned())
    }

    /// Runs the user's editor, which needs the terminal.
    pub fn edit(&mut self) -> Result<String> {
        let (at, id) = self.open()?;
        let (edited, warnings) = edit(self.project, id)?;
        if edited == self.items[at].candidate {
            return Ok("Nothing was changed".to_owned());
        }
        self.record_change(at, edited)?;
        Ok([vec!["Saved".to_owned()], warnings].concat().join("; "))
    }

    /// Lets the candidate stand beside the entries that it would supersede.
    pub fn keep_both(&mut self) -> Result<String> {
        self.change("it supersedes nothing", Candidate::remove_links)?;
        Ok("It will supersede nothing".to_owned())
    }

    /// Lets the candidate supersede what it contradicts, or else the entry with the closest title.
    /// That makes it the reviewer's word of today, however old its thread is.
    pub fn replace(&mut self) -> Result<String> {
        self.change("it contradicts and resembles nothing", |it| {
            let mut rivals = std::mem::take(&mut it.contradicts);
            if rivals.is_empty() && !it.similar.is_empty() {
                rivals.push(it.similar.remove(0));
            }
            if !rivals.is_empty() {
                it.entry.superseded_by.retain(|id| !rivals.contains(id));
                it.entry.supersedes.extend(rivals);
                it.entry.set_said(Timestamp::now());
            }
        })?;
        Ok("It will supersede that; u takes this back".to_owned())
    }

    /// Keeps the finding without its `forbid` key.
    pub fn remove_rules(&mut self) -> Result<String> {
        self.change("it forbids nothing", |it| it.entry.forbid.clear())?;
        Ok("It will forbid nothing".to_owned())
    }

    pub fn undo(&mut self) -> Result<String> {
        let step = self.history.last().context("there is nothing to undo")?;
        let undone = self.take_back(step)?;
        let UndoStep { items, action } = self.history.pop().context("there is nothing to undo")?;
        for at in &items {
            self.items[*at].verdict = None;
        }
        let first = items[0];
        if let Action::Changed(before) = action {
            self.items[first].candidate = *before;
        }
        if !self.shown.contains(&first) {
            self.set_filter(Filter::default());
        }
        self.selected = self.shown.partition_point(|at| *at < first);
        self.look_up(items)?;
        self.reload()?;
        Ok(format!("Took the {undone} back"))
    }

    /// Tells subscribers of the promotions that stand. Returns them, and any warnings.
    pub fn finish(self) -> (Vec<Promoted>, Vec<String>) {
        let promoted = self.history.into_iter().filter_map(|step| match step.action {
            Action::Promoted(promoted) => Some(*promoted),
            _ => None,
        });
        let promoted: Vec<_> = promoted.collect();
        let warnings = promote::announce(self.project, &promoted);
        (promoted, warnings)
    }

    /// Undoes `step` on disk, and returns what it is called.
    fn take_back(&self, step: &UndoStep) -> Result<&'static str> {
        let ids = step.items.iter().map(|at| &self.items[*at].candidate.entry.id);
        Ok(match &step.action {
            Action::Promoted(promoted) => {
                promoted.undo(&self.inbox)?;
                "promotion"
            }
            Action::Dropped => {
                self.inbox.restore_all(&ids.collect::<Vec<_>>())?;
                "drop"
            }
            Action::Skipped => "skip",
            Action::Changed(before) => {
                let restored = self.inbox.amend(&before.entry.id, |it| it.clone_from(before))?;
                restored.context(GONE)?;
                "change"
            }
        })
    }

    /// The place and id of the current item, if it can still be decided.
    fn open(&self) -> Result<(usize, &str)> {
        let at = *self.shown.get(self.selected).context("the filter shows nothing")?;
        ensure!(self.items[at].is_open(), "this one is decided\nhint: u undoes");
        Ok((at, &self.items[at].candidate.entry.id))
    }

    fn decide(&mut self, items: Vec<usize>, verdict: Verdict, action: Action) {
        for at in &items {
            self.items[*at].verdict = Some(verdict);
        }
        self.history.push(UndoStep { items, action });
        self.select_undecided();
    }

    fn select_undecided(&mut self) {
        let mut onward = (self.selected..self.shown.len()).chain(0..self.selected);
        let undecided = onward.find(|place| self.items[self.shown[*place]].verdict.is_none());
        self.selected = undecided.unwrap_or(self.selected);
    }

    /// Fails with `if_idle` where `change` would change nothing.
    fn change(&mut self, if_idle: &'static str, change: fn(&mut Candidate)) -> Result<()> {
        let (at, id) = self.open()?;
        let mut tried = self.items[at].candidate.clone();
        change(&mut tried);
        ensure!(tried != self.items[at].candidate, if_idle);
        let changed = self.inbox.amend(id, change)?.context(GONE)?;
        self.record_change(at, changed)
    }

    fn record_change(&mut self, at: usize, candidate: Candidate) -> Result<()> {
        let before = std::mem::replace(&mut self.items[at].candidate, candidate);
        self.history.push(UndoStep { items: vec![at], action: Action::Changed(before.into()) });
        self.look_up([at])
    }

    /// A promotion and its undoing change the links of other candidates.
    fn reload(&mut self) -> Result<()> {
        let waiting = self.inbox.list().candidates.into_iter();
        let mut waiting: HashMap<_, _> = waiting.map(|it| (it.entry.id.clone(), it)).collect();
        let mut linked = Vec::new();
        for (at, item) in self.items.iter_mut().enumerate() {
            let Some(now) = waiting.remove(&item.candidate.entry.id) else { continue };
            if now != item.candidate || !item.related.is_empty() {
                item.candidate = now;
                linked.push(at);
            }
        }
        self.look_up(linked)
    }

    /// Finds what the items at `places` refer to, in the store, the inbox and the repository.
    fn look_up(&mut self, places: impl IntoIterator<Item = usize>) -> Result<()> {
        let store = Store::open(self.project)?;
        let dropped = self.inbox.dropped();
        let candidates = self.items.iter().map(|item| &item.candidate).chain(&dropped);
        let candidates: HashMap<_, _> = candidates.map(|it| (&*it.entry.id, &it.entry)).collect();
        let mut found = Vec::new();
        for at in places {
            let item = &self.items[at];
            let mut unmatched = item.candidate.entry.paths.clone();
            // Another worktree may well have files that this one lacks.
            unmatched.retain(|path| !item.is_elsewhere && !self.files.matches(path));
            found.push((at, related_to(&item.candidate, &store, &candidates), unmatched));
        }
        for (at, related, unmatched) in found {
            let item = &mut self.items[at];
            (item.related, item.unmatched) = (related, unmatched);
            item.documented = self.statements.saying(&item.candidate.entry).cloned();
        }
        Ok(())
    }
}

/// Each entry once, in its weightiest relation.
fn related_to(candidate: &Candidate, store: &Store, inbox: &HashMap<&str, &Entry>) -> Vec<Related> {
    let mut related: Vec<Related> = Vec::new();
    for (relation, ids) in [
        (Relation::Retires, &Vec::from_iter(candidate.retires.clone())),
        (Relation::Replaces, &candidate.entry.supersedes),
        (Relation::ReplacedBy, &candidate.entry.superseded_by),
        (Relation::Contradicts, &candidate.contradicts),
        (Relation::Resembles, &candidate.similar),
    ] {
        let mut ids = VecDeque::from(ids.clone());
        while let Some(id) = ids.pop_front() {
            let Some(entry) = store.get(&id).or_else(|| inbox.get(&*id).copied().cloned()) else {
                continue;
            };
            if related.iter().any(|known| known.entry.id == entry.id) {
                continue;
            }
            let is_candidate = entry.is_candidate();
            // Promotion also retires what a superseded candidate would have.
            if is_candidate && relation == Relation::Replaces {
                ids.extend(entry.supersedes.iter().cloned());
            }
            related.push(Related { relation, entry, is_candidate });
        }
    }
    related
}
