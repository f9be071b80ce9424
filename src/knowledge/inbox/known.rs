//! The titles of everything recorded, waiting or dropped, indexed for the questions that a new
//! finding raises: is it a repeat, what might it replace, and what is near it.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use super::similarity;
use crate::config::AllowedLlms;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::format::kind::Status;
use crate::knowledge::store::Store;
use crate::privacy::outbound::alias;
use crate::text::words::{is_subject_word, stem, words};

/// The share of their subject words that two titles have in common when they are about one thing.
const SAME_SUBJECT: f64 = 0.6;
/// How many similar titles the reviewer is shown.
pub(super) const MOST_SIMILAR: usize = 2;

#[derive(Default)]
pub struct Known {
    records: Vec<Record>,
    by_id: HashMap<String, usize>,
    by_key: HashMap<String, Vec<usize>>,
    by_stem: HashMap<String, Vec<usize>>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub date: Option<jiff::civil::Date>,
    pub place: Place,
    pub is_private: bool,
    /// Picked by `llm-offline`: it gives way to a real model's finding.
    pub is_guess: bool,
    allowed_llms: AllowedLlms,
    terms: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Store,
    Inbox,
    Dropped,
}

impl Known {
    pub fn with_dropped(store: &Store, waiting: &[Candidate], dropped: &[Candidate]) -> Self {
        let mut known = Self::of(store, waiting);
        for candidate in dropped {
            known.insert_candidate(candidate, Place::Dropped);
        }
        known
    }

    pub fn of(store: &Store, waiting: &[Candidate]) -> Self {
        let mut known = Self::default();
        for entry in store.entries() {
            known.insert(Record::new(entry, Place::Store));
        }
        waiting.iter().for_each(|candidate| known.add(candidate));
        known
    }

    /// Counts `candidate` as waiting in the inbox from now on.
    pub fn add(&mut self, candidate: &Candidate) {
        self.insert_candidate(candidate, Place::Inbox);
    }

    /// A model may have been shown the id's alias instead.
    pub fn get(&self, id: &str) -> Option<&Record> {
        match self.by_id.get(id.trim_start_matches("inbox:")) {
            Some(at) => Some(&self.records[*at]),
            None => self.records.iter().find(|record| alias(&record.id) == id),
        }
    }

    /// All that say the same as `title`, whatever their status and place. The store's come first.
    pub fn duplicates(&self, title: &str) -> Vec<&Record> {
        let same = self.by_key.get(&similarity::duplicate_key(title));
        same.into_iter().flatten().map(|at| &self.records[*at]).collect()
    }

    /// The entries and candidates on the same subject as `title`, the closest first.
    pub fn similar(&self, title: &str) -> Vec<&Record> {
        let terms = terms(title);
        let mut shared = HashMap::<usize, usize>::new();
        for at in terms.iter().flat_map(|term| self.records_with(term)) {
            *shared.entry(*at).or_default() += 1;
        }
        let dice = |(at, shared): (usize, usize)| {
            (at, 2.0 * shared as f64 / (terms.len() + self.records[at].terms) as f64)
        };
        let close = shared.into_iter().map(dice).filter(|(_, dice)| *dice >= SAME_SUBJECT);
        self.best_first(close).filter(|record| record.place != Place::Dropped).collect()
    }

    /// Notes in `candidate`, for the reviewer, the titles that it resembles or plainly negates.
    pub fn link_similar(&self, candidate: &mut Candidate) {
        let similar = self.similar(&candidate.entry.title);
        let similar = similar.iter().filter(|it| it.is_shareable() && it.status.is_active());
        for record in similar.take(MOST_SIMILAR) {
            if candidate.is_linked_to(&record.id) {
                continue;
            }
            if similarity::is_opposite(&candidate.entry.title, &record.title) {
                candidate.contradicts.push(record.id.clone());
            } else {
                candidate.similar.push(record.id.clone());
            }
        }
    }

    /// The `count` team entries and candidates whose titles `text` has most to do with, the nearest
    /// first. Private, dropped and guessed ones are never among them, nor any that one of `readers`
    /// may not be shown.
    pub fn nearest(&self, text: &str, count: usize, readers: &AllowedLlms) -> Vec<&Record> {
        let mut scores = vec![0.0; self.records.len()];
        if !scores.is_empty() {
            for records in terms(text).iter().map(|term| self.records_with(term)) {
                let rarity = (1.0 + self.records.len() as f64 / records.len() as f64).ln();
                records.iter().for_each(|at| scores[*at] += rarity);
            }
        }
        let by_length =
            |(at, score): (usize, f64)| (at, score / (1.0 + self.records[at].terms as f64).sqrt());
        let ranked = self.best_first(scores.into_iter().enumerate().map(by_length));
        let may_show = |it: &&Record| it.is_shareable() && it.allowed_llms.includes(readers);
        ranked.filter(may_show).take(count).collect()
    }

    fn best_first(
        &self,
        scored: impl Iterator<Item = (usize, f64)>,
    ) -> impl Iterator<Item = &Record> {
        let mut scored: Vec<_> = scored.collect();
        scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        scored.into_iter().map(|(at, _)| &self.records[at])
    }

    fn insert_candidate(&mut self, candidate: &Candidate, place: Place) {
        if candidate.retires.is_some() {
            return;
        }
        let (is_private, is_guess) = (candidate.is_private(), candidate.is_guess);
        let allowed_llms = candidate.allowed_llms.clone();
        self.insert(Record {
            is_private,
            is_guess,
            allowed_llms,
            ..Record::new(&candidate.entry, place)
        });
    }

    fn insert(&mut self, mut record: Record) {
        let at = self.records.len();
        let key = similarity::duplicate_key(&record.title);
        self.by_key.entry(key).or_default().push(at);
        self.by_id.entry(record.id.clone()).or_insert(at);
        for stem in terms(&record.title) {
            self.by_stem.entry(stem).or_default().push(at);
            record.terms += 1;
        }
        self.records.push(record);
    }

    fn records_with(&self, stem: &str) -> &[usize] {
        self.by_stem.get(stem).map_or(&[], Vec::as_slice)
    }
}

impl Record {
    fn new(entry: &Entry, place: Place) -> Self {
        let (id, title, status, date) =
            (entry.id.clone(), entry.title.clone(), entry.status, entry.date);
        Self {
            id,
            title,
            status,
            date,
            place,
            is_private: false,
            is_guess: false,
            allowed_llms: AllowedLlms::default(),
            terms: 0,
        }
    }

    /// Whether a model or a teammate may hear of it as something that is recorded.
    pub fn is_shareable(&self) -> bool {
        !self.is_private && !self.is_guess && self.place != Place::Dropped
    }
}

/// The stems of the subject words of `text`, each once and in a fixed order.
fn terms(text: &str) -> Vec<String> {
    let words: HashSet<_> = words(text).collect();
    let stems =
        words.iter().filter(|word| is_subject_word(word)).map(|word| stem(word).into_owned());
    let mut stems: Vec<_> = stems.collect();
    stems.sort_unstable();
    stems.dedup();
    stems
}
