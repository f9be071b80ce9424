//! The off switch, and the memory that keeps a thread closed once it has met one.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest::name_for;
use crate::git::Repo;
use crate::state::{State, files};

const FILES: [&str; 2] = [".kontext/disabled", ".kireo/disabled"];
const VARIABLES: [&str; 2] = ["KONTEXT_DISABLED", "KIREO_DISABLED"];
/// Each file here stands for a closed thread. It is empty, or names the folder that closed it.
const MARKS: &str = "spared";
/// Each file here lists the periods for which one folder was switched off.
const PERIODS: &str = "switches";

/// A file that switches kontext off in its folder and below.
#[derive(Clone)]
pub(super) struct SwitchFile {
    name: &'static str,
    folder: PathBuf,
}

/// A time in which a folder was switched off.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct OffPeriod {
    from: Timestamp,
    last_seen: Timestamp,
    /// A folder that was deleted has not been switched on again.
    until: Option<Timestamp>,
}

/// The variable or file that switches kontext off for this process in `dir`. It reads no settings.
pub fn off_switch(dir: &Path) -> Option<&'static str> {
    let is_set = |variable: &&str| {
        let value = std::env::var(variable).unwrap_or_default().to_lowercase();
        !matches!(value.as_str(), "" | "0" | "false")
    };
    VARIABLES.into_iter().find(is_set).or_else(|| Some(SwitchFile::over(dir)?.name))
}

pub fn ensure_on(dir: &Path) -> Result<()> {
    if let Some(switch) = SwitchFile::over(dir) {
        OffPeriod::record(&switch.folder, Some(&switch));
    }
    match off_switch(dir) {
        Some(switch) => bail!("kontext is switched off here by {switch}\nhint: remove it to go on"),
        None => Ok(()),
    }
}

/// Whether a file switches kontext off at `path`, which a tool is about to read or write.
pub fn is_off_at(path: &Path) -> bool {
    SwitchFile::over(&files::real_path(path)).is_some()
}

/// Closes a thread for good, because it is running with kontext switched off.
pub fn close(thread_id: &str) -> Result<()> {
    mark(thread_id, "")
}

/// A mark may lie in the user's own folder or in a clone's.
pub(super) fn is_closed<'a>(thread_id: &str, clones: impl Iterator<Item = &'a Repo>) -> bool {
    let mut states = State::of_user().into_iter().chain(clones.map(State::of));
    states.any(|state| match fs::read_to_string(state.path(MARKS).join(name_for(thread_id))) {
        Ok(folder) => !is_switched_on(Path::new(&folder)),
        Err(_) => false,
    })
}

/// The threads that have met an off switch, for looking up many at once. Only `admit` says whether
/// one is still closed.
pub struct Marks(HashSet<OsString>);

impl Marks {
    pub fn load(clone: Option<&Repo>) -> Self {
        let states = State::of_user().into_iter().chain(clone.map(State::of));
        let files = states.flat_map(|state| fs::read_dir(state.path(MARKS))).flatten().flatten();
        Self(files.map(|file| file.file_name()).collect())
    }

    pub fn has(&self, thread_id: &str) -> bool {
        self.0.contains(OsStr::new(&name_for(thread_id)))
    }
}

/// A folder that is gone cannot have been switched on again.
fn is_switched_on(folder: &Path) -> bool {
    folder.is_dir() && SwitchFile::over(folder).is_none()
}

fn mark(thread_id: &str, folder: &str) -> Result<()> {
    let file = State::of_user()?.folder(MARKS)?.join(name_for(thread_id));
    match fs::read_to_string(&file) {
        Ok(marked) if marked.is_empty() || marked == folder => Ok(()),
        _ => files::replace(&file, folder),
    }
}

impl SwitchFile {
    pub fn over(dir: &Path) -> Option<Self> {
        dir.ancestors().find_map(Self::at)
    }

    pub fn at(folder: &Path) -> Option<Self> {
        let name = FILES.into_iter().find(|name| folder.join(name).exists())?;
        Some(Self { name, folder: folder.to_owned() })
    }

    /// A thread that was active under this file is closed for good. An older one opens again when
    /// the file is removed, so that switching off for an afternoon does not cost the past.
    pub fn close(&self, thread_id: &str, last_active: Option<Timestamp>) -> Result<()> {
        let since = modified(&self.folder.join(self.name))?;
        if last_active.is_some_and(|active| active >= since) {
            close(thread_id)
        } else {
            mark(thread_id, &self.folder.to_string_lossy())
        }
    }
}

impl OffPeriod {
    /// Notes whether `folder` has a switch now, and returns every period that was ever noted for it.
    pub fn record(folder: &Path, switch: Option<&SwitchFile>) -> Vec<Self> {
        let Ok(state) = State::of_user() else { return Vec::new() };
        let name = name_for(folder);
        let known: Vec<Self> =
            files::read_json(&state.path(PERIODS).join(&name)).unwrap_or_default();
        let mut periods = known.clone();
        match (switch, periods.last_mut().filter(|last| last.until.is_none())) {
            (Some(switch), None) => {
                let from = modified(&folder.join(switch.name));
                periods.extend(from.map(|from| Self {
                    from,
                    last_seen: Timestamp::now(),
                    until: None,
                }));
            }
            (Some(_), Some(open)) => open.last_seen = Timestamp::now(),
            (None, Some(open)) if folder.exists() => open.until = Some(open.end_in(folder)),
            _ => {}
        }
        if periods != known {
            let write = || {
                files::replace(&state.folder(PERIODS)?.join(name), serde_json::to_vec(&periods)?)
            };
            // A home folder that cannot be written is no reason to fail a command.
            let _ = write();
        }
        periods
    }

    pub fn overlaps(&self, (first, last): (Timestamp, Timestamp)) -> bool {
        last >= self.from && self.until.is_none_or(|until| first < until)
    }

    /// Removing the file changes the folder that held it. If that is gone too, nothing tells when.
    fn end_in(&self, folder: &Path) -> Timestamp {
        let holders = FILES.iter().filter_map(|name| Path::new(name).parent());
        let changes = holders.filter_map(|holder| modified(&folder.join(holder)).ok());
        changes.fold(self.last_seen, Timestamp::max)
    }
}

fn modified(path: &Path) -> Result<Timestamp> {
    Ok(fs::metadata(path)?.modified()?.try_into()?)
}
