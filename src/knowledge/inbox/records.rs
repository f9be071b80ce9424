//! All that is recorded, waiting or dropped, and how a new finding stands to it.
//!
//! A contradiction is no repeat, and neither is a return to an earlier decision. What was said earlier
//! never supersedes what was said later.

use std::rc::Rc;

use anyhow::Result;

use super::Inbox;
use super::candidate::Candidate;
use super::known::{Known, MOST_SIMILAR, Place, Record};
use super::similarity::Vocabulary;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::store::Store;
use crate::project::Project;
use crate::text::terms::Terms;

/// The default is that of a folder outside any repository, which has no store.
#[derive(Default)]
pub struct Records {
    pub known: Rc<Known>,
    pub store: Option<Store>,
    pub waiting: Vec<Candidate>,
    dropped: Vec<Candidate>,
}

impl Records {
    pub fn load(project: &Project) -> Result<Self> {
        let (inbox, store) = (Inbox::open(project)?, Store::open(project)?);
        let (waiting, dropped) = (inbox.list().candidates, inbox.dropped());
        let known = Rc::new(Known::with_dropped(&store, &waiting, &dropped));
        Ok(Self { known, store: Some(store), waiting, dropped })
    }

    /// The id of the record that already says all that `finding` does.
    pub fn repeated_by(&self, finding: &Candidate, declared: &[String]) -> Option<&str> {
        let declared = declared.iter().filter(|_| finding.entry.supersedes.is_empty());
        let mut same = self.known.duplicates(&finding.entry.title);
        same.extend(declared.filter_map(|id| self.known.get(id)));
        // A guess, kept or dropped, never suppresses a real finding.
        same.retain(|record| finding.is_guess || !record.is_guess);
        let record = same.into_iter().find(|record| self.adds_nothing_to(record, finding))?;
        Some(&record.id)
    }

    /// A finding that says the same as `record` may still return to it, correct it or replace more.
    fn adds_nothing_to(&self, record: &Record, finding: &Candidate) -> bool {
        let Some(entry) = self.entry(&record.id) else { return false };
        let successors: Vec<_> = self.successors(entry).collect();
        if !successors.is_empty() {
            let is_old_news = successors.iter().any(|newer| finding.entry.was_said_before(newer));
            return finding.is_guess || is_old_news;
        }
        let named = &finding.entry.supersedes;
        let corrects_it = named.contains(&entry.id) && finding.entry.body != entry.body;
        let replaces_more =
            named.iter().any(|id| *id != entry.id && !entry.supersedes.contains(id));
        // A waiting candidate takes over what its repeat replaces.
        let is_waiting = record.place == Place::Inbox;
        !corrects_it && (is_waiting || !replaces_more)
    }

    /// Leaves `supersedes` only what is older. The reviewer is told of the rest, and of similar titles.
    pub fn link(&self, finding: &mut Candidate, repeated: Option<&str>) {
        let mut named = std::mem::take(&mut finding.entry.supersedes);
        named.retain(|id| Some(id.as_str()) != repeated);
        // A return to an earlier decision is at odds with whatever replaced that.
        let earlier = self.known.duplicates(&finding.entry.title);
        let successors =
            earlier.iter().flat_map(|it| self.entry(&it.id)).flat_map(|it| self.successors(it));
        let rivals: Vec<_> =
            successors.map(|entry| entry.id.clone()).filter(|id| self.is_shareable(id)).collect();
        for id in named {
            match self.entry(&id).filter(|_| self.is_shareable(&id)) {
                Some(other) if finding.entry.was_said_before(other) => finding.contradicts.push(id),
                Some(_) => finding.entry.supersedes.push(id),
                None => {}
            }
        }
        for id in rivals {
            if !finding.is_linked_to(&id) {
                finding.contradicts.push(id);
            }
        }
        self.known.link_similar(finding);
    }

    /// A model cannot know the findings of threads that were answered at the same time as its own.
    /// So the reviewer is shown those that it might have repeated or contradicted.
    pub fn point_to_same_subjects(&self, findings: &mut [Candidate]) {
        let Some(first) = findings.first().filter(|it| !it.is_guess) else { return };
        let mut terms = Terms::default();
        let is_rival =
            |it: &&Candidate| it.source != first.source && self.is_shareable(&it.entry.id);
        let others = self.waiting.iter().filter(is_rival);
        let others: Vec<_> =
            others.map(|it| (&it.entry.id, Vocabulary::of(&it.entry, &mut terms))).collect();
        for finding in findings {
            let own = Vocabulary::of(&finding.entry, &mut terms);
            let close = others.iter().filter_map(|(id, other)| Some((*id, own.closeness(other)?)));
            let mut close: Vec<_> = close.filter(|(id, _)| !finding.is_linked_to(id)).collect();
            close.retain(|(id, _)| !finding.similar.contains(id));
            close.sort_by(|a, b| b.1.total_cmp(&a.1));
            let room = MOST_SIMILAR.saturating_sub(finding.similar.len());
            finding.similar.extend(close.into_iter().take(room).map(|(id, _)| id.clone()));
        }
    }

    fn is_shareable(&self, id: &str) -> bool {
        self.known.get(id).is_some_and(|record| record.is_shareable())
    }

    pub fn candidate(&self, id: &str) -> Option<&Candidate> {
        self.waiting.iter().chain(&self.dropped).find(|candidate| candidate.entry.id == id)
    }

    fn entry(&self, id: &str) -> Option<&Entry> {
        let recorded = self.store.iter().flat_map(|it| it.entries()).find(|entry| entry.id == id);
        recorded.or_else(|| self.candidate(id).map(|candidate| &candidate.entry))
    }

    /// What has replaced `entry`, or waits to.
    fn successors<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let recorded = entry.superseded_by.iter().filter_map(|id| self.entry(id));
        let waiting = self.waiting.iter().map(|candidate| &candidate.entry);
        recorded.chain(waiting.filter(|it| it.supersedes.contains(&entry.id)))
    }
}
