use anyhow::Result;

use super::output;
use crate::project::Project;
use crate::recall::Recall;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext read round-prices-half-even")]
pub struct Args {
    /// An id or a part of one, an entry's file, or a decision record's number
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::here()?;
    let reading = Recall::open(&project)?.read(&args.id)?;
    output::result(&reading, args.json)
}
