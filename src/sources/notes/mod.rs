//! Notes as a source: a folder of them, or texts that are named one by one. Each is a thread of plain
//! text.

use std::cmp::Reverse;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::claude::memory::without_personal;
use super::collection::{Collected, Provenance};
use super::open_file;
use super::threads::{self, Access, Name, Thread};
use crate::error;
use crate::privacy::admit::Footprint;
use crate::privacy::mask::Cast;
use crate::project::Project;
use crate::wording::count;

const EXTENSIONS: [&str; 7] = ["md", "markdown", "mdx", "txt", "rst", "adoc", "org"];
const MAX_NOTES: usize = 10_000;
/// Names are learned from this much of a note at a time.
const WINDOW_BYTES: u64 = 256 << 10;
/// A name may be given away in the last line, so a longer text has to be read twice.
const LONGEST_SHORT_TEXT: u64 = 2 << 20;

/// What a text is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Only the user sees it, and expects a long text to stream.
    Print,
    Distill,
}

pub(super) fn collect(project: &Project, folder: &Path, files: Vec<PathBuf>) -> Result<Collected> {
    let notes: Vec<_> = files.into_iter().filter(|file| is_note(file)).collect();
    ensure!(
        !notes.is_empty(),
        "{} is a folder with no notes and no Slack export in it\n\
         hint: notes end in .{}; name any other files themselves",
        folder.display(),
        EXTENSIONS.join(", .")
    );
    ensure!(
        notes.len() <= MAX_NOTES,
        "{} holds more than {MAX_NOTES} notes\nhint: name a folder inside it",
        folder.display()
    );
    let (all, shared) = (notes.len(), without_personal(notes));
    let personal = count(all - shared.len(), "personal memory file", "personal memory files");
    let remark = (shared.len() < all).then(|| format!("Left out {personal}."));
    let collected = read(project, &shared, Footprint::default())?;
    Ok(Collected { remarks: Vec::from_iter(remark), ..collected })
}

/// A name that one note gives away is masked in all of them.
pub(super) fn read(
    project: &Project,
    notes: &[PathBuf],
    footprint: Footprint,
) -> Result<Collected> {
    let (mut collected, mut cast) = (Collected::default(), Cast::default());
    for note in notes {
        let has_text = open_file(note).and_then(|note| learn_names(note, &mut cast));
        match has_text.with_context(|| format!("cannot read {}", note.display())) {
            Ok(true) => {
                let resolved = threads::resolve(project, Name::File(note.clone()), Access::User)?;
                collected.threads.extend(resolved.threads);
            }
            Ok(false) => {}
            Err(error) => collected.problems.push(error::describe(&error)),
        }
    }
    let provenance = Provenance::new(project, footprint, cast)?;
    for thread in &mut collected.threads {
        thread.source.provenance = Some(provenance.clone());
    }
    collected.threads.sort_by_key(|thread| Reverse(thread.modified));
    Ok(collected)
}

/// Has the people of the plain texts among `threads` replaced, as if one folder held them all.
/// Returns a warning for each text that is left as it is.
pub fn introduce_people(
    project: &Project,
    threads: &mut [Thread],
    purpose: Purpose,
) -> Result<Vec<String>> {
    let (mut cast, mut texts, mut warnings) = (Cast::default(), Vec::new(), Vec::new());
    for source in threads.iter_mut().map(|thread| &mut thread.source) {
        if source.agent.is_some() || source.provenance.is_some() || !source.is_text() {
            continue;
        }
        let start = source.peek(LONGEST_SHORT_TEXT + 1);
        if start.len() as u64 <= LONGEST_SHORT_TEXT {
            learn_names(&start[..], &mut cast)?;
        } else if purpose == Purpose::Distill {
            source.hold()?;
            let learned = source.open().and_then(|text| learn_names(text, &mut cast));
            learned.with_context(|| format!("cannot read {source}"))?;
        } else {
            warnings.push(format!(
                "{source} is over {} MiB, so its people are replaced only when it is distilled\n\
                 hint: `kontext distill --show-prompt` prints what a model would get",
                LONGEST_SHORT_TEXT >> 20
            ));
            continue;
        }
        texts.push(source);
    }
    if !texts.is_empty() {
        let provenance = Provenance::new(project, Footprint::default(), cast)?;
        for source in texts {
            source.provenance = Some(provenance.clone());
        }
    }
    Ok(warnings)
}

pub(super) fn is_note(file: &Path) -> bool {
    file.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// Whether the note has any text.
fn learn_names(note: impl Read, cast: &mut Cast) -> io::Result<bool> {
    let (mut input, mut window, mut has_text) = (BufReader::new(note), Vec::new(), false);
    loop {
        // A closing may end one window, and the name under it begin the next.
        let last_line = window.trim_ascii_end().rfind_byte(b'\n');
        window.drain(..last_line.unwrap_or(window.len()));
        let carried = window.len();
        input.by_ref().take(WINDOW_BYTES).read_to_end(&mut window)?;
        input.by_ref().take(WINDOW_BYTES).read_until(b'\n', &mut window)?;
        if window.len() == carried {
            return Ok(has_text);
        }
        has_text |= !window.trim_ascii().is_empty();
        cast.learn(&window.to_str_lossy());
    }
}
