//! What a pull request's reviewers should know: the rules that it breaks, and the knowledge that it
//! changes or touches. No model is asked.

mod base;
mod text;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Serialize;

use self::base::Base;
use crate::git::Repo;
use crate::knowledge::{self, Entry, Kind, Layout, Problem, blobs, export, file_stem};
use crate::privacy::outbound::{Outbound, OwnAgent};
use crate::project::Project;
use crate::recall::Recall;
use crate::rules::{self, Rules, Violation};

#[derive(Default, Serialize)]
pub struct PullRequest {
    pub base: String,
    pub merge_base: String,
    pub violations: Vec<Violation>,
    /// The errors of the store and its exports, whoever made them.
    pub errors: Vec<Problem>,
    pub added: Vec<Listed>,
    pub edited: Vec<Listed>,
    pub retired: Vec<Listed>,
    pub stale: Vec<Listed>,
    /// The other entries in force that govern a changed file, the most specific first.
    pub governing: Vec<Listed>,
}

#[derive(Serialize)]
pub struct Listed {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub file: String,
    /// What happened to the entry or, for one that only governs, its gist.
    pub note: String,
}

impl PullRequest {
    /// The report on `base...HEAD`. Without a `base`, the CI system's is used.
    pub fn of(project: &Project, base: Option<&str>) -> Result<Self> {
        let recall = Recall::open(project)?;
        let (repo, store) = (project.repo()?, recall.store());
        let (layout, base) = (store.layout(), Base::find(repo, base)?);
        let outbound = project.to_own_agent()?;
        let mut report =
            Self { errors: super::check::working_tree(project)?.problems, ..Self::default() };
        report.errors.retain(Problem::is_error);
        report.errors.extend(export::problems(project)?);

        let rules = if layout.is_private {
            Rules::load(project)?
        } else {
            let before = rules::entries_at(repo, layout, &base.merge_base)?;
            let after = rules::entries_at(repo, layout, "HEAD")?;
            report.compare(&before, &after, &outbound);
            rules_once_merged(repo, layout, &base)?
        };
        report.violations = rules.diff(repo, &[&base.merge_base, "HEAD"])?;

        let changed = ["diff-tree", "-r", "-z", "--name-only", &base.merge_base, "HEAD"];
        let changed = repo.run(changed)?;
        let changed: Vec<_> =
            changed.split_terminator('\0').filter(|it| !layout.holds(it)).collect();
        for (entry, reason) in recall.made_stale(&base.merge_base)? {
            report.stale.push(Listed::new(entry, reason));
        }
        let listed = [&report.added, &report.edited, &report.stale].into_iter().flatten();
        let listed: HashSet<String> = listed.map(|entry| entry.id.clone()).collect();
        for entry in store.governing(&changed).iter().filter(|it| !listed.contains(&it.id)) {
            let gist = entry.masked_gist(|text| outbound.text(text).into());
            report.governing.push(Listed::new(entry, gist));
        }
        Ok(Self { base: base.name, merge_base: base.merge_base, ..report }.masked(&outbound))
    }

    pub fn fails(&self) -> bool {
        !self.violations.is_empty() || !self.errors.is_empty()
    }

    /// Entries are paired by id, so a renamed file is neither added nor retired.
    fn compare(&mut self, before: &[Entry], after: &[Entry], outbound: &Outbound<OwnAgent>) {
        let mut in_force: HashMap<&str, &Entry> =
            before.iter().filter(|it| it.is_active()).map(|it| (&*it.id, it)).collect();
        let known: HashSet<&str> = before.iter().map(|entry| &*entry.id).collect();
        for entry in after {
            match in_force.remove(&*entry.id) {
                None if entry.is_active() => self.added.push(Listed::new(entry, forbids(entry))),
                None if !known.contains(&*entry.id) => {
                    self.added.push(Listed::new(entry, entry.status))
                }
                Some(_) if !entry.is_active() => {
                    let note = match after.iter().find(|it| entry.superseded_by.contains(&it.id)) {
                        Some(new) => {
                            format!("superseded by {}", &*outbound.id(&new.id, &new.title))
                        }
                        None => entry.status.to_string(),
                    };
                    self.retired.push(Listed::new(entry, note));
                }
                Some(old) if old != entry => {
                    let has_rules = !old.forbid.is_empty() || !entry.forbid.is_empty();
                    let is_same = (&old.forbid, &old.paths) == (&entry.forbid, &entry.paths);
                    let note = if has_rules && !is_same { "its rules change" } else { "" };
                    self.edited.push(Listed::new(entry, note));
                }
                _ => {}
            }
        }
        let deleted = before.iter().filter(|entry| in_force.contains_key(&*entry.id));
        self.retired.extend(deleted.map(|entry| Listed::new(entry, "deleted")));
    }

    /// The report is published, and an entry may hold the very secret that it reports.
    fn masked(mut self, outbound: &Outbound<OwnAgent>) -> Self {
        let mask = |text: &mut String| *text = outbound.text(text).into();
        // A file's name spells the title, as the id does.
        let masked_file = |file: &str, title: &str| {
            let name = file_stem(file);
            let (folder, ending) = file.rsplit_once(name).unwrap_or_default();
            [folder, &outbound.id(name, title), ending].concat()
        };
        let Self { added, edited, retired, stale, governing, .. } = &mut self;
        for entry in [added, edited, retired, stale, governing].into_iter().flatten() {
            entry.file = masked_file(&entry.file, &entry.title);
            entry.id = outbound.id(&entry.id, &entry.title).into();
            [&mut entry.title, &mut entry.note].into_iter().for_each(mask);
        }
        for it in &mut self.violations {
            it.file = masked_file(&it.file, &it.title);
            it.id = outbound.id(&it.id, &it.title).into();
            [&mut it.title, &mut it.reason, &mut it.pattern].into_iter().for_each(mask);
        }
        self.errors.iter_mut().for_each(|error| mask(&mut error.message));
        self
    }
}

/// The rules of HEAD, with what the base has done to the entries since HEAD left it.
fn rules_once_merged(repo: &Repo, layout: &Layout, base: &Base) -> Result<Rules> {
    let by_id = |revision| -> Result<HashMap<String, Entry>> {
        let entries = blobs::all_at(repo, layout, revision)?;
        Ok(entries.into_iter().map(|entry| (entry.id.clone(), entry)).collect())
    };
    let (before, mut on_base) = (by_id(&base.merge_base)?, by_id(&base.tip)?);
    let mut entries = Vec::new();
    for ours in blobs::all_at(repo, layout, "HEAD")? {
        match (before.get(&ours.id), on_base.remove(&ours.id)) {
            (Some(before), Some(theirs)) => entries.push(merged(before, ours, theirs)),
            (Some(_), None) => {}
            (None, _) => entries.push(ours),
        }
    }
    entries.extend(on_base.into_values().filter(|entry| !before.contains_key(&entry.id)));
    entries.sort_by(|a, b| a.file.cmp(&b.file));
    knowledge::resolve(&mut entries);
    Rules::of(entries.into_iter().filter(Entry::is_active), layout.clone())
}

/// Merges the keys that decide what is forbidden. Where both sides changed one, ours counts.
fn merged(before: &Entry, ours: Entry, theirs: Entry) -> Entry {
    fn key<T: PartialEq>(before: &T, ours: T, theirs: T) -> T {
        if ours == *before { theirs } else { ours }
    }
    Entry {
        forbid: key(&before.forbid, ours.forbid, theirs.forbid),
        paths: key(&before.paths, ours.paths, theirs.paths),
        status: key(&before.status, ours.status, theirs.status),
        supersedes: key(&before.supersedes, ours.supersedes, theirs.supersedes),
        superseded_by: key(&before.superseded_by, ours.superseded_by, theirs.superseded_by),
        ..ours
    }
}

fn forbids(entry: &Entry) -> String {
    let rules: Vec<_> = entry.forbid.iter().map(|rule| format!("forbids {rule}")).collect();
    rules.join("; ")
}

impl Listed {
    fn new(entry: &Entry, note: impl ToString) -> Self {
        let Entry { id, kind, title, file, .. } = entry.clone();
        Self { id, kind, title, file, note: note.to_string() }
    }
}
