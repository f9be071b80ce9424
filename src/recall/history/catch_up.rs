//! Asks git about the commits that the history does not have yet.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use rusqlite::{Connection, TransactionBehavior};

use super::{Patience, Touch, id_of};
use crate::git::Repo;
use crate::platform;
use crate::state::State;

/// Older commits are not read, which can only hide a mark.
const MAX_COMMITS: usize = 50_000;
/// As many as git lists within a few milliseconds.
const FEW_COMMITS: usize = 100;
const LOCK: &str = "history";

/// Reads the commits up to `head` that are not known yet, and returns its id.
pub(super) fn catch_up(
    database: &mut Connection,
    repo: &Repo,
    head: &str,
    patience: Patience,
) -> Result<u32> {
    // Before git is asked anything, find out whether the answer can be kept.
    database.execute("DELETE FROM forks WHERE id = 0", [])?;
    let state = State::of(repo);
    let (mut _lock, mut news) = (None, unknown(database, repo, head, FEW_COMMITS)?);
    if news.0 == FEW_COMMITS {
        if patience == Patience::Defer {
            if state.try_lock(LOCK)?.is_some() {
                let mut reader = Command::new(std::env::current_exe()?);
                platform::spawn_detached(reader.arg("brief").current_dir(&repo.root))?;
            }
            bail!("the history is still being read");
        }
        _lock = state.lock(LOCK).ok();
        news = unknown(database, repo, head, MAX_COMMITS)?;
    }
    let (count, parent) = news;
    let log = log(repo, head, count)?;
    let writing = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let tip = record(&writing, &log, parent)?;
    writing.commit()?;
    Ok(tip)
}

/// How many commits, of at most `most`, lie above the newest known one, and its id or 0.
fn unknown(database: &Connection, repo: &Repo, head: &str, most: usize) -> Result<(usize, u32)> {
    let line = repo.run(["rev-list", "--first-parent", &format!("-{most}"), head, "--"])?;
    for (count, sha) in line.lines().enumerate() {
        if let Some(id) = id_of(database, sha)? {
            return Ok((count, id));
        }
    }
    Ok((line.lines().count(), 0))
}

/// Newest first: `/<sha> <time>`, which no path looks like, then the paths, each ended by a NUL.
fn log(repo: &Repo, head: &str, count: usize) -> Result<String> {
    let mut git = repo.command();
    git.args([
        "log",
        "--first-parent",
        "--diff-merges=first-parent",
        "--root",
        "--name-only",
        "-z",
    ])
    .args(["--no-renames", "--no-show-signature", "--format=/%H %ct"])
    .args([&format!("--max-count={count}"), head, "--"]);
    // A partial clone would otherwise fetch what it lacks.
    let output = git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_FLUSH", "0").output()?;
    ensure!(output.status.success(), "cannot read the history");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn record(database: &Connection, log: &str, mut parent: u32) -> Result<u32> {
    let mut insert = database.prepare("INSERT OR IGNORE INTO commits (sha) VALUES (?)")?;
    let (mut touches, mut paths) = (BTreeMap::<_, Vec<u8>>::new(), Vec::new());
    for field in log.rsplit('\0').map(|field| field.trim_start_matches('\n')) {
        let Some((sha, time)) = field.strip_prefix('/').and_then(|rest| rest.split_once(' '))
        else {
            paths.extend(Some(field).filter(|path| !path.is_empty()));
            continue;
        };
        if insert.execute([sha])? == 0 {
            // Another process has just recorded it.
            (parent, paths) = (id_of(database, sha)?.unwrap_or_default(), Vec::new());
            continue;
        }
        let id = database.last_insert_rowid() as u32;
        if parent == 0 || parent + 1 != id {
            database.execute("INSERT INTO forks VALUES (?, ?)", [id, parent])?;
        }
        let touch = Touch { commit: id, time: time.parse().unwrap_or_default() }.to_bytes();
        paths.drain(..).for_each(|path| touches.entry(path).or_default().extend(touch));
        parent = id;
    }
    let mut append = database.prepare(
        "INSERT INTO files VALUES (?1, ?2)
         ON CONFLICT DO UPDATE SET touches = unhex(hex(touches) || hex(?2))",
    )?;
    touches.into_iter().try_for_each(|file| append.execute(file).map(drop))?;
    Ok(parent)
}
