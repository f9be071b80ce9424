//! `kontext check` and the `pre-commit` hook: the store's own check, and the rules of its entries.

use anyhow::Result;

use crate::knowledge::check::{self, CheckReport};
use crate::knowledge::{Problem, Store, export};
use crate::project::Project;
use crate::rules::{self, ALLOW, MOST_RULES};

/// Checks every entry, as the working tree has it.
pub fn working_tree(project: &Project) -> Result<CheckReport> {
    let (mut report, mut patterns) = (check::working_tree(project)?, 0);
    for entry in Store::open(project)?.in_force() {
        patterns += entry.forbid.iter().flat_map(|rule| rule.patterns()).count();
        if patterns > MOST_RULES && !entry.forbid.is_empty() {
            let message =
                format!("its `forbid` is past the store's limit of {MOST_RULES} patterns");
            report.problems.push(Problem::error(&entry.file, message));
        }
    }
    Ok(report)
}

/// Checks the entries and exports that the next commit changes, and the lines that it adds.
pub fn staged(project: &Project) -> Result<CheckReport> {
    let (report, violations) = rayon::join(|| check::staged(project), || rules::staged(project));
    let mut report = report?;
    report.problems.extend(export::staged_problems(project));
    for violation in violations? {
        let line = violation.line;
        let message = format!("line {line}: {violation}; change it, or excuse it with `{ALLOW}`");
        report.problems.push(Problem::error(&violation.path, message));
    }
    Ok(report)
}
