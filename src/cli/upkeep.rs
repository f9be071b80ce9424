//! `edit`, `confirm` and `retire`, which report alike.

use anyhow::Result;

use super::output;
use crate::knowledge::upkeep::{self, Updated};
use crate::knowledge::{Inbox, Layout, Place};
use crate::project::Project;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext edit round-prices")]
pub struct EditArgs {
    /// An id or a part of one, an entry's file, or a decision record's number
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext list --stale\n  kontext confirm round-prices")]
pub struct ConfirmArgs {
    /// An id or a part of one, an entry's file, or a decision record's number
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext retire round-prices --why \"The payment provider rounds now.\"")]
pub struct RetireArgs {
    /// An id or a part of one, an entry's file, or a decision record's number
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why it no longer holds; this is added to the entry
    #[arg(long, alias = "reason", allow_hyphen_values = true, value_name = "TEXT")]
    why: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn edit(EditArgs { id, json }: EditArgs) -> Result<()> {
    report(&upkeep::edit(&project_for(&[&id])?, &id)?, json)
}

pub fn confirm(ConfirmArgs { ids, json }: ConfirmArgs) -> Result<()> {
    report(&upkeep::confirm(&project_for(&ids)?, &ids)?, json)
}

pub fn retire(RetireArgs { ids, why, json }: RetireArgs) -> Result<()> {
    report(&upkeep::retire(&project_for(&ids)?, &ids, &why)?, json)
}

fn project_for(ids: &[impl AsRef<str>]) -> Result<Project> {
    let project = Project::here()?;
    Layout::of(&project)?.ensure_checked_out(project.repo()?)?;
    Inbox::open(&project)?.ensure_not_elsewhere(ids, Place::Store)?;
    Ok(project)
}

fn report(updated: &[Updated], as_json: bool) -> Result<()> {
    for warning in updated.iter().flat_map(|entry| &entry.warnings) {
        warning!("{warning}");
    }
    if as_json {
        return output::json(&updated);
    }
    Ok(updated.iter().try_for_each(|entry| say!("{entry}"))?)
}
