//! Finds the records in a line. Damage costs only the damaged record.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use bstr::ByteSlice;
use memchr::memchr;
use serde::de::IgnoredAny;
use simd_json::{Buffers, INPUT_PADDING, Tape};

use super::{Agent, Json, Warnings};

pub const MAX_DEPTH: usize = 256;
/// Each false start may cost a pass over the line. A cut record has one for each open level.
const MAX_FALSE_STARTS: usize = 24;
/// The buffers for a longer text than this are given up after it, so that the peak does not last.
const KEPT_BYTES: usize = 256 << 10;

thread_local! {
    /// New buffers cost more than parsing a short text. A record may hold JSON, so there can be several.
    static SPARES: RefCell<Vec<Workspace>> = RefCell::default();
}

struct Workspace {
    /// simd-json unescapes in place, and a line that fails is needed again.
    copy: Vec<u8>,
    buffers: Buffers,
    tape: Tape<'static>,
}

impl Workspace {
    fn new() -> Self {
        let buffers = Buffers::with_max_depth(4 << 10, MAX_DEPTH);
        Self { copy: Vec::new(), buffers, tape: Tape::null() }
    }
}

/// Calls `each` with every whole record in `line`, and counts what had to be left out or mended.
pub fn each_in(line: &[u8], warnings: &mut Warnings, mut each: impl FnMut(Json)) {
    let whole = parse(line, |value| {
        if value.is_object() {
            each(value);
            return 1;
        }
        value.items().filter(|item| item.is_object()).map(&mut each).count()
    });
    match whole {
        Some(records) => warnings.damaged += usize::from(records == 0),
        None => salvage(line, warnings, each),
    }
}

/// Returns `None` unless `json` is exactly one valid value.
pub fn parse<T>(json: &[u8], read: impl FnOnce(Json) -> T) -> Option<T> {
    let Workspace { mut copy, mut buffers, tape } =
        SPARES.with_borrow_mut(Vec::pop).unwrap_or_else(Workspace::new);
    copy.clear();
    copy.extend_from_slice(json);
    copy.extend([0; INPUT_PADDING]);
    let mut tape = tape.reset();
    let parsed = simd_json::fill_tape_padded(&mut copy, json.len(), &mut buffers, &mut tape);
    let result = parsed.ok().map(|()| read(Json(&tape.0)));
    if json.len() <= KEPT_BYTES {
        let tape = tape.reset();
        SPARES.with_borrow_mut(|spares| spares.push(Workspace { copy, buffers, tape }));
    }
    result
}

fn salvage(line: &[u8], warnings: &mut Warnings, mut each: impl FnMut(Json)) {
    let (mut done, mut damaged) = (0, 0);
    for object in outermost_objects(line) {
        let before = line[done..object.start].trim_ascii();
        let text = line[object.clone()].to_str_lossy();
        // Where a record was cut just after an inner object, that one can look whole.
        let may_be_inner = matches!(before.last(), Some(b':' | b'[' | b','));
        let taken = parse(&without_lone_surrogates(text.as_bytes()), |record| {
            (!may_be_inner || Agent::of_record(record).is_some()).then(|| each(record))
        });
        if taken.flatten().is_some() {
            damaged += usize::from(!before.is_empty() && before != "\u{feff}".as_bytes());
            warnings.invalid_utf8 += usize::from(matches!(text, Cow::Owned(_)));
            done = object.end;
        }
    }
    warnings.damaged += damaged + usize::from(done < line.len());
}

/// The well-formed objects that do not go on as a part of something larger would.
fn outermost_objects(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (mut from, mut false_starts) = (0, 0);
    std::iter::from_fn(move || {
        while false_starts < MAX_FALSE_STARTS {
            let start = from + memchr(b'{', &line[from..])?;
            from = start + 1;
            if !line[from..].trim_ascii_start().starts_with(b"\"") {
                continue;
            }
            let mut values = serde_json::Deserializer::from_slice(&line[start..]).into_iter();
            let Some(Ok(IgnoredAny)) = values.next() else {
                // A string that ends in a brace fails at once, and costs nothing.
                let is_key = line.get(from + 1).is_some_and(|byte| !b",]}:".contains(byte));
                false_starts += usize::from(is_key);
                continue;
            };
            from = start + values.byte_offset();
            if !matches!(line[from..].trim_ascii_start().first(), Some(b',' | b'}' | b']')) {
                return Some(start..from);
            }
        }
        None
    })
}

/// Clients cut text in the middle of an emoji, and JSON parsers refuse the half that is left.
fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(digits.to_str().ok()?, 16).ok()
    };
    let (mut repaired, mut from) = (json.to_vec(), 0);
    while let Some(found) = json.get(from..).and_then(|rest| memchr(b'\\', rest)) {
        let at = from + found;
        from = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => from = at + 12,
            (Some(0xd800..=0xdfff), _) => repaired[at..at + 6].copy_from_slice(b"\\ufffd"),
            _ => {}
        }
    }
    repaired
}
