//! What people said to each other, outside any agent: in commits, reviews and chat.
//!
//! A discussion is a run of topics. Each topic is a heading, the commits and files that it is about,
//! and its messages.

mod archive;
pub(super) mod objects;
mod prose;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Row};

pub(super) use self::archive::{Archive, Message, Topic};
use super::TurnKind;
use super::writer::RawTurn;

const BATCH_BYTES: usize = 64 << 10;
/// The kinds of a topic's turns, in the order in which they stand. The archive stores their places.
const KINDS: [TurnKind; 4] =
    [TurnKind::Topic, TurnKind::Commit, TurnKind::Edit, TurnKind::Paragraph];

/// One thread's stretch of a sorted [`Archive`]. It yields its turns in batches.
#[derive(Clone)]
pub struct Discussion {
    database: Arc<Mutex<Connection>>,
    rows: Range<i64>,
}

impl Discussion {
    /// The first heading and the first message, unmasked. Each starts a line, for the masker.
    pub(super) fn title(&self) -> Option<String> {
        let turns = self.clone().batch().ok()?;
        let first = |kind| turns.iter().find(|turn| turn.kind == kind).map(|turn| &*turn.text);
        Some(
            Vec::from_iter([TurnKind::Topic, TurnKind::Paragraph].into_iter().filter_map(first))
                .join(" ›\n"),
        )
    }

    fn batch(&mut self) -> Result<Vec<RawTurn>> {
        let database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        let mut select = database.prepare(
            "SELECT kind, text, time, fingerprint FROM sorted WHERE rowid >= ? AND rowid < ?",
        )?;
        let mut rows = select.query((self.rows.start, self.rows.end))?;
        let (mut turns, mut bytes) = (Vec::new(), 0);
        while let Some(row) = rows.next()?.filter(|_| bytes < BATCH_BYTES) {
            let turn = turn(row)?;
            bytes += turn.size();
            self.rows.start += 1;
            turns.push(turn);
        }
        Ok(turns)
    }
}

impl Iterator for Discussion {
    type Item = Result<Vec<RawTurn>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.rows.is_empty() {
            return None;
        }
        Some(self.batch().inspect_err(|_| self.rows = 0..0))
    }
}

fn turn(row: &Row) -> Result<RawTurn> {
    Ok(RawTurn {
        kind: KINDS[usize::from(row.get::<_, u8>(0)?)],
        text: row.get(1)?,
        time: time(row.get(2)?),
        fingerprint: row.get::<_, i64>(3)?.cast_unsigned(),
    })
}

fn time(microseconds: Option<i64>) -> Option<Timestamp> {
    Timestamp::from_microsecond(microseconds?).ok()
}

/// Whether a login or an author's name is a program's.
pub(super) fn is_bot(name: &str) -> bool {
    // `gh` prints the logins of these without their `[bot]`.
    const KNOWN: &str = "github-actions dependabot renovate codecov codecov-commenter coderabbitai \
        copilot copilot-pull-request-reviewer copilot-swe-agent cursor claude gemini-code-assist \
        chatgpt-codex-connector greptile-apps vercel netlify sonarcloud sonarqubecloud mergify \
        coveralls stale linear pre-commit-ci";
    let lower = name.to_lowercase();
    name.starts_with("app/")
        || ["[bot]", "-bot", "_bot", " bot", "-robot"].iter().any(|end| lower.ends_with(end))
        || KNOWN.split_whitespace().any(|known| known == name)
}
