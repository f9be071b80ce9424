//! Where threads come from, and how the records of each source become turns.

mod claude;
mod codex;
mod collection;
mod commits;
mod copilot;
mod cursor;
mod detect;
mod discussion;
mod filter;
pub mod footprint;
mod gemini;
pub mod history;
mod json;
mod metadata;
pub mod notes;
mod opencode;
pub mod paragraphs;
mod pull_requests;
mod quoted;
pub mod read;
mod recent;
pub mod records;
mod registry;
mod shell;
mod slack;
mod source;
mod step;
pub mod threads;
mod tool_calls;
mod turn;
mod warnings;
pub mod writer;

pub use self::claude::memory::count as memory_files;
pub use self::collection::{Collected, Collection, Provenance};
pub(crate) use self::detect::Content;
pub use self::discussion::Discussion;
pub use self::filter::Reduction;
pub use self::json::Json;
use self::metadata::Metadata;
pub use self::shell::{here_document, here_documents, patched_files, pipelines};
use self::source::open_file;
pub use self::source::{Input, NO_ROOM, Source};
pub use self::tool_calls::{FindCalls, RecordedCall};
pub use self::turn::{Turn, TurnKind};
pub use self::warnings::Warnings;
pub use crate::agent::Agent;

/// How the work is cut up. The turns are the same whatever it says.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// It can be up to 1 MiB.
    pub batch_bytes: usize,
    /// Whether lines that cannot matter are passed over unparsed.
    pub uses_prefilter: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { batch_bytes: 256 << 10, uses_prefilter: true }
    }
}
