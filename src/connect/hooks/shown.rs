//! The entries that a thread has been given since its context was last emptied.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::state::State;

const FOLDER: &str = "cache/shown";
const KEPT_FOR: Duration = Duration::from_hours(14 * 24);

/// Locked while open, since a client runs the hooks of parallel edits at once.
pub struct Shown {
    file: File,
    ids: HashSet<String>,
    unsaved: String,
}

impl Shown {
    pub fn open(state: &State, reader: &str) -> Result<Self> {
        let path = state.folder(FOLDER)?.join(name(reader));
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
        let folder = state.path(FOLDER);
        let _ = fs::remove_file(folder.join(name(reader)));
        let age = |file: &DirEntry| file.metadata().ok()?.modified().ok()?.elapsed().ok();
        let all = fs::read_dir(folder).into_iter().flatten().flatten();
        all.filter(|file| age(file) > Some(KEPT_FOR))
            .for_each(|old| drop(fs::remove_file(old.path())));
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

fn name(reader: &str) -> String {
    format!("{:016x}", xxh3_64(reader.as_bytes()))
}
