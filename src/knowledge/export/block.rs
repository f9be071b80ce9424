//! The marked block that holds exported entries, in a file of its own or among the team's text.
//!
//! Its first line has a checksum of the entries and of what was written for them. So any clone can
//! tell whether the block is current, although each user's own patterns may mask it differently.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use pulldown_cmark::{Event, Parser};

use crate::digest::name_for;
use crate::knowledge::format::entry::Entry;
use crate::privacy::outbound::{Outbound, OwnAgent};
use crate::text::markup::{INJECTED_TAG, without_tag};

const START: &str = "<!-- kontext export ";
const ADVICE: &str = ": edit the entries, not this block -->";
const END: &str = "<!-- end of kontext export -->";
/// The markers, the heading and the last line take less than this.
const FRAME_BYTES: usize = 400;

/// Where the block is, with the line end that follows it.
pub fn find(text: &str) -> Result<Option<Range<usize>>> {
    let line_at = |marker: &str, from: usize| {
        let found = text[from..].match_indices(marker).map(|(at, _)| from + at);
        found.into_iter().find(|at| {
            text[..*at].trim_start_matches('\u{feff}').is_empty() || text[..*at].ends_with('\n')
        })
    };
    let Some(start) = line_at(START, 0) else { return Ok(None) };
    let Some(last) = line_at(END, start) else {
        bail!("its block has lost the closing line\nhint: put `{END}` back after it");
    };
    // The team's own text may stand between the first of two openings and the closing line.
    ensure!(line_at(START, start + 1).is_none(), "it has two blocks\nhint: delete one of them");
    let end = text[last..].find('\n').map_or(text.len(), |at| last + at + 1);
    Ok(Some(start..end))
}

/// Whether `text` has a block, or what is left of one.
pub fn is_in(text: &str) -> bool {
    !matches!(find(text), Ok(None))
}

/// `text` with `block` in place of its own, or else at its end. An empty `block` removes it.
pub fn placed(text: &str, block: &str) -> Result<String> {
    let Ok(found) = find(text) else { return placed(&without_conflict(text)?, block) };
    let line_end = line_end_of(found.clone().map_or(text, |found| &text[found]));
    let block = block.replace('\n', line_end);
    Ok(match found {
        Some(found) if block.is_empty() && found.end == text.len() => {
            let before = &text[..found.start];
            before.strip_suffix(line_end).unwrap_or(before).to_owned()
        }
        Some(found) => [&text[..found.start], &block, &text[found.end..]].concat(),
        None if text.is_empty() || block.is_empty() => [text, &block].concat(),
        None => [text, line_end, &block].concat(),
    })
}

/// A merge conflict doubles the block's first line. One side will do if only the blocks differ.
fn without_conflict(text: &str) -> Result<String> {
    let (mut ours, mut theirs) = (String::new(), String::new());
    let mut section = "";
    for line in text.split_inclusive('\n') {
        match (section, line.get(..7).unwrap_or_default()) {
            ("", marker @ "<<<<<<<")
            | ("<<<<<<<", marker @ "|||||||")
            | ("<<<<<<<" | "|||||||", marker @ "=======") => section = marker,
            ("=======", ">>>>>>>") => section = "",
            ("", _) => {
                ours += line;
                theirs += line;
            }
            ("<<<<<<<", _) => ours += line,
            ("=======", _) => theirs += line,
            _ => {}
        }
    }
    if ours == text {
        // With no conflict to blame, the block's own fault is the error.
        find(text)?;
    }
    let own_text = |side: &str| {
        let block = find(side).ok()?.unwrap_or_default();
        Some([&side[..block.start], &side[block.end..]].concat())
    };
    ensure!(
        own_text(&ours).is_some_and(|own| Some(own) == own_text(&theirs)),
        "it has a merge conflict outside its block\n\
         hint: resolve that, keep either side of the block, and run `kontext export` again"
    );
    Ok(ours)
}

pub fn line_end_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// `text` with its block's lines left empty, for whoever reads documents and must not take the
/// entries for new. A block that has lost its closing line runs to the end.
pub fn without_export(text: &str) -> Cow<'_, str> {
    let block = find(text).unwrap_or_else(|_| Some(text.find(START)?..text.len()));
    let Some(block) = block else { return text.into() };
    let empty_lines = "\n".repeat(text[block.clone()].matches('\n').count());
    [&text[..block.start], &empty_lines, &text[block.end..]].concat().into()
}

/// `source` stands for the entries, and `front_matter` is what precedes the block in its own file.
pub fn wrap(masked_list: &str, source: &str, front_matter: &str) -> String {
    let checksum = name_for([source, front_matter, masked_list].join("\0"));
    format!("{START}{checksum}{ADVICE}\n{masked_list}{END}\n")
}

/// Whether `block` was written for `source` and has not been edited since.
pub fn is_current(block: &str, source: &str, front_matter: &str) -> bool {
    let block = block.replace("\r\n", "\n");
    let list = block.split_once('\n').and_then(|(_, rest)| rest.trim_end().strip_suffix(END));
    list.is_some_and(|list| wrap(list, source, front_matter).trim_end() == block.trim_end())
}

/// The entries of one block.
pub struct List {
    /// The most important comes first.
    entries: Vec<Entry>,
    pub left_out: usize,
    shows_paths: bool,
}

impl List {
    /// Takes the most important entries that fit into `room` bytes.
    pub fn fitting(mut entries: Vec<&Entry>, room: usize, shows_paths: bool) -> Self {
        entries.sort_by_key(|entry| (Reverse((entry.importance(), entry.date)), &entry.id));
        // A tenth stays free, because a mark can be longer than the text that it masks.
        let mut room = room.saturating_sub(FRAME_BYTES) / 10 * 9;
        let mut list = Self { entries: Vec::new(), left_out: 0, shows_paths };
        for entry in entries {
            match room.checked_sub(list.line(entry, &str::to_owned).len()) {
                Some(left) => {
                    room = left;
                    list.entries.push(entry.clone());
                }
                None => list.left_out += 1,
            }
        }
        list
    }

    /// The Markdown before masking, which every clone words alike.
    pub fn source(&self) -> String {
        self.markdown(&str::to_owned)
    }

    /// The Markdown that is written for agents to read.
    pub fn masked(&self, outbound: &Outbound<OwnAgent>) -> String {
        self.markdown(&|text| outbound.text(&without_tag(text)).into())
    }

    /// The tag keeps the entries from being distilled again, from this file or from a paste of it.
    fn markdown(&self, mask: &dyn Fn(&str) -> String) -> String {
        let lines: String = self.entries.iter().map(|entry| self.line(entry, mask)).collect();
        let mut text = format!("<{INJECTED_TAG}>\n\n## Recorded team knowledge\n\n{lines}\n");
        if self.left_out > 0 {
            text += "Less important entries had no room here. `kontext search` finds them.\n\n";
        }
        format!("{text}</{INJECTED_TAG}>\n\n")
    }

    /// Masking comes first, since no rule would match what has been shortened or escaped.
    fn line(&self, entry: &Entry, mask: &dyn Fn(&str) -> String) -> String {
        let mut line = format!("{} {}", heading(&mask(&entry.title)), entry.masked_gist(mask));
        if self.shows_paths && !entry.paths.is_empty() {
            line += &mask(&format!(" (for `{}`)", entry.paths.join("`, `")));
        }
        format!("- {}\n", inert(line.trim_end()))
    }
}

pub fn lists(text: &str, title: &str) -> bool {
    text.contains(&format!("\n- {}", inert(&heading(title))))
}

fn heading(title: &str) -> String {
    format!("**{title}**")
}

/// Tools paste in the file that `@path` names, and drop all that follows `<!--`. Copilot CLI does the
/// first even after a backslash, and Claude Code even inside code.
fn inert(line: &str) -> String {
    let escape = |text: &str| text.replace('@', "&#64;").replace("<!--", "&lt;!--");
    let (mut escaped, mut done) = (String::new(), 0);
    for (event, range) in Parser::new(line).into_offset_iter() {
        if matches!(event, Event::Code(_)) {
            escaped += &escape(&line[done..range.start]);
            escaped += &line[range.clone()].replace(" @", " \\@");
            done = range.end;
        }
    }
    escaped + &escape(&line[done..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::knowledge::Kind;

    #[test]
    fn no_entry_breaks_out_of_its_block_and_the_teams_text_survives() {
        let pieces =
            ["\n", "\n", "\r\n", "\r", "\u{feff}", "é", "`", "```", " ", "<!--", "-->", START, END];
        let mut random = fastrand::Rng::with_seed(9);
        let mut noise =
            || String::from_iter((0..random.usize(..8)).flat_map(|_| random.choice(pieces)));
        for _ in 0..3_000 {
            let text = format!("{}Ours{}", noise(), noise());
            let entry = Entry::new(Kind::Pitfall, &noise(), &noise());
            let source = List::fitting(vec![&entry], 10_000, true).source();
            let block = wrap(&source, &source, "");
            assert_eq!(without_export(&text).matches('\n').count(), text.matches('\n').count());
            let Ok(had_block) = find(&text).map(|found| found.is_some()) else { continue };

            let exported = placed(&text, &block).unwrap();
            assert!(is_current(&exported[find(&exported).unwrap().unwrap()], &source, ""));
            assert_eq!(placed(&exported, &block).unwrap(), exported);
            assert!(had_block || placed(&exported, "").unwrap() == text, "{text:?}");
        }
        assert!(find(&format!("{START}\nOurs\n{}", wrap("", "", ""))).is_err());
    }
}
