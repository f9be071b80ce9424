//! Where a thread's bytes come from. They arrive decompressed, and in UTF-8 if marked as anything else.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Context;

use super::{Agent, Discussion, Provenance};
use crate::platform;
use crate::state::files;

pub type Input = Box<dyn Read + Send>;

pub(super) type FindSubagents = Arc<dyn Fn(&Family) -> anyhow::Result<Vec<Source>> + Send + Sync>;

/// What the records read so far say of a thread's relatives.
pub struct Family<'a> {
    /// The ids of the thread, of those that it was forked from, and of the sub-agents found so far.
    pub ids: &'a BTreeSet<String>,
    /// The ids of the sub-agents that they started. One that the records do not name is empty.
    pub delegates: &'a BTreeSet<String>,
}

pub const NO_ROOM: &str = "cannot hold a large thread in the temporary folder\n\
                           hint: make room there, or name another in TMPDIR";
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

#[derive(Clone)]
pub struct Source {
    name: String,
    open: Arc<dyn Fn() -> io::Result<Input> + Send + Sync>,
    pub agent: Option<Agent>,
    pub id: Option<String>,
    /// The ids of threads whose turns it may have copied, though its records do not name them.
    pub forked_from: Vec<String>,
    /// Finds the records of its sub-agents, where those are kept apart.
    pub(super) subagents: Option<FindSubagents>,
    pub dir: Option<PathBuf>,
    /// A file that was named by its path, and so may lie in another repository.
    pub file: Option<PathBuf>,
    /// Reading a pipe can stall for as long as its writer likes.
    pub is_pipe: bool,
    pub modified: Option<jiff::Timestamp>,
    /// A discussion is turns already, so it has no bytes to open.
    pub(super) discussion: Option<Discussion>,
    /// An agent's thread has none.
    pub provenance: Option<Arc<Provenance>>,
}

impl Source {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let (file, is_pipe) = (Some(path.clone()), !path.is_file());
        Self { file, is_pipe, ..Self::new(path.display().to_string(), move || open_file(&path)) }
    }

    pub fn stdin() -> Self {
        Self { is_pipe: true, ..Self::new("stdin".to_owned(), || decoded(platform::raw_stdin()?)) }
    }

    /// `open` is called each time the thread is read.
    pub fn lazy<R: Read + Send + 'static>(
        open: impl Fn() -> io::Result<R> + Send + Sync + 'static,
    ) -> Self {
        Self::new("the thread".to_owned(), move || decoded(open()?))
    }

    pub fn bytes(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self::lazy(move || Ok(Cursor::new(bytes.clone())))
    }

    pub(super) fn discussion(
        name: &str,
        discussion: Discussion,
        provenance: Arc<Provenance>,
    ) -> Self {
        let empty = Self::new(name.to_owned(), || Ok(Box::new(io::empty())));
        Self { discussion: Some(discussion), provenance: Some(provenance), ..empty }
    }

    /// Whose thread this is, when that is known from where it was found. It is then never plain text.
    pub fn of_thread(self, agent: Agent, id: impl Into<String>) -> Self {
        Self { agent: Some(agent), id: Some(id.into()), ..self }
    }

    pub fn is_discussion(&self) -> bool {
        self.discussion.is_some()
    }

    pub(super) fn open(&self) -> io::Result<Input> {
        (self.open)()
    }

    /// Up to `most` bytes from the start. A pipe cannot be opened again, so it is kept open with
    /// those bytes put back. A failure is left for whoever reads it.
    pub(super) fn peek(&mut self, most: u64) -> Vec<u8> {
        let mut head = Vec::new();
        let opened = self.open().and_then(|mut rest| {
            rest.by_ref().take(most).read_to_end(&mut head)?;
            Ok(Box::new(Cursor::new(head.clone()).chain(rest)) as Input)
        });
        if !self.is_file() {
            let pipe = Mutex::new(Some(opened));
            let take = move || pipe.lock().ok()?.take();
            self.open = Arc::new(move || take().unwrap_or_else(|| Ok(Box::new(io::empty()))));
        }
        head
    }

    /// Lets a pipe be read several times, one after another. It goes to a temporary file that has no
    /// name, so that no other user can open it and it ends with the process.
    pub(super) fn hold(&mut self) -> anyhow::Result<()> {
        if !self.is_file() {
            let mut held = tempfile::tempfile().context(NO_ROOM)?;
            io::copy(&mut self.open()?, &mut held).context(NO_ROOM)?;
            self.is_pipe = false;
            self.open = Arc::new(move || {
                (&held).rewind()?;
                Ok(Box::new(held.try_clone()?))
            });
        }
        Ok(())
    }

    fn is_file(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.is_file())
    }

    pub(super) fn new(
        name: String,
        open: impl Fn() -> io::Result<Input> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            open: Arc::new(open),
            agent: None,
            id: None,
            forked_from: Vec::new(),
            subagents: None,
            dir: None,
            file: None,
            is_pipe: false,
            modified: None,
            discussion: None,
            provenance: None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

pub(super) fn open_file(path: &Path) -> io::Result<Input> {
    decoded(File::open(path)?)
}

/// Opens the pieces of one thread as one input.
pub(super) fn open_files(paths: &[PathBuf]) -> io::Result<Input> {
    let mut inputs = paths.iter().map(|path| open_file(path));
    let first = inputs.next().unwrap_or_else(|| Ok(Box::new(io::empty())))?;
    inputs.try_fold(first, |all, next| Ok(Box::new(all.chain(&b"\n"[..]).chain(next?)) as _))
}

fn decoded(mut raw: impl Read + Send + 'static) -> io::Result<Input> {
    let mut magic = Vec::new();
    raw.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let is_compressed = magic == ZSTD_MAGIC;
    let raw = Cursor::new(magic).chain(raw);
    Ok(if is_compressed {
        Box::new(files::decoded(zstd::Decoder::new(raw)?))
    } else {
        Box::new(files::decoded(raw))
    })
}
