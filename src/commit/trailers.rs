//! The `Decision: <id>` lines that name the entries which a commit introduces.

use std::collections::HashMap;

use anyhow::Result;

use crate::git::Repo;
use crate::knowledge::{Entry, Kind, Layout, Status, blobs};

const KEYS: [(Kind, &str); 4] = [
    (Kind::Decision, "Decision"),
    (Kind::Convention, "Convention"),
    (Kind::Pitfall, "Pitfall"),
    (Kind::Incident, "Incident"),
];

#[derive(Debug, Default)]
pub struct Trailers {
    pub due: Vec<String>,
    /// Those of the commit being amended that no longer apply.
    pub stale: Vec<String>,
}

impl Trailers {
    pub fn of_staged(repo: &Repo, layout: &Layout) -> Result<Self> {
        Ok(Self { due: introduced(repo, layout, &["diff", "--cached"])?, stale: Vec::new() })
    }

    /// For a commit that replaces HEAD.
    pub fn of_amended(repo: &Repo, layout: &Layout) -> Result<Self> {
        // What a merge brought in was introduced by the other side.
        if repo.commit("HEAD^2").is_some() {
            return Self::of_staged(repo, layout);
        }
        let parent = repo.commit("HEAD^").map_or_else(|| repo.empty_tree(), Ok)?;
        let due = introduced(repo, layout, &["diff", "--cached", &parent])?;
        let mut stale = introduced(repo, layout, &["diff-tree", "-r", &parent, "HEAD"])?;
        stale.retain(|trailer| due.binary_search(trailer).is_err());
        Ok(Self { due, stale })
    }
}

/// Whether `message` may hold one of these trailers.
pub fn are_mentioned(message: &[u8]) -> bool {
    KEYS.iter()
        .any(|(_, key)| memchr::memmem::find(message, format!("\n{key}: ").as_bytes()).is_some())
}

/// A new entry counts unless it is rejected, and an old one when it comes into force. Sorted.
fn introduced(repo: &Repo, layout: &Layout, command: &[&str]) -> Result<Vec<String>> {
    if layout.is_private {
        return Ok(Vec::new());
    }
    let [before, after] =
        blobs::before_and_after(repo, layout, &blobs::diff(repo, layout, command)?)?;
    let before: HashMap<&str, &Entry> = before.iter().map(|entry| (&*entry.id, entry)).collect();
    let counts = |entry: &&Entry| match before.get(&*entry.id) {
        Some(old) => entry.is_active() && !old.is_active(),
        None => entry.status != Status::Rejected,
    };
    let trailer = |entry: &Entry| {
        let (_, key) = KEYS.iter().find(|(kind, _)| *kind == entry.kind)?;
        Some(format!("{key}: {}", entry.id))
    };
    let mut trailers: Vec<_> = after.iter().filter(counts).filter_map(trailer).collect();
    trailers.sort();
    trailers.dedup();
    Ok(trailers)
}
