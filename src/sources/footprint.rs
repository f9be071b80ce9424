//! Gathers where a thread has been, which [`admit`](crate::privacy::admit) needs to know in full.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::fast::RandomState;
use jiff::Timestamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::shell::Mentions;
use super::shell::paths::{expand, path_in_wsl, resolve};
use super::source::{Family, FindSubagents};
use super::writer::{RawItem, RawTurn};
use super::{Source, TurnKind};
use crate::privacy::admit::Footprint;
use crate::privacy::places::home_in;

/// No real thread comes near this, and each place costs a look at the disk.
const MAX_PLACES: usize = 20_000;
const REMEMBERED_PATHS: usize = 14_000;
/// A command's paths are looked for in this many of the folders that it changes to.
const FOLDERS_PER_COMMAND: usize = 16;
/// A longer pause ends a sitting. Once there are that many, the last one takes in all the rest.
const PAUSE_SECONDS: i64 = 600;
const MAX_SITTINGS: usize = 64;

#[derive(Default)]
pub struct Tracker {
    footprint: Footprint,
    /// The folder that the thread is in now.
    dir: Arc<str>,
    /// The hashes of recent paths, each with its `dir`. These need no second look at the disk.
    seen: HashSet<u64, RandomState>,
    /// A client on Windows that works in a WSL folder has a home on each system.
    is_across_wsl: bool,
    subagents: Option<FindSubagents>,
    delegates: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Certainty {
    /// It is a path, and counts even if it is gone by now.
    Certain,
    /// It is a command's argument, and counts as far as it exists. It may be a glob.
    Argument,
    /// It is any other word of a command or a prompt, and counts only if its folder exists.
    Possible,
}

impl Tracker {
    pub fn new(source: &Source) -> Self {
        let footprint = source.provenance.as_ref().map(|it| it.footprint.clone());
        let mut tracker = Self { footprint: footprint.unwrap_or_default(), ..Self::default() };
        tracker.footprint.ids.extend(source.id.iter().chain(&source.forked_from).cloned());
        tracker.subagents.clone_from(&source.subagents);
        tracker.footprint.last_active = source.modified;
        if let Some(dir) = &source.dir {
            tracker.enter(&dir.to_string_lossy());
        }
        let file = source.file.as_ref().and_then(|file| file.canonicalize().ok());
        if let Some(folder) = file.as_deref().and_then(Path::parent) {
            tracker.touch(&folder.to_string_lossy());
        }
        tracker
    }

    pub fn follow(&mut self, items: &[RawItem]) -> Result<()> {
        for item in items {
            match item {
                RawItem::Turn(turn) => self.follow_turn(turn),
                RawItem::RanIn(dir) => self.enter(dir),
                RawItem::Touched(path) => self.touch_path(path, Certainty::Certain),
                RawItem::Mentions(mentions) => self.follow_mentions(mentions),
                RawItem::Delegated(id) => _ = self.delegates.insert(id.clone()),
                RawItem::Id(id) => _ = self.footprint.ids.insert(id.clone()),
                RawItem::Remote(url) => _ = self.footprint.remotes.insert(url.clone()),
                _ => {}
            }
        }
        let Footprint { ids, folders, touched, remotes, homes, .. } = &self.footprint;
        let places = ids.len() + folders.len() + touched.len() + remotes.len() + homes.len();
        ensure!(places <= MAX_PLACES, "it ran in more than {MAX_PLACES} places");
        Ok(())
    }

    /// Adds where the thread's sub-agents have been, because it retells what they found there.
    pub fn finish(mut self) -> Result<Footprint> {
        let Some(find) = self.subagents.take() else { return Ok(self.footprint) };
        let (own_folders, mut read) = (self.footprint.folders.len(), HashSet::new());
        let start = self.footprint.folders.first().cloned().unwrap_or_default();
        // A sub-agent can start others.
        loop {
            let mut found = find(&Family { ids: &self.footprint.ids, delegates: &self.delegates })?;
            found.retain(|subagent| read.insert(subagent.to_string()));
            if found.is_empty() {
                break;
            }
            for subagent in found {
                self.dir = start.as_str().into();
                self.footprint.ids.extend(subagent.id.clone());
                let followed = subagent.read_items(|items| self.follow(&items));
                followed
                    .with_context(|| format!("cannot tell where the sub-agent {subagent} went"))?;
            }
        }
        let theirs = self.footprint.folders.split_off(own_folders);
        self.footprint.touched.extend(theirs);
        Ok(self.footprint)
    }

    fn follow_turn(&mut self, turn: &RawTurn) {
        if let Some(time) = turn.time {
            self.note_activity(time);
        }
        match turn.kind {
            TurnKind::Edit => self.touch_path(&turn.text, Certainty::Certain),
            TurnKind::Human => {
                attached_paths(&turn.text).for_each(|it| self.touch_path(it, Certainty::Possible));
            }
            _ => {}
        }
        let is_action = matches!(turn.kind, TurnKind::Edit | TurnKind::Command | TurnKind::Refused);
        if (is_action && self.footprint.folders.is_empty()) || self.is_across_wsl {
            let words = turn.text.split(|c: char| c.is_whitespace() || "\"'`=;&|()".contains(c));
            self.footprint.homes.extend(words.filter_map(home_in).map(str::to_owned));
        }
    }

    fn note_activity(&mut self, time: Timestamp) {
        let sittings = &mut self.footprint.sittings;
        let is_full = sittings.len() == MAX_SITTINGS;
        match sittings.last_mut() {
            Some((first, last))
                if is_full || (time.as_second() - last.as_second()).abs() < PAUSE_SECONDS =>
            {
                (*first, *last) = (time.min(*first), time.max(*last));
            }
            _ => sittings.push((time, time)),
        }
    }

    fn follow_mentions(&mut self, mentions: &Mentions) {
        let start = self.dir.to_string();
        let (mut dirs, mut reached) = (vec![start.clone()], start.clone());
        for target in &mentions.folders {
            // A `cd` in a subshell does not last, so the next one may start from either folder.
            let direct = resolve(&start, target);
            self.touch(&direct.to_string_lossy());
            let onward = (reached != start).then(|| resolve(&reached, target).canonicalize().ok());
            reached = onward.flatten().unwrap_or(direct).to_string_lossy().into_owned();
            self.touch(&reached);
            if !dirs.contains(&reached) && dirs.len() < FOLDERS_PER_COMMAND {
                dirs.push(reached.clone());
            }
        }
        for dir in &dirs {
            mentions.words().for_each(|word| self.touch_from(dir, word, Certainty::Possible));
        }
        // Tried from any other folder, a glob such as `../*/src` would take in the neighbours.
        mentions.arguments().for_each(|it| self.touch_from(&reached, it, Certainty::Argument));
    }

    fn enter(&mut self, dir: &str) {
        let in_wsl = path_in_wsl(dir);
        self.is_across_wsl |= in_wsl.is_some();
        self.dir = in_wsl.as_deref().unwrap_or(dir).into();
        for spelling in [&*self.dir, dir] {
            if !self.footprint.folders.iter().any(|known| known == spelling) {
                self.footprint.folders.push(spelling.to_owned());
            }
        }
    }

    fn touch_path(&mut self, path: &str, certainty: Certainty) {
        self.touch_from(&self.dir.clone(), path, certainty);
    }

    fn touch_from(&mut self, dir: &str, path: &str, certainty: Certainty) {
        if self.seen.len() == REMEMBERED_PATHS {
            self.seen.clear();
        }
        let from = if path.starts_with('/') { 0 } else { xxh3_64(dir.as_bytes()) };
        if !self.seen.insert(xxh3_64_with_seed(path.as_bytes(), from ^ certainty as u64)) {
            return;
        }
        let path = resolve(dir, path);
        let folder = match certainty {
            // A name without an extension may be that of a folder that is gone.
            Certainty::Certain if path.extension().is_none() || path.is_dir() => Some(&*path),
            Certainty::Certain => path.parent(),
            Certainty::Argument => path.ancestors().find(|it| it.is_dir()),
            Certainty::Possible => path.ancestors().take(2).find(|it| it.is_dir()),
        };
        let Some(folder) = folder else { return };
        self.touch(&folder.to_string_lossy());
        if certainty == Certainty::Argument
            && let Some(matched) = expand(folder, &path)
        {
            matched.iter().for_each(|it| self.touch(&it.to_string_lossy()));
        }
        // A link such as /dev/stdin leads to a file of this process, not of the thread.
        if !path.starts_with("/dev")
            && path.is_symlink()
            && let Ok(target) = path.canonicalize()
        {
            self.touch_from(dir, &target.to_string_lossy(), Certainty::Possible);
        }
    }

    fn touch(&mut self, folder: &str) {
        if folder.starts_with('/') && !self.footprint.touched.contains(folder) {
            self.footprint.touched.insert(folder.to_owned());
        }
    }
}

/// Reads all of a thread on the calling thread, and keeps none of its turns.
pub fn scan(source: &Source) -> Result<Footprint> {
    let mut tracker = Tracker::new(source);
    source.read_items(|items| tracker.follow(&items))?;
    tracker.finish()
}

/// What follows each `@`, by which a prompt has the client read a file or a folder.
fn attached_paths(prompt: &str) -> impl Iterator<Item = &str> {
    let paths = prompt.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split_whitespace().next(),
    });
    paths.filter(|path| path.contains('/')).map(|path| path.trim_end_matches(['.', ',', '?', ')']))
}
