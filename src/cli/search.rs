use anyhow::Result;

use super::output;
use crate::knowledge::Kind;
use crate::project::Project;
use crate::recall::{Query, Recall};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext search rounding prices --kind decision")]
pub struct Args {
    /// Words, identifiers or paths; put `--` before one that starts with a hyphen
    #[arg(required = true)]
    query: Vec<String>,
    /// Only this kind: decision, convention, pitfall, incident or architecture
    #[arg(long)]
    kind: Option<Kind>,
    /// Show at most N results
    #[arg(long, short = 'n', value_name = "N", default_value_t = Query::DEFAULT_LIMIT)]
    limit: usize,
    /// Also show superseded and rejected entries
    #[arg(long)]
    all: bool,
    /// Print a JSON array, the best match first
    #[arg(long)]
    json: bool,
}

pub fn run(Args { query, kind, limit, all, json }: Args) -> Result<()> {
    let query = Query { query: query.join(" "), kind, limit: Some(limit), all };
    let project = Project::here()?;
    let hits = Recall::open(&project)?.search(&query)?;
    if json { output::json(&hits.entries) } else { Ok(say!("{}", styled(&hits))?) }
}

/// A result of recall, with its headings and titles standing out.
pub(super) fn styled(result: &impl ToString) -> String {
    let style = |line: &str| match line.get(..2) {
        Some("##" | "- ") => output::bold(line),
        Some("  ") if !line.starts_with("  paths: ") => line.to_owned(),
        _ => output::dim(line),
    };
    result.to_string().lines().map(style).collect::<Vec<_>>().join("\n")
}
