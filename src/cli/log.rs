use anyhow::Result;

use super::output;
use crate::commit::{self, LogQuery};
use crate::knowledge::Kind;
use crate::knowledge::paths::in_repository;
use crate::project::Project;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext log -n 10
  kontext log --kind decision src/pricing")]
pub struct Args {
    /// Only the entries that govern these files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Only decision, convention, pitfall, incident or architecture entries
    #[arg(long)]
    kind: Option<Kind>,
    /// Show at most N entries
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { paths, kind, limit, json }: Args) -> Result<()> {
    let project = Project::here()?;
    let paths = paths.iter().map(|path| in_repository(&project, path)).collect::<Result<_>>()?;
    let log = commit::log(&project, &LogQuery { paths, kind, limit })?;
    output::result(&log, json)
}
