//! One entry in full. Only what the store or the inbox holds can be named, never any other file.

use std::fmt;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Item, Recall};
use crate::knowledge::{Entry, lookup};
use crate::text::words::normalised;

#[derive(Debug, Serialize)]
pub struct Reading {
    #[serde(flatten)]
    pub item: Item,
    #[serde(flatten, serialize_with = "fields_beyond_item")]
    pub entry: Entry,
    /// The thread that a candidate came from.
    pub source: Option<String>,
    pub evidence: Vec<String>,
}

impl Recall<'_> {
    /// `typed` is an id or a part of one, a title, an entry's file, or a decision record's number.
    pub fn read(&self, typed: &str) -> Result<Reading> {
        let entry = self
            .find(typed.trim())
            .or_else(|missing| self.ensure_checked_out().and(Err(missing)))?;
        let candidate = self.candidate(&entry.id).filter(|_| entry.is_candidate());
        let source = candidate.and_then(|candidate| candidate.source.clone());
        let evidence = candidate.map(|candidate| candidate.evidence.clone()).unwrap_or_default();
        Ok(Reading { item: self.item(&entry), entry, source, evidence })
    }

    fn find(&self, typed: &str) -> Result<Entry> {
        let by_file = || {
            let file = self.path(typed).ok()??;
            self.store.get(&file).filter(|entry| entry.file == file)
        };
        let waiting = || self.candidate(typed).map(|candidate| candidate.entry.clone());
        if let Some(entry) = by_file().or_else(|| self.store.get(typed)).or_else(waiting) {
            return Ok(entry);
        }
        self.store.ensure_unambiguous(typed)?;
        let title = normalised(typed);
        let titled = self.store.entries().iter().filter(|it| normalised(&it.title) == title);
        if let Some(entry) = titled.max_by_key(|entry| (entry.is_active(), entry.date)) {
            return Ok(entry.clone());
        }
        // One look-up over both, so that a part of an id that fits one of each is ambiguous.
        let recorded = self.store.entries().iter();
        let all: Vec<_> = recorded.chain(self.candidates().iter().map(|it| &it.entry)).collect();
        let hint = "`kontext search` finds entries";
        lookup::one(&all, |entry| &entry.id, typed, "entry", hint).map(|entry| (*entry).clone())
    }
}

fn fields_beyond_item<S: Serializer>(entry: &Entry, serializer: S) -> Result<S::Ok, S::Error> {
    let fields = json!({
        "summary": entry.summary,
        "body": entry.body,
        "when": entry.when,
        "importance": entry.importance,
        "checked": entry.checked,
        "forbid": entry.forbid,
        "tags": entry.tags,
        "commits": entry.commits,
        "supersedes": entry.supersedes,
        "author": entry.author,
    });
    fields.serialize(serializer)
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { item, entry, .. } = self;
        writeln!(f, "# {}{}", item.title, item.marks())?;
        let mut facts = vec![("id", entry.id.clone()), ("kind", entry.kind.to_string())];
        facts.extend(entry.details());
        facts.extend([
            ("source", self.source.clone().unwrap_or_default()),
            ("supersedes", entry.supersedes.join(", ")),
            ("summary", entry.summary.clone().unwrap_or_default()),
        ]);
        for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            write!(f, "\n{name}: {value}")?;
        }
        if !entry.body.is_empty() {
            write!(f, "\n\n{}", entry.body)?;
        }
        if !self.evidence.is_empty() {
            write!(f, "\n\nEvidence:")?;
        }
        self.evidence.iter().try_for_each(|quote| write!(f, "\n> {quote}"))
    }
}
