//! How many turns the threads had when the autopilot was switched on. It never sends those.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::threads::{self, Thread};
use crate::transcript::Transcript;

const READ_AT_ONCE: usize = 4;
/// For a thread that could not be read: there is no telling where its new turns will start.
const ALL: u64 = u64::MAX;

#[derive(Default, Serialize, Deserialize)]
pub struct Backlog(BTreeMap<String, u64>);

impl Backlog {
    /// The threads that have been active since `wanted_since` are no part of it.
    pub async fn count(project: &Project, wanted_since: Option<Timestamp>) -> Result<Self> {
        let mut threads = threads::list(project, None)?.threads;
        threads.retain(|thread| wanted_since.is_none_or(|since| thread.modified < since));
        let count = async |thread: Thread| {
            let turns = turns_in(&thread, project).await.unwrap_or(ALL);
            (thread.key.unwrap_or_default(), turns)
        };
        Ok(Self(stream::iter(threads).map(count).buffer_unordered(READ_AT_ONCE).collect().await))
    }

    pub fn of(&self, thread: &Thread) -> u64 {
        thread.key.as_ref().and_then(|key| self.0.get(key)).copied().unwrap_or_default()
    }
}

async fn turns_in(thread: &Thread, project: &Project) -> Result<u64> {
    let turns = Transcript::open(thread.source.clone(), project).await?.turns;
    turns.try_fold(0, async |count, turns| Ok(count + turns.len() as u64)).await
}
