//! Writes the entries in force as other tools' own rule files, for agents that do not run kontext.

mod block;
mod globs;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::block::List;
pub use self::block::without_export;
pub use self::target::Target;
use super::{Entry, Layout, Problem, Store, blobs};
use crate::git::{FileDiff, Repo};
use crate::project::Project;
use crate::state::files;

/// One tool's export in this worktree.
pub struct Export<'a> {
    project: &'a Project,
    repo: &'a Repo,
    target: Target,
}

/// What should be in one file.
struct Document {
    front_matter: String,
    list: List,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub written: Vec<String>,
    pub removed: Vec<String>,
    pub exported: usize,
    /// How many entries a size limit had no room for.
    pub left_out: usize,
}

/// Brings the team's exports up to date and stages them, so that they go into the same commit as
/// the entries. They hold the staged entries only, or that commit would publish a draft.
///
/// The entries are written by then, so a failure is returned as a warning.
pub fn refresh(project: &Project) -> Vec<String> {
    let mut warnings = Vec::new();
    for export in Export::present(project).unwrap_or_default() {
        if let Err(error) = export.follow_index() {
            let (name, error) = (export.target.name(), crate::error::describe(&error));
            warnings.push(format!("the export for {name} is behind: {error}"));
        }
    }
    warnings
}

/// An error for each file of the team's exports that no longer matches the entries.
pub fn problems(project: &Project) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for export in Export::present(project)? {
        let message =
            format!("it is behind the entries; run kontext export {}", export.target.name());
        problems.extend(export.behind()?.iter().map(|file| Problem::error(file, &message)));
    }
    Ok(problems)
}

/// A warning for each file of an export that the next commit changes, but not to match its entries.
pub fn staged_problems(project: &Project) -> Vec<Problem> {
    let mut problems = Vec::new();
    for export in Export::present(project).unwrap_or_default() {
        let name = export.target.name();
        let message = format!(
            "it does not match the staged entries; run `kontext export {name}` and stage that"
        );
        let behind = export.behind_in_index().unwrap_or_default();
        problems.extend(behind.iter().map(|file| Problem::warning(file, &message)));
    }
    problems
}

/// Whether the export for `target`, as it is on disk, has the entry with this title and these paths.
pub fn holds(root: &Path, target: Target, title: &str, paths: &[String]) -> bool {
    let file = root.join(target.file(&target.scope(paths)));
    file.is_file() && files::read_text(&file).is_ok_and(|text| block::lists(&text, title))
}

impl<'a> Export<'a> {
    pub fn new(project: &'a Project, target: Target) -> Result<Self> {
        Ok(Self { project, repo: project.repo()?, target })
    }

    /// The exports that the team has. A private store takes no part in them.
    pub fn present(project: &'a Project) -> Result<Vec<Self>> {
        let mut present = Vec::new();
        for target in Target::ALL {
            let export = Self::new(project, target)?;
            if !export.own_files().is_empty() && !Layout::of(project)?.is_private {
                present.push(export);
            }
        }
        Ok(present)
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn behind(&self) -> Result<Vec<String>> {
        let (documents, _) = self.documents(Store::open(self.project)?.entries())?;
        let mut behind: Vec<String> =
            self.own_files().into_iter().filter(|file| !documents.contains_key(file)).collect();
        for (file, document) in documents {
            if !self.is_current(&self.read(&file)?, &document) {
                behind.push(file);
            }
        }
        Ok(behind)
    }

    /// The entries are read only when the export has a staged change.
    fn behind_in_index(&self) -> Result<Vec<String>> {
        let general = self.general_in_index()?;
        let folder = self.target.folder().map(|(folder, _)| folder);
        let written = ["diff", "--cached", "--diff-filter=AM"];
        let written = self.repo.raw_diff(&written, &[folder.unwrap_or(&general)])?;
        if written.is_empty() {
            return Ok(Vec::new());
        }
        let entries = blobs::all_staged(self.repo, &Layout::of(self.project)?)?;
        let (documents, _) = self.documents(&entries)?;
        let objects: Vec<_> = written.iter().filter_map(|it| it.new.clone()).collect();
        let texts = self.repo.stream_blobs(&objects, files::MAX_TEXT_BYTES)?;
        let mut behind = Vec::new();
        for (FileDiff { file, .. }, text) in written.into_iter().zip(texts) {
            let text = String::from_utf8(text?.unwrap_or_default())?;
            let name = if file == general { &self.target.file(&[]) } else { &file };
            if block::is_in(&text)
                && !documents.get(name).is_some_and(|it| self.is_current(&text, it))
            {
                behind.push(file);
            }
        }
        Ok(behind)
    }

    /// The caller holds the writers' lock.
    pub fn update(&self) -> Result<Outcome> {
        self.write(Store::open(self.project)?.entries(), true)
    }

    fn follow_index(&self) -> Result<()> {
        self.write(&blobs::all_staged(self.repo, &Layout::of(self.project)?)?, false)?;
        self.stage()
    }

    /// A file that is current is masked anew only when `is_forced`, or teammates with different
    /// patterns would rewrite it in turn.
    fn write(&self, entries: &[Entry], is_forced: bool) -> Result<Outcome> {
        let (documents, entries) = self.documents(entries)?;
        let outbound = self.project.to_own_agent()?;
        let left_out = documents.values().map(|document| document.list.left_out).sum();
        let mut outcome = Outcome { exported: entries - left_out, left_out, ..Outcome::default() };
        let mut texts = Vec::new();
        for (file, document) in &documents {
            let old = self.read(file)?;
            if is_forced || !self.is_current(&old, document) {
                let masked = document.list.masked(&outbound);
                let block = block::wrap(&masked, &document.list.source(), &document.front_matter);
                let new = self.with_block(&old, &document.front_matter, &block);
                let new = new.with_context(|| format!("cannot export to {file}"))?;
                if new != old {
                    texts.push((file, new));
                }
            }
        }
        files::remove_drafts_beside(&self.locate(&self.target.file(&[]))?);
        for (file, text) in texts {
            match self.target {
                // The team's own text in this file could not be generated again.
                Target::AgentsMd => files::replace(&self.locate(file)?, text)?,
                _ => files::replace_generated(&self.locate(file)?, text)?,
            }
            outcome.written.push(file.clone());
        }
        for file in self.own_files().into_iter().filter(|file| !documents.contains_key(file)) {
            self.delete(&file)?;
            outcome.removed.push(file);
        }
        Ok(outcome)
    }

    /// Returns the files that held the export.
    pub fn remove(&self) -> Result<Vec<String>> {
        let own = self.own_files();
        for file in &own {
            let text = self.read(file)?;
            let rest = self.with_block(&text, "", "");
            let rest = rest.with_context(|| format!("cannot change {file}"))?;
            if rest.is_empty() && !self.repo.root.join(file).is_symlink() {
                self.delete(file)?;
            } else {
                files::replace(&self.locate(file)?, rest)?;
            }
        }
        Ok(own.into_iter().collect())
    }

    /// Each file's contents, and the number of entries in force.
    fn documents(&self, entries: &[Entry]) -> Result<(BTreeMap<String, Document>, usize)> {
        let (layout, target) = (Layout::of(self.project)?, self.target);
        ensure!(
            !layout.is_private,
            "a private store exports nothing, since the files would be committed\n\
             hint: give your own agent the entries with `kontext connect`"
        );
        layout.ensure_set_up(self.repo)?;
        // The general file is written even when empty, as it shows that the team has this export.
        let mut scopes: BTreeMap<Vec<String>, Vec<&Entry>> = [(Vec::new(), Vec::new())].into();
        for entry in entries.iter().filter(|entry| entry.is_active()) {
            scopes.entry(target.scope(&entry.paths)).or_default().push(entry);
        }
        let mut documents = BTreeMap::new();
        for (scope, entries) in &scopes {
            let (file, front_matter) =
                (target.file(scope), target.front_matter(scope, &layout.root));
            let taken = match target {
                Target::AgentsMd => {
                    let theirs = self.with_block(&self.read(&file)?, "", "").unwrap_or_default();
                    theirs.replace("\r\n", "\n").len()
                }
                _ => front_matter.len(),
            };
            let list =
                List::fitting(entries.clone(), target.room(taken), target == Target::AgentsMd);
            documents.insert(file, Document { front_matter, list });
        }
        Ok((documents, scopes.values().map(Vec::len).sum()))
    }

    /// The globs in the front matter depend on which folders a clone has, so they are not compared.
    fn is_current(&self, text: &str, document: &Document) -> bool {
        let Ok(Some(found)) = block::find(text) else { return false };
        let front_matter = match self.target {
            Target::AgentsMd => String::new(),
            _ => text[..found.start].replace("\r\n", "\n"),
        };
        block::is_current(&text[found], &document.list.source(), &front_matter)
    }

    /// The text of a file that now holds `old`, with `block` in it. An empty block removes it.
    fn with_block(&self, old: &str, front_matter: &str, block: &str) -> Result<String> {
        if self.target == Target::AgentsMd {
            return block::placed(old, block);
        }
        ensure!(
            old.is_empty() || block::is_in(old),
            "kontext did not write that file\nhint: move it out of kontext's folder"
        );
        Ok([front_matter, block].concat().replace('\n', block::line_end_of(old)))
    }

    /// The files that hold a block of this export, or what is left of one.
    fn own_files(&self) -> BTreeSet<String> {
        let mut candidates = BTreeSet::from([self.target.file(&[])]);
        if let Some((folder, _)) = self.target.folder() {
            let listing = fs::read_dir(self.repo.root.join(folder)).into_iter().flatten().flatten();
            candidates
                .extend(listing.map(|file| format!("{folder}/{}", file.file_name().display())));
        }
        candidates.retain(|file| self.read(file).is_ok_and(|text| block::is_in(&text)));
        candidates
    }

    /// Stages the whole export, with what a run that was cut short has written. A team that does not
    /// track its export has nothing to stage.
    fn stage(&self) -> Result<()> {
        let general = self.general_in_index()?;
        let staged = self.repo.feed(["cat-file", "blob", &format!(":{general}")], b"");
        let staged = String::from_utf8(staged.unwrap_or_default())?;
        if block::find(&staged)?.is_none() {
            return Ok(());
        }
        if let Some((folder, _)) = self.target.folder() {
            let mut files = self.repo.run(["ls-files", "--deleted", "-z", "--", folder])?;
            files.extend(self.own_files().into_iter().map(|file| file + "\0"));
            let add = ["update-index", "--add", "--remove", "-z", "--stdin"];
            return self.repo.feed(add, files.as_bytes()).map(drop);
        }
        // The rest of the file may have edits that the user has not staged.
        let text = self.read(&general)?.replace("\r\n", "\n");
        let ours = block::find(&text)?.map_or("", |found| &text[found]);
        self.repo.edit_staged(&general, |_| Ok(self.with_block(&staged, "", ours)?.into_bytes()))
    }

    /// Git's name for the general file, or for the one that it links to.
    fn general_in_index(&self) -> Result<String> {
        let general = self.locate(&self.target.file(&[]))?;
        Ok(general.strip_prefix(&self.repo.root)?.to_string_lossy().into_owned())
    }

    /// Links are followed, as `AGENTS.md` often is one, but never out of the work tree.
    fn locate(&self, file: &str) -> Result<PathBuf> {
        let path = files::real_path(&self.repo.root.join(file));
        let inside = path.strip_prefix(&self.repo.root).ok();
        ensure!(
            inside.is_some_and(|inside| !inside.starts_with(".git")) && !path.is_symlink(),
            "{file} leads out of the work tree\nhint: replace the link with a file or folder"
        );
        Ok(path)
    }

    /// The text with its byte-order mark, so that writing it back changes nothing else.
    fn read(&self, file: &str) -> Result<String> {
        let path = self.locate(file)?;
        if !path.exists() {
            return Ok(String::new());
        }
        let bytes = fs::read(&path).with_context(|| format!("cannot read {file}"))?;
        String::from_utf8(bytes)
            .ok()
            .with_context(|| format!("{file} is not UTF-8\nhint: save it as UTF-8"))
    }

    /// Folders that the file leaves empty go with it.
    fn delete(&self, file: &str) -> Result<()> {
        let path = self.repo.root.join(file);
        files::remove_if_present(&path)?;
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.repo.root) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}
