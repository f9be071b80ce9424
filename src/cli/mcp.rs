use anyhow::{Context, Result};

/// Serve kontext's tools and prompts to an agent, over stdin and stdout
///
/// The agent's client starts this; `kontext connect` sets that up.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add kontext -- kontext mcp")]
pub struct Args {}

pub fn run(_: Args) -> Result<()> {
    let dir = std::env::current_dir().context("cannot open the current folder")?;
    super::block_on(crate::mcp::serve(&dir))
}
