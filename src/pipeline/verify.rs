//! Holds a finding to what really happened: its quotes and its date to the transcript, its paths to
//! the repository, and its commits to the thread and to git.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::extract::{ExtractorInput, Finding};
use super::run::Job;
use crate::git::{Commit, Repo};
use crate::knowledge::{Candidate, Entry, Importance, Origin, PathSet, RepoFiles, paths};
use crate::privacy::admit::Admission;
use crate::privacy::mask::{MARK_OPENING, Masker};
use crate::project::Project;
use crate::sources::{Turn, TurnKind};
use crate::text::quote::{self, plain_words};

/// No real thread comes near these limits, which keep memory constant.
const MAX_HIDDEN_PATHS: usize = 1_000;
const MAX_COMMITS: usize = 1_000;
const MAX_COMMITS_OF_A_FINDING: usize = 10;
const MAX_TITLE_CHARS: usize = 200;
const SHORT_SHA: usize = 7;

/// A finding, with only what held of it.
pub struct Verified {
    pub candidate: Candidate,
    /// The ids of what the extractor takes it to repeat.
    pub duplicates: Vec<String>,
}

/// What the thread did. It never leaves this machine.
#[derive(Default)]
pub struct Actions {
    /// For an edited path that was shown otherwise than it is: that form, and each file that has it.
    hidden_paths: BTreeMap<String, BTreeSet<String>>,
    commits: VecDeque<String>,
}

/// All that a thread's findings are checked against.
pub struct Verifier<'a> {
    input: &'a ExtractorInput,
    actions: Actions,
    admission: Arc<Admission>,
    project: &'a Project,
}

/// The words of a transcript, and when each stretch of them was said.
#[derive(Default)]
struct Timeline {
    words: String,
    starts: Vec<(usize, Option<Timestamp>)>,
    /// Where each topic of a discussion starts, and its commit, which may be empty.
    topics: Vec<(usize, String)>,
}

impl Actions {
    pub fn note(&mut self, turn: &Turn) {
        if let Some(path) = turn.path.as_deref().filter(|path| **path != *turn.text)
            && self.hidden_paths.len() < MAX_HIDDEN_PATHS
        {
            let files = self.hidden_paths.entry(turn.text.to_string()).or_default();
            // Two are enough to know that the shown form is ambiguous.
            if files.len() < 2 {
                files.insert(path.to_owned());
            }
        }
        if turn.kind == TurnKind::Commit {
            if self.commits.len() == MAX_COMMITS {
                self.commits.pop_front();
            }
            self.commits.extend(turn.text.split(' ').next().map(str::to_owned));
        }
    }

    /// Forgets the paths that only another repository's rules mask. Restored into this one's inbox,
    /// nothing would mask them on their way to an agent or a subscriber.
    fn forget_foreign_paths(&mut self, ours: &Masker, admitted: &Masker) {
        let is_masked_alike = |file: &String| ours.mask(file) == admitted.mask(file);
        self.hidden_paths.retain(|_, files| files.iter().all(is_masked_alike));
    }

    /// The edited file, or the folder of edited files, that `shown` stands for, if there is just one.
    fn real_path(&self, shown: &str) -> Option<String> {
        let (name, depth) = (shown.trim_end_matches('/'), shown.split_terminator('/').count());
        let within = self.hidden_paths.iter().filter(|(edit, _)| {
            edit.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        });
        let files = within.flat_map(|(_, files)| files);
        let mut meant: BTreeSet<String> =
            files.map(|file| file.split_inclusive('/').take(depth).collect()).collect();
        meant.pop_first().filter(|_| meant.is_empty())
    }

    /// The thread's commits that git knows.
    fn confirmed_commits(&self, repo: &Repo) -> Vec<Commit> {
        if self.commits.is_empty() {
            return Vec::new();
        }
        let log = repo.log(self.commits.iter().cloned()).without_ancestors().with_changes();
        log.read().into_iter().flatten().flatten().collect()
    }
}

impl<'a> Verifier<'a> {
    pub fn new(
        input: &'a ExtractorInput,
        actions: Actions,
        admission: Arc<Admission>,
        project: &'a Project,
    ) -> Self {
        Self { input, actions, admission, project }
    }

    /// Makes a candidate of each finding, with only the quotes, paths, rules and commits that hold.
    pub fn verify(
        mut self,
        findings: Vec<Finding>,
        job: &Job,
        source: &str,
        files: Option<&RepoFiles>,
    ) -> Result<Vec<Verified>> {
        self.actions.forget_foreign_paths(&*self.project.masker()?, &self.admission.masker);
        let (timeline, repo) = (Timeline::of(self.input), self.project.repo.as_ref());
        let commits = repo.map(|repo| self.actions.confirmed_commits(repo)).unwrap_or_default();
        let mut verified = Vec::new();
        for mut finding in findings {
            finding.evidence.retain(|quote| timeline.find(quote).is_some());
            let said = timeline.time_of(&finding.evidence).unwrap_or(job.thread.modified);
            self.restore(&mut finding);
            if let Some(files) = files {
                files.complete_all(&mut finding.paths);
                files.complete_exceptions(&mut finding.forbid);
            }
            // Only a person may forbid every line of a file, so the paths excuse nothing here.
            finding.forbid.retain(|rule| rule.validate(&[]).is_ok());
            finding.commits.extend(finding.evidence.iter().filter_map(|it| timeline.commit_of(it)));
            // The commits of an area share its paths, but not their reasons.
            let is_history = !timeline.topics.is_empty() && commits.len() > 1;
            finding.commits = commits_of(&finding, &commits, !is_history);

            let duplicates = std::mem::take(&mut finding.duplicates);
            let mut candidate = candidate(finding, job.extractor.only_guesses());
            candidate.entry.set_said(said.min(Timestamp::now()));
            candidate.entry.author = repo.and_then(|it| it.setting("user.name")).map(str::to_owned);
            candidate.source = Some(source.to_owned());
            candidate.allowed_llms = self.admission.allowed_for_findings.clone();
            verified.push(Verified { candidate, duplicates });
        }
        Ok(verified)
    }

    /// Undoes what was rewritten on the way out. Prose is masked again, as a remote may be a listed name.
    fn restore(&self, finding: &mut Finding) {
        let Admission { outbound, masker, .. } = &*self.admission;
        for text in finding.prose_mut() {
            *text = masker.mask(&outbound.restore(text));
        }
        let mut seen = BTreeSet::new();
        let paths = finding.paths.iter().filter_map(|path| self.restored_path(path));
        finding.paths = paths.filter(|path| seen.insert(path.clone())).collect();
        for rule in &mut finding.forbid {
            rule.except = rule.except.iter().filter_map(|path| self.restored_path(path)).collect();
            for pattern in rule.code.iter_mut().chain(&mut rule.command) {
                *pattern = outbound.restore(pattern);
            }
        }
    }

    fn restored_path(&self, shown: &str) -> Option<String> {
        let shown = file_named_by(shown)?;
        let path = self.actions.real_path(&shown);
        let path = path.or_else(|| Some(self.admission.outbound.restore(&shown)));
        path.filter(|path| !path.contains(MARK_OPENING) && !path.contains('<'))
    }
}

impl Timeline {
    fn of(input: &ExtractorInput) -> Self {
        let mut timeline = Self { words: plain_words(&input.context), ..Self::default() };
        for line in &input.lines {
            timeline.starts.push((timeline.words.len(), line.time));
            match (line.kind, timeline.topics.last_mut()) {
                (TurnKind::Topic, _) => timeline.topics.push((timeline.words.len(), String::new())),
                (TurnKind::Commit, Some((_, commit))) => *commit = line.said.to_string(),
                _ => {}
            }
            timeline.words.push_str(&plain_words(&line.said));
        }
        timeline
    }

    fn find(&self, quote: &str) -> Option<usize> {
        quote::find(quote, &self.words)
    }

    /// The commit of the topic in which `quote` was said.
    fn commit_of(&self, quote: &str) -> Option<String> {
        let at = self.find(quote)?;
        Some(self.topics.iter().rfind(|(start, _)| *start <= at)?.1.clone())
    }

    /// When the last of `quotes` was said. Without any, it is when the thread ended.
    fn time_of(&self, quotes: &[String]) -> Option<Timestamp> {
        let last = quotes.iter().filter_map(|quote| self.find(quote)).max().unwrap_or(usize::MAX);
        let line = self.starts.partition_point(|(start, _)| *start <= last).saturating_sub(1);
        self.starts.get(line)?.1
    }
}

fn candidate(finding: Finding, is_guess: bool) -> Candidate {
    let title: String = finding.title.chars().take(MAX_TITLE_CHARS).collect();
    let entry = Entry {
        when: Some(finding.when.replace('\n', " ")).filter(|when| !when.is_empty()),
        tags: finding.tags,
        importance: finding.importance.map(|rating| Importance::clamped(rating.into())),
        paths: finding.paths,
        forbid: finding.forbid,
        commits: finding.commits,
        supersedes: finding.supersedes,
        ..Entry::new(finding.kind, &title, &finding.body)
    };
    Candidate {
        uncertain: is_guess || finding.evidence.is_empty(),
        is_guess,
        evidence: finding.evidence,
        ..Candidate::new(entry, Origin::Thread)
    }
}

/// With no paths to go by, the commits that the finding names are those that carried it out.
fn commits_of(finding: &Finding, commits: &[Commit], paths_tell: bool) -> Vec<String> {
    let carried_it_out = |commit: &&Commit| {
        if finding.paths.is_empty() || !paths_tell {
            let is_named = |sha: &String| sha.len() >= SHORT_SHA && commit.sha.starts_with(sha);
            return finding.commits.iter().any(is_named);
        }
        PathSet::new(commit.changes.iter().map(|change| &change.file)).meets_any(&finding.paths)
    };
    let own = commits.iter().filter(carried_it_out).take(MAX_COMMITS_OF_A_FINDING);
    own.map(|commit| format!("{:.SHORT_SHA$}", commit.sha)).collect()
}

/// Answers are rewritten like transcripts, so a path inside the repository is relative by now.
fn file_named_by(path: &str) -> Option<String> {
    let path = path.trim_matches('`').replace('\\', "/");
    let is_outside = path.starts_with(['/', '~']) || path.get(1..3) == Some(":/");
    if is_outside || path.contains("://") || path.split('/').any(|part| part == "..") {
        return None;
    }
    // `src/cart.rs:42` names a line of a file.
    let line = path.split_once(':').filter(|(_, line)| line.starts_with(char::is_numeric));
    Some(paths::tidy(line.map_or(&path, |(file, _)| file))).filter(|file| !file.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_holds_by_its_words_and_their_order() {
        let words = plain_words("We **don’t** round\n`half-up` here.");
        let said = Timeline { words, ..Timeline::default() };
        assert!(said.find("\"we don't round half-up\"").is_some());
        assert_eq!(said.find("We round half-up here"), None);
        assert_eq!(said.find("round"), None);
    }

    #[test]
    fn paths_stay_inside_the_repository() {
        for path in ["./src/cart.rs", "`src/cart.rs:42`", "src\\cart.rs"] {
            assert_eq!(file_named_by(path).as_deref(), Some("src/cart.rs"), "{path}");
        }
        for path in
            ["/etc/passwd", "../other", "src/../../x", "~/a", "C:\\x", "https://x.example/a"]
        {
            assert_eq!(file_named_by(path), None, "{path}");
        }
    }
}
