use anyhow::Result;

use super::output;
use crate::knowledge;
use crate::project::Project;

/// Write inbox candidates into the store and stage them
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext promote round-prices
  git commit -m \"Round half-even\"")]
pub struct Args {
    /// A candidate's id, or any part of it that no other has
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let promoted = knowledge::promote(&Project::here()?, &args.ids)?;
    for warning in promoted.iter().flat_map(|promoted| &promoted.warnings) {
        warning!("{warning}");
    }
    if args.json {
        return output::json(&promoted);
    }
    Ok(promoted.iter().try_for_each(|promoted| say!("{promoted}"))?)
}
