//! Finds a secret in a sentence: "the password for staging is …".

use std::ops::Range;

use super::heuristics::{
    SECRET_WORDS, is_commit, is_password_like, is_resource_name, is_snake_case, is_ticket,
    is_unlike_a_name,
};
use super::labels::{Binding, DESCRIPTIVE, Label, LabelKind};
use super::values::Value;
use super::{plain_words, preceding};
use crate::privacy::mask::span::marks;
use crate::privacy::mask::spelling::is_uuid;
use crate::privacy::mask::text::{Text, Words, position, words_of};

/// This many words may stand between the label and its value.
const MOST_WORDS: usize = 8;
/// These say "is", in the languages whose words for a password are keywords.
static COPULAS: Words = Words::new(
    "is was are it's is: be ist lautet est c'est es je jest è é är er este adalah là это είναι هي היא",
);
/// These say the same, and touch the label.
const PARTICLES: &[&str] = &[
    "：",
    "是：",
    "是",
    "为：",
    "为",
    "為",
    "改成了",
    "改成",
    "改为",
    "设为",
    "设置为",
    "は",
    "を",
    "는",
    "은",
    "คือ",
    "'s",
];

/// After the label, these make the sentence about a feature, as "password reset" is.
static FEATURES: Words = Words::new(
    "form reset resets login test tests hashing autofill check manager page rules requirements",
);
/// After "pass" and a value, these show that it is the verb.
static PASSED_ON: Words = Words::new("to as into through now when instead via and in");
/// Before "pass", these show that it is the noun.
static OWNERS: Words = Words::new("user username login admin root my");

/// How a word leads up to the next one.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// The next word is said to be the secret.
    Stated,
    /// The next word may be the secret, as after a colon or "to".
    Loose,
    None,
}

pub fn find(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let after = if text.eat(label.name.end, "'s ").is_some() { label.name.end } else { after };
    following(text, label, after)
        .or_else(|| preceding::find(text, label))
        .or_else(|| under_heading(text, label, after))
        .or_else(|| in_apposition(text, label, after))
        .or_else(|| plain_words::find(text, label, after))
}

/// The password that is listed after the one that ends at `end`.
pub fn another(text: Text, label: &Label, end: usize) -> Option<Range<usize>> {
    let closed = text.run_end(end, 1, |byte| b"\"'`".contains(&byte));
    let links: &[&str] = match label.kind {
        _ if label.is(text, "passwords") => &[", ", " and ", " or "],
        LabelKind::Password => &[" to ", " or "],
        _ => return None,
    };
    Value::read(text, text.eat_any(closed, links)?).secret(label.kind, Binding::Guessed)
}

fn following(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let after = past_remark(text, after);
    let particle = text.eat_any(after, PARTICLES);
    let mut at = particle.unwrap_or(after);
    if particle.is_none() && !text.at(at).is_ascii_whitespace() && text.before(at).is_ascii() {
        return None;
    }
    let mut link = if particle.is_some() { Link::Stated } else { Link::Loose };
    let (mut is_about_other, mut is_wrapped) = (false, false);
    for distance in 0..MOST_WORDS {
        let mut start = text.skip_blanks(at);
        if text.at(start) <= b' ' {
            let announces = link == Link::Stated || text.ends_with_colon(start);
            if announces && let Some(secret) = below(text, label, start) {
                return (!is_about_other || is_password_like(text.slice(&secret)))
                    .then_some(secret);
            }
            if is_wrapped {
                return None;
            }
            (start, is_wrapped) = (wrapped(text, start, link)?, true);
        }
        at = text.run_end(start, 80, |byte| byte > b' ');
        let word = text.ahead(start, at - start);
        // The next line may be about something else, so there a word must lead up to the value.
        let may_guess = label.kind == LabelKind::Password && !is_wrapped;
        if marks(word).next().is_some() {
            return None;
        }
        let noun = word.strip_suffix(b":").unwrap_or(word);
        is_about_other |= distance == 0 && (DESCRIPTIVE.has(noun) || FEATURES.has(noun));
        if is_about_other && !text.is_after_colon(start) && !text.is_after(start, "reset to ") {
            link = Link::None;
        }
        if (link != Link::None || may_guess)
            && !word.iter().all(u8::is_ascii_lowercase)
            && let Some(secret) = judge(text, label, &word_at(text, start), link, distance)
        {
            return Some(secret);
        }
        link = match word {
            [.., b'.' | b'?' | b'!' | b';'] => return None,
            _ if COPULAS.has(word) => Link::Stated,
            b"now" | b"still" | b"just" | b"currently" if link == Link::Stated => Link::Stated,
            b"to" | b"-" | b"=" | b"->" | b"/" | b"\xe2\x80\x94" => Link::Loose,
            _ if text.ends_with_colon(at) => Link::Loose,
            b"of" | b"on" | b"from" | b"API" if distance == 0 => Link::Loose,
            b"and" if text.is_after(label.name.start, " and ") => Link::Loose,
            _ => Link::None,
        };
    }
    None
}

/// Where the sentence goes on after `line_end`, if the next line reads as the rest of it.
fn wrapped(text: Text, line_end: usize, link: Link) -> Option<usize> {
    let start = text.past_wrap(line_end)?;
    if link == Link::Stated || text.is_after(line_end, " to") {
        return Some(start).filter(|_| !Value::read(text, start).is_being_set());
    }
    if text.ends_with_colon(line_end) {
        return Value::indented(text, line_end).map(|_| start);
    }
    let end = text.run_end(start, 16, |byte| byte.is_ascii_lowercase());
    let is_between_words = text.before(line_end).is_ascii_alphabetic() && text.at(end) == b' ';
    is_between_words.then_some(start)
}

/// In a table's row, a bar ends the word as a space does.
fn word_at(text: Text<'_>, at: usize) -> Value<'_> {
    let mut value = Value::read(text, at);
    if let Some(bar) = position(value.bytes(), "|")
        && !value.is_quoted
        && text.line_behind(at, 200).starts_with(b"|")
    {
        value.range.end = value.range.start + bar;
    }
    value
}

/// Steps over a remark in the brackets of Chinese and Japanese, which have no spaces around them.
fn past_remark(text: Text, at: usize) -> usize {
    let closed =
        text.eat(at, "（").and_then(|start| Some(start + position(text.ahead(start, 40), "）")?));
    closed.map_or(at, |bracket| bracket + "）".len())
}

/// Judges a `value` that comes `distance` words after its label.
fn judge(
    text: Text,
    label: &Label,
    value: &Value,
    link: Link,
    distance: usize,
) -> Option<Range<usize>> {
    let (bytes, is_stated) = (value.bytes(), link == Link::Stated);
    let is_far = distance > 1;
    // In "the password of …", a UUID names the owner.
    let is_owner = is_uuid(bytes) && text.is_after(value.range.start, " of ");
    if is_ticket(bytes)
        || is_owner
        || is_far && (is_commit(bytes) || !is_stated && label.kind == LabelKind::Key)
    {
        return None;
    }
    match label.kind {
        // Nothing leads up to the word, so the sentence may be about any name with a number in it.
        kind if link == Link::None => {
            value.secret(kind, Binding::Guessed).filter(|_| is_unlike_a_name(bytes))
        }
        LabelKind::Secret if !is_stated && is_name_or_argument(text, label, value) => None,
        // "The password is 'open sesame'" needs no digit to be one.
        LabelKind::Password if is_stated && distance <= 2 && value.is_quoted => {
            value.secret(label.kind, Binding::Assigned)
        }
        // "Pass" is a verb too, and what is passed is seldom spelled like `Otter183`.
        LabelKind::Secret if !is_stated => value
            .secret(label.kind, Binding::Guessed)
            .or_else(|| value.secret(LabelKind::Token, Binding::Mentioned)),
        kind => value.secret(kind, Binding::Mentioned),
    }
}

/// "Rotate the secret db-creds-01" and "pass userId123 to it".
fn is_name_or_argument(text: Text, label: &Label, value: &Value) -> bool {
    let next_word = words_of(text.line_ahead(value.end(), 12)).next().unwrap_or_default();
    let is_passed_on = text.at(value.end()) == b' ' && PASSED_ON.has(next_word);
    label.is(text, "secret") && is_resource_name(value.bytes())
        || label.is(text, "pass") && is_passed_on && !text.follows(label.name.start, 3, &OWNERS)
}

/// The value that the line ending at `line_end` has announced.
fn below(text: Text, label: &Label, line_end: usize) -> Option<Range<usize>> {
    let value = Value::below(text, line_end)?;
    let is_commit = is_commit(value.bytes()) && !text.is_after(line_end, "auth token");
    if value.is_decorator() || is_commit || !text.ends_line(value.end()) {
        return None;
    }
    judge(text, label, &value, Link::Loose, 0)
}

/// The value under a heading or a form's label, or the answer to a question or a command.
fn under_heading(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let after = text.eat_any(after, &["?", " -"]).unwrap_or(after);
    if !b"\r\n".contains(&text.at(after)) {
        return None;
    }
    let line = text.line_behind(label.name.start, 60);
    let is_asked = line.starts_with(b"$ ") || text.before(after) == b'?';
    let is_heading = line.iter().all(|&byte| byte.is_ascii_alphabetic() || b" #*_".contains(&byte))
        && words_of(line).count() <= 2;
    let value = Value::below(text, after).filter(|_| is_heading || is_asked)?;
    // In a list of names, the next line is one more.
    let is_name =
        is_snake_case(value.bytes()) || words_of(value.bytes()).any(|word| SECRET_WORDS.has(word));
    if is_name { None } else { below(text, label, after) }
}

/// "The token (…) expired" and "the secret, …, was logged".
fn in_apposition(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let value = Value::read(text, text.eat_any(after, &[" (", ", "])?);
    let is_closed = text.eat_any(value.end(), &[")", ", "]).is_some();
    if !is_closed || label.kind == LabelKind::Key || is_commit(value.bytes()) {
        return None;
    }
    value.secret(LabelKind::Key, Binding::Mentioned)
}
