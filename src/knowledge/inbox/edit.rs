//! A candidate in the user's editor.
//!
//! The editor gets a copy. One that cannot be read back is kept, and the next edit starts from it
//! unless the candidate has changed meanwhile.

use std::fs;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::Inbox;
use super::candidate::Candidate;
use super::capture;
use crate::config::Visibility;
use crate::digest::name_for;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::store::check;
use crate::knowledge::store::repo_files::RepoFiles;
use crate::knowledge::upkeep;
use crate::project::Project;
use crate::state::files;

/// Waits for the editor that git would use. Returns the candidate as it now is, and any warnings.
pub fn edit(project: &Project, typed: &str) -> Result<(Candidate, Vec<String>)> {
    let inbox = Inbox::open(project)?;
    let before = inbox.find(typed)?;
    let id = &before.entry.id;
    if let Some(file) = &before.promoted_to {
        bail!("{id} is already promoted\nhint: edit {file} instead");
    }
    let text = before.entry.to_markdown();
    let draft = project.state()?.folder("editing")?.join(format!("{id}.{}.md", name_for(&text)));
    files::create_new(&draft, &text)?;
    if let Err(failure) = upkeep::run_editor(project, &draft) {
        if fs::read(&draft).is_ok_and(|saved| saved == text.as_bytes()) {
            fs::remove_file(&draft)?;
        }
        return Err(failure.context(format!("{id} is unchanged")));
    }

    let kept =
        || format!("{id} is unchanged\nhint: your text is kept; edit it again to correct it");
    let written = Candidate::parse(id, fs::File::open(&draft)?).with_context(kept)?;
    let mut entry = Entry { id: id.clone(), ..written.entry };
    // Whoever adds a link says today that the candidate holds, however old its thread is.
    if entry.date == before.entry.date
        && entry.supersedes.iter().any(|old| !before.entry.supersedes.contains(old))
    {
        entry.set_said(Timestamp::now());
    }
    let visibility = if before.is_private() { Visibility::Private } else { written.visibility };
    let mut after = Candidate { entry, visibility, ..before.clone() };
    let mut warnings = Vec::new();
    if after != before {
        warnings.extend(capture::check_and_mask(project, &mut after).with_context(kept)?);
        for problem in check::within_entry(&after.entry, &RepoFiles::load(project.repo()?)?) {
            if problem.is_error() {
                return Err(anyhow::Error::msg(problem.message).context(kept()));
            }
            warnings.push(problem.message);
        }
        let edited = after;
        let saved = inbox.amend(id, |current| {
            (current.entry, current.visibility) = (edited.entry, edited.visibility);
            // A person has put work into it, so no model's finding may replace it now.
            current.is_guess = false;
        });
        after = saved.with_context(kept)?.with_context(|| {
            let draft = draft.display();
            format!(
                "{id} was promoted or dropped while you edited it\nhint: your text is in {draft}"
            )
        })?;
    }
    fs::remove_file(&draft)?;
    Ok((after, warnings))
}
