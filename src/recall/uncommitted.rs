//! The store's files that no commit holds as they are now, and so nobody has reviewed.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;

use crate::digest::name_for;
use crate::git::Repo;
use crate::knowledge::Store;
use crate::state::{Memo, State};

/// Git's answer is kept until HEAD, an entry, or one of the files that it names changes.
pub(super) fn files(repo: &Repo, head: Option<&str>, store: &Store) -> HashSet<String> {
    if store.layout().is_private {
        return HashSet::new();
    }
    let revision = store.revision();
    let inputs = |status: &str| {
        // Undoing an edit that only moved white space leaves the entry's revision as it was.
        let edited =
            status.split('\0').filter(|line| line.get(..2).is_some_and(|it| it.contains('M')));
        let time = |line: &str| fs::metadata(repo.root.join(line.get(3..)?)).ok()?.modified().ok();
        let times: Vec<_> = edited.map(time).collect();
        format!("{head:?} {revision} {times:?}")
    };
    let (state, worktree) = (State::of(repo), name_for(&repo.root));
    let memo = Memo::new(&state, &format!("uncommitted-{worktree}"));
    let ask = || status(repo, store).ok().inspect(|status| memo.keep(&inputs(status), status));
    let Some(status) = memo.get(inputs).or_else(ask) else {
        return store.cards().map(|card| card.file.to_owned()).collect();
    };
    status.split('\0').filter_map(|line| line.get(3..)).map(str::to_owned).collect()
}

fn status(repo: &Repo, store: &Store) -> Result<String> {
    let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"];
    let everything = ["--untracked-files=all", "--ignored", "--"];
    repo.run(status.into_iter().chain(everything).chain(store.layout().folders()))
}
