//! Gathers the people of a source, and numbers each of them once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::mentions::ROLES;
use super::{Alias, AliasKind, People, Person, signatures};
use crate::privacy::mask::names::{self, Names};
use crate::privacy::mask::spelling::has_digit;
use crate::privacy::mask::text::words_of;

#[derive(Clone, Default)]
pub struct Cast {
    /// Each alias is found by its folded letters.
    aliases: HashMap<Vec<u8>, Alias>,
    /// The person for whom each name or login was first given.
    owners: HashMap<Vec<u8>, Person>,
    count: usize,
}

impl Cast {
    /// Adds the names, logins and ids of one person. Whoever is known by one of them keeps their number.
    pub fn add(&mut self, aliases: &[&str]) -> Person {
        // Two people may both go by "Alex", so that alias decides only where there is no other.
        let identifying = aliases.iter().filter(|it| aliases.len() == 1 || !is_given_name(it));
        let known = identifying.filter_map(|it| self.owners.get(&names::folded(it))).next();
        let person = known.copied().unwrap_or_else(|| {
            self.count += 1;
            Person(self.count)
        });
        for alias in aliases.iter().map(|alias| alias.trim().trim_start_matches('@')) {
            let letters = names::folded(alias);
            if letters.is_empty() {
                continue;
            }
            self.owners.entry(letters).or_insert(person);
            if !is_role(alias) {
                self.add_alias(alias, person);
            }
        }
        person
    }

    /// Adds the people who are named in `text` beside an email address, in a trailer or in a sign-off.
    pub fn learn(&mut self, text: &str) {
        for name in signatures::names(text).into_iter().filter(|name| !is_role(name)) {
            // Whoever signs as "Jana" is most likely the Jana Novak who is known already.
            if !self.aliases.contains_key(&names::folded(name)) {
                self.add(&[name]);
            }
        }
    }

    /// Adds those whom `text` addresses as `@login`, unless they are known already.
    pub fn learn_handles(&mut self, text: &str) {
        for handle in signatures::handles(text).filter(|handle| !is_role(handle)) {
            if !self.aliases.contains_key(&names::folded(handle)) {
                let person = *self.owners.entry(names::folded(handle)).or_insert_with(|| {
                    self.count += 1;
                    Person(self.count)
                });
                self.insert(handle, AliasKind::Handle, person);
            }
        }
    }

    pub fn people(&self) -> People {
        let aliases: Vec<_> = self.aliases.values().cloned().collect();
        People { names: Names::new(aliases.iter().map(|alias| &alias.spelling)), aliases }
    }

    fn add_alias(&mut self, alias: &str, person: Person) {
        // A display name may go on with pronouns or a team in brackets.
        let name = alias.split(['(', '|']).next().unwrap_or(alias).trim();
        let parts: Vec<_> = name
            .split(|sign: char| sign.is_whitespace() || sign == ',')
            .filter(|part| !part.is_empty())
            .collect();
        let [first, .., last] = parts[..] else {
            return self.insert(name, AliasKind::Login, person);
        };
        self.insert(name, AliasKind::FullName, person);
        self.insert(&format!("{first} {last}"), AliasKind::FullName, person);
        // In "Jana from GitHub", only a given name may be a role's word and still mean the person.
        let is_name =
            |part: &&str| !signatures::is_particle(part) && (*part == first || !is_role(part));
        for part in parts.into_iter().filter(is_name) {
            self.insert(part, AliasKind::Part, person);
        }
    }

    fn insert(&mut self, spelling: &str, kind: AliasKind, person: Person) {
        let letters = names::folded(spelling);
        // Initials and numbers stand for too much else.
        if letters.len() < 2 || !spelling.contains(char::is_alphabetic) {
            return;
        }
        let new = Alias { spelling: spelling.to_owned(), kind, person: Some(person) };
        match self.aliases.entry(letters) {
            Entry::Vacant(entry) => drop(entry.insert(new)),
            Entry::Occupied(entry) => {
                let old = entry.into_mut();
                let person = old.person.filter(|&owner| owner == person);
                if kind < old.kind {
                    *old = new;
                }
                old.person = person;
            }
        }
    }
}

fn is_given_name(alias: &str) -> bool {
    let mut letters = alias.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_lowercase)
}

/// "Claude Opus 4" and "Support Team" are no people, and "Claude Dupont" is one.
fn is_role(alias: &str) -> bool {
    let is_model = alias
        .split_once(' ')
        .is_some_and(|(maker, rest)| ROLES.has(maker.as_bytes()) && has_digit(rest.as_bytes()));
    alias.ends_with("[bot]")
        || is_model
        || alias.is_ascii() && words_of(alias.as_bytes()).take(2).all(|word| ROLES.has(word))
}
