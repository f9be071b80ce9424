//! The store's files that no commit holds as they are now, and so nobody has reviewed.

use std::collections::HashSet;

use anyhow::Result;

use crate::digest::name_for;
use crate::git::Repo;
use crate::knowledge::Store;
use crate::state::State;

/// Git's answer is kept until HEAD changes or one of the store's files is saved.
pub(super) fn files(repo: &Repo, head: Option<&str>, store: &Store) -> HashSet<String> {
    if store.layout().is_private {
        return HashSet::new();
    }
    let (state, key) = (State::of(repo), format!("uncommitted {}", name_for(&repo.root)));
    let inputs = store.stamp().map(|stamp| format!("{head:?} {stamp}"));
    let kept = inputs.as_ref().and_then(|inputs| state.cached_value::<String>(&key, inputs));
    let ask = || {
        let status = status(repo, store).ok()?;
        if let Some(inputs) = &inputs {
            state.cache_value(&key, inputs, &status);
        }
        Some(status)
    };
    let Some(status) = kept.or_else(ask) else {
        return store.entries().iter().map(|entry| entry.file.clone()).collect();
    };
    status.split('\0').filter_map(|line| line.get(3..)).map(str::to_owned).collect()
}

fn status(repo: &Repo, store: &Store) -> Result<String> {
    let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"];
    let everything = ["--untracked-files=all", "--ignored", "--"];
    repo.run(status.into_iter().chain(everything).chain(store.layout().folders()))
}
