//! `cache/`: what can be worked out again. Damage, like a folder that cannot be written, only costs time.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{State, files};

const FOLDER: &str = "cache";

impl State {
    /// Where the cache file `name` is or would be, for reading.
    pub fn cache_path(&self, name: &str) -> PathBuf {
        self.path(FOLDER).join(name)
    }

    /// The cache file `name`, ready to be written.
    pub fn cache_file(&self, name: &str) -> Result<PathBuf> {
        let below = Path::new(name).parent().and_then(Path::to_str).unwrap_or_default();
        self.folder(&format!("{FOLDER}/{below}"))?;
        Ok(self.cache_path(name))
    }

    /// What `cache` kept under `name`, if it is still there and whole.
    pub fn cached<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        files::read_json(&self.cache_path(name))
    }

    pub fn cache(&self, name: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(value) {
            self.try_to_cache(name, &[&json]);
        }
    }

    /// Removes the files in this folder of the cache that have not been written for `age`.
    pub fn prune_cache(&self, folder: &str, age: Duration) {
        let age_of = |file: &DirEntry| file.metadata().ok()?.modified().ok()?.elapsed().ok();
        let all = fs::read_dir(self.cache_path(folder)).into_iter().flatten().flatten();
        all.filter(|file| age_of(file) > Some(age)).for_each(|old| _ = fs::remove_file(old.path()));
    }

    fn try_to_cache(&self, name: &str, parts: &[&[u8]]) {
        let _ = self.cache_file(name).and_then(|file| files::replace_disposable(&file, parts));
    }
}

/// A text that is kept for as long as what it was made from stays the same.
pub struct Memo<'a> {
    state: &'a State,
    name: String,
}

impl<'a> Memo<'a> {
    pub fn new(state: &'a State, name: &str) -> Self {
        Self { state, name: format!("{name}.memo") }
    }

    /// `inputs` is shown the text, which may name some of them.
    pub fn get(&self, inputs: impl Fn(&str) -> String) -> Option<String> {
        let kept = fs::read_to_string(self.state.cache_path(&self.name)).ok()?;
        let (sealed, text) = kept.split_once('\n')?;
        (sealed == seal(&inputs(text), text)).then(|| text.to_owned())
    }

    pub fn keep(&self, inputs: &str, text: &str) {
        self.state
            .try_to_cache(&self.name, &[seal(inputs, text).as_bytes(), b"\n", text.as_bytes()]);
    }
}

fn seal(inputs: &str, text: &str) -> String {
    let seed = xxh3_64([env!("CARGO_PKG_VERSION"), inputs].concat().as_bytes());
    format!("{:016x}", xxh3_64_with_seed(text.as_bytes(), seed))
}
