//! Holds a thread's unmasked turns until it is admitted, in bounded memory.
//!
//! The turns of nearly every thread fit in memory. Those of a larger one go to a temporary file that
//! has no name, so that no other user can open it and it ends with the process.

use std::io::{Cursor, Read, Seek, Write};

use anyhow::{Context, Result};
use jiff::Timestamp;
use tempfile::SpooledTempFile;

use crate::parallel::Ordered;
use crate::sources::writer::RawTurn;
use crate::sources::{NO_ROOM, TurnKind};

const IN_MEMORY_BYTES: usize = 1 << 20;
/// Linux takes whole blocks of this size into its cache three times as fast as odd lengths.
const BLOCK_BYTES: usize = 256 << 10;

/// A turn's kind, text, time in milliseconds and fingerprint.
type Row<'a> = (TurnKind, &'a str, Option<i64>, u64);

pub struct Spool {
    file: SpooledTempFile,
    /// What follows the last whole block.
    tail: Vec<u8>,
    /// The length of each batch.
    lengths: Vec<usize>,
}

impl Default for Spool {
    fn default() -> Self {
        Self { file: SpooledTempFile::new(IN_MEMORY_BYTES), tail: Vec::new(), lengths: Vec::new() }
    }
}

impl Spool {
    pub fn push(&mut self, turns: &[RawTurn]) -> Result<()> {
        let rows: Vec<Row> = turns.iter().map(row).collect();
        let start = self.tail.len();
        self.tail = postcard::to_extend(&rows, std::mem::take(&mut self.tail))?;
        self.lengths.push(self.tail.len() - start);
        let whole = self.tail.len() - self.tail.len() % BLOCK_BYTES;
        self.file.write_all(self.tail.drain(..whole).as_slice()).context(NO_ROOM)
    }

    pub fn replay(self) -> Result<Ordered<Result<Vec<RawTurn>>>> {
        let Self { mut file, tail, lengths } = self;
        file.rewind().context(NO_ROOM)?;
        let mut all = file.chain(Cursor::new(tail));
        let batches = lengths.into_iter().map(move |length| {
            let mut bytes = vec![0; length];
            all.read_exact(&mut bytes).context(NO_ROOM).map(|()| bytes)
        });
        Ok(Ordered::new(batches).map(|bytes| {
            let bytes = bytes?;
            let rows: Vec<Row> = postcard::from_bytes(&bytes)?;
            Ok(rows.into_iter().map(turn).collect())
        }))
    }
}

fn row(turn: &RawTurn) -> Row<'_> {
    (turn.kind, &turn.text, turn.time.map(Timestamp::as_millisecond), turn.fingerprint)
}

fn turn((kind, text, time, fingerprint): Row) -> RawTurn {
    let time = time.and_then(|time| Timestamp::from_millisecond(time).ok());
    RawTurn { kind, text: text.to_owned(), time, fingerprint }
}
