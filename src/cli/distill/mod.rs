//! `kontext distill`.

mod consent;
mod screen;

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use clap::builder::RangedU64ValueParser;
use futures::StreamExt;
use jiff::Timestamp;

use super::thread_args::{self, Header, ThreadArgs};
use super::{Reported, output};
use crate::adapters::is_inside_adapter;
use crate::allocator;
use crate::pipeline::extract::Offline;
use crate::pipeline::{self, GroupStream, Mode, Report, Run, Settings, Summary};
use crate::privacy::switch;
use crate::project::Project;
use crate::sources::notes::{self, Purpose};
use crate::sources::threads::Thread;
use consent::Consent;
use screen::Screen;

/// The cap on calls under `--new` or for a collection, which may take in months of threads.
const CALLS_FOR_A_SWEEP: usize = 100;
/// A first run without a model guesses from this many threads, or the first review would be too long.
const THREADS_TO_GUESS_FROM: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kontext distill                      # list this repository's threads
  kontext distill --claude last
  kontext distill --new --since 7d --llm llm-claude
  kontext distill --git --prs --memory
  pbpaste | kontext distill - --dry-run")]
pub struct Args {
    #[command(flatten)]
    threads: ThreadArgs,
    /// List the threads instead of distilling them
    #[arg(long, conflicts_with_all = ["new", "show_prompt"])]
    list: bool,
    /// Take every thread that has something new
    #[arg(long)]
    new: bool,
    /// Only threads active since then: 12h, 7d, 2w or a date
    #[arg(long, value_name = "WHEN", value_parser = crate::sources::threads::parse_since)]
    since: Option<Timestamp>,
    /// The model: llm-claude, llm-codex, llm-ollama, llm-openai, llm-anthropic, llm-offline, or an
    /// adapter of your own [default: init.llm]
    #[arg(long, value_name = "ADAPTER")]
    llm: Option<String>,
    /// The most entries from one thread
    #[arg(long, value_name = "N", default_value_t = Settings::default().max, value_parser = at_least_one())]
    max: usize,
    /// The most parts of one thread to send; a longer thread is thinned
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_parts, value_parser = at_least_one())]
    max_parts: usize,
    /// Model calls at a time
    #[arg(long, value_name = "N", default_value_t = Settings::default().jobs, value_parser = at_least_one())]
    jobs: usize,
    /// Stop after this many model calls [default: 100 with --new, --git, --prs, --memory or a folder]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// Distill it all again, and ask again, even if it was done before
    #[arg(long)]
    again: bool,
    /// Print the findings and capture nothing; on a terminal, offer the prompts for reading first
    #[arg(long)]
    dry_run: bool,
    /// Print the exact prompts and send nothing
    #[arg(long)]
    show_prompt: bool,
    /// Do not ask before a large run or a --dry-run
    #[arg(long, short)]
    yes: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// The call comes from `kontext init`, whose user has not yet asked for anything to be sent
    #[arg(long, hide = true, requires = "new", conflicts_with = "yes")]
    first_run: bool,
}

pub fn run(args: Args) -> Result<()> {
    allocator::return_memory_at_once();
    let project = Project::here()?;
    let header = if args.json || args.show_prompt { Header::Stderr } else { Header::Stdout };
    if args.only_lists() {
        return thread_args::print_list(
            &project,
            args.threads.named_or_all(&project, args.since, header)?,
            args.json,
        );
    }
    switch::ensure_on(&project.dir)?;
    if is_inside_adapter() {
        bail!("a model that kontext started cannot start distill itself");
    }
    let mut threads = args.threads.named_or_all(&project, args.since, header)?;
    notes::introduce_people(&project, &mut threads, Purpose::Distill)?;
    let is_sweep = args.new || is_whole_collection(&threads, args.threads.len());
    let settings = args.settings(is_sweep);
    if settings.mode == Mode::Capture {
        project
            .repo()
            .context("there is no inbox here\nhint: --dry-run prints the findings without one")?;
    }
    let screen = Screen::new(args.json, is_sweep, settings.mode);
    let on_progress = |event: pipeline::ProgressEvent| screen.progress(event);
    let run = Run::new(&project, settings, &on_progress)?;
    let mut consent = Consent::new(&screen, settings.mode, args.yes || args.show_prompt);
    let (mut jobs, is_by_default) =
        consent.choose_models(threads, &project, args.llm.as_deref())?;

    if args.first_run && !consent.agrees_to_first_run(&mut jobs)? {
        return Ok(());
    }
    if args.show_prompt {
        for job in jobs.iter_mut().filter(|job| job.extractor.only_guesses()) {
            job.extractor = Rc::new(Offline::Previewing);
        }
    }

    super::block_on(async {
        let mut waiting = 0;
        if is_sweep {
            let survey = pipeline::survey(jobs, &run).await?;
            if !consent.agrees_to_survey(&survey)? {
                return Ok(());
            }
            (jobs, waiting) = (survey.jobs, survey.waiting);
            if args.first_run && jobs.iter().all(|job| job.extractor.only_guesses()) {
                jobs.truncate(THREADS_TO_GUESS_FROM);
            }
        }
        if args.show_prompt {
            return show_prompts(pipeline::prepare(jobs, &run)?, &screen, args.json).await;
        }
        if !is_sweep {
            screen.begin(jobs.len());
        }
        let due = waiting + jobs.len();
        let Some(groups) = consent.previewed(pipeline::prepare(jobs, &run)?, &run).await? else {
            return Ok(());
        };
        let reports = pipeline::distill(groups, &run).inspect(|report| screen.thread(report));
        let reports = super::until_interrupted(async { Ok(reports.collect().await) }).await?;
        let summary = Summary::new(reports, due, &run);
        screen.end(&summary, is_by_default)?;
        if summary.failures() > 0 { Err(Reported.into()) } else { Ok(()) }
    })
}

/// One name can stand for thousands of threads. A sweep reads each twice, which a pipe does not allow.
fn is_whole_collection(threads: &[Thread], names: usize) -> bool {
    threads.iter().filter(|thread| thread.source.provenance.is_some()).count() > names
        && threads.iter().all(|thread| thread.key.is_some())
}

async fn show_prompts(mut groups: GroupStream<'_>, screen: &Screen, json: bool) -> Result<()> {
    let (mut has_failed, mut all) = (false, Vec::new());
    while let Some(group) = groups.next().await {
        let mut prompts = group.prompts();
        for report in group.threads.iter().map(Report::so_far) {
            // A shared prompt is shown once, under its first thread.
            let prompts = std::mem::take(&mut prompts);
            has_failed |= !report.errors.is_empty();
            screen.prompts(&report, &prompts)?;
            if json {
                let prompts: Vec<_> = prompts.iter().map(ToString::to_string).collect();
                all.push(serde_json::json!({"thread": report.thread, "prompts": prompts, "errors": report.errors}));
            }
        }
    }
    if json {
        output::json(&serde_json::json!({ "threads": all }))?;
    }
    if has_failed { Err(Reported.into()) } else { Ok(()) }
}

fn at_least_one() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=100_000)
}

impl Args {
    pub fn only_lists(&self) -> bool {
        self.list || (self.threads.is_empty() && !self.new)
    }

    fn settings(&self, is_sweep: bool) -> Settings {
        Settings {
            max: self.max,
            max_parts: self.max_parts,
            jobs: self.jobs,
            max_calls: self.max_calls.or(is_sweep.then_some(CALLS_FOR_A_SWEEP)),
            again: self.again,
            is_sweep,
            mode: if self.show_prompt || self.dry_run { Mode::DryRun } else { Mode::Capture },
        }
    }
}
