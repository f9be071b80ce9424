use anyhow::Result;

use super::output;
use super::search::styled;
use crate::project::Project;
use crate::recall::{DEFAULT_BUDGET, Recall};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext brief src/pricing/ --budget 800")]
pub struct Args {
    /// Files or folders, which need not exist yet; without any, the whole repository
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Keep the text within this many tokens, at four bytes each
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::here()?;
    let brief = Recall::open(&project)?.brief(&args.paths, args.budget)?;
    if args.json { output::json(&brief) } else { Ok(say!("{}", styled(&brief))?) }
}
