//! What to know before working on some paths, most relevant first, within a budget.

use std::collections::HashSet;
use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::opening::by_priority;
use super::section::{Room, Section};
use super::{Item, Recall};
use crate::knowledge::{Entry, PathSet};
use crate::wording::some_of;

/// A budget is counted in tokens.
pub const DEFAULT_BUDGET: usize = 1500;
/// Entries about other paths only show what else there is.
const MAX_ELSEWHERE: usize = 5;

#[derive(Debug, Default, Serialize)]
pub struct Brief {
    pub paths: Vec<String>,
    pub governing: Section,
    /// Active entries that name no path.
    pub general: Section,
    pub inbox: Section,
    /// Active entries about other paths.
    pub other: Section,
}

impl Recall<'_> {
    /// `paths` are as typed, and `budget` is in tokens of four bytes of the rendered text.
    pub fn brief(&self, paths: &[impl AsRef<str>], budget: usize) -> Result<Brief> {
        self.ensure_checked_out()?;
        let paths = paths.iter().filter_map(|path| self.path(path.as_ref()).transpose());
        let paths: Vec<String> = paths.collect::<Result<_>>()?;
        let governing = if paths.is_empty() { Vec::new() } else { self.store.governing(&paths) };
        let listed: HashSet<&str> = governing.iter().map(|entry| entry.file.as_str()).collect();
        let rest =
            by_priority(self.store.in_force().filter(|entry| !listed.contains(&*entry.file)));
        let (general, other): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|entry| entry.paths.is_empty());
        let asked = PathSet::new(&paths);
        let is_near = |entry: &&Entry| {
            paths.is_empty() || entry.paths.is_empty() || asked.meets_any(&entry.paths)
        };
        let waiting = self.waiting().rev();
        let mut waiting: Vec<_> =
            waiting.filter(|entry| entry.is_active()).filter(is_near).collect();
        waiting.sort_by_key(|entry| !asked.meets_any(&entry.paths));

        let mut brief = Brief { paths, ..Brief::default() };
        let [on_governing, on_general, on_inbox, on_other] = brief.headings();
        let room = &mut Room::of(budget);
        if governing.is_empty() && !brief.paths.is_empty() {
            room.take(on_governing.len() + NOTHING.len() + 2);
        }
        brief.governing = self.fill(room, &on_governing, &Vec::from_iter(&governing));
        if brief.governing.left_out > 0 {
            *room = Room::of(0);
        }
        let share = if waiting.is_empty() && other.is_empty() { 100 } else { 70 };
        brief.general = room.within(share, |room| self.fill(room, &on_general, &general));
        let share = if brief.paths.is_empty() && !other.is_empty() { 25 } else { 100 };
        brief.inbox = room.within(share, |room| self.fill(room, &on_inbox, &waiting));
        let most = if brief.paths.is_empty() { usize::MAX } else { MAX_ELSEWHERE };
        let others = &other[..other.len().min(most)];
        brief.other = self.fill_with(room, &on_other, others, brief.paths.is_empty());
        brief.other.left_out = other.len() - brief.other.entries.len();
        Ok(brief)
    }
}

const NOTHING: &str = "\nNothing recorded.";

impl Brief {
    /// The entries that are shown, in order.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.sections().into_iter().flat_map(|section| &section.entries)
    }

    /// Whether there was nothing to show, at any budget.
    pub fn is_empty(&self) -> bool {
        self.sections().iter().all(|section| section.entries.len() + section.left_out == 0)
    }

    fn sections(&self) -> [&Section; 4] {
        [&self.governing, &self.general, &self.inbox, &self.other]
    }

    fn headings(&self) -> [String; 4] {
        let other = if self.paths.is_empty() { "For particular paths" } else { "For other paths" };
        let governing = format!("Governs {}", some_of(&self.paths));
        [&governing, "For the whole repository", "In the inbox", other].map(|it| format!("## {it}"))
    }

    fn left_out(&self) -> Option<String> {
        let other = if self.paths.is_empty() { "for particular paths" } else { "for other paths" };
        let names = ["governing", "general", "in the inbox", other];
        let counts = self.sections().into_iter().zip(names).filter(|(it, _)| it.left_out > 0);
        let counts: Vec<_> = counts.map(|(it, name)| format!("{} {name}", it.left_out)).collect();
        let advice = "Search for them, or raise the budget.";
        (!counts.is_empty()).then(|| format!("Left out: {}. {advice}", counts.join(", ")))
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut blocks = Vec::new();
        for (at, (section, heading)) in self.sections().into_iter().zip(self.headings()).enumerate()
        {
            if let Some(block) = section.under(&heading) {
                blocks.push(block);
            } else if at == 0 && !self.paths.is_empty() && section.left_out == 0 {
                blocks.push(heading + NOTHING);
            }
        }
        blocks.extend(self.left_out());
        if blocks.is_empty() {
            return f.write_str("Nothing is recorded yet.");
        }
        f.write_str(&blocks.join("\n\n"))
    }
}
