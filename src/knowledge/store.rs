//! The recorded entries, as the working tree has them now.
//!
//! Opening costs one `stat` a file. An entry is decoded only when it is asked for, so a hook that
//! wants the few that govern one path does not pay for the rest.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::OnceLock;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::catalog::{Catalog, Reader};
use super::paths::{self, PathSet};
use super::{Entry, Kind, Layout, Problem, Status, adr, lookup, prose};
use crate::project::Project;

pub struct Store {
    catalog: Catalog<Layout>,
    /// By row: the entries whose status follows from another's, with those that supersede them.
    overruled: HashMap<usize, Vec<String>>,
    decoded: OnceLock<(Vec<Entry>, Vec<Problem>)>,
}

/// What is known of an entry without decoding it.
#[derive(Clone, Copy)]
pub struct Card<'a> {
    pub id: &'a str,
    pub file: &'a str,
    /// Changes whenever the entry does, and is the same in every run until then.
    pub revision: u64,
    pub is_active: bool,
    pub kind: Kind,
    /// As YYYY-MM-DD, which sorts by age, or empty.
    pub date: &'a str,
    status: Status,
    supersedes: &'a str,
    superseded_by: &'a str,
    paths: &'a str,
    row: usize,
}

impl Reader for Layout {
    type Value = Entry;

    fn read(&self, file: &str, contents: File) -> Result<Entry> {
        self.parse(file, contents)
    }

    /// Read back by `Store::card`. The parser leaves no line end or tab in these fields.
    fn key(entry: &Entry) -> String {
        let list = |items: &[String]| items.join("\t").replace('\n', " ");
        let lists =
            [&entry.supersedes, &entry.superseded_by, &entry.paths].map(|items| list(items));
        let (kind, status) = (entry.kind as u8, entry.status as u8);
        let date = entry.date.map(|date| date.to_string()).unwrap_or_default();
        format!("{}\n{kind}{status}{date}\n{}", entry.id, lists.join("\n"))
    }
}

impl<'a> Card<'a> {
    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.paths.split_terminator('\t')
    }

    /// Every name that a reference to it may use.
    fn names(&self) -> [&'a str; 2] {
        [self.id, prose::file_stem(self.file)]
    }
}

impl Store {
    /// A repository without a store has an empty one.
    pub fn open(project: &Project) -> Result<Self> {
        let layout = Layout::of(project)?;
        let (state, identity) = (project.state()?, format!("{layout:?}"));
        let catalog =
            Catalog::open(layout.clone(), &layout.root, &layout.folders(), &state, &identity);
        let mut store = Self { catalog, overruled: HashMap::new(), decoded: OnceLock::new() };
        store.overruled = store.overruled();
        Ok(store)
    }

    pub fn layout(&self) -> &Layout {
        &self.catalog.reader
    }

    /// Every entry that could be read, whatever its status, in the order of the file names.
    pub fn entries(&self) -> &[Entry] {
        &self.decoded().0
    }

    /// The files that could not be read.
    pub fn problems(&self) -> &[Problem] {
        &self.decoded().1
    }

    /// The same entries, in no order and at almost no cost. `Store::entry` gives the whole of one.
    pub fn cards(&self) -> impl Iterator<Item = Card<'_>> {
        (0..self.catalog.rows.len()).filter_map(|row| self.card(row))
    }

    pub fn entry(&self, card: &Card) -> Option<Entry> {
        let entry = self.catalog.value(&self.catalog.rows[card.row]).ok()?;
        Some(self.as_overruled(card.row, entry))
    }

    /// The file of every entry, readable or not.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.catalog.rows.iter().map(|row| row.file.as_str())
    }

    /// Removes what a killed promotion left half-written. Only the holder of the inbox's lock may.
    pub(super) fn remove_abandoned_drafts(&self) {
        self.catalog.remove_drafts();
    }

    /// Changes whenever any entry does.
    pub fn revision(&self) -> u64 {
        self.cards().fold(0, |sum, card| sum.wrapping_add(card.revision))
    }

    /// The entry with this id, file name or record number.
    pub fn get(&self, reference: &str) -> Option<Entry> {
        let by_name = self.cards().filter(|card| card.id == reference).min_by_key(|card| card.file);
        let by_file = || {
            self.cards().find(|card| {
                card.file == reference || card.names()[1] == prose::file_stem(reference)
            })
        };
        let by_number = || {
            let number = adr::number_in_reference(reference)?;
            self.cards().find(|card| {
                self.layout().is_adr(card.file) && adr::number(card.file) == Some(number)
            })
        };
        self.entry(&by_name.or_else(by_file).or_else(by_number)?)
    }

    /// As `get`, for what a person typed: any part of an id that no other has will do.
    pub fn find(&self, typed: &str) -> Result<Entry> {
        if let Some(entry) = self.get(typed) {
            return Ok(entry);
        }
        let hint = "`kontext search` finds entries";
        lookup::one(self.entries(), |entry| &entry.id, typed, "entry", hint).cloned()
    }

    /// The active entries that govern any of `paths`, the most specific first, then the newest.
    pub fn governing(&self, paths: &[impl AsRef<str>]) -> Vec<Entry> {
        self.meeting(paths, |card| card.is_active)
    }

    /// As `governing`, whatever their status.
    pub fn covering(&self, paths: &[impl AsRef<str>]) -> Vec<Entry> {
        self.meeting(paths, |_| true)
    }

    fn meeting(&self, paths: &[impl AsRef<str>], is_wanted: fn(&Card) -> bool) -> Vec<Entry> {
        let paths = PathSet::new(paths);
        let matched = self.cards().filter(is_wanted).filter_map(|card| {
            let closest =
                card.paths().filter(|path| paths.meets(path)).map(paths::specificity).max()?;
            Some((closest, self.entry(&card)?))
        });
        let mut matched: Vec<_> = matched.collect();
        let rank = |(closest, entry): &(usize, Entry)| Reverse((*closest, entry.date));
        matched.sort_by(|a, b| (rank(a), &a.1.file).cmp(&(rank(b), &b.1.file)));
        matched.into_iter().map(|(_, entry)| entry).collect()
    }

    fn card(&self, row: usize) -> Option<Card<'_>> {
        let found = &self.catalog.rows[row];
        let mut fields = self.catalog.key(found).split('\n');
        let (id, (codes, date)) = (fields.next()?, fields.next()?.split_at_checked(2)?);
        let code = |at: usize| usize::from(codes.as_bytes()[at] - b'0');
        let (kind, status) = (*Kind::ALL.get(code(0))?, *Status::ALL.get(code(1))?);
        let mut card = Card {
            id,
            file: &found.file,
            revision: found.revision(),
            is_active: status.is_active(),
            kind,
            date,
            status,
            supersedes: fields.next()?,
            superseded_by: fields.next()?,
            paths: fields.next()?,
            row,
        };
        if let Some(successors) = self.overruled.get(&row) {
            card.is_active = successors.is_empty();
            card.revision = xxh3_64_with_seed(successors.join("\t").as_bytes(), card.revision);
        }
        Some(card)
    }

    /// People edit one side of a link. An entry that an active one supersedes is superseded though its
    /// file does not say so, and one whose successors were all rejected in review stands again.
    fn overruled(&self) -> HashMap<usize, Vec<String>> {
        let cards: Vec<Card> = self.cards().collect();
        let (mut successors, mut rejected) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for card in &cards {
            if card.status == Status::Rejected {
                rejected.extend(card.names());
            }
            let replaced = card.supersedes.split_terminator('\t').filter(|id| *id != card.id);
            for id in replaced.filter(|_| card.is_active) {
                successors.entry(id).or_default().push(card.id.to_owned());
            }
        }
        let overrule = |card: &Card| {
            if card.is_active {
                let mut ids = card.names().iter().find_map(|name| successors.get(name))?.clone();
                ids.sort();
                return Some((card.row, ids));
            }
            let stands_again = card.status == Status::Superseded
                && !successors.contains_key(card.id)
                && card.superseded_by.split('\t').all(|id| rejected.contains(id));
            stands_again.then(|| (card.row, Vec::new()))
        };
        cards.iter().filter_map(overrule).collect()
    }

    fn as_overruled(&self, row: usize, mut entry: Entry) -> Entry {
        if let Some(successors) = self.overruled.get(&row) {
            entry.status = if successors.is_empty() {
                entry.kind.default_status()
            } else {
                Status::Superseded
            };
            entry.superseded_by.clone_from(successors);
        }
        entry
    }

    fn decoded(&self) -> &(Vec<Entry>, Vec<Problem>) {
        self.decoded.get_or_init(|| {
            let mut entries = Vec::with_capacity(self.catalog.rows.len());
            let mut problems = self.catalog.problems.clone();
            for (row, value) in self.catalog.values().into_iter().enumerate() {
                match value {
                    Ok(entry) => entries.push(self.as_overruled(row, entry)),
                    Err(problem) => problems.push(problem),
                }
            }
            entries.sort_by_cached_key(|entry| entry.file.clone());
            problems.sort();
            (entries, problems)
        })
    }
}
