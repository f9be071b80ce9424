//! What the page shows, as its script reads it. Pages get shared and screenshotted, so it is masked.

use std::cmp::Reverse;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use rayon::prelude::*;
use serde::Serialize;

use super::markdown::inert_html;
use crate::adapters::{Audit, Sent};
use crate::error;
use crate::handoff::{self, Bucket, Note};
use crate::knowledge::{Candidate, Entry, Inbox, Kind, Status};
use crate::mask::{Masked, Masker};
use crate::project::Project;
use crate::recall::Recall;

/// Every list has the newest first. Saved context is grouped by branch, starting with this one.
#[derive(Serialize)]
pub(super) struct Contents {
    repository: Masked,
    branch: Option<Masked>,
    written: Timestamp,
    entries: Vec<Card>,
    inbox: Vec<Card>,
    context: Vec<SavedNote>,
    sent: Vec<Sent>,
    problems: Vec<Masked>,
}

#[derive(Serialize)]
struct Card {
    id: Masked,
    kind: Kind,
    title: Masked,
    status: Status,
    is_active: bool,
    date: Option<Date>,
    marks: Vec<Masked>,
    gist: String,
    html: String,
    paths: Vec<Masked>,
    tags: Vec<Masked>,
    commits: Vec<Masked>,
    supersedes: Vec<Masked>,
    superseded_by: Vec<Masked>,
    file: Masked,
    author: Option<Masked>,
    source: Option<Masked>,
    evidence: Vec<Masked>,
}

#[derive(Serialize)]
struct SavedNote {
    id: String,
    kind: Bucket,
    content: Masked,
    evidence: Masked,
    is_active: bool,
    date: Timestamp,
    marks: Vec<&'static str>,
    paths: Vec<Masked>,
    branch: Option<Masked>,
}

impl Contents {
    pub fn gather(project: &Project, recall: &Recall) -> Result<Self> {
        let (repo, masker, store) = (project.repo()?, project.masker()?, recall.store());
        let listing = Inbox::open(project)?.list();
        let unreadable = store.problems().iter().chain(&listing.problems);
        let mut problems: Vec<_> = unreadable.map(ToString::to_string).collect();
        let mut report = |error| problems.push(error::describe(&error));
        let sent = Audit::of(project)?.read().map_err(&mut report).unwrap_or_default();
        let mut notes = handoff::notes(project).map_err(report).unwrap_or_default();
        let branch = repo.branch();
        notes.sort_by_cached_key(|note| (note.branch != branch, note.branch.clone(), note.ended));

        let marks: Vec<_> = store.entries().iter().map(|entry| marks(entry, recall)).collect();
        let entries = store.entries().par_iter().zip(marks);
        let entries = entries.map(|(entry, marks)| Card::new(entry, &marks, &masker));
        let inbox = listing.candidates.par_iter().map(|it| Card::of_candidate(it, &masker));
        Ok(Self {
            repository: masker.mask(&repo.slug()),
            branch: branch.map(|branch| masker.mask(&branch)),
            written: Timestamp::now(),
            entries: newest_first(entries.collect()),
            inbox: newest_first(inbox.collect()),
            context: notes.par_iter().map(|note| SavedNote::new(note, &masker)).collect(),
            sent: sent.into_iter().rev().collect(),
            problems: problems.iter().map(|problem| masker.mask(problem)).collect(),
        })
    }
}

impl Card {
    fn new(entry: &Entry, marks: &[String], masker: &Masker) -> Self {
        let mask = |text: &String| masker.mask(text);
        let mask_all = |texts: &[String]| texts.iter().map(mask).collect();
        let summary = entry.summary.as_ref().map(|summary| String::from(mask(summary)));
        let body = String::from(mask(&entry.body));
        let html = summary.iter().chain([&body]).map(|text| inert_html(text)).collect();
        Self {
            id: mask(&entry.id),
            kind: entry.kind,
            title: mask(&entry.title),
            status: entry.status,
            is_active: entry.is_active(),
            date: entry.date,
            marks: mask_all(marks),
            gist: inert_html(&Entry { summary, body, ..Entry::default() }.gist()),
            html,
            paths: mask_all(&entry.paths),
            tags: mask_all(&entry.tags),
            commits: mask_all(&entry.commits),
            supersedes: mask_all(&entry.supersedes),
            superseded_by: mask_all(&entry.superseded_by),
            file: mask(&entry.file),
            author: entry.author.as_ref().map(mask),
            source: None,
            evidence: Vec::new(),
        }
    }

    fn of_candidate(candidate: &Candidate, masker: &Masker) -> Self {
        let flags = [
            (candidate.is_private(), "private"),
            (candidate.uncertain, "uncertain"),
            (candidate.is_guess, "offline guess"),
        ];
        Self {
            marks: set(flags).map(Masked::from).collect(),
            source: candidate.source.as_ref().map(|source| masker.mask(source)),
            evidence: candidate.evidence.iter().map(|quote| masker.mask(quote)).collect(),
            ..Self::new(&candidate.entry, &[], masker)
        }
    }
}

impl SavedNote {
    fn new(note: &Note, masker: &Masker) -> Self {
        let flags = [
            (note.ended, if note.superseded_by.is_some() { "superseded" } else { "closed" }),
            (note.uncertain, "uncertain"),
            (note.stale, "stale"),
            (note.candidate.is_some(), "sent to the inbox"),
        ];
        Self {
            id: note.id.clone(),
            kind: note.bucket,
            content: masker.mask(&note.content),
            evidence: masker.mask(&note.evidence),
            is_active: !note.ended,
            date: note.saved,
            marks: set(flags).collect(),
            paths: note.files.iter().map(|file| masker.mask(file)).collect(),
            branch: note.branch.as_ref().map(|branch| masker.mask(branch)),
        }
    }
}

fn set<const N: usize>(flags: [(bool, &str); N]) -> impl Iterator<Item = &str> {
    flags.into_iter().filter_map(|(is_set, name)| is_set.then_some(name))
}

fn marks(entry: &Entry, recall: &Recall) -> Vec<String> {
    let status = (!entry.is_active()).then(|| entry.status.to_string());
    let uncommitted = recall.is_uncommitted(&entry.file).then(|| "uncommitted".to_owned());
    let stale = recall.drift(entry).map(|drift| format!("stale: {drift}"));
    [status, uncommitted, stale].into_iter().flatten().collect()
}

fn newest_first(mut cards: Vec<Card>) -> Vec<Card> {
    cards.reverse();
    cards.sort_by_cached_key(|card| Reverse(card.date));
    cards
}
