//! Runs the built-in rules: two fast passes find clues and cues, and a rule looks closer at each.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::clues::{self, Clue};
use super::idioms::{self, IDIOMS};
use super::labels::{CUES, Label};
use super::text::Text;
use super::{Class, Span, assignments, email, ip, keys, logins, numbers, random, tokens};

const ENCODED_AT_SIGN: &str = "%40";

/// Few enough words each for the vectorised search, which is why they are two and know no case.
struct Searchers {
    labels: AhoCorasick,
    idioms: AhoCorasick,
    idiom_of_cue: Vec<usize>,
}

static SEARCHERS: LazyLock<Searchers> = LazyLock::new(|| {
    let searcher = |words: Vec<&str>| {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::ContiguousNFA));
        builder.build(words).expect("a few short words fit")
    };
    let cues = IDIOMS
        .iter()
        .enumerate()
        .flat_map(|(index, idiom)| idiom.cues.iter().map(move |cue| (*cue, index)));
    let (idiom_cues, idiom_of_cue) = cues.unzip();
    let label_cues = CUES.iter().map(|(cue, _)| *cue).chain([ENCODED_AT_SIGN]).collect();
    Searchers { labels: searcher(label_cues), idioms: searcher(idiom_cues), idiom_of_cue }
});

/// Adds what the rules find, in no order and with overlaps.
pub fn find(text: Text, found: &mut Vec<Span>) {
    add(found, Class::PrivateKey, keys::blocks(text).map(|block| block.range));
    clues::scan(text, |clue| match clue {
        Clue::Run(start) => in_run(text, start, found),
        Clue::Number(start) => numbers::find(text, start, found),
        Clue::Sign(at) => at_sign(text, at, found),
    });
    after_cues(text, found);
}

fn add(found: &mut Vec<Span>, class: Class, ranges: impl IntoIterator<Item = Range<usize>>) {
    found.extend(ranges.into_iter().map(|range| Span { range, class }));
}

fn in_run(text: Text, mut start: usize, found: &mut Vec<Span>) {
    let end = text.run_end(start + clues::LONG_RUN, usize::MAX, clues::is_in_run);
    loop {
        let token = tokens::find(text, start..end);
        let before = start..token.as_ref().map_or(end, |token| token.start);
        random::find(text, before, |range| add(found, Class::Random, [range]));
        let Some(token) = token else { return };
        start = token.end;
        add(found, Class::Token, [token]);
    }
}

fn at_sign(text: Text, at: usize, found: &mut Vec<Span>) {
    match (text.before(at), text.at(at), text.at(at + 1)) {
        (_, b'@', _) => match logins::before_host(text, at) {
            Some(password) => add(found, Class::Secret, [password]),
            None => add(found, Class::Email, email::find(text, at..at + 1)),
        },
        (_, b'$', _) => add(found, Class::Secret, tokens::password_hash(text, at)),
        (_, _, b'/' | b'\\') => add(found, Class::Secret, logins::in_url(text, at)),
        (b'0'..=b'9', _, b'A') if let Some(token) = tokens::telegram(text, at) => {
            add(found, Class::Token, [token])
        }
        _ => {
            add(found, Class::Ip, ip::v6(text, at));
            add(found, Class::Secret, logins::in_pgpass(text, at));
        }
    }
}

fn after_cues(text: Text, found: &mut Vec<Span>) {
    let (searchers, lower) = (&*SEARCHERS, text.to_ascii_lowercase());
    // A cue inside a secret is skipped, or a line of them would be read once for each.
    let mut secret = 0..0;
    for hit in searchers.labels.find_iter(&lower) {
        let Some(&(_, sense)) = CUES.get(hit.pattern().as_usize()) else {
            add(found, Class::Email, email::find(text, hit.range()));
            continue;
        };
        if secret.contains(&hit.start()) || super::span::is_in_mark(text, hit.start()) {
            continue;
        }
        if let Some(label) = Label::around(text, hit.range(), sense) {
            assignments::find(text, &label, &mut |range| {
                secret = range.clone();
                add(found, Class::Secret, [range]);
            });
        }
    }
    secret = 0..0;
    for hit in searchers.idioms.find_iter(&lower) {
        let idiom = searchers.idiom_of_cue[hit.pattern().as_usize()];
        if !secret.contains(&hit.start())
            && let Some(range) = idioms::find(text, idiom, hit.end())
        {
            secret = range.clone();
            add(found, Class::Secret, [range]);
        }
    }
}
