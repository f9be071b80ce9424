//! Takes messages in any order, and gives them back as threads, in bounded memory.
//!
//! They wait in a temporary SQLite database. Its file has no name, so no other user can open it and
//! it ends with the process.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::Connection;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Discussion, KINDS, prose};
use crate::privacy::admit::Footprint;
use crate::privacy::mask::Cast;
use crate::project::Project;
use crate::sources::collection::Provenance;
use crate::sources::threads::{self, Thread};
use crate::sources::{Source, TurnKind};

/// A longer list of files says no more about where a topic applies.
const MAX_PATHS: usize = 8;
const FAILURE: &str = "cannot sort the messages in the temporary folder\n\
                       hint: make room there, or name another in TMPDIR";
const SCHEMA: &str = "
    PRAGMA journal_mode = OFF;
    CREATE TABLE turns (thread, topic, kind, text, time, fingerprint,
                        UNIQUE (thread, topic, fingerprint));
    BEGIN;";
/// A topic is left out unless it has a message, whose kind is `?1`, and was active since `?2`.
const SORT: &str = "
    CREATE TABLE sorted AS SELECT * FROM turns WHERE (thread, topic) IN (
        SELECT thread, topic FROM turns GROUP BY thread, topic
        HAVING max(kind = ?1) AND coalesce(max(time) >= ?2, true))
    ORDER BY thread, topic, kind, time, rowid";
const TOPICS: &str = "
    SELECT thread, min(rowid), max(rowid) + 1, sum(octet_length(text)), max(time),
           sum(fingerprint & 0xffffffff)
    FROM sorted GROUP BY thread, topic ORDER BY thread, topic";

pub struct Archive {
    database: Connection,
    pub cast: Cast,
    pub footprint: Footprint,
}

#[derive(Clone)]
pub struct Topic {
    /// The label of its thread.
    pub thread: String,
    /// A thread's topics are sorted by this.
    pub key: String,
    /// When the topic was last active, if none of its messages tells.
    pub time: Option<Timestamp>,
}

pub struct Message<'a> {
    /// With the text, this is what the ledger knows it by, wherever it is read from.
    pub id: &'a str,
    /// A login or a user id.
    pub speaker: Option<&'a str>,
    pub text: &'a str,
    pub time: Option<Timestamp>,
}

/// Consecutive topics of one thread.
struct Piece {
    thread: String,
    rows: Range<i64>,
    bytes: u64,
    modified: Option<Timestamp>,
    digest: i64,
}

impl Archive {
    /// A thread of this size fits one prompt, and holds about as many findings as `--max` keeps.
    pub const THREAD_BYTES: u64 = 24 << 10;

    pub fn new() -> Result<Self> {
        let database = Connection::open("").context(FAILURE)?;
        database.execute_batch(SCHEMA).context(FAILURE)?;
        Ok(Self { database, cast: Cast::default(), footprint: Footprint::default() })
    }

    /// Like all that is added to a topic, the same heading twice counts once.
    pub fn heading(&self, topic: &Topic, heading: &str) -> Result<()> {
        self.line(topic, TurnKind::Topic, heading)
    }

    pub fn commit(&self, topic: &Topic, sha: &str) -> Result<()> {
        self.line(topic, TurnKind::Commit, &format!("{sha:.10}"))
    }

    pub fn paths<'a>(&self, topic: &Topic, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        paths
            .into_iter()
            .take(MAX_PATHS)
            .try_for_each(|path| self.line(topic, TurnKind::Edit, path))
    }

    /// Adds one person. The first alias is theirs alone, so namesakes keep their own numbers.
    pub fn introduce(&mut self, aliases: &[&str]) {
        if let Some(own) = aliases.first() {
            self.cast.add(&[own]);
            self.cast.add(aliases);
        }
    }

    pub fn say(&mut self, topic: &Topic, message: Message) -> Result<()> {
        let text = prose::of(message.text);
        if text.is_empty() {
            return Ok(());
        }
        let fingerprint = xxh3_64_with_seed(text.as_bytes(), xxh3_64(message.id.as_bytes()));
        // Many rules read a line from its start, so the speaker has a line of their own until the
        // message is masked.
        let speaker = message.speaker.map(|speaker| format!("{}:\n", self.cast.add(&[speaker])));
        self.cast.learn(&text);
        self.cast.learn_handles(&text);
        let text = speaker.unwrap_or_default() + &text;
        self.insert(topic, TurnKind::Paragraph, &text, message.time, fingerprint)
    }

    /// The bytes of each thread so far.
    pub fn sizes(&self) -> Result<BTreeMap<String, u64>> {
        let query = "SELECT thread, sum(octet_length(text)) FROM turns GROUP BY thread";
        let mut select = self.database.prepare(query)?;
        let rows =
            select.query_map((), |row| Ok((row.get(0)?, row.get::<_, i64>(1)?.unsigned_abs())));
        Ok(rows?.collect::<Result<_, _>>()?)
    }

    /// Moves the topics of the thread `from` to the thread `into`.
    pub fn merge(&self, from: &str, into: &str) -> Result<()> {
        let update = "UPDATE OR REPLACE turns SET thread = ?2 WHERE thread = ?1";
        self.database.execute(update, (from, into)).map(drop).context(FAILURE)
    }

    /// The threads, newest first. One over `most_bytes` is cut between topics, and its pieces are
    /// numbered: `general`, `general#2`.
    pub fn threads(
        self,
        project: &Project,
        since: Option<Timestamp>,
        most_bytes: u64,
    ) -> Result<Vec<Thread>> {
        let since = since.map(Timestamp::as_microsecond);
        self.database.execute(SORT, (place_of(TurnKind::Paragraph), since)).context(FAILURE)?;
        let pieces = self.pieces(most_bytes).context(FAILURE)?;
        let provenance = Provenance::new(project, self.footprint, self.cast)?;
        let database = Arc::new(Mutex::new(self.database));
        let mut threads = Vec::new();
        for same_thread in pieces.chunk_by(|one, next| one.thread == next.thread) {
            for (number, piece) in (1..).zip(same_thread) {
                let suffix = if number == 1 { String::new() } else { format!("#{number}") };
                let label = format!("{}{suffix}", piece.thread);
                let discussion =
                    Discussion { database: database.clone(), rows: piece.rows.clone() };
                let source = Source::discussion(&label, discussion, provenance.clone());
                let mut thread = threads::unlisted(label, source);
                // Topics move between pieces as a source grows, so only the content can be the key.
                thread.key = Some(format!("discussion:{:x}", piece.digest));
                thread.modified = piece.modified.unwrap_or(thread.modified);
                thread.size = piece.bytes;
                threads.push(thread);
            }
        }
        threads.sort_by_key(|thread| Reverse(thread.modified));
        Ok(threads)
    }

    fn pieces(&self, most_bytes: u64) -> Result<Vec<Piece>> {
        let mut select = self.database.prepare(TOPICS)?;
        let (mut rows, mut pieces) = (select.query(())?, Vec::<Piece>::new());
        while let Some(row) = rows.next()? {
            let topic = Piece {
                thread: row.get(0)?,
                rows: row.get(1)?..row.get(2)?,
                bytes: row.get::<_, i64>(3)?.unsigned_abs(),
                modified: super::time(row.get(4)?),
                digest: row.get(5)?,
            };
            match pieces.last_mut() {
                Some(last)
                    if last.thread == topic.thread && last.bytes + topic.bytes <= most_bytes =>
                {
                    last.rows.end = topic.rows.end;
                    last.bytes += topic.bytes;
                    last.modified = last.modified.max(topic.modified);
                    last.digest += topic.digest;
                }
                _ => pieces.push(topic),
            }
        }
        Ok(pieces)
    }

    fn line(&self, topic: &Topic, kind: TurnKind, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        self.insert(topic, kind, text, topic.time, xxh3_64_with_seed(text.as_bytes(), kind as u64))
    }

    fn insert(
        &self,
        topic: &Topic,
        kind: TurnKind,
        text: &str,
        time: Option<Timestamp>,
        fingerprint: u64,
    ) -> Result<()> {
        let kind = place_of(kind);
        let time = time.map(Timestamp::as_microsecond);
        let mut insert = self
            .database
            .prepare_cached("INSERT OR IGNORE INTO turns VALUES (?, ?, ?, ?, ?, ?)")?;
        let row = (&topic.thread, &topic.key, kind, text, time, fingerprint.cast_signed());
        insert.execute(row).map(drop).context(FAILURE)
    }
}

fn place_of(kind: TurnKind) -> Option<u8> {
    (0..).zip(KINDS).find_map(|(place, it)| (it == kind).then_some(place))
}
