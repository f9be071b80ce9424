//! Disposable SQLite files. Damage, like a folder that cannot be written, only costs time.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, ErrorCode};
use xxhash_rust::xxh3::xxh3_64;

use crate::state::{State, apply_schema};

/// For another process that is writing.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Cache<'a> {
    pub state: &'a State,
    pub name: &'a str,
    pub schema: &'static str,
}

impl Cache<'_> {
    /// Runs `work` on the file, then on a new one if that is damaged, then in memory.
    pub fn with<T>(&self, work: impl Fn(Connection) -> Result<T>) -> Result<T> {
        self.on_disk(&work).or_else(|_| work(self.prepared(Connection::open_in_memory()?)?))
    }

    pub fn on_disk<T>(&self, work: impl Fn(Connection) -> Result<T>) -> Result<T> {
        // Another version of kontext has its own file.
        let version = xxh3_64([env!("CARGO_PKG_VERSION"), self.schema].concat().as_bytes()) as u32;
        let path = self.state.cache_file(&format!("{}-{version:08x}.db", self.name))?;
        let attempt = || work(self.prepared(Connection::open(&path)?)?);
        attempt().or_else(|error| {
            if !is_damage(&error) {
                return Err(error);
            }
            fs::remove_file(&path)?;
            attempt()
        })
    }

    fn prepared(&self, mut database: Connection) -> Result<Connection> {
        database.busy_timeout(LONGEST_WAIT)?;
        apply_schema(&mut database, |database| {
            let changes: i64 =
                database.pragma_query_value(None, "schema_version", |row| row.get(0))?;
            Ok((changes == 0).then(|| self.schema.to_owned()))
        })?;
        Ok(database)
    }
}

fn is_damage(error: &anyhow::Error) -> bool {
    use ErrorCode::{DatabaseBusy, DiskFull, ReadOnly};
    error.downcast_ref().is_some_and(|error: &rusqlite::Error| {
        !matches!(error.sqlite_error_code(), Some(DatabaseBusy | DiskFull | ReadOnly))
    })
}
