//! Picks what was said and done out of Claude Code's records.
//!
//! What tools printed is passed on to nobody. Records are taken in file order: walking back along
//! `parentUuid` loses a tenth of a real conversation.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::record::{Act, Event, Message};
use super::{prefilter, record};
use crate::sources::filter::Filter;
use crate::sources::recent::Recent;
use crate::sources::writer::{RawItem, TurnWriter};
use crate::sources::{Json, TurnKind};

/// A repeated uuid is caught among the last one to two times this many messages.
const REMEMBERED_UUIDS: usize = 14_000;
const REMEMBERED_TEXTS: usize = 64;

#[derive(Default)]
pub struct ClaudeFilter {
    /// The first message decides this. In a main thread, what subagents say is left out.
    is_subagent: Option<bool>,
    session: String,
    /// Whether the last message counts.
    is_taken: bool,
    /// Whether it is a subagent's, in the main thread's file.
    is_aside: bool,
    /// The message that the last one follows.
    parent: Option<u64>,
    uuids: [HashSet<u64, RandomState>; 2],
    /// Texts that were shown when they were queued. Some come again as messages, and some never do.
    queued: Recent<u64, REMEMBERED_TEXTS>,
    /// Prompts that the agent scheduled for itself, which arrive in the same queue as typed ones.
    scheduled: Recent<u64, REMEMBERED_TEXTS>,
    has_custom_title: bool,
}

impl Filter for ClaudeFilter {
    type Event = Event;

    const SIGNATURE_KEYS: &str = "parentUuid|toolUseResult|tool_use_id";
    const SIGNATURE_TYPES: &str = "tool_use|tool_result";
    const TITLE_MARK: Option<&str> = Some("-title\"");

    fn recognises(record: Json) -> bool {
        record::is_claudes(record)
    }

    fn may_matter(line: &[u8]) -> bool {
        prefilter::may_matter(line)
    }

    fn read(record: Json, events: &mut Vec<Event>) -> bool {
        record::read(record, events)
    }

    fn take(&mut self, event: Event, writer: &mut TurnWriter) {
        match event {
            Event::Message(message) => self.message(message, writer),
            Event::Act(act) if self.is_taken => self.act(act, writer),
            Event::Act(act) if self.is_aside => aside(act, writer),
            // A fork queues its own first prompt before it copies its parent's messages. Whatever
            // is queued so early comes again as a message.
            Event::Queued(..) if self.is_subagent.is_none() => {}
            Event::Queued(_, text) if self.scheduled.contains(&hash_of_words(&text)) => {}
            Event::Queued(kind, text) => {
                self.queued.remember(hash_of_words(&text));
                writer.turn(kind, text);
            }
            Event::Title { text, is_custom } if is_custom || !self.has_custom_title => {
                self.has_custom_title = is_custom;
                writer.push(RawItem::Title(text));
            }
            Event::Act(_) | Event::Title { .. } => {}
            Event::Remote(url) => writer.push(RawItem::Remote(url)),
        }
    }
}

impl ClaudeFilter {
    fn message(&mut self, message: Message, writer: &mut TurnWriter) {
        let is_sidechain = message.is_sidechain;
        if self.is_subagent.is_none() && (message.has_agent_id || !is_sidechain) {
            self.is_subagent = Some(is_sidechain);
            if is_sidechain || message.is_teammate {
                writer.push(RawItem::Subagent);
            }
            if let Some(uuid) = message.uuid {
                writer.push(RawItem::Lineage(format!("claude:{uuid:016x}")));
            }
        }
        self.is_taken = self.is_subagent == Some(is_sidechain)
            && message.uuid.is_none_or(|uuid| !self.is_repeat(uuid));
        self.is_aside = is_sidechain && self.is_subagent != Some(true);
        self.parent = message.parent;
        if self.is_aside {
            writer.touched(message.cwd.clone());
        }
        if !self.is_taken {
            return;
        }
        writer.ran_in(&message.cwd);
        if !message.session.is_empty() && message.session != self.session {
            writer.push(RawItem::Id(message.session.clone()));
            self.session = message.session;
        }
        for item in message.metadata {
            writer.push(item);
        }
    }

    fn act(&mut self, act: Act, writer: &mut TurnWriter) {
        match act {
            Act::Request(text) => {
                // A rewind leaves the old request in the file, and gives the new one its parent.
                writer.rewind_to(|earlier| Some(earlier) == self.parent);
                writer.request(self.parent.unwrap_or_default(), &text);
                self.say(TurnKind::Human, text, writer);
            }
            Act::Say(kind, text) => self.say(kind, text, writer),
            Act::Schedule(prompt) => self.scheduled.remember(hash_of_words(&prompt)),
            Act::Edit(call, path) => writer.edits(call, &[path]),
            Act::Failed(call, failure) => writer.failed(call, failure),
            Act::Delegated(id) => writer.push(RawItem::Delegated(id)),
            Act::Touch(path) => writer.touched(path),
            Act::Show(mentions) => writer.mentions(mentions),
            Act::Run(call, command) => writer.command(call, command),
            Act::Printed(call, commits) => writer.printed(call, commits),
        }
    }

    fn say(&mut self, kind: TurnKind, text: String, writer: &mut TurnWriter) {
        if kind != TurnKind::Agent && !self.queued.is_empty() {
            let hash = hash_of_words(&text);
            if let Some(shown) = self.queued.iter().position(|queued| *queued == hash) {
                self.queued.remove(shown);
                return;
            }
        }
        // A subagent's prompts come from the agent that started it.
        let is_delegated = kind == TurnKind::Human && self.is_subagent == Some(true);
        writer.turn(if is_delegated { TurnKind::Agent } else { kind }, text);
    }

    fn is_repeat(&mut self, uuid: u64) -> bool {
        let [newer, older] = &mut self.uuids;
        if newer.len() == REMEMBERED_UUIDS {
            std::mem::swap(newer, older);
            newer.clear();
        }
        older.contains(&uuid) || !newer.insert(uuid)
    }
}

/// What a subagent does is left out, but the thread retells what it found wherever it went.
fn aside(act: Act, writer: &mut TurnWriter) {
    match act {
        Act::Edit(_, path) | Act::Touch(path) => writer.touched(path),
        Act::Run(_, command) => writer.mentions(command.mentions),
        _ => {}
    }
}

/// The harness changes the space after a slash command between the queue and the message.
fn hash_of_words(text: &str) -> u64 {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    xxh3_64_with_seed(rest.trim().as_bytes(), xxh3_64(first.as_bytes()))
}
