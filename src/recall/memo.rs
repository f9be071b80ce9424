//! A text that is kept for as long as what it was made from stays the same.

use std::fs;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::state::State;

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
        let kept = fs::read_to_string(self.state.path("cache").join(&self.name)).ok()?;
        let (sealed, text) = kept.split_once('\n')?;
        (sealed == seal(&inputs(text), text)).then(|| text.to_owned())
    }

    /// A failure only costs time, and a torn write breaks the seal.
    pub fn keep(&self, inputs: &str, text: &str) {
        if let Ok(folder) = self.state.folder("cache") {
            let _ = fs::write(folder.join(&self.name), seal(inputs, text) + "\n" + text);
        }
    }
}

fn seal(inputs: &str, text: &str) -> String {
    let seed = xxh3_64([env!("CARGO_PKG_VERSION"), inputs].concat().as_bytes());
    format!("{:016x}", xxh3_64_with_seed(text.as_bytes(), seed))
}
