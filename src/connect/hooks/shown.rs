//! The entries that a thread has been given since its context was last emptied.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::digest::name_for;
use crate::state::State;

const FOLDER: &str = "shown";
const KEPT_FOR: Duration = Duration::from_hours(14 * 24);

/// Locked while open, since a client runs the hooks of parallel edits at once.
pub struct Shown {
    file: File,
    ids: HashSet<String>,
    unsaved: String,
}

impl Shown {
    pub fn open(state: &State, reader: &str) -> Result<Self> {
        let path = state.cache_file(&format!("{FOLDER}/{}", name_for(reader)))?;
        let open = || {
            let file = File::options().read(true).append(true).create(true).open(&path)?;
            file.lock()?;
            let ids = io::read_to_string(&file)?.lines().map(str::to_owned).collect();
            io::Result::Ok(Self { file, ids, unsaved: String::new() })
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    /// Also forgets the threads that have long been quiet.
    pub fn forget(state: &State, reader: &str) {
        let _ = fs::remove_file(state.cache_path(FOLDER).join(name_for(reader)));
        state.prune_cache(FOLDER, KEPT_FOR);
    }

    pub fn contains(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    pub fn extend(&mut self, ids: impl Iterator<Item = String>) {
        for id in ids {
            self.unsaved.extend([&id, "\n"]);
            self.ids.insert(id);
        }
    }

    pub fn save(mut self) -> Result<()> {
        self.file.write_all(self.unsaved.as_bytes()).context("cannot note what was shown")
    }
}
