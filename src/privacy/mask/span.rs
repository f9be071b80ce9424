//! What the masker finds: where it is, and what kind of thing it is.

use std::fmt;
use std::ops::Range;

use bstr::ByteVec;
use serde::{Serialize, Serializer};

/// The mark that replaces a span starts with this. Its class and `]` follow.
pub const MARK_OPENING: &str = "[redacted:";

const LONGEST_MARK: usize = "[redacted:private-key]".len();

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The range counts bytes, and lies on character boundaries.
    pub range: Range<usize>,
    pub class: Class,
}

/// Where spans overlap they become one, of the class that is listed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    PrivateKey,
    /// A credential known by its shape.
    Token,
    /// A credential known by the words around it.
    Secret,
    /// A long random-looking string that nothing explains.
    Random,
    Iban,
    Card,
    /// A national id, or the number of a passport or a bank account, known by its label.
    IdNumber,
    Email,
    Ip,
    Phone,
    /// One of `secrets.names`.
    Name,
    /// A match of `secrets.redact`.
    Custom,
}

impl Class {
    const ALL: [Self; 12] = {
        use Class::*;
        [PrivateKey, Token, Secret, Random, Iban, Card, IdNumber, Email, Ip, Phone, Name, Custom]
    };

    /// Whether it grants access, unlike personal data and the user's own patterns.
    pub fn is_credential(self) -> bool {
        self <= Self::Random
    }

    /// What replaces a span of this class.
    pub fn mark(self) -> String {
        mark(self).concat()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::PrivateKey => "private-key",
            Self::Token => "token",
            Self::Secret => "secret",
            Self::Random => "random",
            Self::Iban => "iban",
            Self::Card => "card",
            Self::IdNumber => "id-number",
            Self::Email => "email",
            Self::Ip => "ip",
            Self::Phone => "phone",
            Self::Name => "name",
            Self::Custom => "custom",
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Class {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What replaces a span, in parts.
pub(super) fn mark(class: Class) -> [&'static str; 3] {
    [MARK_OPENING, class.name(), "]"]
}

pub(super) fn mark_length(class: Class) -> usize {
    mark(class).iter().map(|part| part.len()).sum()
}

/// The marks that an earlier masking left in `text`.
pub(super) fn marks(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'[', text).filter_map(|start| {
        let name = text[start..].strip_prefix(MARK_OPENING.as_bytes())?;
        let is_here = |class: &&Class| {
            name.strip_prefix(class.name().as_bytes()).is_some_and(|rest| rest.starts_with(b"]"))
        };
        Some(start..start + mark_length(*Class::ALL.iter().find(is_here)?))
    })
}

/// Those of the ordered `spans` that reach into `range`.
pub(super) fn touching<'a>(spans: &'a [Span], range: &Range<usize>) -> &'a [Span] {
    let spans = &spans[spans.partition_point(|span| span.range.end <= range.start)..];
    &spans[..spans.partition_point(|span| span.range.start < range.end)]
}

/// `range` of `text`, with a mark for each of the `spans` that touch it.
pub(super) fn apply(text: &[u8], range: Range<usize>, spans: &[Span]) -> Vec<u8> {
    let (mut masked, mut done) = (Vec::with_capacity(range.len()), range.start);
    for span in spans {
        masked.push_str(&text[done..span.range.start.max(done)]);
        for part in mark(span.class) {
            masked.push_str(part);
        }
        done = span.range.end.min(range.end);
    }
    masked.push_str(&text[done..range.end]);
    masked
}

/// `spans` in order, and joined where they overlap.
pub(super) fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.range.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            kept.class = kept.class.min(next.class);
        }
        overlaps
    });
    spans
}

/// The ordered `spans` without what is already a mark.
pub(super) fn unmarked(text: &[u8], spans: Vec<Span>) -> Vec<Span> {
    let is_near_bracket = |Span { range, .. }: &Span| {
        text[range.start.saturating_sub(LONGEST_MARK)..range.end].contains(&b'[')
    };
    if !spans.iter().any(is_near_bracket) {
        return spans;
    }
    let (mut marks, mut unmarked) = (marks(text).peekable(), Vec::new());
    for Span { mut range, class } in spans {
        while let Some(mark) = marks.peek().filter(|mark| mark.start < range.end).cloned() {
            unmarked.push(Span { range: range.start..mark.start, class });
            range.start = range.start.max(mark.end);
            if mark.end > range.end {
                break;
            }
            marks.next();
        }
        unmarked.push(Span { range, class });
    }
    unmarked.retain(|span| !span.range.is_empty());
    unmarked
}
