//! The last failure of a hook, which has nowhere to report it but `kontext status`.

use std::fmt;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Hook;
use crate::error;
use crate::state::{State, files};

const FILE: &str = "agent-hook-error.json";
const SHOWN_FOR_HOURS: i64 = 72;

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub when: Timestamp,
    pub hook: String,
    pub error: String,
}

impl Fault {
    pub fn last(state: &State) -> Option<Self> {
        let fault: Self = files::read_json(&state.path(FILE))?;
        (Timestamp::now().duration_since(fault.when).as_hours() < SHOWN_FOR_HOURS).then_some(fault)
    }

    pub(super) fn record(state: &State, hook: Hook, error: &anyhow::Error) -> Result<()> {
        let (hook, error) = (hook.name().to_owned(), error::describe(error));
        let fault = Self { when: Timestamp::now(), hook, error };
        files::replace(&state.file(FILE)?, serde_json::to_vec(&fault)?)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let when = self.when.strftime("%F %R UTC");
        write!(f, "the agent's {} hook failed at {when}: {}", self.hook, self.error)
    }
}
