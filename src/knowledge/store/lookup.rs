//! Finds the one thing that a typed id, or a part of it, stands for.

use anyhow::{Error, Result, anyhow, bail};

use crate::knowledge::format::record_name::{number, number_in_reference};
use crate::privacy::outbound::alias;
use crate::text::words::words;

const CLOSE_ENOUGH: f64 = 0.4;

/// `noun` says what the items are, and `hint` how to list them.
pub(crate) fn one<'a, T>(
    items: &'a [T],
    id: impl Fn(&T) -> &str,
    typed: &str,
    noun: &str,
    hint: &str,
) -> Result<&'a T> {
    if let Some(exact) = items.iter().find(|item| id(item) == typed) {
        return Ok(exact);
    }
    let wanted = typed.trim().trim_start_matches("inbox:").trim_end_matches(".md").to_lowercase();
    // An id is made of its title's words.
    let hyphenated = Vec::from_iter(words(&wanted)).join("-");
    let is_phrase = wanted.contains(' ') && !hyphenated.is_empty();
    // A model may have been shown the id's alias instead.
    let aliased = |item: &&T| wanted.starts_with("masked-") && alias(id(item)) == wanted;
    if let Some(item) = items.iter().find(aliased) {
        return Ok(item);
    }
    // As a part of an id, a number would match a date, a counter or a longer number.
    let record = number_in_reference(&wanted);
    let closest_first: [&dyn Fn(&str) -> bool; 6] = [
        &|id| id == wanted,
        &|id| id.get("YYYY-MM-DD-".len()..) == Some(&wanted),
        &|id| record.is_some() && number(id) == record,
        &|id| record.is_none() && id.starts_with(&wanted),
        &|id| record.is_none() && id.contains(&wanted),
        &|id| record.is_none() && is_phrase && id.contains(&hyphenated),
    ];
    for fits in closest_first.iter().filter(|_| !wanted.is_empty()) {
        match items.iter().filter(|item| fits(&id(item).to_lowercase())).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(only),
            ref several => {
                let ids: Vec<_> = several.iter().map(|item| id(item)).collect();
                return Err(ambiguous(noun, typed, &ids));
            }
        }
    }
    let likeness = |id: &str| {
        let undated = id.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        strsim::sorensen_dice(id, &wanted).max(strsim::sorensen_dice(undated, &wanted))
    };
    let nearest =
        items.iter().map(&id).map(|id| (likeness(id), id)).max_by(|a, b| a.0.total_cmp(&b.0));
    let nearest = nearest.filter(|(likeness, _)| *likeness >= CLOSE_ENOUGH);
    let suggestion = nearest.map(|(_, id)| format!("did you mean {id}? ")).unwrap_or_default();
    bail!("no {noun} matches \"{typed}\"\nhint: {suggestion}{hint}")
}

pub(crate) fn ambiguous(noun: &str, typed: &str, ids: &[&str]) -> Error {
    let some = ids[..ids.len().min(5)].join(", ");
    let more = if ids.len() > 5 { ", …" } else { "" };
    anyhow!("more than one {noun} matches \"{typed}\"\nhint: name one of {some}{more}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_found_by_its_closest_form() {
        let ids = ["2026-01-05-bill-initech-monthly", "2026-01-05-bill", "2026-01-05-bill-2"];
        let alias = super::alias(ids[0]);
        let find = |typed| super::one(&ids, |id| id, typed, "entry", "").ok().copied();
        assert_eq!(find("Bill"), Some(ids[1]));
        assert_eq!(find("initech"), Some(ids[0]));
        assert_eq!(find("Bill Initech, monthly"), Some(ids[0]));
        assert_eq!(find(&alias), Some(ids[0]));
        assert_eq!(find("masked-0123456789ab"), None);
    }
}
