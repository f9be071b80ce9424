//! Finds a password that is a plain word: "the password is sunshine".
//!
//! Nothing in the word gives it away, so the whole clause must tell a password, and not say
//! something about one.

use std::ops::Range;

use bstr::ByteSlice;

use super::heuristics::{is_description, is_passphrase, is_ticket};
use super::labels::{Binding, Label, LabelKind};
use super::values::Value;
use crate::privacy::mask::text::{Text, Words, words_of};

const VERBS: [&str; 4] = [" is: ", " is ", " was ", " lautet "];
/// We know few descriptions in these languages, so their verbs count only after "my" or "our".
const FOREIGN_VERBS: [&str; 6] = [" ist ", " es ", " é ", " est ", " è ", " c'est "];
const AFTERTHOUGHTS: [&str; 10] =
    [" and ", " but ", " for ", " if ", " now", " btw", " (", " :", " - ", " —"];

/// What follows these is supposed, asked or demanded, and not told.
static SUPPOSING: Words = Words::new(
    "if when whenever whether unless until once while where why how what ensure ensures sure check \
     checks verify verifies assert asserts no every each any a an whose",
);
/// In "the trouble with the password is length", the subject is the trouble.
static PREPOSITIONS: Words = Words::new("of with about for");
static POSSESSIVES: Words = Words::new("mein unser mi nuestra minha nossa mon notre mia nostra");
static CHANGING: Words = Words::new("set reset changed change updated");
static USER_LABELS: Words = Words::new("user username");
static USER_FIELDS: Words = Words::new("name names id ids email emails account accounts");

pub fn find(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let is_password = label.kind == LabelKind::Password || label.is(text, "pw");
    if !is_password || label.is_flag(text) || label.is(text, "pwd") {
        return None;
    }
    let start = past_verb(text, label, after).or_else(|| past_user(text, label, after))?;
    let value = Value::read(text, start);
    let word = value.bytes().trim_end_with(|sign| sign == '!');
    let is_word =
        word.len() >= 4 && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if !is_word || is_ticket(word) || is_in_clause(text, label, 3, &SUPPOSING) {
        return None;
    }
    if !value.is_quoted && is_description(word) {
        return None;
    }
    phrase(text, label, start)
        .or_else(|| ends_clause(text, &value).then_some(value))?
        .secret(LabelKind::Password, Binding::Literal)
}

/// Steps over "is", "for staging is now", and the "to" of "set the password to".
fn past_verb(text: Text, label: &Label, after: usize) -> Option<usize> {
    if let Some(end) = text.eat_any(after, &FOREIGN_VERBS) {
        return is_in_clause(text, label, 3, &POSSESSIVES).then_some(end);
    }
    let mut at = after;
    if let Some(owner) = text.eat_any(at, &[" for ", " of ", " on ", " to the "]) {
        at = owner - 1;
        for _ in 0..4 {
            if text.at(at) != b' ' || text.eat_any(at, &VERBS).or(text.eat(at, " to ")).is_some() {
                break;
            }
            at = text.run_end(at + 1, 40, |byte| byte > b' ' && !b",;".contains(&byte));
        }
    }
    let wrapped_verb = || text.past_wrap(text.eat_any(at, &[" is", " was"])?);
    match text.eat_any(at, &VERBS).or_else(wrapped_verb) {
        Some(_) if is_in_clause(text, label, 2, &PREPOSITIONS) => None,
        Some(end) => text.eat_any(end, &["now ", "still ", "just ", "set to "]).or(Some(end)),
        None => text.eat(at, " to ").filter(|_| is_in_clause(text, label, 3, &CHANGING)),
    }
}

/// "As ana with password …" and "user ana, password …" need no verb.
fn past_user(text: Text, label: &Label, after: usize) -> Option<usize> {
    let link =
        [" with ", " and ", ", "].into_iter().find(|link| text.is_after(label.name.start, link))?;
    let user_end = label.name.start - link.len();
    let user = text.run_start(user_end, 40, |byte| byte > b' ');
    let is_user = link == " with " && text.is_after(user, " as ")
        || text.follows(user, 1, &USER_LABELS) && !USER_FIELDS.has(&text[user..user_end]);
    text.eat(after, " ").filter(|_| is_user)
}

/// Whether one of the last `count` words before the label, in its own clause, is among `words`.
fn is_in_clause(text: Text, label: &Label, count: usize, words: &Words) -> bool {
    let start = text.run_start(label.name.start, 48, |byte| !b",.;:!?]\n".contains(&byte));
    words_of(&text[start..label.name.start]).rev().take(count).any(|word| words.has(word))
}

fn ends_clause(text: Text, value: &Value) -> bool {
    let end = text.run_end(value.end(), 2, |byte| byte == b'*');
    text.ends_line(end)
        || text.before(end) == b'!'
        || b".,;)\"".contains(&text.at(end))
        || text.eat_any(end, &AFTERTHOUGHTS).is_some()
}

/// Reads the several words of a passphrase.
fn phrase<'a>(text: Text<'a>, label: &Label, start: usize) -> Option<Value<'a>> {
    let end = text.run_end(start, 240, |byte| byte.is_ascii_lowercase() || byte == b' ');
    let words = text.get(start..end)?.trim_end();
    let is_phrase = label.is(text, "passphrase") && is_passphrase(words);
    is_phrase.then(|| Value::within(text, start..start + words.len()))
}
