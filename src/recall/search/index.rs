//! The full-text index of one worktree, brought up to date before every question.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::terms::{self, Indexer};
use crate::knowledge::{Entry, Kind};

pub(super) const SCHEMA: &str = include_str!("schema.sql");
/// Bounds the text that is held while many entries are indexed.
const BATCH: usize = 2048;

/// An index that holds exactly the wanted entries, and goes on doing so while it is open.
pub(super) struct Index<'a>(Transaction<'a>);

impl<'a> Index<'a> {
    /// `entry` is asked only for the `keys` that are not indexed yet.
    pub fn of(
        database: &'a Connection,
        keys: impl Iterator<Item = i64> + Clone,
        entry: impl Fn(i64) -> Option<Entry> + Sync,
    ) -> Result<Self> {
        let sum = keys.clone().fold(0, i64::wrapping_add);
        let reading = database.unchecked_transaction()?;
        if reading.query_row("SELECT sum FROM indexed", [], |row| row.get::<_, i64>(0))? == sum {
            return Ok(Self(reading));
        }
        drop(reading);

        let mut writing = Transaction::new_unchecked(database, TransactionBehavior::Immediate)?;
        writing.set_drop_behavior(rusqlite::DropBehavior::Commit);
        let mut savepoint = writing.savepoint()?;
        savepoint.set_drop_behavior(rusqlite::DropBehavior::Rollback);
        update(&savepoint, keys.collect(), entry)?;
        savepoint.execute("UPDATE indexed SET sum = ?", [sum])?;
        savepoint.commit()?;
        Ok(Self(writing))
    }

    /// The keys that match, each with its BM25 score. Higher is better.
    pub fn matches(&self, query: &str, kind: Option<Kind>) -> Result<Vec<(i64, f64)>> {
        let sql = "SELECT rowid, -bm25(words, 5.0, 2.0, 1.0, 0.0) FROM words WHERE words MATCH ?";
        let mut select = self.0.prepare(sql)?;
        let of_kind = kind.map(|kind| format!(" AND kind: {kind}")).unwrap_or_default();
        for terms in [terms::any_word(query), terms::any_start(query)].into_iter().flatten() {
            let expression = format!("{{title about body}}: ({terms}){of_kind}");
            let found = select.query_map([expression], |row| row.try_into())?;
            let found: Vec<_> = found.collect::<Result<_, _>>()?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }
}

fn update(
    database: &Connection,
    mut missing: HashSet<i64>,
    entry: impl Fn(i64) -> Option<Entry> + Sync,
) -> Result<()> {
    let mut select = database.prepare("SELECT rowid FROM words")?;
    let present: Vec<i64> = select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut delete = database.prepare("DELETE FROM words WHERE rowid = ?")?;
    for key in present.into_iter().filter(|key| !missing.remove(key)) {
        delete.execute([key])?;
    }
    // FTS5 writes a new segment whenever an id is lower than the last.
    let mut missing: Vec<i64> = missing.into_iter().collect();
    missing.sort_unstable();
    let sql = "INSERT INTO words (rowid, title, about, body, kind) VALUES (?, ?, ?, ?, ?)";
    let mut insert = database.prepare(sql)?;
    let row = |indexer: &mut Indexer, key: &i64| {
        let Entry { id, title, summary, tags, paths, commits, body, kind, .. } = entry(*key)?;
        let about = [summary.unwrap_or_default(), tags.join(" "), paths.join(" ")].join(" ");
        let body = [body, id, commits.join(" "), kind.to_string()].join(" ");
        let [title, about, body] = [title, about, body].map(|text| indexer.terms(&text));
        Some((*key, title, about, body, kind.name()))
    };
    for batch in missing.chunks(BATCH) {
        let rows: Vec<_> =
            batch.par_iter().with_min_len(256).map_init(Indexer::default, row).collect();
        rows.into_iter().flatten().try_for_each(|row| insert.execute(row).map(drop))?;
    }
    Ok(())
}
