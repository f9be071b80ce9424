//! Passes over Claude Code's lines that cannot matter, unparsed: three quarters of the bytes.
//!
//! A line is skipped only when it is spelled exactly as the client spells one of those records, and
//! nothing further along could be a second block or a second record.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::record::{BOOKKEEPING, SELECTION, is_silent_tool};
use super::typed;
use crate::sources::commits::PrintedCommit;

static CONTENT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"content\":"));
static ERROR: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"is_error\":true"));

pub fn may_matter(line: &[u8]) -> bool {
    !line.ends_with(b"}") || is_skippable(line) != Some(true)
}

fn is_skippable(line: &[u8]) -> Option<bool> {
    let mut inner = openings(line).peekable();
    if let Some(rest) = line.strip_prefix(b"{\"type\":\"") {
        let kind = rest[..rest.find_byte(b'"')?].to_str().ok()?;
        let is_silent =
            BOOKKEEPING.contains(&kind) || kind == "ai-title" || kind.starts_with("api-request");
        return Some(is_silent && !inner.any(|(_, object)| is_record(object)));
    }
    line.strip_prefix(b"{\"parentUuid\":")?;
    let (header, first) = inner.peek().copied().unwrap_or((line, b""));
    let is_silent = match header {
        _ if header.ends_with(b"\"message\":") => return is_skippable_message(line, inner),
        _ if header.ends_with(b"\"attachment\":") => {
            let kind = first.strip_prefix(b"{\"type\":\"")?;
            !kind.starts_with(b"queued_command") && !kind.starts_with(SELECTION.as_bytes())
        }
        _ if header.ends_with(b"\"type\":\"progress\",\"data\":") => true,
        _ => !header
            .split_once_str("\"type\":\"system\",\"subtype\":\"")?
            .1
            .starts_with(b"local_command"),
    };
    Some(is_silent && !inner.any(|(_, object)| is_record(object)))
}

fn is_skippable_message<'a>(
    line: &[u8],
    mut inner: impl Iterator<Item = (&'a [u8], &'a [u8])>,
) -> Option<bool> {
    let (_, message) = inner.next()?;
    let (before, block) = inner.next()?;
    if is_record(message) || !before.ends_with(b"\"content\":[") {
        return None;
    }
    let start = &block[..block.len().min(192)];
    let is_result =
        block.starts_with(b"{\"tool_use_id\":") || block.starts_with(b"{\"type\":\"tool_result\"");
    let is_silent = if is_result {
        !may_have_done_nothing(block, &block[CONTENT.find(start)?..])
    } else if let Some(rest) = start.strip_prefix(b"{\"type\":\"tool_use\",\"id\":\"") {
        let name = rest[rest.find_byte(b'"')?..].strip_prefix(b"\",\"name\":\"")?;
        is_silent_tool(name)
    } else {
        block.starts_with(b"{\"type\":\"thinking\"")
    };
    let mut is_in_message = true;
    let may_say_more = |(before, object): (&[u8], &[u8])| {
        let is_details = before.ends_with(b"\"toolUseResult\":");
        is_in_message &= !is_details;
        let is_subagents = is_details
            && (object.starts_with(b"{\"status\":") || object.starts_with(b"{\"isAsync\":"));
        let is_sibling = is_in_message && before.ends_with(b",");
        let is_lifted = before.ends_with(b"\"answers\":") || before.ends_with(b"\"gitOperation\":");
        is_sibling || is_lifted || is_subagents || is_record(object)
    };
    Some(is_silent && !inner.any(may_say_more) && !(is_result && PrintedCommit::may_be_in(line)))
}

/// A refusal can have any words. The client then puts the block's type first, as for all errors.
fn may_have_done_nothing(result: &[u8], content: &[u8]) -> bool {
    let value = &content[CONTENT.needle().len()..];
    let text = value.strip_prefix(b"[{\"type\":\"text\",\"text\":").unwrap_or(value);
    let text = text.strip_prefix(b"\"").unwrap_or(text);
    let may_be_error = result.starts_with(b"{\"type\"") && !text.starts_with(b"Exit code");
    typed::failure(text).is_some() || (may_be_error && ERROR.find(content).is_some())
}

/// Whether a record that matters may start here, after one that was cut or lost its newline.
fn is_record(object: &[u8]) -> bool {
    object.starts_with(b"{\"parentUuid\"")
        || object.strip_prefix(b"{\"type\":").is_some_and(|kind| {
            [&b"\"queue-"[..], b"\"pr-link", b"\"user\"", b"\"assistant\"", b" "]
                .iter()
                .any(|start| kind.starts_with(start))
        })
}

/// Splits a line of compact JSON before each object but the first. Text cannot be mistaken for an
/// object, because a quote inside a string is escaped.
fn openings(line: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    static OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new("{\""));
    OPENING.find_iter(line.get(1..).unwrap_or_default()).map(|at| line.split_at(at + 1))
}
