//! Reads a number as groups of digits, and tries each kind of personal data on it.

use std::ops::Range;

use super::clues::is_number_separator;
use super::text::Text;
use super::{Class, Span, bank, ip, phone};

/// More than any card or phone number has, so that a list of numbers shows as one.
const MOST_GROUPS: usize = 9;

#[derive(Clone, Copy, Default)]
pub struct Group {
    pub start: usize,
    pub end: usize,
    /// What joins it to the group before: a space, `-`, `.`, `/`, or `)` for any bracket.
    pub joint: u8,
}

impl Group {
    pub fn len(&self) -> usize {
        self.end - self.start
    }
}

/// Reports what is in the numbers from `start` on, until something other than a separator.
pub fn find(text: Text, start: usize, found: &mut Vec<Span>) {
    let mut at = start;
    if let Some(range) = bank::iban(text, start) {
        found.push(Span { range, class: Class::Iban });
    }
    while text.at(at).is_ascii_digit() {
        let span = text.starts_word(at).then(|| identify(text, at)).flatten();
        let from = span.as_ref().map_or(at, |span| span.range.end);
        found.extend(span);
        let digits_end = text.run_end(from, usize::MAX, |byte| byte.is_ascii_digit());
        at = text.run_end(digits_end, 3, is_number_separator);
    }
}

fn identify(text: Text, start: usize) -> Option<Span> {
    let span = |class| move |range: Range<usize>| Span { range, class };
    ip::v4(text, start).map(span(Class::Ip)).or_else(|| {
        // The middle of a date, a decimal, a name or an id starts nothing.
        let is_inside = match text.behind(start, 2) {
            [before, b'-' | b'.' | b'/' | b'_'] if before.is_ascii_digit() => true,
            [before, b'-' | b'_'] => before.is_ascii_alphabetic(),
            [.., b'#' | b'$'] => true,
            _ => false,
        };
        if is_inside {
            return None;
        }
        let (groups, count) = groups(text, start);
        let groups = &groups[..count];
        bank::card(text, groups)
            .map(span(Class::Card))
            .or_else(|| phone::find(text, groups).map(span(Class::Phone)))
    })
}

fn groups(text: Text, start: usize) -> ([Group; MOST_GROUPS], usize) {
    let mut groups = [Group::default(); MOST_GROUPS];
    let (mut next, mut count) = (Some((start, 0)), 0);
    while let Some((start, joint)) = next.filter(|_| count < MOST_GROUPS) {
        let end = text.run_end(start, 24, |byte| byte.is_ascii_digit());
        groups[count] = Group { start, end, joint };
        count += 1;
        next = joint_at(text, end).filter(|(start, _)| text.at(*start).is_ascii_digit());
    }
    (groups, count)
}

fn joint_at(text: Text, at: usize) -> Option<(usize, u8)> {
    let (length, joint) = match text.ahead(at, 3) {
        [b' ', joint @ (b'-' | b'/'), b' '] => (3, *joint),
        [b')', b' ' | b'-', ..] | [b' ' | b'-', b'(', ..] => (2, b')'),
        [b'(' | b')', ..] => (1, b')'),
        [joint @ (b' ' | b'-' | b'.' | b'/'), ..] => (1, *joint),
        [0xc2, 0xa0, ..] => (2, b' '),
        [0xe2, 0x80, 0x89 | 0xaf] => (3, b' '),
        [0xe2, 0x80, 0x90..=0x93] => (3, b'-'),
        _ => return None,
    };
    Some((at + length, joint))
}

/// Whether the number that ends at `end` is not the start of a word, a decimal, a time or an id.
pub fn ends_cleanly(text: Text, end: usize) -> bool {
    match text.ahead(end, 2) {
        [b'x', next] => next.is_ascii_digit(),
        [b'.' | b':', next] => !next.is_ascii_digit(),
        [b'-' | b'_', next] => !next.is_ascii_alphanumeric(),
        [next, ..] => {
            !next.is_ascii_alphanumeric() && *next != b'%'
                || *next == b'%' && text.at(end + 1).is_ascii_digit()
        }
        [] => true,
    }
}

/// The length of the group of digits that a single space joins to `start`, from the left.
pub fn digits_before(text: Text, start: usize) -> usize {
    if text.before(start) != b' ' {
        return 0;
    }
    let first = text.run_start(start - 1, 8, |byte| byte.is_ascii_digit());
    let is_own_word =
        text.before(first).is_ascii_whitespace() || b"[(=".contains(&text.before(first));
    if is_own_word { start - 1 - first } else { 0 }
}
