use anyhow::Result;

use super::output;
use super::search::styled;
use crate::project::Project;
use crate::recall::Recall;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext why src/pricing/round.rs")]
pub struct Args {
    /// A file, which is followed through renames, or a folder
    path: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::here()?;
    let why = Recall::open(&project)?.why(&args.path)?;
    if args.json { output::json(&why) } else { Ok(say!("{}", styled(&why))?) }
}
