//! Takes what a person or an agent wants remembered, masks it, and puts it in the inbox.

use std::fmt;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::Inbox;
use super::candidate::{Candidate, CandidateView, Origin};
use super::known::{Known, Place, Record};
use super::promote::{Promoted, Rivals};
use super::{event, promote, similarity};
use crate::adapters::Outbox;
use crate::config::{AllowedLlms, Visibility};
use crate::knowledge::format::entry::{Entry, Importance, MAX_ENTRY_BYTES, too_large};
use crate::knowledge::format::forbid::Forbid;
use crate::knowledge::format::kind::{Kind, Status};
use crate::knowledge::paths;
use crate::knowledge::store::Store;
use crate::knowledge::store::repo_files::RepoFiles;
use crate::project::Project;
use crate::text::escapes::without_escapes;
use crate::wording::one_line;

const MAX_TITLE_CHARS: usize = 500;
const MOST_SIMILAR: usize = 3;

/// What to capture, as it was typed. It needs a title, and a body or a summary.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    pub kind: Kind,
    pub title: String,
    pub body: String,
    pub summary: Option<String>,
    pub when: Option<String>,
    pub importance: Option<Importance>,
    pub forbid: Vec<Forbid>,
    pub status: Option<Status>,
    pub paths: Vec<String>,
    pub tags: Vec<String>,
    pub commits: Vec<String>,
    pub supersedes: Vec<String>,
    pub visibility: Visibility,
    pub origin: Origin,
    pub source: Option<String>,
    pub evidence: Vec<String>,
    pub uncertain: bool,
    /// When it was said, unless that is now.
    pub said: Option<Timestamp>,
    /// The models that may be shown it, if it comes from a thread that only some may read.
    pub allowed_llms: AllowedLlms,
    /// Writes it straight into the store.
    pub promote: bool,
}

#[derive(Debug)]
pub struct Captured {
    pub candidate: Candidate,
    pub promoted: Option<Promoted>,
    /// Similar entries, masked values, and events that could not be queued.
    pub warnings: Vec<String>,
}

pub fn capture(inbox: &Inbox, capture: Capture) -> Result<Captured> {
    let (project, store) = (inbox.project, Store::open(inbox.project)?);
    let should_promote = capture.promote;
    if should_promote {
        ensure!(
            capture.visibility == Visibility::Team,
            "a private capture cannot be promoted\nhint: choose either private or promote"
        );
        project.config.ensure_store_is_known()?;
        store.layout().ensure_set_up(project.repo()?)?;
    }
    let listing = inbox.list();
    let mut candidate = capture.into_candidate(project)?;
    for id in &mut candidate.entry.supersedes {
        let recorded =
            inbox.ensure_not_elsewhere(&[&id], Place::Store).and_then(|()| store.find(id));
        let waiting = |missing| inbox.find(id).map(|it| it.entry).map_err(|_| missing);
        *id = recorded.or_else(waiting).context("cannot supersede that")?.id;
    }
    let mut warnings = complete_paths(project, &mut candidate.entry)?;
    warnings.extend(check_and_mask(project, &mut candidate)?);
    let known = Known::of(&store, &listing.candidates);
    warnings.extend(similar(&known, &candidate.entry));
    known.link_similar(&mut candidate);
    inbox.add_each(std::slice::from_mut(&mut candidate), &store, |candidate, file| {
        // An id spells its title, which the team's subscribers must not learn of a private capture.
        let mut announced = candidate.clone();
        if !candidate.is_private() {
            let private = listing.candidates.iter().filter(|it| it.is_private());
            announced.remove_links_to(&private.map(|it| it.entry.id.clone()).collect());
        }
        warnings.extend(event::stage_capture(project, &announced, file));
    })?;
    Outbox::of(project)?.resume();

    let mut promoted = None;
    if should_promote {
        let id = candidate.entry.id.clone();
        let kept = || format!("the capture is in the inbox as {id}, but was not promoted");
        promoted = promote::promote(inbox, &[&id], Rivals::Retire).with_context(kept)?.pop();
    }
    if let Some(promoted) = &mut promoted {
        candidate.entry.id.clone_from(&promoted.entry.id);
        warnings.append(&mut promoted.warnings);
    }
    Ok(Captured { candidate, promoted, warnings })
}

impl Capture {
    /// Every text in it that may name a file, a host or a repository.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let rules = self.forbid.iter_mut();
        let rules =
            rules.flat_map(|it| it.code.iter_mut().chain(&mut it.command).chain(&mut it.except));
        let lists = [&mut self.paths, &mut self.tags, &mut self.evidence].into_iter().flatten();
        let texts = [&mut self.title, &mut self.body].into_iter();
        texts.chain(&mut self.summary).chain(&mut self.when).chain(lists).chain(rules)
    }

    fn into_candidate(mut self, project: &Project) -> Result<Candidate> {
        for text in self.texts_mut() {
            *text = without_escapes(text).into_owned();
        }
        let paths = self.paths.iter().filter(|path| !path.trim().is_empty());
        for path in self.forbid.iter_mut().flat_map(|rule| &mut rule.except) {
            *path = paths::in_repository(project, path)?;
        }
        let mut entry = Entry {
            when: self.when.as_deref().map(one_line).filter(|when| !when.is_empty()),
            importance: self.importance,
            forbid: self.forbid,
            status: self.status.unwrap_or(self.kind.default_status()),
            summary: self.summary.as_deref().map(one_line).filter(|summary| !summary.is_empty()),
            paths: paths.map(|path| paths::in_repository(project, path)).collect::<Result<_>>()?,
            tags: self.tags.iter().map(|tag| one_line(tag)).filter(|tag| !tag.is_empty()).collect(),
            commits: self.commits.iter().map(|commit| commit.trim().to_lowercase()).collect(),
            supersedes: self.supersedes,
            author: project.repo()?.setting("user.name").map(str::to_owned),
            ..Entry::new(self.kind, &self.title, &self.body)
        };
        entry.set_said(self.said.map_or(Timestamp::now(), |said| said.min(Timestamp::now())));
        let is_sha = |sha: &String| {
            (4..=64).contains(&sha.len()) && sha.bytes().all(|b| b.is_ascii_hexdigit())
        };
        ensure!(
            entry.commits.iter().all(is_sha),
            "a commit must be named by its sha\nhint: `git rev-parse` gives it"
        );
        Ok(Candidate {
            visibility: self.visibility,
            source: self.source.as_deref().map(one_line).filter(|source| !source.is_empty()),
            evidence: self.evidence,
            uncertain: self.uncertain,
            allowed_llms: self.allowed_llms,
            ..Candidate::new(entry, self.origin)
        })
    }
}

/// Returns a warning for each path that was completed or matches nothing.
pub(crate) fn complete_paths(project: &Project, entry: &mut Entry) -> Result<Vec<String>> {
    if entry.paths.is_empty() && entry.forbid.is_empty() {
        return Ok(Vec::new());
    }
    let (files, given) = (RepoFiles::load(project.repo()?)?, entry.paths.clone());
    files.complete_exceptions(&mut entry.forbid);
    let unmatched = files.complete_all(&mut entry.paths);
    let completed = entry.paths.iter().filter(|path| !given.contains(path));
    let completed = completed.map(|path| format!("a partial path was completed to {path}"));
    let unmatched = unmatched.iter().map(|path| format!("the path {path} matches nothing"));
    Ok(completed.chain(unmatched).collect())
}

/// This is for what a person or an agent wrote. Returns a warning when something was masked.
pub(crate) fn check_and_mask(
    project: &Project,
    candidate: &mut Candidate,
) -> Result<Option<String>> {
    let Candidate { entry, evidence, source, .. } = candidate;
    ensure!(!entry.title.is_empty(), "an entry needs a title\nhint: state it in one line");
    ensure!(
        entry.title.chars().count() <= MAX_TITLE_CHARS,
        "the title is longer than {MAX_TITLE_CHARS} characters\nhint: move the rest into the body"
    );
    ensure!(
        !entry.text().is_empty(),
        "an entry needs a body or a summary\nhint: say what holds, and why"
    );
    ensure!(entry.body.len() <= MAX_ENTRY_BYTES, too_large());
    entry.forbid.iter().try_for_each(|rule| rule.validate(&entry.paths))?;
    if project.config.captures_unmasked {
        return Ok(None);
    }
    let (masker, root) = (project.masker()?, &project.repo()?.root);
    // A mark in a pattern would be read as a class of characters, and forbid almost anything.
    ensure!(
        entry.forbid.iter().flat_map(Forbid::patterns).all(|it| masker.spans(it).is_empty()),
        "a `forbid` pattern holds text that must be masked\nhint: describe its shape, not its value"
    );
    // The name of a file that is there is no secret from those who will read the entry.
    let is_new = |path: &&mut String| !root.join(&path[..]).exists();
    let texts = [&mut entry.title, &mut entry.body, &mut entry.unknown_keys].into_iter();
    let texts = texts
        .chain(&mut entry.summary)
        .chain(&mut entry.when)
        .chain(&mut entry.tags)
        .chain(evidence)
        .chain(source);
    let mut classes = Vec::new();
    for text in texts.chain(entry.paths.iter_mut().filter(is_new)) {
        classes.extend(masker.spans(text).iter().map(|span| span.class.name()));
        *text = masker.mask(text).to_string();
    }
    classes.sort_unstable();
    classes.dedup();
    Ok((!classes.is_empty()).then(|| format!("masked in the entry: {}", classes.join(", "))))
}

fn similar(known: &Known, entry: &Entry) -> Vec<String> {
    let mut records = known.duplicates(&entry.title);
    let mut close = known.similar(&entry.title);
    close.retain(|record| !similarity::is_duplicate(&record.title, &entry.title));
    records.extend(close);
    let news = records.into_iter().filter(|record| !entry.supersedes.contains(&record.id));
    let warning = |record: &Record| {
        let (id, title) = (&record.id, &record.title);
        match record.place {
            Place::Store if record.status.is_active() => {
                format!(
                    "a similar entry exists: {id} \"{title}\"; update or supersede it if this is the same matter"
                )
            }
            Place::Store => {
                format!("a similar entry exists and is {}: {id} \"{title}\"", record.status)
            }
            _ => format!("a similar candidate is in the inbox: {id} \"{title}\""),
        }
    };
    news.take(MOST_SIMILAR).map(warning).collect()
}

/// The result without its warnings.
impl fmt::Display for Captured {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.promoted {
            Some(promoted) => promoted.fmt(f),
            None => f.write_str(&self.candidate.summary()),
        }
    }
}

impl Serialize for Captured {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct View<'a> {
            #[serde(flatten)]
            candidate: CandidateView<'a>,
            file: Option<&'a str>,
            warnings: &'a [String],
        }
        let file = self.promoted.as_ref().map(|promoted| promoted.entry.file.as_str());
        View { candidate: self.candidate.view(), file, warnings: &self.warnings }
            .serialize(serializer)
    }
}
