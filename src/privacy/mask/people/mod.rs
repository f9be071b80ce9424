//! Replaces the people of a discussion with "Person 1", "Person 2" and so on.
//!
//! This runs on text that is already masked. A stand-in inside `postgres://ana:hunter22@db` would
//! hide the password from the rule that finds it.

mod cast;
mod mentions;
mod signatures;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;

pub use self::cast::Cast;
use self::mentions::Mention;
use super::names::Names;
use super::span::{self, Class};
use super::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Person(usize);

impl Person {
    /// Where the first line of `message` ends, if it only names the speaker: "Person 1:".
    pub fn speaker_end(message: &str) -> Option<usize> {
        let rest =
            message.strip_prefix("Person ")?.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.starts_with(":\n").then(|| message.len() - rest.len() + 1)
    }
}

impl fmt::Display for Person {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Person {}", self.0)
    }
}

/// One of the ways to refer to a person.
#[derive(Clone)]
struct Alias {
    spelling: String,
    kind: AliasKind,
    /// There is none if several people share the alias.
    person: Option<Person>,
}

/// Where two aliases have the same letters, the kind that is listed first counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AliasKind {
    FullName,
    Login,
    /// A given name or a family name.
    Part,
    /// A word that was only ever seen after an `@`. Elsewhere it may mean anything.
    Handle,
}

/// The people of a [`Cast`], ready to be found in a text.
#[derive(Default)]
pub struct People {
    aliases: Vec<Alias>,
    names: Names,
}

impl People {
    pub fn replace<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut replaced, mut done) = (String::new(), 0);
        self.names.find(Text(text.as_bytes()), |hit| {
            let alias = &self.aliases[hit.index];
            if hit.range.start < done || !Mention::new(text, hit.range.clone()).refers_to(alias) {
                return;
            }
            replaced.push_str(&text[done..hit.range.start]);
            match alias.person {
                Some(person) => replaced.push_str(&person.to_string()),
                None => replaced.extend(span::mark(Class::Name)),
            }
            done = hit.range.end;
        });
        if done == 0 { text.into() } else { (replaced + &text[done..]).into() }
    }
}
