//! Lifts the commits that a thread made out of tool output, and nothing else.
//!
//! Any output can hold a line that looks like git's. It counts only when it answers a command that
//! commits, and its subject is shown only when the agent itself wrote that in a command.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use xxhash_rust::xxh3::xxh3_64;

use super::recent::Recent;
use super::shell::Command;

const REMEMBERED: usize = 32;

/// Ties a command to its output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CallId(u64);

impl CallId {
    pub fn named(id: &str) -> Self {
        Self(xxh3_64(id.as_bytes()))
    }
}

pub struct PrintedCommit {
    sha: String,
    subject: String,
    /// The agent's harness says that it was made.
    is_certain: bool,
}

impl PrintedCommit {
    pub fn reported(sha: &str) -> Option<Self> {
        let is_sha = (7..=64).contains(&sha.len()) && sha.bytes().all(is_hex);
        is_sha.then(|| Self { sha: sha.to_owned(), subject: String::new(), is_certain: true })
    }

    /// Finds each of git's `[branch sha] subject` lines, also where the output is itself JSON.
    pub fn all_in(output: &str) -> Vec<Self> {
        let commit = |(start, end): (usize, usize)| {
            let rest = &output[end + 2..];
            let line = rest[..rest.floor_char_boundary(1 << 10)].lines().next().unwrap_or_default();
            let subject = line.split("\\n").next().unwrap_or_default().trim().to_owned();
            Self { sha: output[start..end].to_owned(), subject, is_certain: false }
        };
        shas(output.as_bytes()).map(commit).collect()
    }

    /// The prefilter asks this of a raw line.
    pub fn may_be_in(raw: &[u8]) -> bool {
        shas(raw).next().is_some()
    }
}

fn shas(output: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    static CLOSE: LazyLock<Finder> = LazyLock::new(|| Finder::new("] "));
    CLOSE.find_iter(output).filter_map(|end| {
        let digits = output[..end].iter().rev().take(65).take_while(|byte| is_hex(**byte)).count();
        let before = output[end.saturating_sub(400)..end - digits].strip_suffix(b" ")?;
        ((7..=64).contains(&digits) && before.contains(&b'[')).then_some((end - digits, end))
    })
}

fn is_hex(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

#[derive(Default)]
pub struct CommitTracker {
    /// Recent calls that may commit, with their commands.
    calls: Recent<(CallId, String), REMEMBERED>,
    is_awaited: bool,
    shown: Recent<String, REMEMBERED>,
}

impl CommitTracker {
    pub fn note_command(&mut self, call: CallId, command: &Command) {
        if command.may_commit {
            self.calls.remember((call, command.outline.clone()));
            self.is_awaited = true;
        }
    }

    /// `call` waits for more output from a command that is still running.
    pub fn poll(&mut self, call: CallId) {
        if let Some((latest, _)) = self.calls.back_mut().filter(|_| self.is_awaited) {
            *latest = call;
        }
    }

    /// Returns the commit's line, unless it is not the thread's or has been shown.
    pub(super) fn confirm(&mut self, call: CallId, commit: PrintedCommit) -> Option<String> {
        let PrintedCommit { sha, subject, is_certain } = commit;
        let short = sha.get(..7)?;
        if self.shown.iter().any(|shown| shown.starts_with(short)) {
            return None;
        }
        let unquoted = |text: &str| text.replace(['\\', '"', '\''], "");
        let words = unquoted(&subject);
        let was_written = !words.is_empty()
            && self.calls.iter().rev().any(|(_, command)| unquoted(command).contains(&words));
        let is_ours = is_certain || was_written || self.calls.iter().any(|(id, _)| *id == call);
        if !is_ours {
            return None;
        }
        self.is_awaited = false;
        self.shown.remember(sha.clone());
        Some(if was_written { format!("{sha} {subject}") } else { sha })
    }
}
