use std::io::{self, IsTerminal};

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::project::Project;
use crate::{dashboard, platform};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext dashboard --no-open")]
pub struct Args {
    /// Only print its address, as when the output is not a terminal
    #[arg(long)]
    no_open: bool,
    /// Print its path and address as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::here()?;
    let (path, url) = (dashboard::write(&project)?, dashboard::url(&project)?);
    if args.json {
        return output::json(&json!({ "path": path.to_string_lossy(), "url": url }));
    }
    say!("{url}")?;
    let should_open = !args.no_open && io::stdout().is_terminal();
    if should_open && platform::open_in_browser(&url).is_err() {
        note!("Open this address in a browser.");
    }
    Ok(())
}
