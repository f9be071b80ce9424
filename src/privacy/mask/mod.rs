//! Masks secrets and personal data, and changes nothing else.
//!
//! `built_in` shows which rule looks at what. Every rule reads a bounded stretch around its
//! trigger, so time is linear.

pub(crate) mod bits;
mod built_in;
mod credentials;
mod fixpoint;
mod invisible;
mod keywords;
mod names;
mod patterns;
mod people;
mod personal;
mod scan;
mod span;
mod spelling;
mod stream;
mod suffixes;
mod tables;
#[cfg(test)]
mod tests;
mod text;

use self::names::Names;
use self::patterns::Patterns;
pub use self::patterns::{BadPattern, bad_patterns};
pub use self::people::{Cast, People, Person};
pub use self::span::{Class, MARK_OPENING, Span};
pub use self::stream::{Filtered, filter};
use self::text::Text;
pub use self::text::may_touch;
use crate::config::Secrets;

/// Memory and start-up time grow with the lists, and every hook pays for them.
const MOST_NAMES: usize = 100_000;
const MOST_PATTERNS: usize = 2_000;

#[derive(Debug, thiserror::Error)]
pub enum BadRules {
    #[error(transparent)]
    Pattern(#[from] BadPattern),
    #[error(
        "secrets.names has {0} names, and the limit is {MOST_NAMES}\nhint: keep each repository's names in its own settings"
    )]
    TooManyNames(usize),
    #[error(
        "[secrets] has {0} patterns, and the limit is {MOST_PATTERNS}\nhint: list plain words under secrets.names"
    )]
    TooManyPatterns(usize),
}

pub struct Masker {
    patterns: Patterns,
    names: Names,
}

/// Whether the last line of `text` may announce a secret that stands after a blank line. Whoever
/// masks paragraph by paragraph must keep the two together.
pub fn announces_secret(text: &[u8]) -> bool {
    const SHORT_LINE: usize = 40;
    let text = Text(Text(text).behind(text.len(), 256).trim_ascii_end());
    let has_colon = text.ends_with_colon(text.len());
    let line = match text.last() {
        None | Some(b'.') => return false,
        Some(_) if has_colon => text.line_behind(text.len(), 3 * SHORT_LINE),
        Some(_) => text.line_behind(text.len(), SHORT_LINE),
    };
    let is_open = has_colon || line.len() < SHORT_LINE;
    is_open && keywords::holds_label(Text(line))
}

impl Masker {
    pub fn new(secrets: &Secrets) -> Result<Self, BadRules> {
        let (names, patterns) = (secrets.names.len(), secrets.redact.len() + secrets.allow.len());
        if names > MOST_NAMES {
            return Err(BadRules::TooManyNames(names));
        }
        if patterns > MOST_PATTERNS {
            return Err(BadRules::TooManyPatterns(patterns));
        }
        Ok(Self { patterns: Patterns::new(secrets)?, names: Names::new(&secrets.names) })
    }

    /// Whether `secrets.redact` has any.
    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub fn mask(&self, text: &str) -> String {
        self.mask_owned(text.to_owned())
    }

    /// Most texts hold no secret, and keep their memory.
    pub fn mask_owned(&self, text: String) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for Span { range, class } in self.spans(&text) {
            masked.push_str(&text[done..range.start]);
            masked.extend(span::mark(class));
            done = range.end;
        }
        if done == 0 { text } else { masked + &text[done..] }
    }

    /// What [`Masker::mask`] would replace, in order and without overlaps.
    pub fn spans(&self, text: &str) -> Vec<Span> {
        self.spans_in(text.as_bytes())
    }

    fn spans_in(&self, text: &[u8]) -> Vec<Span> {
        fixpoint::spans(text, |text| invisible::seen_through(text, |text| self.search(text)))
    }

    fn search(&self, text: &[u8]) -> Vec<Span> {
        let mut spans = built_in::find(Text(text));
        self.names
            .find(Text(text), |hit| spans.push(Span { range: hit.range, class: Class::Name }));
        for range in self.patterns.find(text) {
            spans.push(Span { range, class: Class::Custom });
        }
        spans.retain(|span| {
            !span.range.is_empty() && !self.patterns.allows(&text[span.range.clone()])
        });
        // A rule that ran out of reach may have stopped inside a character.
        for Span { range, .. } in &mut spans {
            *range = Text(text).split_character(range.start).start
                ..Text(text).split_character(range.end).end;
        }
        span::unmarked(text, span::merged(spans))
    }
}
