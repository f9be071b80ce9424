//! The bytes being searched, and what every rule asks about the neighbours of a position.
//!
//! Rules read bytes, not `str`: input need not be UTF-8, and any other script is a word boundary.

use std::collections::HashSet;
use std::ops::{Deref, Range};
use std::sync::OnceLock;

use foldhash::fast::FixedState;

use super::span::{self, MARK_OPENING};
use crate::text::words::is_unspaced;

#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    /// Past the end there is a line break, so a text ends as a line does.
    pub fn at(self, at: usize) -> u8 {
        self.0.get(at).copied().unwrap_or(b'\n')
    }

    pub fn before(self, at: usize) -> u8 {
        self.at(at.wrapping_sub(1))
    }

    /// At most `reach` bytes from `at` on.
    pub fn ahead(self, at: usize, reach: usize) -> &'a [u8] {
        &self.0[at.min(self.len())..at.saturating_add(reach).min(self.len())]
    }

    /// At most `reach` bytes before `at`.
    pub fn behind(self, at: usize, reach: usize) -> &'a [u8] {
        &self.0[at.saturating_sub(reach)..at]
    }

    /// As [`Text::ahead`], but not past the end of the line, where a stream may pause.
    pub fn line_ahead(self, at: usize, reach: usize) -> &'a [u8] {
        self.ahead(at, self.run_end(at, reach, |byte| byte != b'\n') - at)
    }

    /// As [`Text::behind`], but not past the start of the line.
    pub fn line_behind(self, at: usize, reach: usize) -> &'a [u8] {
        &self.0[self.run_start(at, reach, |byte| byte != b'\n')..at]
    }

    /// Where the run of bytes that `belong` ends. The `reach` is what keeps every rule linear.
    pub fn run_end(self, from: usize, reach: usize, belong: impl Fn(u8) -> bool) -> usize {
        from + self.ahead(from, reach).iter().take_while(|&&byte| belong(byte)).count()
    }

    pub fn run_start(self, to: usize, reach: usize, belong: impl Fn(u8) -> bool) -> usize {
        to - self.behind(to, reach).iter().rev().take_while(|&&byte| belong(byte)).count()
    }

    pub fn skip_blanks(self, from: usize) -> usize {
        self.run_end(from, 80, is_blank)
    }

    /// The end of `word`, if it stands at `at` in any letter case.
    #[inline]
    pub fn eat(self, at: usize, word: &str) -> Option<usize> {
        // Nearly every attempt fails at the first byte, and this saves it a call.
        let may_match = self.at(at) | 0x20 == word.as_bytes()[0] | 0x20;
        let matches = may_match && self.ahead(at, word.len()).eq_ignore_ascii_case(word.as_bytes());
        matches.then_some(at + word.len())
    }

    #[inline]
    pub fn eat_any(self, at: usize, words: &[&str]) -> Option<usize> {
        words.iter().find_map(|word| self.eat(at, word))
    }

    #[inline]
    pub fn is_after(self, at: usize, word: &str) -> bool {
        at.checked_sub(word.len()).is_some_and(|start| self.eat(start, word).is_some())
    }

    /// Whether no letter or digit comes before `at`, but for the end of `\n` or `%3D`.
    pub fn starts_word(self, at: usize) -> bool {
        match self.behind(at, 6) {
            [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0' | b'2' | b'3', _] => true,
            [b'\\', b'u', b'0', b'0', _, _] => true,
            [.., last] => !last.is_ascii_alphanumeric(),
            [] => true,
        }
    }

    /// `start`, moved past the letter of an escape such as `\n` that a run has taken in.
    pub fn past_escape(self, start: usize) -> usize {
        match (self.before(start), self.at(start)) {
            (b'\\', b'n' | b'r' | b't') => start + 1,
            (b'\\', b'u') if self.eat(start, "u00").is_some() => start + 5,
            _ => start,
        }
    }

    /// Whether only blanks, or a comment, are left on the line. An escaped line break counts.
    pub fn ends_line(self, at: usize) -> bool {
        let next = self.skip_blanks(at);
        matches!(self.at(next), b'\n' | b'\r' | b'#')
            || self.eat_any(next, &["\\n", "\\r"]).is_some()
    }

    /// Whether what comes before `at` ends with a colon, or with one in emphasis, as `*Name:*` does.
    pub fn ends_with_colon(self, at: usize) -> bool {
        self.before(self.run_start(at, 3, is_emphasis)) == b':'
    }

    /// As [`Text::ends_with_colon`], with a space after it.
    pub fn is_after_colon(self, at: usize) -> bool {
        self.before(at) == b' ' && self.ends_with_colon(at - 1)
    }

    /// Whether one of the last `count` words before `at`, on its line, is among `words`.
    pub fn follows(self, at: usize, count: usize, words: &Words) -> bool {
        let mut line = self.line_behind(at, 16 + 10 * count);
        // The words of a mark are ours, and must not count as a label when the text is masked again.
        if let Some(mark) = span::marks(line).last() {
            line = &line[mark.end..];
        }
        words_of(line).rev().take(count).any(|word| words.has(word))
    }

    /// Whether `at` is in the class name of a mark.
    pub fn is_in_mark(self, at: usize) -> bool {
        let name = self.run_start(at, 12, |byte| byte.is_ascii_lowercase() || byte == b'-');
        self.is_after(name, MARK_OPENING)
    }

    /// The line around `at`, without its line break, unless it goes on for more than `reach` bytes.
    pub fn line(self, at: usize, reach: usize) -> Option<Range<usize>> {
        let (behind, ahead) = (self.behind(at, reach), self.ahead(at, reach));
        let start = match memchr::memrchr(b'\n', behind) {
            Some(line_break) => at - behind.len() + line_break + 1,
            None if behind.len() == at => 0,
            None => return None,
        };
        let end = match memchr::memchr(b'\n', ahead) {
            Some(line_break) => at + line_break,
            None if ahead.len() < reach => self.len(),
            None => return None,
        };
        Some(start..if end > start && self.before(end) == b'\r' { end - 1 } else { end })
    }

    /// The line after `line`, if the text has one that is no longer than `reach`.
    pub fn line_below(self, line: &Range<usize>, reach: usize) -> Option<Range<usize>> {
        let start = line.end + if self.at(line.end) == b'\r' { 2 } else { 1 };
        if start < self.len() { self.line(start, reach) } else { None }
    }

    pub fn line_above(self, line: &Range<usize>, reach: usize) -> Option<Range<usize>> {
        self.line(line.start.checked_sub(1)?, reach)
    }

    /// `range` without the blanks at its ends.
    pub fn trimmed(self, range: Range<usize>) -> Range<usize> {
        let start = self.run_end(range.start, range.len(), is_blank);
        start..self.run_start(range.end, range.end - start, is_blank)
    }

    pub fn skip_white_space(self, from: usize) -> usize {
        self.run_end(from, 80, |byte| byte.is_ascii_whitespace())
    }

    /// Where a sentence would go on that is wrapped at `at`: after one line break, and the margin of
    /// the next line. That may be the margin of a comment or a quotation.
    pub fn past_wrap(self, at: usize) -> Option<usize> {
        let indent = self.skip_blanks(self.eat_any(at, &["\n", "\r\n"])?);
        let start = self.eat_any(indent, &["> ", "# ", "// ", "/// "]).unwrap_or(indent);
        (self.at(start) > b' ').then_some(start)
    }

    /// The character that `at` is inside of, or an empty range if it is between two.
    pub fn split_character(self, at: usize) -> Range<usize> {
        let start = self
            .run_start((at + 1).min(self.len()), 3, |byte| byte & 0xc0 == 0x80)
            .saturating_sub(1);
        match bstr::decode_utf8(self.ahead(start, 4)) {
            (Some(_), length) if start < at && at < start + length => start..start + length,
            _ => at..at,
        }
    }

    pub fn slice(self, range: &Range<usize>) -> &'a [u8] {
        &self.0[range.clone()]
    }
}

impl Deref for Text<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0
    }
}

/// Where `part` is in a short `text`. A library search would take longer to set up than this to run.
pub fn position(text: &[u8], part: impl AsRef<[u8]>) -> Option<usize> {
    let part = part.as_ref();
    memchr::memchr_iter(part[0], text).find(|&at| text[at..].starts_with(part))
}

pub fn holds(text: &[u8], part: &str) -> bool {
    position(text, part).is_some()
}

pub fn split_last(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Markdown and Slack put these around words.
pub fn is_emphasis(byte: u8) -> bool {
    matches!(byte, b'*' | b'_')
}

/// This is a table because comparisons would be mispredicted at every byte of a random string.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const EMPTY: Self = Self([false; 256]);

    pub const fn alphanumeric() -> Self {
        Self::EMPTY.and(b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
    }

    pub const fn and(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] = true;
            bytes = rest;
        }
        self
    }

    pub const fn and_non_ascii(mut self) -> Self {
        let mut byte = 0x80;
        while byte < 256 {
            self.0[byte] = true;
            byte += 1;
        }
        self
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

pub fn is_alphanumeric(byte: u8) -> bool {
    static SET: ByteSet = ByteSet::alphanumeric();
    SET.has(byte)
}

pub fn is_identifier(byte: u8) -> bool {
    static SET: ByteSet = ByteSet::alphanumeric().and(b"_");
    SET.has(byte)
}

pub fn is_base64(byte: u8) -> bool {
    static SET: ByteSet = ByteSet::alphanumeric().and(b"+/=");
    SET.has(byte)
}

pub fn is_base64_url(byte: u8) -> bool {
    static SET: ByteSet = ByteSet::alphanumeric().and(b"_-");
    SET.has(byte)
}

/// Whether `letter` may touch a name or an address without being part of it. Korean has spaces,
/// but none before a particle.
pub fn may_touch(letter: char) -> bool {
    is_unspaced(letter) || matches!(letter, '\u{ac00}'..='\u{d7a3}')
}

/// The words of prose or of an identifier in any case style. Digits only separate them.
pub fn words_of(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase()
            || a.is_ascii_uppercase() && b.is_ascii_uppercase()
    };
    text.chunk_by(is_one_word).filter(|word| word[0].is_ascii_alphabetic())
}

/// A set of words of up to 16 letters, written with white space between them and indexed on first use.
pub struct Words {
    list: &'static str,
    index: OnceLock<HashSet<u128, FixedState>>,
}

impl Words {
    pub const fn new(list: &'static str) -> Self {
        Self { list, index: OnceLock::new() }
    }

    /// In any letter case.
    pub fn has(&self, word: &[u8]) -> bool {
        let index = self.index.get_or_init(|| {
            self.list.split_ascii_whitespace().map(|word| packed(word.as_bytes())).collect()
        });
        word.len() <= 16 && index.contains(&packed(word))
    }
}

fn packed(word: &[u8]) -> u128 {
    word.iter().fold(0, |packed, byte| packed << 8 | u128::from(byte.to_ascii_lowercase()))
}
