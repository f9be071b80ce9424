//! Where the store's files are.
//!
//! The team's config and files arrive with a pull, so every folder is checked to lie inside the
//! repository, and no symbolic link is followed.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::config::TEAM_FILE;
use crate::digest::name_for;
use crate::git::Repo;
use crate::knowledge::format::entry::{Entry, MAX_ENTRY_BYTES};
use crate::knowledge::format::front_matter::FrontMatter;
use crate::knowledge::format::kind::{Kind, Status};
use crate::knowledge::format::parse;
use crate::knowledge::format::record_name::{file_stem, is_markdown, is_template};
use crate::project::Project;
use crate::state::{State, files};

pub const STORE_DIR: &str = ".ai";

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The top of this worktree, which the folders are relative to.
    pub root: PathBuf,
    /// Where new entries are written. A private store is in git's own folder, which all worktrees
    /// share, so from a linked one its path is absolute.
    pub dir: String,
    /// Where the team's entries are written. It differs from `dir` only in a private store.
    pub team_dir: String,
    /// The folder of decision records that takes new decisions.
    pub adr: Option<String>,
    /// Further folders of records, each with its own numbering.
    pub other_adr: Vec<String>,
    /// Files and folders that are not read.
    pub exclude: Vec<String>,
    /// The store is kept out of git: nothing is staged and no trailer is added.
    pub is_private: bool,
}

impl Layout {
    pub fn of(project: &Project) -> Result<Self> {
        let (repo, settings) = (project.repo()?, &project.config.store);
        let team_dir = folder("store.dir", settings.dir.as_deref().unwrap_or(STORE_DIR))?;
        let mut layout = Self {
            root: repo.root.clone(),
            dir: team_dir.clone(),
            team_dir,
            adr: settings.adr.as_deref().map(|adr| folder("store.adr", adr)).transpose()?,
            other_adr: folders("store.other_adr", settings.other_adr.as_deref())?,
            exclude: folders("store.exclude", settings.exclude.as_deref())?,
            is_private: false,
        };
        if settings.private == Some(true) {
            layout.make_private(&project.state()?);
        }
        Ok(layout)
    }

    pub(crate) fn make_private(&mut self, state: &State) {
        let dir = state.path("store");
        self.dir =
            dir.strip_prefix(&self.root).unwrap_or(&dir).to_string_lossy().replace('\\', "/");
        self.is_private = true;
    }

    /// Whether `file` is in the private store, and so unknown to git.
    pub fn is_private_file(&self, file: &str) -> bool {
        self.is_private && inside(&self.dir, file).is_some()
    }

    /// Whether `kontext init` has been run, by this user or by the team.
    pub fn is_set_up(&self) -> bool {
        self.is_private || self.root.join(TEAM_FILE).exists()
    }

    /// A store that a sparse checkout leaves out must not pass for an empty one.
    pub fn ensure_checked_out(&self, repo: &Repo) -> Result<()> {
        let is_skipped =
            || repo.run(["ls-files", "-t", "--", TEAM_FILE]).is_ok_and(|it| it.starts_with('S'));
        ensure!(
            self.is_set_up() || !is_skipped(),
            "the team has a store, but this sparse checkout leaves it out\n\
             hint: run `git sparse-checkout add {STORE_DIR}`"
        );
        Ok(())
    }

    pub fn ensure_set_up(&self, repo: &Repo) -> Result<()> {
        self.ensure_checked_out(repo)?;
        ensure!(
            self.is_set_up(),
            "this repository has no store to promote into\nhint: run `kontext init`, or `kontext init --private` to keep the store out of git"
        );
        Ok(())
    }

    /// The folders of the working tree that are read, none inside another.
    pub fn folders(&self) -> Vec<&str> {
        let mut folders: Vec<&str> =
            [STORE_DIR, &self.team_dir].into_iter().chain(self.adr_folders()).collect();
        folders.sort_unstable();
        folders.dedup();
        let all = folders.clone();
        folders.retain(|folder| !all.iter().any(|outer| inside(outer, folder).is_some()));
        folders
    }

    /// Whether `file`, relative to the repository, is an entry.
    pub fn holds(&self, file: &str) -> bool {
        let folders = [STORE_DIR, &self.team_dir, &self.dir].into_iter().chain(self.adr_folders());
        let mut below = folders.filter_map(|folder| inside(folder, file));
        below.any(|below| !below.split('/').any(is_skipped) && is_entry_name(below))
            && !self.leaves_out(file)
    }

    /// Whether a Markdown file in one of the folders is no entry after all.
    fn leaves_out(&self, file: &str) -> bool {
        let mut below_records = self.adr_folders().filter_map(|folder| inside(folder, file));
        below_records.any(|below| !is_record_name(below))
            || self.exclude.iter().any(|path| path == file || inside(path, file).is_some())
    }

    /// The result differs between two layouts under which the same file could be read differently.
    pub(super) fn fingerprint(&self) -> String {
        name_for(format!("{self:?}"))
    }

    pub fn adr_folders(&self) -> impl Iterator<Item = &str> {
        self.adr.iter().chain(&self.other_adr).map(String::as_str)
    }

    pub fn is_adr(&self, file: &str) -> bool {
        self.adr_folders().any(|folder| inside(folder, file).is_some())
    }

    /// Reads the entry that `file` holds, from the file itself or from a git blob.
    pub fn parse(&self, file: &str, bytes: impl Read) -> Result<Entry> {
        let text = parse::text_of(bytes)?;
        if let Some(line) = conflict_marker(&text) {
            bail!("line {line}: a merge conflict is not resolved");
        }
        let mut entry = if let Some(below) = self.adr_folders().find_map(|it| inside(it, file)) {
            let mut record = parse::record(FrontMatter::parse_leniently(&text)?, file)?;
            // Some teams retire a record by moving it to a folder such as `superseded/`.
            let filed_as = below
                .split('/')
                .rev()
                .skip(1)
                .filter(|name| name.chars().all(char::is_alphabetic))
                .filter_map(Status::named);
            if let Some(status) = filed_as.filter(|it| !it.is_active()).find(|_| record.is_active())
            {
                record.status = status;
            }
            record
        } else {
            let front = FrontMatter::parse(&text)?;
            let by_folder = file.rsplit('/').skip(1).find_map(Kind::named);
            parse::entry(front, file, by_folder.unwrap_or(Kind::Architecture))?
        };
        entry.file = file.to_owned();
        if let Some(folder) = self.other_adr.iter().find(|folder| inside(folder, file).is_some()) {
            place_in_package(&mut entry, folder);
        }
        Ok(entry)
    }

    /// Lets a record govern the files that its text names, as far as they exist now.
    pub(crate) fn resolve_mentions(&self, entry: &mut Entry) {
        for path in std::mem::take(&mut entry.mentions) {
            let is_about_records = self.is_adr(&path) || self.adr_folders().any(|it| it == path);
            if !is_about_records && self.root.join(&path).exists() {
                entry.paths.push(path);
            }
        }
    }

    /// Where `file` is on disk, provided that no link leads there.
    pub fn locate(&self, file: &str) -> Result<PathBuf> {
        match inside(&self.dir, file) {
            Some(below) if self.is_private => locate(&self.root.join(&self.dir), below),
            _ => locate(&self.root, file),
        }
    }
}

pub(crate) fn locate(root: &Path, file: &str) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for part in Path::new(file).components() {
        ensure!(matches!(part, Component::Normal(_)), "{file} is outside the repository");
        path.push(part);
        ensure!(!path.is_symlink(), "{} {LINK}", path.strip_prefix(root)?.display());
    }
    Ok(path)
}

/// The text of a file that may well be missing or unreadable. One in an old code page keeps
/// all but its accents, so the text is not for writing back.
pub(crate) fn read(root: &Path, file: &str) -> Option<String> {
    let bytes = files::bytes_up_to(&locate(root, file).ok()?, MAX_ENTRY_BYTES as u64)?;
    parse::text_of(files::source_text(&bytes)?.as_bytes()).ok()
}

/// The number of the line that opens a conflict. In a code block, an entry may show one on purpose.
fn conflict_marker(text: &str) -> Option<usize> {
    let (mut is_code, mut opened) = (false, None);
    for (at, line) in text.lines().enumerate() {
        if line.trim_start().starts_with("```") {
            is_code = !is_code;
        } else if line.starts_with("<<<<<<< ") && !is_code {
            opened = Some(at + 1);
        } else if line.starts_with(">>>>>>> ") && opened.is_some() {
            return opened;
        }
    }
    None
}

/// Packages repeat each other's file names, and name their files from the package's own top.
fn place_in_package(record: &mut Entry, folder: &str) {
    record.id = format!("{folder}/{}", record.id);
    let tops = folder.match_indices('/').map(|(slash, _)| &folder[..slash]);
    let from_tops =
        tops.flat_map(|top| record.mentions.iter().map(move |it| format!("{top}/{it}")));
    record.mentions.extend(from_tops.collect::<Vec<_>>());
}

pub(crate) const LINK: &str = "is a symbolic link, which kontext does not follow";

/// Hidden files and folders, such as an editor's swap file.
pub(crate) fn is_skipped(name: &str) -> bool {
    name.starts_with('.')
}

/// Markdown, but not a folder's own description or template.
pub fn is_entry_name(file: &str) -> bool {
    is_markdown(file) && !is_named(file, &["readme", "index"]) && !is_template(file)
}

/// As `is_entry_name`, for a path in a folder of decision records, which has more pages of its own.
pub(crate) fn is_record_name(file: &str) -> bool {
    const OWN_PAGES: [&str; 8] =
        ["_index", "toc", "summary", "process", "contributing", "changelog", "agents", "claude"];
    let is_among_templates = file.split('/').any(|part| matches!(part, "template" | "templates"));
    is_entry_name(file) && !is_named(file, &OWN_PAGES) && !is_among_templates
}

fn is_named(file: &str, names: &[&str]) -> bool {
    let stem = file_stem(file);
    // Zeros in front keep such a page at the top of the folder.
    let stem = stem.trim_start_matches(['0', '-']);
    names.iter().any(|name| name.eq_ignore_ascii_case(stem))
}

fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

fn folders(setting: &str, paths: Option<&[String]>) -> Result<Vec<String>> {
    paths.unwrap_or_default().iter().map(|path| folder(setting, path)).collect()
}

pub(crate) fn folder(setting: &str, path: &str) -> Result<String> {
    let tidy = crate::knowledge::format::paths::tidy(path).trim_end_matches('/').to_owned();
    let escapes =
        |part: &str| matches!(part, "" | ".." | "**") || part.eq_ignore_ascii_case(".git");
    ensure!(
        !path.starts_with(['/', '\\', '~'])
            && !path.contains(char::is_control)
            && !tidy.split('/').any(escapes),
        "{setting} must name a folder inside the repository\nhint: give a relative path such as docs/adr"
    );
    Ok(tidy)
}
