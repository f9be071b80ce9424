//! The words that are indexed, and the ones that a query asks for.
//!
//! Only letters and digits reach FTS5, always quoted, so nothing in a query is an operator.

use std::collections::{BTreeSet, HashMap};

use crate::knowledge::similarity::{is_subject_word, stem, words};

/// Remembers stems, since most words come again.
#[derive(Default)]
pub(super) struct Indexer {
    stems: HashMap<String, String>,
}

impl Indexer {
    /// The stems of `text` in order, then its identifiers whole, so that `github` finds `GitHub`.
    pub fn terms(&mut self, text: &str) -> String {
        let mut terms = String::with_capacity(text.len());
        for word in words(text).chain(whole_identifiers(text).map(Into::into)) {
            if !self.stems.contains_key(&*word) {
                self.stems.insert(word.to_string(), stem(&word).into_owned());
            }
            terms.extend([&self.stems[&*word], " "]);
        }
        terms
    }
}

/// `roundHalfEven` and `round_half_even` as `roundhalfeven`.
fn whole_identifiers(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let could_be_one =
        |run: &&str| run.bytes().skip(1).any(|c| c == b'_' || c.is_ascii_uppercase());
    runs.filter(could_be_one)
        .filter(|run| words(run).nth(1).is_some())
        .map(|run| words(run).collect())
}

/// Matches any of the query's words. Neighbours also count as a phrase, which ranks them higher.
pub(super) fn any_word(query: &str) -> Option<String> {
    let all: Vec<_> = words(query).collect();
    let has_subject = all.iter().any(|word| is_subject_word(word));
    let counts = |word: &str| !has_subject || is_subject_word(word);
    let mut terms: BTreeSet<String> = whole_identifiers(query).map(|it| stem(&it).into()).collect();
    for piece in query.split(|c: char| c.is_whitespace() || c.is_ascii()) {
        // Where each character is a word, it takes two to mean something, unless one is all there is.
        let mut characters = words(piece).filter(|word| is_character(word));
        terms.extend(characters.next().filter(|_| characters.next().is_none()).map(Into::into));
    }
    let single = all.iter().filter(|word| counts(word) && !is_character(word));
    terms.extend(single.map(|word| stem(word).into_owned()));
    let pairs = all.array_windows().filter(|[first, second]| counts(first) && counts(second));
    terms.extend(pairs.map(|[first, second]| format!("{} {}", stem(first), stem(second))));
    either(terms.iter().map(|term| format!("\"{term}\"")))
}

/// Matches the words that start as the query's do, for when no whole word is found.
pub(super) fn any_start(query: &str) -> Option<String> {
    let starts = words(query).filter(|word| word.len() >= 3 && is_subject_word(word));
    let starts: BTreeSet<_> = starts.filter(|word| !is_character(word)).collect();
    either(starts.iter().map(|start| format!("\"{start}\"*")))
}

fn either(terms: impl Iterator<Item = String>) -> Option<String> {
    Some(terms.collect::<Vec<_>>().join(" OR ")).filter(|terms| !terms.is_empty())
}

/// Whether `word` is one character of a script that is written without spaces.
fn is_character(word: &str) -> bool {
    !word.is_ascii() && word.chars().count() == 1 && words(&word.repeat(2)).count() == 2
}
