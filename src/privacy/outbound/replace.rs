//! Finds and applies edits around the places where some fixed strings occur.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, Match, MatchKind, packed};
use anyhow::Result;

use crate::privacy::mask::may_touch;

/// Finds the leftmost and longest of some strings.
pub enum Needles {
    /// The automaton would stop at every slash, which is three times slower on commands.
    Vectorised(packed::Searcher),
    /// The vectorised search takes at most 128 strings.
    Automaton(AhoCorasick),
}

impl Needles {
    pub fn new(needles: &[String]) -> Result<Self> {
        let mut config = packed::Config::new();
        config.match_kind(packed::MatchKind::LeftmostLongest);
        Ok(match config.builder().extend(needles).build() {
            Some(searcher) => Self::Vectorised(searcher),
            None => Self::Automaton(
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(needles)?,
            ),
        })
    }

    pub fn find(&self, text: &str, within: Range<usize>) -> Option<Match> {
        match self {
            Self::Vectorised(searcher) => searcher.find_in(text, within.into()),
            Self::Automaton(automaton) => automaton.find(Input::new(text).range(within)),
        }
    }
}

/// A stretch of a text, and what is to stand in its place.
pub type Edit = (Range<usize>, Cow<'static, str>);

/// Lets `rewrite` choose an edit around each needle. It sees the text after the last edit, and is
/// told whether there was one. Where it declines a needle, it is offered a shorter one.
///
/// The needles are looked for in `folded`, which must line up with `text`.
pub fn around_needles(
    text: &str,
    folded: &str,
    needles: &Needles,
    rewrite: impl Fn(&str, Match, bool) -> Option<Edit>,
) -> Vec<Edit> {
    let (mut edits, mut done, mut from) = (Vec::new(), 0, 0);
    while let Some(longest) = needles.find(&folded[done..], from..text.len() - done) {
        from = longest.start() + 1;
        let mut found = longest;
        let edit = loop {
            let edit = rewrite(&text[done..], found, done > 0);
            // `~/shop-old` begins like the root `~/shop`, and is still in the home folder.
            if edit.is_none()
                && let Some(shorter) = needles.find(&folded[done..], found.start()..found.end() - 1)
            {
                found = shorter;
            } else {
                break edit;
            }
        };
        if let Some((range, replacement)) = edit {
            edits.push((done + range.start..done + range.end, replacement));
            (done, from) = (done + range.end, 0);
        }
    }
    edits
}

/// The `edits` must be in order of their starts. One that lies inside an earlier one is left out.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        if range.end > done {
            edited.extend([&text[done..range.start.max(done)], replacement]);
            done = range.end;
        }
    }
    edited + &text[done..]
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_')
}

/// Whether `c` makes a name that it touches into another one. Markdown's `_` does not, and neither
/// does a script without spaces.
pub fn extends_name(c: char) -> bool {
    c == '-' || c.is_alphanumeric() && !may_touch(c)
}

/// Whether a name stops where `rest` begins. A full stop may end the sentence or go on in the name.
pub fn ends_name(rest: &str) -> bool {
    !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_in_name)
}

/// Where the run of fitting characters that ends `text` starts, looking back a bounded way.
pub fn run_start(text: &str, fits: impl Fn(char) -> bool) -> usize {
    let run = text.char_indices().rev().take(512).take_while(|(_, c)| fits(*c));
    run.last().map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_needles_and_many_find_the_same() {
        let few = ["/home/ada", "/home/ada/shop"].map(String::from);
        let many = Vec::from_iter(few.iter().cloned().chain((0..200).map(|n| format!("/srv/{n}"))));
        for needles in [Needles::new(&few).unwrap(), Needles::new(&many).unwrap()] {
            for padding in 0..70 {
                let text = "/".repeat(padding) + "/home/ada/shop/a.rs /home/ada";
                let found = |from| needles.find(&text, from..text.len()).map(|it| it.range());
                assert_eq!(found(0), Some(padding..padding + 14));
                assert_eq!(found(padding + 1), Some(padding + 20..text.len()));
            }
        }
    }
}
