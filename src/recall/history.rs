//! Which commits touched which files, remembered so that git is asked about each commit once.
//!
//! Only first parents count, so a merged branch is one change. Commits never change, so the cache
//! only grows, and all branches and worktrees share it: each sees the line that ends at its HEAD.

use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use super::cache::Cache;
use crate::git::Repo;
use crate::platform;
use crate::state::State;

/// Older commits are not read, which can only hide a mark.
const MAX_COMMITS: usize = 50_000;
/// As many as git lists within a few milliseconds.
const FEW_COMMITS: usize = 100;
const LOCK: &str = "history";

/// What to do when many commits are still to be read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    Wait,
    /// Leave it to a detached process, and go without.
    Defer,
}

pub(super) struct History {
    database: Connection,
    /// The ids of HEAD and its first parents, newest first.
    line: Vec<RangeInclusive<u32>>,
}

#[derive(Clone, Copy)]
pub(super) struct Touch {
    /// Higher for a later commit.
    pub commit: u32,
    /// In seconds since 1970.
    pub time: u32,
}

impl History {
    pub fn open(repo: &Repo, head: &str, patience: Patience) -> Result<Self> {
        let state = State::of(repo);
        let cache = Cache { state: &state, name: "history", schema: include_str!("history.sql") };
        let open = |mut database: Connection| {
            let tip = match id_of(&database, head)? {
                Some(tip) => tip,
                None => catch_up(&mut database, repo, head, patience)?,
            };
            Ok(Self { line: line_to(&database, tip)?, database })
        };
        if patience == Patience::Wait { cache.with(open) } else { cache.on_disk(open) }
    }

    /// Every path that has ever started with `prefix` on this line, with its touches, oldest first.
    pub fn files(&self, prefix: &str) -> Result<BTreeMap<String, Vec<Touch>>> {
        let sql = "SELECT path, touches FROM files WHERE path BETWEEN ?1 AND ?1 || char(0x10ffff)";
        let mut select = self.database.prepare(sql)?;
        let (mut rows, mut files) = (select.query([prefix])?, BTreeMap::new());
        while let Some(row) = rows.next()? {
            let words = row.get_ref(1)?.as_blob()?.as_chunks::<4>().0;
            let touches = words.as_chunks::<2>().0.iter().map(|pair| pair.map(u32::from_le_bytes));
            let touches = touches.filter(|[commit, _]| self.has(*commit));
            let touches: Vec<_> = touches.map(|[commit, time]| Touch { commit, time }).collect();
            if !touches.is_empty() {
                files.insert(row.get(0)?, touches);
            }
        }
        Ok(files)
    }

    fn has(&self, commit: u32) -> bool {
        let at = self.line.partition_point(|run| *run.start() > commit);
        self.line.get(at).is_some_and(|run| run.contains(&commit))
    }
}

/// The commit that is checked out. Reading a loose ref saves starting git, as much as all the rest.
pub(super) fn head(repo: &Repo) -> Option<String> {
    let loose = || {
        let mut text = fs::read_to_string(repo.git_dir.join("HEAD")).ok()?;
        if let Some(branch) = text.strip_prefix("ref: ") {
            text = fs::read_to_string(repo.common_dir.join(branch.trim_end())).ok()?;
        }
        let sha = text.trim_end();
        (sha.len() >= 40 && sha.bytes().all(|c| c.is_ascii_hexdigit())).then(|| sha.to_owned())
    };
    loose().or_else(|| repo.run(["rev-parse", "--quiet", "--verify", "HEAD"]).ok())
}

fn id_of(database: &Connection, sha: &str) -> Result<Option<u32>> {
    let select = "SELECT id FROM commits WHERE sha = ?";
    Ok(database.query_row(select, [sha], |row| row.get(0)).optional()?)
}

fn line_to(database: &Connection, mut tip: u32) -> Result<Vec<RangeInclusive<u32>>> {
    let mut fork =
        database.prepare("SELECT id, parent FROM forks WHERE id <= ? ORDER BY id DESC")?;
    let mut line = Vec::new();
    while tip > 0 {
        let (start, parent): (u32, u32) = fork.query_row([tip], |row| row.try_into())?;
        line.push(start..=tip);
        tip = parent.min(start.saturating_sub(1));
    }
    Ok(line)
}

/// Reads the commits up to `head` that are not known yet, and returns its id.
fn catch_up(database: &mut Connection, repo: &Repo, head: &str, patience: Patience) -> Result<u32> {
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
    let mut select = database.prepare("SELECT id FROM commits WHERE sha = ?")?;
    for (count, sha) in line.lines().enumerate() {
        if let Some(id) = select.query_row([sha], |row| row.get(0)).optional()? {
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
        let touch = [id, time.parse().unwrap_or_default()].map(u32::to_le_bytes);
        paths.drain(..).for_each(|path| touches.entry(path).or_default().extend(touch.concat()));
        parent = id;
    }
    let mut append = database.prepare(
        "INSERT INTO files VALUES (?1, ?2)
         ON CONFLICT DO UPDATE SET touches = unhex(hex(touches) || hex(?2))",
    )?;
    touches.into_iter().try_for_each(|file| append.execute(file).map(drop))?;
    Ok(parent)
}
