//! The stretch of a thread around one of a candidate's quotes.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::knowledge::{Candidate, Origin};
use crate::pipeline;
use crate::project::Project;
use crate::sources::threads::{self, Access, Thread};
use crate::sources::{Collection, notes};
use crate::text::quote::plain_words;

/// On each side of the quote.
const LINES_AROUND: usize = 40;

pub struct Excerpt {
    pub thread: String,
    /// Which of the candidate's quotes, counted from 0.
    pub quote: usize,
    pub lines: Vec<String>,
    /// The lines that hold the quote.
    pub quoted: Range<usize>,
}

impl Excerpt {
    /// Reads the thread masked, as the quote is, and only as far as needed.
    pub async fn read(project: &Project, candidate: &Candidate, quote: usize) -> Result<Self> {
        let text = candidate.evidence.get(quote).context("it has no quote")?;
        let name = candidate.source.as_deref().filter(|_| candidate.origin == Origin::Thread);
        let name = name.filter(|name| !matches!(*name, "-" | "stdin"));
        let name = name.context("it comes from no thread that can be read again")?;
        let thread =
            thread_called(project, name).with_context(|| format!("cannot find {name} again"))?;
        let mut transcript = pipeline::transcript(&thread.source, &project.gate()?).await?;
        // The inbox has the real paths and remote, which a transcript hides.
        let wanted = plain_words(&transcript.admission.outbound.text(text));

        let (mut lines, mut quoted) = (Vec::new(), None::<Range<usize>>);
        'reading: while let Some(turns) = transcript.next_batch().await? {
            for turn in turns {
                let start = lines.len();
                lines.extend(turn.render().lines().map(str::to_owned));
                if quoted.is_none() {
                    let found = lines_with(&lines[start..], &wanted);
                    let found = found.map(|found| start + found.start..start + found.end);
                    let first = found.as_ref().map_or(lines.len(), |found| found.start);
                    let left_out = lines.drain(..first.saturating_sub(LINES_AROUND)).len();
                    quoted = found.map(|found| found.start - left_out..found.end - left_out);
                }
                if quoted.as_ref().is_some_and(|it| lines.len() >= it.end + LINES_AROUND) {
                    break 'reading;
                }
            }
        }
        let Some(quoted) = quoted else { bail!("the quote is not in {name} as it is now") };
        lines.truncate(quoted.end + LINES_AROUND);
        Ok(Self { thread: name.to_owned(), quote, lines, quoted })
    }
}

fn thread_called(project: &Project, name: &str) -> Option<Thread> {
    let mut threads = match Collection::called(Path::new(name)).ok()? {
        Some(collection) => collection.collect(project, None).ok()?.threads,
        None => threads::resolve(project, name, Access::User).ok()?.threads,
    };
    notes::introduce_people(project, &mut threads, notes::Purpose::Distill).ok()?;
    let labelled = threads.iter().position(|thread| thread.label == name);
    threads.into_iter().nth(labelled.unwrap_or(0))
}

fn lines_with(lines: &[String], wanted: &str) -> Option<Range<usize>> {
    let (mut all, mut ends) = (String::new(), Vec::new());
    for line in lines {
        all += &plain_words(line);
        ends.push(all.len());
    }
    let start = all.find(wanted.trim_end()).filter(|_| !wanted.is_empty())?;
    let line_at = |offset| ends.partition_point(|end| *end <= offset);
    Some(line_at(start)..line_at(start + wanted.len() - 1) + 1)
}
