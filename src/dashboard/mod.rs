//! One local page with everything that kontext knows and has sent. It loads nothing.

mod contents;
mod markdown;

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reqwest::Url;
use tempfile::NamedTempFile;

use self::contents::Contents;
use crate::project::Project;
use crate::recall::Recall;

const FILE: &str = "dashboard.html";

/// Writes the page for this worktree, and returns its path.
pub fn write(project: &Project) -> Result<PathBuf> {
    write_with(project, Recall::open)
}

/// As `write`, but leaves out the stale marks sooner than wait for a long history to be read.
pub fn refresh(project: &Project) -> Result<PathBuf> {
    write_with(project, Recall::for_hook)
}

/// Where the page is or would be, as a `file:` URL.
pub fn url(project: &Project) -> Result<String> {
    let url = Url::from_file_path(project.state()?.path(FILE)).ok();
    url.map(Into::into).context("the dashboard's path cannot be written as a URL")
}

fn write_with<'a>(
    project: &'a Project,
    open: fn(&'a Project) -> Result<Recall<'a>>,
) -> Result<PathBuf> {
    let state = project.state()?;
    // Otherwise a slower writer could put an older page over a newer one.
    let _lock = state.lock("dashboard")?;
    let page = page(&Contents::gather(project, &open(project)?)?)?;
    let path = state.path(FILE);
    let replace = || {
        // Private to the user, and not synced to disk, since it can be written again.
        let mut draft = NamedTempFile::new_in(state.folder("")?)?;
        draft.write_all(page.as_bytes())?;
        anyhow::Ok(draft.persist(&path)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

fn page(contents: &Contents) -> Result<String> {
    Ok(format!(
        include_str!("page.html"),
        nonce = format!("{:016x}", RandomState::new().hash_one(())),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        // Without a `<`, no text can end the element that holds it.
        data = serde_json::to_string(contents)?.replace('<', "\\u003c"),
    ))
}
