//! Reduces a Codex rollout, of any of its three generations, to the turns worth distilling.
//!
//! Most things are written twice: as an item for the model, and as an event for the screen. Events
//! are believed first, because injected text and compaction summaries are items without one.

use jiff::{SignedDuration, Timestamp};
use xxhash_rust::xxh3::xxh3_64;

use super::record::{Event, Form, Session};
use super::{prefilter, record};
use crate::sources::commits::CallId;
use crate::sources::filter::Filter;
use crate::sources::recent::Recent;
use crate::sources::writer::{RawItem, TurnWriter};
use crate::sources::{Json, TurnKind};

/// A long command's event comes many records after its call.
const REMEMBERED_COPIES: usize = 64;
/// Several user items in a row may all be injected, so up to this many wait together.
const MAX_HELD: usize = 16;
/// A fork writes its copy of the parent in one go, so a longer pause comes after the copy.
const PAUSE: SignedDuration = SignedDuration::from_secs(1);

#[derive(Default)]
pub struct CodexFilter {
    /// The first session record. Later ones repeat it, or were copied from a parent.
    own: Option<Session>,
    /// The oldest ancestor so far. It is taken when the session records end.
    lineage: Option<String>,
    /// It is set while the records are a fork's copy of its parent.
    inherited: Option<Inherited>,
    has_events: bool,
    /// Items that count only if neither an event nor a compaction follows them.
    held: Vec<Message>,
    /// What was shown and may come again in its other form.
    shown: Recent<(u64, Form), REMEMBERED_COPIES>,
    /// The call that asked the human something, and its questions by id.
    asked: (Option<CallId>, Vec<(String, String)>),
}

/// A fork stamps the records that it copies with the time of the copying.
struct Inherited {
    copied_at: Option<Timestamp>,
    said_at: Option<Timestamp>,
}

struct Message {
    kind: TurnKind,
    text: String,
    ordinal: u64,
    time: Option<Timestamp>,
}

impl Filter for CodexFilter {
    /// Each event comes with its record's ordinal, where there is one.
    type Event = (Option<u64>, Event);

    const SIGNATURE_TYPES: &str = "session_meta|response_item|event_msg|[a-z_]+_call_output";
    const TITLE_MARK: Option<&str> = Some("\"thread_name_updated\"");

    fn recognises(record: Json) -> bool {
        record::is_codexs(record)
    }

    fn may_matter(line: &[u8]) -> bool {
        prefilter::may_matter(line)
    }

    fn read(record: Json, events: &mut Vec<Self::Event>) -> bool {
        let ordinal = record.get("ordinal").as_u64();
        record::read(record, &mut |event| events.push((ordinal, event)))
    }

    fn take(&mut self, (ordinal, event): Self::Event, writer: &mut TurnWriter) {
        let own_start = self.own.as_ref().map_or(0, |own| own.own_start);
        if ordinal.is_some_and(|ordinal| ordinal < own_start) {
            return;
        }
        if !matches!(event, Event::Session(_)) {
            self.follow_fork(&event, writer);
        }
        if matches!(
            event,
            Event::Run(..) | Event::Edit(..) | Event::Notification(_) | Event::RolledBack(_)
        ) {
            self.release(writer);
        }
        match event {
            Event::Session(session) => self.session(*session, writer),
            Event::RanIn(dir) => writer.ran_in(&dir),
            Event::Touched(path) => writer.touched(path),
            Event::Shown(mentions) => writer.mentions(mentions),
            Event::Title(title) => writer.push(RawItem::Title(title)),
            Event::Say(kind, form, text) => {
                let ordinal = ordinal.unwrap_or(0);
                self.say(Message { kind, text, ordinal, time: writer.time }, form, writer);
            }
            Event::Run(Form::Script, ..) | Event::Edit(Form::Script, ..) if self.is_paginated() => {
            }
            Event::Run(form, call, command) => {
                if self.is_first_copy(&command.outline, form) {
                    for path in &command.edits {
                        self.is_first_copy(&writer.absolute(path), form);
                    }
                    writer.command(call, command);
                } else {
                    writer.commits().note_command(call, &command);
                    // Two scripts can have one outline.
                    writer.mentions(command.mentions);
                }
            }
            Event::Edit(form, call, mut paths) => {
                paths.retain(|path| self.is_first_copy(&writer.absolute(path), form));
                writer.edits(call, &paths);
            }
            Event::Failed(call, failure) => writer.failed(call, failure),
            Event::Delegated => writer.push(RawItem::Delegated(String::new())),
            Event::Poll(call) => writer.commits().poll(call),
            Event::Printed(call, commits) => writer.printed(call, commits),
            Event::Asked(call, questions) => self.asked = (Some(call), questions),
            Event::Answered(call, answers) if Some(call) == self.asked.0 => {
                for (id, answer) in answers {
                    let question = self.asked.1.iter().find(|(asked, _)| *asked == id);
                    writer.agent(question.map_or("", |(_, question)| question));
                    writer.human(answer);
                }
            }
            Event::Answered(..) | Event::TurnStart(_) => {}
            Event::Notification(text) => writer.turn(TurnKind::Notification, text),
            Event::Compacted(summary) => self.held.retain(|held| {
                held.kind != TurnKind::Agent || !(self.has_events || summary.contains(&held.text))
            }),
            Event::RolledBack(requests) => writer.rewind(requests),
        }
    }

    fn finish(mut self, writer: &mut TurnWriter) {
        self.release(writer);
    }
}

impl CodexFilter {
    /// In a paginated rollout everything has an event, also the commands that a script ran.
    fn is_paginated(&self) -> bool {
        self.own.as_ref().is_some_and(|own| own.is_paginated)
    }

    fn session(&mut self, mut session: Session, writer: &mut TurnWriter) {
        writer.push(RawItem::Id(session.id.clone()));
        writer.ran_in(&session.cwd);
        for item in session.metadata.drain(..) {
            writer.push(item);
        }
        let Some(own) = &self.own else {
            if session.is_subagent {
                writer.push(RawItem::Subagent);
            }
            self.lineage = Some(session.id.clone());
            self.own = Some(session);
            return;
        };
        if let Some(end) = session.reverted_to {
            writer.rewind_to(|ordinal| ordinal >= end);
        }
        if session.id != own.id && self.lineage.is_some() {
            self.inherited = Some(Inherited { copied_at: writer.time, said_at: session.started });
            self.lineage = Some(session.id);
        }
    }

    /// Gives a fork's copied turns the time when they were first said.
    fn follow_fork(&mut self, event: &Event, writer: &mut TurnWriter) {
        if let Some(id) = self.lineage.take() {
            writer.push(RawItem::Lineage(format!("codex:{id}")));
        }
        let Some(inherited) = &mut self.inherited else { return };
        let forked_at = self.own.as_ref().and_then(|own| own.started);
        let has_paused = match (inherited.copied_at, writer.time) {
            (Some(before), Some(now)) => now.duration_since(before) > PAUSE,
            _ => false,
        };
        match *event {
            Event::TurnStart(start) if Some(start) < forked_at => inherited.said_at = Some(start),
            _ if has_paused || matches!(event, Event::TurnStart(_)) => {
                self.inherited = None;
                return;
            }
            _ => {}
        }
        inherited.copied_at = inherited.copied_at.max(writer.time);
        writer.time = inherited.said_at;
    }

    fn say(&mut self, message: Message, form: Form, writer: &mut TurnWriter) {
        let kind = message.kind;
        if form == Form::Event {
            self.has_events |= kind == TurnKind::Human;
            self.held.retain(|held| {
                held.kind != kind || (kind == TurnKind::Agent && held.text != message.text)
            });
            if kind == TurnKind::Agent {
                self.is_first_copy(&message.text, form);
            }
            self.held.push(message);
            return self.release(writer);
        }
        let is_wanted = match kind {
            _ if self.is_paginated() => false,
            TurnKind::Human => !self.has_events,
            _ => self.is_first_copy(&message.text, form),
        };
        if is_wanted {
            if kind == TurnKind::Agent || self.held.len() > MAX_HELD {
                self.release(writer);
            }
            self.held.push(message);
        }
    }

    fn release(&mut self, writer: &mut TurnWriter) {
        // A subagent's own prompts come from the agent that started it.
        let is_delegated =
            self.inherited.is_none() && self.own.as_ref().is_some_and(|own| own.is_subagent);
        let now = writer.time;
        for Message { kind, text, ordinal, time } in self.held.drain(..) {
            writer.time = time;
            match kind {
                TurnKind::Human if is_delegated => writer.agent(text),
                TurnKind::Human => {
                    writer.request(ordinal, &text);
                    writer.human(text);
                }
                _ => writer.turn(kind, text),
            }
        }
        writer.time = now;
    }

    fn is_first_copy(&mut self, text: &str, form: Form) -> bool {
        let hash = xxh3_64(text.as_bytes());
        let is_other = |shown: &(u64, Form)| {
            shown.0 == hash && (shown.1 == Form::Event) != (form == Form::Event)
        };
        if let Some(other) = self.shown.iter().rposition(is_other) {
            self.shown.remove(other);
            return false;
        }
        self.shown.remember((hash, form));
        true
    }
}
