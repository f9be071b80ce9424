//! `kontext completions`.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext completions bash > ~/.local/share/bash-completion/completions/kontext
  kontext completions fish > ~/.config/fish/completions/kontext.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "kontext", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
