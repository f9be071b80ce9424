use anyhow::{Result, ensure};

use super::output::{self, dim};
use crate::knowledge::{self, Candidate, Filter, Inbox, Kind, paths};
use crate::project::Project;

pub const NO_MATCH: &str = "No candidate matches the filter.";

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext inbox
  kontext inbox show round-prices
  kontext inbox --kind pitfall --path src/pricing
  kontext inbox drop --thread 4f1c2a9b")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Only candidates of this kind
    #[arg(long = "kind", global = true, value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// Only those that would govern this file or folder
    #[arg(long = "path", global = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Only those from this thread; any part of its name will do
    #[arg(long = "thread", global = true, value_name = "THREAD")]
    threads: Vec<String>,
    /// Only those that hold all of these words
    #[arg(long, global = true, value_name = "WORDS")]
    text: Vec<String>,
}

impl FilterArgs {
    pub fn resolve(self, project: &Project) -> Result<Filter> {
        let given = self.paths.iter().filter(|path| !path.trim().is_empty());
        let paths = given.map(|path| paths::in_repository(project, path)).collect::<Result<_>>()?;
        let words = self.text.iter().flat_map(|text| text.split_whitespace());
        let words = words.map(str::to_owned).collect();
        Ok(Filter { kinds: self.kinds, paths, threads: self.threads, words }.without_blanks())
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the candidates, the most important first; this is the default
    #[command(after_help = "Example:\n  kontext inbox list --dropped")]
    List {
        /// List the dropped ones instead
        #[arg(long)]
        dropped: bool,
    },
    /// Print one in full, with its quotes
    #[command(after_help = "Example:\n  kontext inbox show round-prices")]
    Show { id: String },
    /// Open one in the editor that git uses
    #[command(after_help = "Example:\n  kontext inbox edit round-prices")]
    Edit { id: String },
    /// Set candidates aside, so that no later thread brings them back
    #[command(after_help = "Example:\n  kontext inbox drop round-prices")]
    Drop {
        /// Leave these out to take all that a filter shows
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Put dropped candidates back
    #[command(after_help = "Example:\n  kontext inbox restore round-prices")]
    Restore {
        /// Leave these out to take all that a filter shows
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
}

impl Args {
    pub fn changes_dashboard(&self) -> bool {
        !matches!(self.action, None | Some(Action::List { .. } | Action::Show { .. }))
    }
}

pub fn run(Args { action, filter, json }: Args) -> Result<()> {
    let project = Project::here()?;
    let inbox = Inbox::open(&project)?;
    let filter = filter.resolve(&project)?;
    let one = |candidate: Candidate, text: fn(&Candidate) -> String| {
        if json { output::json(&candidate.view()) } else { Ok(say!("{}", text(&candidate))?) }
    };
    let many = |candidates: &[Candidate], text: fn(&Candidate) -> String| {
        if json {
            return output::json(&candidates.iter().map(Candidate::view).collect::<Vec<_>>());
        }
        Ok(candidates.iter().try_for_each(|candidate| say!("{}", text(candidate)))?)
    };
    match action.unwrap_or(Action::List { dropped: false }) {
        Action::List { dropped: false } => {
            let mut listing = inbox.list();
            listing.candidates = filter.select(listing.candidates);
            for problem in &listing.problems {
                warning!("{problem}");
            }
            if json {
                return many(&listing.candidates, Candidate::summary);
            }
            if listing.candidates.is_empty() && !filter.is_empty() {
                return Ok(say!("{NO_MATCH}")?);
            }
            let shown = listing.shown(&project.repo()?.root);
            let styled =
                |line: &str| if line.starts_with("  →") { dim(line) } else { line.to_owned() };
            Ok(say!("{}", shown.lines().map(styled).collect::<Vec<_>>().join("\n"))?)
        }
        Action::List { dropped: true } => match &filter.select(inbox.dropped())[..] {
            [] if !json && !filter.is_empty() => Ok(say!("{NO_MATCH}")?),
            [] if !json => Ok(say!("Nothing has been dropped.")?),
            dropped => many(dropped, Candidate::summary),
        },
        Action::Show { id } => one(inbox.find(&id)?, Candidate::to_string),
        Action::Edit { id } => {
            let (edited, warnings) = knowledge::edit(&project, &id)?;
            for warning in warnings {
                warning!("{warning}");
            }
            one(edited, Candidate::summary)
        }
        Action::Drop { ids } => {
            let ids = chosen(ids, &filter, || inbox.list().candidates)?;
            many(&inbox.drop_all(&ids)?, |it| format!("Dropped {}", it.entry.id))
        }
        Action::Restore { ids } => {
            let ids = chosen(ids, &filter, || inbox.dropped())?;
            many(&inbox.restore_all(&ids)?, |it| format!("Restored {}", it.entry.id))
        }
    }
}

/// The ids that were typed, or else those of the candidates that the filter shows.
fn chosen(
    ids: Vec<String>,
    filter: &Filter,
    all: impl Fn() -> Vec<Candidate>,
) -> Result<Vec<String>> {
    ensure!(
        ids.is_empty() != filter.is_empty(),
        "name the candidates either by id or by a filter\nhint: the filters are --kind, --path, --thread and --text"
    );
    if filter.is_empty() {
        return Ok(ids);
    }
    let shown = filter.select(all());
    ensure!(!shown.is_empty(), "no candidate matches the filter");
    Ok(shown.into_iter().map(|candidate| candidate.entry.id).collect())
}
