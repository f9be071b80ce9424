//! Finds the names that a text gives away by their place: beside an email address, in a trailer such
//! as `Reviewed-by:`, or under a closing such as "Best regards".

use memchr::memchr_iter;

use super::mentions::{LEADS_TO_PERSON, starts_handle};
use crate::privacy::mask::personal::email;
use crate::privacy::mask::text::{Text, Words};
use crate::text::words::is_subject_word;

const MOST_WORDS: usize = 4;
/// A name is looked for this far before an address.
const REACH: usize = 120;

static CLOSINGS: Words = Words::new(
    "thanks thank you thx many cheers regards best kind warm wishes sincerely yours all the again br \
     viele grüße gruß cordialement saludos",
);
static PARTICLES: Words = Words::new("van von de der den del della di da dos du la le bin al ter");

pub fn names(text: &str) -> Vec<&str> {
    let bytes = text.as_bytes();
    let mut names: Vec<_> =
        memchr_iter(b'@', bytes).filter_map(|at| before_address(text, at)).collect();
    let (mut start, mut is_under_closing) = (0, false);
    for end in memchr_iter(b'\n', bytes).chain([text.len()]) {
        let line =
            text[std::mem::replace(&mut start, end + 1)..end].trim_matches([' ', '\t', '\r', '>']);
        if line.is_empty() {
            continue;
        }
        if is_under_closing {
            names.extend(whole_name(line.trim_start_matches(['-', ' '])));
        }
        names.extend(in_line(line));
        is_under_closing = is_closing(line);
    }
    names
}

/// The logins that are addressed outside code. `@scope/package` and `@decorator(…)` are none.
pub fn handles(text: &str) -> impl Iterator<Item = &str> {
    // Every other piece is inside backticks, be they one or three.
    text.split('`').step_by(2).flat_map(|prose| {
        prose.match_indices('@').filter_map(|(at, _)| {
            let rest = &prose[at + 1..];
            let after =
                rest.trim_start_matches(|sign: char| sign.is_ascii_alphanumeric() || sign == '-');
            let handle = &rest[..rest.len() - after.len()];
            let is_login =
                handle.starts_with(char::is_alphabetic) && !after.starts_with(['/', '(', '_']);
            (is_login && starts_handle(&prose[..at])).then_some(handle)
        })
    })
}

pub fn is_particle(word: &str) -> bool {
    PARTICLES.has(word.as_bytes())
}

/// Reads `Reviewed-by: Jana Novak`, `Cheers, Jana` and `— Jana`.
fn in_line(line: &str) -> Option<&str> {
    let (first, value) = line.split_once(' ')?;
    if let Some(key) = first.strip_suffix(':')
        && (key.to_lowercase().ends_with("-by") || key.eq_ignore_ascii_case("author"))
    {
        let name = value.split(['<', '(']).next()?.trim();
        // Before an address, even a word in lower case is a name.
        let is_name = value.contains('<') && !name.is_empty() || whole_name(name).is_some();
        return is_name.then_some(name);
    }
    if first == "—" {
        return whole_name(value);
    }
    let (closing, name) = line.split_once(',')?;
    let name = name.strip_prefix(' ').filter(|_| is_closing(closing))?;
    whole_name(name.trim_end_matches(['.', '!']))
}

fn is_closing(line: &str) -> bool {
    let mut words = line.trim_end_matches([',', '!', '.']).split(' ');
    line == "--" || words.all(|word| CLOSINGS.has(word.as_bytes()))
}

/// Reads `Jana Novak <jana@…>`, `"Novak, Jana" <…>`, `Jana Novak (jana@…)` and `Jana Novak at jana@…`.
fn before_address(text: &str, sign: usize) -> Option<&str> {
    let start = email::find(Text(text.as_bytes()), sign..sign + 1)?.start;
    let before = text.get(text.floor_char_boundary(start.saturating_sub(REACH))..start)?;
    let before = before.rsplit('\n').next()?.trim_end_matches("mailto:");
    let links = [" <", " (", "](", " at ", ", ", ": ", " - ", " "];
    let lead = links.iter().find_map(|link| before.strip_suffix(link))?;
    if let Some((_, quoted)) = lead.strip_suffix('"').and_then(|lead| lead.rsplit_once('"')) {
        return whole_name(&quoted.replace(',', "")).map(|_| quoted);
    }
    let name = last_name_in(lead.rsplit('[').next()?)?;
    // "Write to Billing at …" has the same form, so there the mailbox must spell a part of the name.
    let mailbox = text[start..sign].to_lowercase();
    let is_spelled = name.split(' ').any(|part| mailbox.contains(&part.to_lowercase()));
    let is_full = name.contains(' ');
    (before.ends_with('<') || is_full && (is_spelled || before.ends_with('('))).then_some(name)
}

fn whole_name(text: &str) -> Option<&str> {
    last_name_in(text).filter(|name| name.len() == text.len())
}

/// The capitalised words that `text` ends with.
fn last_name_in(text: &str) -> Option<&str> {
    let (mut start, mut name) = (text.len() + 1, None);
    for word in text.rsplit(' ').take(MOST_WORDS) {
        start -= word.len() + 1;
        if is_name_word(word) {
            name = Some(&text[start..]);
        } else if !is_particle(word) {
            break;
        }
    }
    name
}

fn is_name_word(word: &str) -> bool {
    let is_initial = word.len() == 2 && word.ends_with('.');
    let is_spelled = word.chars().all(|sign| sign.is_alphabetic() || "-'’".contains(sign));
    let is_other = !is_subject_word(&word.to_lowercase()) && !["Will", "May"].contains(&word)
        || LEADS_TO_PERSON.has(word.as_bytes())
        || CLOSINGS.has(word.as_bytes());
    let is_acronym = word.bytes().all(|byte| byte.is_ascii_uppercase());
    word.starts_with(|first: char| first.is_alphabetic() && !first.is_lowercase())
        && (is_initial || is_spelled && !is_other && !is_acronym)
}
