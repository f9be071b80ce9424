//! The command line: one file per command, and the only code that prints.

#[macro_use]
mod output;

mod adapters;
mod agent_hook;
mod ask;
mod audit;
mod autopilot;
mod brief;
mod capture;
mod check;
mod completions;
mod connect;
mod dashboard;
mod distill;
mod git_hook;
mod hooks;
mod inbox;
mod init;
mod log;
mod mask;
mod mcp;
mod outbox;
mod prepare_commit;
mod promote;
mod read;
mod resume;
mod review;
mod search;
mod status;
mod thread_args;
mod transcript;
mod trust;
mod why;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{Parser, Subcommand};

use crate::{error, platform};

/// Turn coding-agent threads into reviewed team knowledge
#[derive(Parser)]
#[command(
    name = "kontext",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  kontext distill --claude last
  kontext review"
)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Distill(distill::Args),
    Transcript(transcript::Args),
    Mask(mask::Args),
    Init(init::Args),
    Status(status::Args),
    Capture(capture::Args),
    Inbox(inbox::Args),
    Review(review::Args),
    Promote(promote::Args),
    PrepareCommit(prepare_commit::Args),
    Check(check::Args),
    Log(log::Args),
    Search(search::Args),
    Read(read::Args),
    Brief(brief::Args),
    Why(why::Args),
    Resume(resume::Args),
    Dashboard(dashboard::Args),
    Hooks(hooks::Args),
    Adapters(adapters::Args),
    Trust(trust::Args),
    Outbox(outbox::Args),
    Audit(audit::Args),
    Mcp(mcp::Args),
    Connect(connect::Args),
    Autopilot(autopilot::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    GitHook(git_hook::Args),
    #[command(hide = true)]
    AgentHook(agent_hook::Args),
}

/// A failure that the command has already explained. It only sets the exit status.
#[derive(Debug, thiserror::Error)]
#[error("failed")]
struct Reported;

pub fn main() -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) if error.is::<Reported>() => ExitCode::FAILURE,
        Err(error) => {
            report(&error);
            ExitCode::FAILURE
        }
    }
}

impl Cli {
    fn run(self) -> Result<()> {
        if let Some(dir) = self.dir {
            std::env::set_current_dir(&dir)
                .with_context(|| format!("cannot open {}", dir.display()))?;
        }
        match self.command {
            Command::Distill(args) => distill::run(args),
            Command::Transcript(args) => transcript::run(args),
            Command::Mask(args) => mask::run(args),
            Command::Init(args) => init::run(args),
            Command::Status(args) => status::run(args),
            Command::Capture(args) => capture::run(args),
            Command::Inbox(args) => inbox::run(args),
            Command::Review(args) => review::run(args),
            Command::Promote(args) => promote::run(args),
            Command::PrepareCommit(args) => prepare_commit::run(args),
            Command::Check(args) => check::run(args),
            Command::Log(args) => log::run(args),
            Command::Search(args) => search::run(args),
            Command::Read(args) => read::run(args),
            Command::Brief(args) => brief::run(args),
            Command::Why(args) => why::run(args),
            Command::Resume(args) => resume::run(args),
            Command::Dashboard(args) => dashboard::run(args),
            Command::Hooks(args) => hooks::run(args),
            Command::Adapters(args) => adapters::run(args),
            Command::Trust(args) => trust::run(args),
            Command::Outbox(args) => outbox::run(args),
            Command::Audit(args) => audit::run(args),
            Command::Mcp(args) => mcp::run(args),
            Command::Connect(args) => connect::run(args),
            Command::Autopilot(args) => autopilot::run(args),
            Command::Completions(args) => completions::run(args),
            Command::GitHook(args) => git_hook::run(args),
            Command::AgentHook(args) => agent_hook::run(args),
        }
    }
}

fn report(error: &anyhow::Error) {
    note!("{}: {}", output::red("error"), error::describe(error));
}

/// Runs `work` to its end. It does not wait for a reader that is still blocked on stdin.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// Drops `work` on Ctrl-C, which ends the processes that it started.
async fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let interruption = platform::interruption()?;
    tokio::select! {
        result = work => result,
        () = interruption => bail!("interrupted"),
    }
}
