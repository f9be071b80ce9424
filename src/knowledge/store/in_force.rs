//! Decides which entries are in force, from their files as they are.
//!
//! A link counts whichever of its two files states it, since people edit one side. An entry is
//! replaced when a chain of links leads to it from one that was adopted, which means neither proposed
//! nor rejected. It stands again when its successors are all gone or rejected.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::references::References;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::format::kind::Status;
use crate::knowledge::format::problem::{Problem, Severity};
use crate::knowledge::format::record_name::file_stem;

/// Gives each entry the status that follows from all of them, so that `is_active` means "in force".
/// Afterwards `supersedes` and `superseded_by` hold the ids on both sides of each replacement; a
/// proposal keeps what it would replace. Returns what is wrong with the links.
pub fn resolve(entries: &mut [Entry]) -> Vec<Problem> {
    resolve_beside(entries, &[], &|_| Some(Severity::Error))
}

/// As `resolve`. A successor whose file is among the `unreadable` is broken, but it is not gone.
/// `if_gone` says how grave it is, if at all, to supersede an entry that is not there.
pub fn resolve_beside(
    entries: &mut [Entry],
    unreadable: &[Problem],
    if_gone: &dyn Fn(&str) -> Option<Severity>,
) -> Vec<Problem> {
    if entries.iter().all(|entry| entry.supersedes.is_empty() && entry.superseded_by.is_empty()) {
        return Vec::new();
    }
    let (graph, mut problems) = Graph::of(entries, unreadable, if_gone);
    let is_replaced = graph.replaced(entries, &mut problems);
    let mut replaces = vec![Vec::new(); entries.len()];
    let mut replaced_by = vec![Vec::new(); entries.len()];
    for new in 0..entries.len() {
        for old in graph.nearest_older(new) {
            if is_replaced[old] && graph.nodes[new] == Node::Adopted {
                replaced_by[old].push(entries[new].id.clone());
            }
            if is_replaced[old] || graph.nodes[new] != Node::Adopted {
                replaces[new].push(entries[old].id.clone());
            }
        }
    }
    for (at, (entry, links)) in
        entries.iter_mut().zip(replaces.into_iter().zip(replaced_by)).enumerate()
    {
        if is_replaced[at] {
            if entry.is_active() || entry.status == Status::Proposed {
                entry.status = Status::Superseded;
            }
        } else if entry.status == Status::Superseded && graph.has_lost_its_successors(at) {
            entry.status = entry.kind.default_status();
        }
        (entry.supersedes, entry.superseded_by) = links;
    }
    problems.extend(graph.forks(entries));
    problems
}

/// The first nodes are the entries, in their order. The rest are ids that a link names in vain.
struct Graph {
    nodes: Vec<Node>,
    older: Vec<Vec<usize>>,
    newer: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Adopted,
    Proposed,
    Rejected,
    Unreadable,
    Gone,
}

impl Graph {
    fn of(
        entries: &[Entry],
        unreadable: &[Problem],
        if_gone: &dyn Fn(&str) -> Option<Severity>,
    ) -> (Self, Vec<Problem>) {
        let references = References::to(entries);
        let unreadable: HashSet<_> = unreadable.iter().map(|it| file_stem(&it.file)).collect();
        let node = |entry: &Entry| match entry.status {
            Status::Proposed => Node::Proposed,
            Status::Rejected => Node::Rejected,
            _ => Node::Adopted,
        };
        let mut nodes: Vec<_> = entries.iter().map(node).collect();
        let (mut missing, mut links, mut problems) = (HashMap::new(), Vec::new(), Vec::new());
        for (at, entry) in entries.iter().enumerate() {
            let mut find = |reference| {
                let found = references.resolve(reference, &entry.file).unwrap_or_else(|| {
                    let name = file_stem(reference);
                    *missing.entry(name).or_insert_with(|| {
                        nodes.push(if unreadable.contains(name) {
                            Node::Unreadable
                        } else {
                            Node::Gone
                        });
                        nodes.len() - 1
                    })
                });
                (found, nodes[found] == Node::Gone)
            };
            for reference in &entry.supersedes {
                let (old, is_gone) = find(reference);
                links.push((at, old));
                if is_gone && let Some(severity) = if_gone(reference) {
                    let message =
                        format!("`supersedes` names {reference}, which is not in the store");
                    problems.push(Problem { severity, ..Problem::error(&entry.file, message) });
                }
            }
            // Whoever sets the status back has overruled the file's own link.
            for reference in entry.superseded_by.iter().filter(|_| !entry.is_active()) {
                let (new, is_gone) = find(reference);
                links.push((new, at));
                if is_gone {
                    let message = format!(
                        "`superseded_by` names {reference}, which is not in the store, so that link \
                         counts for nothing; `kontext confirm` or `kontext retire` updates the file"
                    );
                    problems.push(Problem::warning(&entry.file, message));
                }
            }
        }
        links.sort_unstable();
        links.dedup();
        let (mut older, mut newer) = (vec![Vec::new(); nodes.len()], vec![Vec::new(); nodes.len()]);
        for (new, old) in links {
            older[new].push(old);
            newer[old].push(new);
        }
        (Self { nodes, older, newer }, problems)
    }

    /// Whether each node is replaced. In a circle, the entry that is active and newest is not.
    fn replaced(&self, entries: &[Entry], problems: &mut Vec<Problem>) -> Vec<bool> {
        let is_start = |at: &usize| self.nodes[*at] == Node::Adopted && !self.older[*at].is_empty();
        let mut starts: Vec<_> = (0..entries.len()).filter(is_start).collect();
        starts.sort_by_key(|at| {
            let entry = &entries[*at];
            Reverse((entry.is_active(), entry.date, entry.said))
        });
        let mut is_replaced = vec![false; self.nodes.len()];
        let mut is_seen = is_replaced.clone();
        for start in starts {
            if std::mem::replace(&mut is_seen[start], true) {
                continue;
            }
            let mut ahead = vec![start];
            while let Some(new) = ahead.pop() {
                for &old in &self.older[new] {
                    if old == start {
                        let message = "its `supersedes` leads back to itself";
                        let ends = entries.get(start).into_iter().chain(entries.get(new));
                        problems.extend(ends.map(|entry| Problem::error(&entry.file, message)));
                        continue;
                    }
                    is_replaced[old] = true;
                    if !std::mem::replace(&mut is_seen[old], true) {
                        ahead.push(old);
                    }
                }
            }
        }
        is_replaced
    }

    /// The entries that `new` replaces directly, or by way of nodes that were never adopted.
    fn nearest_older(&self, new: usize) -> Vec<usize> {
        let mut found = self.older[new].clone();
        let mut next = 0;
        while let Some(at) = found.get(next).copied() {
            if self.nodes[new] == Node::Adopted && self.nodes[at] != Node::Adopted {
                let further = self.older[at].iter().filter(|old| !found.contains(old));
                found.extend(further.collect::<Vec<_>>());
            }
            next += 1;
        }
        found.retain(|at| *at != new && !matches!(self.nodes[*at], Node::Gone | Node::Unreadable));
        found
    }

    fn has_lost_its_successors(&self, old: usize) -> bool {
        let is_lost = |new: &usize| matches!(self.nodes[*new], Node::Gone | Node::Rejected);
        !self.newer[old].is_empty() && self.newer[old].iter().all(is_lost)
    }

    /// Reports two entries in force that replace the same one, as a merge of two branches leaves
    /// them, unless both were confirmed since.
    fn forks(&self, entries: &[Entry]) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut reached_from = vec![None; self.nodes.len()];
        for (head, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.is_active()) {
            let mut ahead = self.older[head].clone();
            while let Some(at) = ahead.pop() {
                let Some(other) = reached_from[at].replace(head) else {
                    ahead.extend(&self.older[at]);
                    continue;
                };
                let rival: &Entry = &entries[other];
                let both_dated = entry.date.max(rival.date);
                let is_confirmed = |it: &Entry| it.checked.is_some() && it.checked >= both_dated;
                if other != head && !(is_confirmed(entry) && is_confirmed(rival)) {
                    let message = format!(
                        "it and {} replace the same entry, and both are in force; \
                         `kontext retire` one, or `kontext confirm` both",
                        rival.id
                    );
                    problems.push(Problem::warning(&entry.file, message));
                }
            }
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `files` is `id status`, then `<old` for `supersedes` and `>new` for `superseded_by`.
    /// The result has the entries in force, then every replacement, then the number of problems.
    fn outcome(files: &[&str]) -> String {
        let entry = |(day, file): (usize, &&str)| {
            let words: Vec<_> = file.split(' ').collect();
            let links = |sign| words.iter().filter_map(move |it| it.strip_prefix(sign));
            Entry {
                id: words[0].rsplit('/').next().unwrap().to_owned(),
                file: format!("{}.md", words[0]),
                status: words[1].parse().unwrap(),
                date: Some(jiff::civil::date(2026, 1, 1 + day as i8)),
                supersedes: links('<').map(str::to_owned).collect(),
                superseded_by: links('>').map(str::to_owned).collect(),
                ..Entry::default()
            }
        };
        let mut entries: Vec<_> = files.iter().enumerate().map(entry).collect();
        let problems = resolve_beside(&mut entries, &[Problem::error("broken.md", "")], &|_| {
            Some(Severity::Error)
        });
        let in_force = entries.iter().filter(|it| it.is_active()).map(|it| it.id.clone());
        let replacements = entries
            .iter()
            .flat_map(|old| old.superseded_by.iter().map(|new| format!("{}>{new}", old.id)));
        let all: Vec<_> = in_force.chain(replacements).collect();
        format!("{} !{}", all.join(" "), problems.len())
    }

    #[test]
    fn one_side_of_a_link_is_enough() {
        assert_eq!(outcome(&["a accepted", "b accepted <a"]), "b a>b !0");
        assert_eq!(outcome(&["a accepted", "b accepted <x/a.md"]), "b a>b !0");
        assert_eq!(outcome(&["a superseded >b", "b accepted"]), "b a>b !0");
        assert_eq!(outcome(&["a accepted", "b accepted <a", "c accepted <b"]), "c a>b b>c !0");
    }

    #[test]
    fn an_entry_stands_again_only_when_its_successors_are_gone_or_rejected() {
        assert_eq!(outcome(&["a superseded >b"]), "a !1");
        assert_eq!(outcome(&["a superseded >b", "b rejected <a"]), "a !0");
        assert_eq!(outcome(&["a accepted", "b proposed <a"]), "a !0");
        assert_eq!(outcome(&["a superseded >b >c", "c accepted"]), "c a>c !1");
        assert_eq!(outcome(&["a superseded >b", "b deprecated <a"]), "a>b !0");
        assert_eq!(outcome(&["a superseded >broken"]), " !0");
        assert_eq!(outcome(&["a superseded", "b deprecated >gone"]), " !1");
    }

    #[test]
    fn a_chain_holds_across_a_link_that_is_gone_or_rejected() {
        assert_eq!(outcome(&["a superseded >b", "c accepted <b"]), "c a>c !2");
        assert_eq!(outcome(&["a accepted", "b rejected <a", "c accepted <b"]), "c a>c b>c !0");
    }

    #[test]
    fn a_fork_and_a_circle_are_reported() {
        assert_eq!(outcome(&["a superseded >b", "b accepted", "c accepted <a"]), "b c a>b a>c !1");
        assert_eq!(outcome(&["a accepted", "b accepted", "c accepted <a <b"]), "c a>c b>c !0");
        assert_eq!(outcome(&["a accepted <b", "b accepted <a"]), "b a>b !2");
        assert_eq!(outcome(&["a accepted <b", "b superseded <a"]), "a b>a !2");
        assert_eq!(outcome(&["a accepted <a"]), "a !2");
    }

    #[test]
    fn a_number_means_the_record_in_the_same_folder() {
        let records = ["x/01-tabs accepted", "y/01-soap accepted", "y/02-rest accepted <ADR-1"];
        assert_eq!(outcome(&records), "01-tabs 02-rest 01-soap>02-rest !0");
        let renamed = ["01-soap superseded >02-use-rest", "02-rest-apis accepted"];
        assert_eq!(outcome(&renamed), "02-rest-apis 01-soap>02-rest-apis !0");
        let reused = ["01-soap superseded >02-use-rest", "02-use-tabs accepted"];
        assert_eq!(outcome(&reused), "01-soap 02-use-tabs !1");
    }
}
