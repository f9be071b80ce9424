//! Runs the user's regular expressions, `secrets.redact` and `secrets.allow`.

mod search;
mod syntax;

use std::ops::Range;
use std::sync::OnceLock;

use bstr::ByteSlice;
use regex_syntax::hir::{Hir, Look};

use self::search::Rules;
pub use self::syntax::{BadPattern, bad_patterns};
use self::syntax::{parse, parser};
use super::text::Text;
use crate::config::{Pattern, Secrets};

/// Patterns are checked at once and compiled on first use, as a hook often has nothing to mask.
pub struct Patterns {
    rules: Rules,
    sources: Vec<Pattern>,
    caseless_rules: OnceLock<Rules>,
    allowed: Rules,
}

impl Patterns {
    pub fn new(secrets: &Secrets) -> Result<Self, BadPattern> {
        let whole = |hir| Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
        let redact: Result<_, _> = secrets.redact.iter().map(parse).collect();
        let allow: Result<_, _> = secrets.allow.iter().map(|it| parse(it).map(whole)).collect();
        Ok(Self {
            rules: Rules::new(redact?),
            sources: secrets.redact.clone(),
            caseless_rules: OnceLock::new(),
            allowed: Rules::new(allow?),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// The matches of `secrets.redact`, in no order and with overlaps.
    pub fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = self.rules.find(text);
        if !self.is_empty() {
            for slug in slugs(Text(text)) {
                found.extend(self.find_in_slug(text, slug));
            }
        }
        found
    }

    /// An entry's id spells its title, in lower case and with hyphens for spaces.
    fn find_in_slug(&self, text: &[u8], slug: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let rules = self.caseless_rules.get_or_init(|| {
            let caseless =
                |it: &Pattern| parser().case_insensitive(true).build().parse(&it.text).ok();
            Rules::new(self.sources.iter().filter_map(caseless).collect())
        });
        let mut found = rules.find(&text[slug.clone()]);
        found.extend(rules.find(&text[slug.clone()].replace("-", " ")));
        found.into_iter().map(move |range| slug.start + range.start..slug.start + range.end)
    }

    /// Whether a pattern of `secrets.allow` matches all of `value`.
    pub fn allows(&self, value: &[u8]) -> bool {
        !self.allowed.find(value).is_empty()
    }

    pub fn unfinished(&self, text: &[u8]) -> Option<usize> {
        self.rules.unfinished(text)
    }
}

/// Finds the words of each id in `text`, which follow `2031-01-05-` or `0012-`.
fn slugs(text: Text<'_>) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    memchr::memchr_iter(b'-', text.0).filter_map(move |hyphen| {
        let digits = hyphen - text.run_start(hyphen, 5, |byte| byte.is_ascii_digit());
        if hyphen < done || digits != 4 || !text.starts_word(hyphen - 4) {
            return None;
        }
        let is_date =
            matches!(text.ahead(hyphen, 7), [_, b'0' | b'1', _, b'-', b'0'..=b'3', _, b'-']);
        let start = hyphen + if is_date { 7 } else { 1 };
        done = text.run_end(
            start,
            200,
            |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | 0x80..),
        );
        text[start..done]
            .iter()
            .any(|byte| !matches!(byte, b'0'..=b'9' | b'-'))
            .then_some(start..done)
    })
}
