//! `kontext transcript`

use std::io::{self, Write};

use anyhow::Result;
use serde_json::json;

use super::output;
use super::thread_args::{Header, ThreadArgs};
use crate::allocator;
use crate::pipeline::{self, Transcript};
use crate::project::Project;
use crate::sources::Turn;
use crate::sources::notes::{self, Purpose};
use crate::text::escapes::has_controls;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kontext transcript last | less")]
#[command(group = clap::ArgGroup::new("named").args(["names", "claude", "codex", "superset", "git", "prs", "memory"]).required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    threads: ThreadArgs,
    /// Start at this turn, as a search or `why` names it
    #[arg(long, value_name = "TURN", default_value_t = 1)]
    from: usize,
    /// Print JSON: the agent, the id, each turn's kind and text, and the counted warnings
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    allocator::return_memory_at_once();
    let project = Project::here()?;
    let mut threads = args.threads.resolve(&project, None, Header::Stderr)?;
    for warning in notes::introduce_people(&project, &mut threads, Purpose::Print)? {
        warning!("{warning}");
    }
    let gate = project.gate()?;
    super::block_on(async {
        for thread in &threads {
            let mut transcript = pipeline::transcript(&thread.source, &gate)
                .await
                .map_err(|error| thread.named_in(error))?
                .starting_at(args.from)
                .await?;
            if threads.len() > 1 && !args.json {
                say!("{}", output::bold(format!("==> {thread} <==")))?;
            }
            if args.json {
                print_json(&mut transcript).await?;
            } else if !print_text(&mut transcript).await? {
                note!("Nothing was said or done in this thread.");
            }
            if let Some(message) = transcript.warnings.message() {
                warning!("{message}");
            }
        }
        Ok(())
    })
}

/// Whether there was anything to print.
async fn print_text(transcript: &mut Transcript) -> Result<bool> {
    let (mut text, mut has_begun) = (String::new(), false);
    while let Some(turns) = transcript.next_batch().await? {
        text.clear();
        for Turn { kind, text: said, .. } in &turns {
            text.extend([
                if has_begun { kind.lead() } else { kind.lead().trim_start() },
                said,
                "\n",
            ]);
            has_begun = true;
        }
        if has_controls(&text) {
            text = output::defused(&text);
        }
        io::stdout().write_all(text.as_bytes())?;
    }
    Ok(has_begun)
}

/// One turn a line, as they come, so that memory stays flat here too.
async fn print_json(transcript: &mut Transcript) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout());
    let mut separator = "";
    write!(
        out,
        r#"{{"agent":{},"id":{},"turns":["#,
        json!(transcript.agent),
        json!(transcript.id)
    )?;
    while let Some(turns) = transcript.next_batch().await? {
        for turn in turns {
            write!(out, "{separator}\n{}", serde_json::to_string(&turn)?)?;
            separator = ",";
        }
    }
    writeln!(out, "\n],\"warnings\":{}}}", json!(transcript.warnings))?;
    Ok(out.flush()?)
}
