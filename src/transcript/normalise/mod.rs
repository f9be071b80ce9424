//! Stage 3: shortens paths and hides the repository's remotes.

pub(super) mod ids;
mod paths;
mod places;
mod remotes;

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, Match, MatchKind, Span, packed};
use anyhow::Result;
use futures::Stream;

use self::paths::Paths;
pub(super) use self::places::Places;
use self::remotes::Remotes;
use super::TurnKind;
use super::drafts::Draft;
use super::scope::Scoped;
use crate::parallel;

pub(super) struct Normaliser {
    paths: Paths,
    remotes: Remotes,
}

impl Normaliser {
    pub fn new(places: &Places) -> Result<Self> {
        Ok(Self { paths: Paths::new(places)?, remotes: Remotes::new(&places.remotes)? })
    }

    pub fn text<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        self.remotes.hide(self.paths.shorten(text))
    }

    fn turn(&self, draft: &mut Draft) {
        let shortened = self.paths.shorten(draft.text.as_str().into());
        let mut text = Cow::from(&*shortened);
        if draft.kind == TurnKind::Edit && paths::is_inside(&text) {
            text = text.replace('\\', "/").into();
            draft.path = Some(text.to_string());
        }
        if draft.kind == TurnKind::Command {
            let rest = shortened.strip_prefix("cd . && ").or(shortened.strip_prefix("cd .; "));
            text = rest.map_or(text, Cow::from);
        }
        let text = self.remotes.hide(text);
        // Another thread made the draft's memory. Writing into it is cheaper than freeing it.
        if text != draft.text {
            text.into_owned().clone_into(&mut draft.text);
        }
    }
}

pub fn turns(drafts: impl Stream<Item = Result<Scoped>>) -> impl Stream<Item = Result<Scoped>> {
    parallel::map(drafts, |scoped| {
        let mut scoped = scoped?;
        scoped.drafts.iter_mut().for_each(|draft| scoped.redactor.normaliser.turn(draft));
        Ok(scoped)
    })
}

/// Finds the leftmost and longest of some strings.
enum Needles {
    /// For up to a few dozen. The automaton would stop at each first byte, such as every slash.
    Vectorised(packed::Searcher),
    Automaton(AhoCorasick),
}

impl Needles {
    fn new(needles: &[String]) -> Result<Self> {
        let mut vectorised =
            packed::Config::new().match_kind(packed::MatchKind::LeftmostLongest).builder();
        Ok(match vectorised.extend(needles).build() {
            Some(searcher) => Self::Vectorised(searcher),
            None => Self::Automaton(
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(needles)?,
            ),
        })
    }

    fn find(&self, text: &[u8], from: usize) -> Option<Match> {
        let span = Span::from(from..text.len());
        match self {
            Self::Vectorised(searcher) => searcher.find_in(text, span),
            Self::Automaton(automaton) => automaton.find(Input::new(text).span(span)),
        }
    }
}

/// Lets `rewrite` replace a stretch around each needle. It sees the text that is not yet replaced.
///
/// The needles are looked for in `folded`, if given, which must line up with `text`.
fn rewritten<'a>(
    text: Cow<'a, str>,
    folded: Option<&str>,
    needles: &Needles,
    rewrite: impl Fn(&str, Match) -> Option<(Range<usize>, &'static str)>,
) -> Cow<'a, str> {
    let (mut result, mut rest, mut from) = (String::new(), &*text, 0);
    let haystack = |rest: &str| &folded.unwrap_or(&text)[text.len() - rest.len()..];
    while let Some(found) = needles.find(haystack(rest).as_bytes(), from) {
        from = found.start() + 1;
        if let Some((range, replacement)) = rewrite(rest, found) {
            result.reserve(rest.len());
            result.extend([&rest[..range.start], replacement]);
            (rest, from) = (&rest[range.end..], 0);
        }
    }
    if rest.len() == text.len() { text } else { Cow::Owned(result + rest) }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_')
}

/// Whether a name stops where `rest` begins. A full stop may end the sentence or go on in the name.
fn ends_name(rest: &str) -> bool {
    !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_in_name)
}

/// Where the run of fitting characters that ends `text` starts, looking back a bounded way.
fn run_start(text: &str, fits: impl Fn(char) -> bool) -> usize {
    let run = text.char_indices().rev().take(512).take_while(|(_, c)| fits(*c));
    run.last().map_or(text.len(), |(at, _)| at)
}
