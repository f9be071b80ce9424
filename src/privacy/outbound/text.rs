//! Text that may leave, and the operations that keep it so.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

use serde::Serialize;
use serde_json::Value;

use super::{AgentText, Masked};
use crate::privacy::mask::People;

/// Text that was made fit for an audience, or is made only of such text, numbers and our own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Text<Audience>(String, #[serde(skip)] PhantomData<Audience>);

/// JSON in which every string was made fit for an audience.
#[derive(Clone, Debug)]
pub struct Json<Audience>(Value, PhantomData<Audience>);

impl<Audience> Text<Audience> {
    pub(super) fn new(text: String) -> Self {
        Self(text, PhantomData)
    }

    pub fn push(&mut self, more: &Self) {
        self.0.push_str(more);
    }

    /// Appends words from our own source code.
    pub fn push_fixed(&mut self, words: &'static str) {
        self.0.push_str(words);
    }

    pub fn join(parts: impl IntoIterator<Item: AsRef<Self>>, separator: &'static str) -> Self {
        let mut joined = Self::new(String::new());
        for (index, part) in parts.into_iter().enumerate() {
            joined.push_fixed(if index == 0 { "" } else { separator });
            joined.push(part.as_ref());
        }
        joined
    }

    /// Panics where slicing a `str` would.
    pub fn slice(&self, bytes: impl RangeBounds<usize>) -> Self {
        Self::new(self.0[(bytes.start_bound().cloned(), bytes.end_bound().cloned())].to_owned())
    }

    /// The start that fits into `bytes`. It ends with a line, unless that would waste half the room.
    pub fn first_lines(self, bytes: usize) -> Self {
        if self.len() <= bytes {
            return self;
        }
        let end = self.floor_char_boundary(bytes);
        let line_end = self[..end].rfind('\n').filter(|line_end| *line_end > bytes / 2);
        self.slice(..line_end.unwrap_or(end))
    }

    /// At most `most` characters, with each run of white space made one space and a cut marked `…`.
    pub fn one_line(&self, most: usize) -> Self {
        let (mut line, mut room) =
            (String::with_capacity(self.len().min(most.saturating_add(3))), most);
        for word in self.split_whitespace() {
            let space = if line.is_empty() { "" } else { " " };
            let length = if word.is_ascii() { word.len() } else { word.chars().count() };
            let Some(left) = room.checked_sub(space.len() + length) else {
                line.extend(space.chars().chain(word.chars()).take(room));
                return Self::new(
                    line.pop().map(|_| line.trim_end().to_owned() + "…").unwrap_or_default(),
                );
            };
            line.extend([space, word]);
            room = left;
        }
        Self::new(line)
    }

    /// Like [`Self::one_line`], but a text that is one line already keeps its spacing and its memory.
    pub fn into_one_line(mut self, most: usize) -> Self {
        let mut after = self.chars();
        after.nth(most.saturating_sub(1));
        let end = self.len() - after.as_str().len();
        if has_line_break(&self[..end]) {
            return self.one_line(most);
        }
        if end < self.len() {
            self.0.truncate(self.floor_char_boundary(end.saturating_sub(1)));
            self.push_fixed("…");
        }
        self
    }

    /// Replaces each of `people` with "Person 1" and so on.
    pub fn without_people(self, people: &People) -> Self {
        match people.replace(&self) {
            Cow::Owned(replaced) => Self::new(replaced),
            Cow::Borrowed(_) => self,
        }
    }

    pub fn as_str(&self) -> &str {
        self
    }
}

/// Any control character counts as one. The bytes are read without branching, which is quicker.
fn has_line_break(text: &str) -> bool {
    text.bytes().fold(false, |any, byte| any | (byte < b' '))
        || !text.is_ascii() && text.contains(['\u{85}', '\u{2028}', '\u{2029}'])
}

/// What an outsider may read, the user's own agent may too.
impl From<Masked> for AgentText {
    fn from(text: Masked) -> Self {
        Self::new(text.0)
    }
}

impl<Audience> From<&'static str> for Text<Audience> {
    fn from(words: &'static str) -> Self {
        Self::new(words.to_owned())
    }
}

impl<Audience> From<usize> for Text<Audience> {
    fn from(number: usize) -> Self {
        Self::new(number.to_string())
    }
}

impl<Audience> From<u64> for Text<Audience> {
    fn from(number: u64) -> Self {
        Self::new(number.to_string())
    }
}

impl<Audience> From<jiff::civil::Date> for Text<Audience> {
    fn from(date: jiff::civil::Date) -> Self {
        Self::new(date.to_string())
    }
}

impl<Audience> From<Text<Audience>> for String {
    fn from(text: Text<Audience>) -> Self {
        text.0
    }
}

impl<Audience> AsRef<Self> for Text<Audience> {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl<Audience> Deref for Text<Audience> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<Audience> fmt::Display for Text<Audience> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<Audience> Json<Audience> {
    pub(super) fn new(value: Value) -> Self {
        Self(value, PhantomData)
    }

    pub fn to_text(&self) -> Text<Audience> {
        Text::new(self.0.to_string())
    }
}

impl<Audience> Deref for Json<Audience> {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use crate::privacy::outbound::Masked;

    #[test]
    fn one_line_counts_characters_and_marks_the_cut() {
        let text = Masked::from("  café\n\tau  lait ");
        assert_eq!(text.one_line(12).as_str(), "café au lait");
        assert_eq!(text.one_line(9).as_str(), "café au…");
        assert_eq!(text.one_line(6).as_str(), "café…");
        assert_eq!(text.one_line(0).as_str(), "");
    }

    #[test]
    fn a_text_of_one_line_is_only_cut() {
        for (text, line) in
            [("a  d", "a  d"), ("ééééé", "ééé…"), ("a\n\nb", "a b"), ("a\u{2028}b", "a b")]
        {
            assert_eq!(Masked::from(text).into_one_line(4).as_str(), line);
        }
    }

    #[test]
    fn a_text_is_cut_after_a_line_or_else_a_character() {
        for (text, start) in [("ab\ncd", "ab\ncd"), ("abcd\nefg", "abcd"), ("a\nééé", "a\né")] {
            assert_eq!(Masked::from(text).first_lines(5).as_str(), start);
        }
    }

    #[test]
    fn parts_are_joined_and_sliced() {
        let joined = Masked::join([Masked::from("part"), Masked::from(12_usize)], " ");
        assert_eq!(joined.as_str(), "part 12");
        assert_eq!(joined.slice(5..).as_str(), "12");
    }
}
