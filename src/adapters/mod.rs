//! Every way out of this machine: models, and subscribers to events. Each send is audited first.
//!
//! Nothing here knows what a transcript or an entry is.

mod audit;
mod events;
mod failure;
mod http;
mod models;
mod process;

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use audit::{Audit, Sent, Total};
pub use events::{
    Delivery, Event, Flushed, Outbox, Summary, destination, has_subscriber, publish,
    send_test_event,
};
pub use failure::Failure;
pub use models::{
    Account, Answer, Choice, Client, Meter, Model, OFFLINE, Offer, Prompt, Reason, Usage, choose,
};
pub use process::{RECURSION_MARKER, is_inside_adapter};

pub use crate::config::{Audience, EventKind};
use crate::project::Project;

/// Where an adapter's command runs, so that a relative path in it means the same from any folder.
fn working_dir(project: &Project) -> &Path {
    project.repo.as_ref().map_or(&project.dir, |repo| &repo.root)
}

/// Where a path that a model may have chosen really leads. It need not exist.
///
/// Git's own folders are refused: there even a new, empty file can stop every command.
fn chosen_path(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (real, rest) = path
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)))
        .with_context(|| format!("cannot open {}", path.display()))?;
    let real: PathBuf = real.components().chain(rest.components()).collect();
    let is_git_dir = |dir: &&Path| {
        dir.ends_with(".git") || dir.join("HEAD").is_file() && dir.join("objects").is_dir()
    };
    let is_gits =
        real.ancestors().find(is_git_dir).is_some_and(|git| !real.starts_with(git.join("kontext")));
    ensure!(
        !is_gits && rest.components().all(|step| matches!(step, Component::Normal(_))),
        "kontext will not write to {}\nhint: name a place outside git's own folder, without `..`",
        path.display()
    );
    Ok(real)
}
