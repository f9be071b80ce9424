//! Gives a thread's raw records and their tool calls, for a search of more than the turns.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::read::RawLines;
use super::{Agent, Content, Json, Source, Tuning, footprint};
use crate::privacy::admit::{Admission, Gate};

pub type FindCalls = for<'a> fn(Json<'a>) -> Vec<RecordedCall<'a>>;

/// A call or its result, which have the same id.
pub struct RecordedCall<'a> {
    pub id: &'a str,
    /// The tools that it runs. A result may name none.
    pub tools: Vec<&'a str>,
}

impl Source {
    /// Reads the whole thread for where it has been, and asks `gate`.
    pub fn admit(&self, gate: &Gate) -> Result<Arc<Admission>> {
        gate.admit(&footprint::scan(self)?)
    }

    /// The records are unmasked, and even whether they hold some word must not be told of a closed
    /// thread. So the caller has to show its admission.
    pub fn records(&self, _: &Admission) -> Result<(Agent, RawLines)> {
        match Content::of(self, Tuning::default())? {
            Content::Records(agent, lines) => Ok((agent, lines)),
            _ => bail!("{self} is not an agent's thread"),
        }
    }
}
