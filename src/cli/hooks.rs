use anyhow::Result;

use super::output;
use crate::commit::hooks::{self, Health};
use crate::project::Project;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext hooks install")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add kontext to this clone's hooks
    #[command(after_help = "Example:\n  kontext hooks install")]
    Install,
    /// Put the hooks back as they were
    #[command(after_help = "Example:\n  kontext hooks uninstall")]
    Uninstall,
    /// Show which hooks call kontext (the default)
    #[command(after_help = "Example:\n  kontext hooks status")]
    Status,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::here()?;
    let health = match args.action.unwrap_or(Action::Status) {
        Action::Install => hooks::install(&project)?,
        Action::Status => hooks::health(project.repo()?)?,
        Action::Uninstall => {
            let removed = hooks::uninstall(&project)?;
            let health = hooks::health(project.repo()?)?;
            if !args.json && health.installed.is_empty() {
                return Ok(say!("Hooks: {}", if removed { "removed" } else { "none to remove" })?);
            }
            health
        }
    };
    if args.json { output::json(&health) } else { show(&health) }
}

fn show(health: &Health) -> Result<()> {
    say!("Hooks: {health}")?;
    Ok(health
        .installed
        .iter()
        .try_for_each(|hook| say!("  {:<18}  {}", hook.name(), hook.purpose()))?)
}
