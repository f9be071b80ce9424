use anyhow::Result;

use super::{Reported, output};
use crate::commit::check;
use crate::knowledge::Layout;
use crate::project::Project;
use crate::wording::count;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext check --staged")]
pub struct Args {
    /// Check the entries that the next commit changes, and the lines that it adds
    #[arg(long)]
    staged: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::here()?;
    if !args.staged {
        Layout::of(&project)?.ensure_checked_out(project.repo()?)?;
    }
    let report = if args.staged { check::staged(&project) } else { check::working_tree(&project) }?;
    let (errors, warnings) = (report.errors(), report.problems.len() - report.errors());
    if args.json {
        output::json(&report)?;
    } else {
        for problem in &report.problems {
            say!("{}", output::labelled(problem))?;
        }
        let found = if report.problems.is_empty() {
            "no problems".to_owned()
        } else {
            format!(
                "{}, {}",
                count(errors, "error", "errors"),
                count(warnings, "warning", "warnings")
            )
        };
        say!("Checked {}: {found}.", count(report.checked, "entry", "entries"))?;
    }
    if errors > 0 || (args.strict && warnings > 0) { Err(Reported.into()) } else { Ok(()) }
}
