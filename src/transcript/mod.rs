//! Reads a thread into a compact, masked transcript: read → filter → normalise → redact.
//!
//! Every reader of a thread, person or model, gets its turns from here. Memory stays bounded.

mod agent;
mod commits;
mod detect;
mod drafts;
mod escapes;
mod facts;
pub mod filter;
mod filters;
mod json;
mod markup;
pub mod normalise;
mod paragraphs;
mod quoted;
pub mod read;
pub mod records;
pub mod redact;
pub mod scope;
mod shell;
mod source;
pub mod split;
mod turn;
mod warnings;

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};

pub use self::agent::Agent;
pub use self::detect::Content;
pub use self::escapes::without_escapes;
pub use self::facts::Facts;
pub use self::json::Json;
pub use self::markup::{INJECTED_TAG, without_injected};
pub use self::redact::Redactor;
pub use self::shell::patched_files;
pub use self::source::{Source, open_file};
pub use self::turn::{Turn, TurnKind};
pub use self::warnings::Warnings;
use crate::project::Project;

pub struct Transcript {
    /// `None` for plain text.
    pub agent: Option<Agent>,
    pub id: Option<String>,
    /// The caller's project, also bound by every repository that the thread ran in.
    pub project: Project,
    /// Masks other text, such as a model's answer, as the turns are.
    pub redactor: Arc<Redactor>,
    pub turns: BoxStream<'static, Result<Vec<Turn>>>,
    pub ending: Ending,
}

/// What is known only once the turns have all been read.
#[derive(Clone, Default)]
pub struct Ending(Arc<Mutex<(Warnings, Option<Project>)>>);

/// How the work is cut up. The turns are the same whatever it says.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// At most 1 MiB.
    pub batch_bytes: usize,
    /// Whether lines that cannot matter are passed over unparsed.
    pub skips_ahead: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { batch_bytes: 128 << 10, skips_ahead: true }
    }
}

impl Transcript {
    /// Tells the format, and reads far enough ahead to know where the thread ran.
    pub async fn open(source: Source, project: &Project) -> Result<Self> {
        Self::open_tuned(source, project, Tuning::default()).await
    }

    pub async fn open_tuned(source: Source, project: &Project, tuning: Tuning) -> Result<Self> {
        let masker = project.masker()?;
        let failure = format!("cannot read {source}");
        let detecting = tokio::task::spawn_blocking({
            let source = source.clone();
            move || Content::of(&source, tuning)
        });
        let (agent, drafts) = match detecting.await?.context(failure.clone())? {
            Content::Records(agent, lines) => (Some(agent), filter::turns(lines, agent, tuning)),
            Content::Text(text) => (None, paragraphs::turns(text, masker)),
        };
        let drafts = drafts.map_err(move |error| error.context(failure.clone())).boxed();
        let ending = Ending::default();
        let (start, drafts) = scope::follow(drafts, &source, project, ending.clone()).await?;
        let turns = redact::turns(normalise::turns(drafts)).boxed();
        let scope::Start { id, project, redactor } = start;
        Ok(Self { agent, id, project, redactor, turns, ending })
    }
}

impl Ending {
    pub fn warnings(&self) -> Warnings {
        self.with(|(warnings, _)| *warnings)
    }

    /// Set when a very long thread moved on to a further repository after [`Transcript::open`] had
    /// stopped looking. Its patterns were applied from there on; its `llm.allow` is the caller's to obey.
    pub fn stricter_project(&self) -> Option<Project> {
        self.with(|(_, project)| project.clone())
    }

    fn with<T>(&self, work: impl FnOnce(&mut (Warnings, Option<Project>)) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
