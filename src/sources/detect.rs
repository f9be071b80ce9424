//! Tells an agent's records from plain text, by content alone.
//!
//! Records read as text would send their tool output, so what looks like records is never text.

use std::io::{self, Cursor, Read};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::filter::Reduction;
use super::read::{self, Batches, RawLines};
use super::source::Input;
use super::writer::RawItem;
use super::{Agent, Discussion, Json, Source, Tuning, Warnings, records};

const HEAD_BYTES: usize = 64 << 10;
/// How far to look past a long first line, or past records of no known type.
const MAX_HEAD_BYTES: usize = 4 << 20;

pub enum Content {
    /// Batches of raw lines, tool output and all. `records::each_in` decodes them.
    Records(Agent, RawLines),
    Text(Input),
    Discussion(Discussion),
}

impl Content {
    /// Blocks until it has read the head.
    pub fn of(source: &Source, tuning: Tuning) -> Result<Self> {
        if let Some(discussion) = &source.discussion {
            return Ok(Self::Discussion(discussion.clone()));
        }
        let mut rest = source.open()?;
        let head = head(&mut rest)?;
        ensure!(
            !head.trim_ascii().is_empty(),
            "it is empty\nhint: give an agent's thread, or some text"
        );
        let is_pretty = is_pretty_printed(&head);
        let is_records = is_pretty || source.agent.is_some() || is_records(&head);
        ensure!(
            is_records || !is_binary(&head),
            "it is binary, or text in neither UTF-8 nor UTF-16\n\
             hint: give an agent's transcript, or save the text as UTF-8"
        );
        let input = Box::new(Cursor::new(head).chain(rest));
        match (is_records, is_pretty) {
            (false, _) => Ok(Self::Text(input)),
            (true, false) => recognise(Batches::new(input, tuning.batch_bytes), source.agent),
            (true, true) => recognise(Batches::unfolding(input, tuning.batch_bytes), source.agent),
        }
    }
}

impl Source {
    /// Whether it will be read as plain text. A pipe loses nothing by being asked.
    pub(super) fn is_text(&mut self) -> bool {
        let is_text = |head: &[u8]| {
            matches!(Content::of(&Self::bytes(head), Tuning::default()), Ok(Content::Text(_)))
        };
        let head = self.peek(HEAD_BYTES as u64);
        // A long first line may be the rest of a record that was cut.
        is_text(&head) && (head.contains(&b'\n') || is_text(&self.peek(MAX_HEAD_BYTES as u64)))
    }

    /// Reads all of an agent's thread on the calling thread, unmasked. Plain text gives no items.
    pub(super) fn read_items(
        &self,
        mut visit: impl FnMut(Vec<RawItem>) -> Result<()>,
    ) -> Result<()> {
        let tuning = Tuning::default();
        let Content::Records(agent, lines) = Content::of(self, tuning)? else { return Ok(()) };
        let format = agent.format();
        let mut reduction = Reduction::new(format);
        for batch in lines {
            reduction.push((format.parse)(&batch?, tuning));
            visit(reduction.take_batch().items)?;
        }
        visit(reduction.finish().items)
    }
}

impl Agent {
    pub(super) fn of_record(record: Json) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| (agent.format().recognises)(record))
    }

    pub(super) fn of_line(line: &[u8]) -> Option<Self> {
        let mut agent = None;
        records::each_in(line, &mut Warnings::default(), |record| {
            agent = agent.or_else(|| Self::of_record(record));
        });
        agent
    }
}

/// The start of the input, with a line or two after the first, which may be cut.
fn head(input: &mut Input) -> io::Result<Vec<u8>> {
    let (mut head, mut newlines) = (Vec::with_capacity(HEAD_BYTES), 0);
    while newlines < 3 && head.len() < MAX_HEAD_BYTES {
        let start = head.len();
        if input.take(HEAD_BYTES as u64).read_to_end(&mut head)? < HEAD_BYTES {
            break;
        }
        newlines += head[start..].find_iter("\n").take(3).count();
    }
    Ok(head)
}

fn is_pretty_printed(head: &[u8]) -> bool {
    let mut lines = read::lines(head);
    matches!(lines.next(), Some(b"{" | b"[" | b"[{"))
        && lines.next().is_some_and(|line| matches!(line, [b'"' | b'{', ..]))
}

fn is_records(head: &[u8]) -> bool {
    let is_inside_huge_string =
        || head.len() >= MAX_HEAD_BYTES && !head.contains(&b'\n') && head.contains_str("\\n");
    if read::lines(head).next().and_then(Agent::of_line).is_some() || is_inside_huge_string() {
        return true;
    }
    let (json, other): (Vec<_>, Vec<_>) = read::lines(head).partition(|line| is_like_json(line));
    let prose = other.iter().filter(|line| line.chars().any(char::is_alphabetic)).count();
    let objects = json.iter().filter(|line| line.starts_with(b"{")).count();
    let is_known = || json.iter().any(|line| Agent::of_line(line).is_some());
    (!json.is_empty() && prose == 0)
        || (objects > 1 && prose <= objects / 2)
        || (json.len() >= prose && is_known())
}

fn is_like_json(line: &[u8]) -> bool {
    let opened = line.trim_start_with(|c| matches!(c, '\0' | '[' | '{' | ' '));
    let starts_with_key = opened.starts_with(b"\"") && opened.contains_str("\":");
    line.starts_with(b"{\"")
        || starts_with_key
        || (line.ends_with(b"}") && line.find_iter("\":").nth(2).is_some())
}

fn is_binary(head: &[u8]) -> bool {
    let start = &head[..head.len().min(HEAD_BYTES)];
    let is_odd = |c: &char| *c == '\u{fffd}' || (c.is_control() && !"\t\n\r\x0c\x1b".contains(*c));
    start.iter().take(256).any(|byte| *byte == 0)
        || start.chars().filter(is_odd).count() * 8 > start.len()
}

fn recognise(mut batches: Batches, expected: Option<Agent>) -> Result<Content> {
    let (mut seen, mut bytes, mut agent) = (Vec::new(), 0, expected);
    while agent.is_none() && bytes < MAX_HEAD_BYTES {
        let Some(batch) = batches.next().transpose()? else { break };
        agent = batch.lines().find_map(Agent::of_line);
        bytes += batch.bytes().len();
        seen.push(batch);
    }
    match agent {
        Some(agent) => {
            Ok(Content::Records(agent, Box::new(seen.into_iter().map(Ok).chain(batches))))
        }
        None if seen.iter().any(|batch| batch.oversized > 0) => bail!(
            "its JSON is over the limit of {} MiB for a record, or {} MiB for a pretty-printed file",
            read::MAX_RECORD_BYTES >> 20,
            read::MAX_DOCUMENT_BYTES >> 20
        ),
        None => bail!(
            "it holds JSON records of no known agent, and reading them as text could send tool output\n\
             hint: save the conversation as plain text; the known agents are {}",
            Agent::ALL.map(Agent::name).join(", ")
        ),
    }
}
