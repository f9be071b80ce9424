//! Where every filter writes its turns, so that all agents' transcripts follow the same rules.
//!
//! Text stays whole here. It is shortened only once it has been masked.

use std::collections::VecDeque;
use std::mem::replace;
use std::ops::Range;

use jiff::Timestamp;
use memchr::memchr2;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::commits::{CallId, CommitTracker, PrintedCommit};
use super::recent::Recent;
use super::shell::{Command, Mentions};
use super::{TurnKind, Warnings, read};
use crate::text::escapes::without_escapes;
use crate::text::markup;
use crate::wording::count;

/// The human turn that stands for approving a plan. The plan follows as the agent's turn.
pub const APPROVED_PLAN: &str = "Implement the following plan:";

/// A batch of this size is worth handing to another thread.
const FULL_BYTES: usize = 32 << 10;
/// A call's turns are held back until this much has followed them, in case the call is refused.
const HELD_BYTES: usize = 16 << 10;
/// How many requests back a rewind can be described.
const REMEMBERED_REQUESTS: usize = 256;

/// A turn that has not been masked yet.
#[derive(Clone)]
pub struct RawTurn {
    pub kind: TurnKind,
    pub text: String,
    /// A record without a time takes that of the record before it.
    pub time: Option<Timestamp>,
    pub fingerprint: u64,
}

/// A turn, or something that the records say about the thread.
#[derive(Clone)]
pub enum RawItem {
    Turn(RawTurn),
    /// A session id. The first is the thread's own, and others are of threads that it copied.
    Id(String),
    /// An id that the thread shares with its forks and with nothing else. It comes once.
    Lineage(String),
    RanIn(String),
    /// A file or folder that a tool read or ran in. It may be relative.
    Touched(String),
    /// The paths in a command. They count even if it is no turn, as a sub-agent's is not.
    Mentions(Mentions),
    /// Work went to a sub-agent that keeps its own records. This is its id, or else empty.
    Delegated(String),
    Branch(String),
    /// The sha of the commit that was checked out.
    Head(String),
    /// A URL of the repository.
    Remote(String),
    Title(String),
    Subagent,
}

/// Why a call did nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallFailure {
    /// A person, a rule or a hook did not allow it. Its turns stay, because a reason often follows.
    Refused,
    /// The client could not carry it out, as with a patch that does not apply.
    Invalid,
}

/// A recent call, whose outcome may be yet to come.
struct OpenCall {
    call: CallId,
    /// Its turns among the items that are ready.
    items: Range<usize>,
    /// How many bytes had been written by its end.
    written: usize,
}

#[derive(Clone, Default)]
pub struct RawBatch {
    pub items: Vec<RawItem>,
    pub warnings: Warnings,
}

#[derive(Default)]
pub struct TurnWriter {
    ready: RawBatch,
    /// The bytes of all items so far, and of those that there were at the last batch.
    written: usize,
    taken: usize,
    open_calls: VecDeque<OpenCall>,
    dir: String,
    /// The time that the next turns get.
    pub time: Option<Timestamp>,
    has_lineage: bool,
    last_turn: Option<(TurnKind, u64)>,
    commits: CommitTracker,
    /// The start of each recent request, under the key that its filter gave it.
    requests: Recent<(u64, String), REMEMBERED_REQUESTS>,
}

impl RawTurn {
    /// The memory that the turn takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.text.len()
    }
}

impl TurnWriter {
    pub fn human(&mut self, text: impl Into<String>) {
        self.turn(TurnKind::Human, text.into());
    }

    pub fn agent(&mut self, text: impl Into<String>) {
        self.turn(TurnKind::Agent, text.into());
    }

    pub fn edits(&mut self, call: CallId, paths: &[String]) {
        self.call(call, String::new(), paths);
    }

    pub fn command(&mut self, call: CallId, command: Command) {
        self.commits.note_command(call, &command);
        self.mentions(command.mentions);
        self.call(call, command.outline, &command.edits);
    }

    pub fn mentions(&mut self, mentions: Mentions) {
        let bytes = mentions.bytes();
        if bytes > 0 {
            self.written += bytes;
            self.push(RawItem::Mentions(mentions));
        }
    }

    fn call(&mut self, call: CallId, command: String, edits: &[String]) {
        let start = self.ready.items.len();
        self.turn(TurnKind::Command, command);
        for path in edits {
            self.turn(TurnKind::Edit, self.absolute(path));
        }
        let items = start..self.ready.items.len();
        if !items.is_empty() {
            self.open_calls.push_back(OpenCall { call, items, written: self.written });
        }
    }

    /// Takes back the command and the edits of the latest call with this id.
    pub fn failed(&mut self, call: CallId, failure: CallFailure) {
        self.close_old_calls();
        let Some(open) = self.open_calls.iter().rfind(|open| open.call == call) else { return };
        let mut edited = Vec::new();
        for item in &mut self.ready.items[open.items.clone()] {
            let RawItem::Turn(turn) = item else { continue };
            let is_edit = turn.kind == TurnKind::Edit;
            if is_edit {
                edited.push(turn.text.clone());
            }
            match failure {
                _ if turn.kind == TurnKind::Refused => {}
                CallFailure::Refused => {
                    turn.kind = TurnKind::Refused;
                    turn.text.insert_str(0, if is_edit { "edit " } else { "$ " });
                }
                // Removing the item would move those of the later calls.
                CallFailure::Invalid => *item = RawItem::Mentions(Mentions::default()),
            }
        }
        edited.into_iter().for_each(|path| self.touched(path));
    }

    /// The thread has ended, so nothing more is held back.
    pub fn close_calls(&mut self) {
        self.open_calls.clear();
    }

    fn close_old_calls(&mut self) {
        let old = self.open_calls.partition_point(|it| self.written - it.written > HELD_BYTES);
        self.open_calls.drain(..old);
    }

    /// Takes the commits in what `call` printed, if the thread's own commands made them.
    pub fn printed(&mut self, call: CallId, commits: Vec<PrintedCommit>) {
        for commit in commits {
            if let Some(line) = self.commits.confirm(call, commit) {
                self.turn(TurnKind::Commit, line);
            }
        }
    }

    pub fn commits(&mut self) -> &mut CommitTracker {
        &mut self.commits
    }

    /// Remembers a request that a rewind may abandon.
    pub fn request(&mut self, key: u64, text: &str) {
        let text = markup::without_injected(text);
        let line = text.trim_start().lines().next().unwrap_or_default();
        // The cut comes far past what is shown and between words, so the masker sees whole secrets.
        let cut = line.match_indices(' ').map(|(at, _)| at).find(|at| *at > 4 << 10);
        self.requests.remember((key, line[..cut.unwrap_or(line.len())].to_owned()));
    }

    /// Abandons the first request whose key fits, and all after it.
    pub fn rewind_to(&mut self, fits: impl Fn(u64) -> bool) {
        if let Some(first) = self.requests.iter().position(|(key, _)| fits(*key)) {
            self.rewind(self.requests.len() - first);
        }
    }

    /// Abandons the last few requests. Their turns stay, and one line says so.
    pub fn rewind(&mut self, requests: usize) {
        let kept = self.requests.len().saturating_sub(requests);
        let abandoned = self.requests.split_off(kept);
        if let Some((_, first)) = abandoned.front() {
            let requests = count(abandoned.len(), "request", "requests, starting with");
            self.turn(TurnKind::Rewind, format!("abandoned {requests}: {first}"));
        }
    }

    pub fn ran_in(&mut self, dir: &str) {
        if !dir.is_empty() && dir != self.dir {
            dir.clone_into(&mut self.dir);
            self.push(RawItem::RanIn(dir.to_owned()));
        }
    }

    /// Reports a file or folder that a tool was pointed at. The thread itself stays where it is.
    pub fn touched(&mut self, path: String) {
        if !path.is_empty() && path != self.dir {
            self.push(RawItem::Touched(path));
        }
    }

    /// Takes the time of the first prompt as the lineage. This suits agents whose forks give the
    /// copied records new ids but keep their times.
    pub fn start_lineage(&mut self) {
        if let (false, Some(time)) = (self.has_lineage, self.time) {
            self.has_lineage = true;
            self.push(RawItem::Lineage(time.to_string()));
        }
    }

    pub fn push(&mut self, item: RawItem) {
        self.written += size_of::<RawItem>();
        self.ready.items.push(item);
    }

    pub fn turn(&mut self, kind: TurnKind, text: String) {
        let text = tidy(text);
        if !text.is_empty() {
            let fingerprint = xxh3_64_with_seed(text.as_bytes(), kind as u64);
            self.ready.warnings.elided += usize::from(text.ends_with(read::ELIDED));
            self.written += text.len();
            self.push(RawItem::Turn(RawTurn { kind, text, time: self.time, fingerprint }));
        }
    }

    /// `path` as seen from the folder that the thread is in.
    pub fn absolute(&self, path: &str) -> String {
        let is_rooted = path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
        if is_rooted || path.is_empty() || self.dir.is_empty() {
            return path.to_owned();
        }
        let (mut dir, mut path) = (self.dir.trim_end_matches('/'), path.trim_start_matches("./"));
        while let Some((rest, (parent, _))) = path.strip_prefix("../").zip(dir.rsplit_once('/')) {
            (dir, path) = (parent, rest);
        }
        format!("{dir}/{path}")
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.ready.warnings
    }

    pub fn is_full(&self) -> bool {
        self.written - self.taken >= FULL_BYTES
    }

    pub fn take_batch(&mut self) -> RawBatch {
        self.taken = self.written;
        self.close_old_calls();
        let end = self.open_calls.front().map_or(self.ready.items.len(), |it| it.items.start);
        for OpenCall { items, .. } in &mut self.open_calls {
            *items = items.start - end..items.end - end;
        }
        let held = RawBatch { items: self.ready.items.split_off(end), ..RawBatch::default() };
        let mut batch = replace(&mut self.ready, held);
        batch.items.retain(|item| !matches!(item, RawItem::Turn(turn) if self.is_repeat(turn)));
        batch
    }

    /// Edits of one file in a row, and copies of a notice, make one line.
    fn is_repeat(&mut self, turn: &RawTurn) -> bool {
        let before = self.last_turn.replace((turn.kind, turn.fingerprint));
        before == self.last_turn && matches!(turn.kind, TurnKind::Edit | TurnKind::Notification)
    }
}

/// Removes escapes, what kontext itself injected, carriage returns, and blank lines at either end.
pub(super) fn tidy(mut text: String) -> String {
    if let std::borrow::Cow::Owned(stripped) = markup::without_injected(&text) {
        text = stripped;
    }
    if memchr2(b'\r', b'\x1b', text.as_bytes()).is_some() {
        text = without_escapes(&text.replace("\r\n", "\n").replace('\r', "\n")).into_owned();
    }
    text.truncate(text.trim_end().len());
    let blank = &text[..text.len() - text.trim_start().len()];
    text.drain(..blank.rfind('\n').map_or(0, |last| last + 1));
    text
}
