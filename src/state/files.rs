//! Reads text as editors save it, and writes files that are never seen half-written.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::platform;

/// Entries, configs and settings are a few kilobytes; this is far above any real one.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;
/// How the name of a file starts while it is being written.
pub const DRAFT_PREFIX: &str = ".kontext-draft-";

/// `bytes` as UTF-8, by their byte-order mark. Without one they pass unchanged.
pub fn decoded<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn text_from(bytes: impl Read) -> Result<String> {
    let mut text = Vec::new();
    decoded(bytes).take(MAX_TEXT_BYTES + 1).read_to_end(&mut text)?;
    ensure!(text.len() as u64 <= MAX_TEXT_BYTES, "it is larger than {} MiB", MAX_TEXT_BYTES >> 20);
    String::from_utf8(text).context("it is not UTF-8 or UTF-16 text\nhint: save it as UTF-8")
}

pub fn with_plain_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// A source file's text in whatever encoding, or `None` if `bytes` are not text.
pub fn source_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        text_from(bytes).ok()?.into()
    } else {
        String::from_utf8_lossy(bytes)
    };
    (!text.contains('\0')).then_some(text)
}

/// `None` unless `path` is a readable file of at most `max_bytes`.
pub fn bytes_up_to(path: &Path, max_bytes: u64) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= max_bytes)?;
    fs::read(path).ok()
}

pub fn read_text(path: &Path) -> Result<String> {
    let text = File::open(path).map_err(Into::into).and_then(text_from);
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// `None` when there is no such file.
pub fn read_text_if_present(path: &Path) -> Result<Option<String>> {
    let is_absent = |error: &io::Error| error.kind() == io::ErrorKind::NotFound;
    match read_text(path) {
        Err(error) if error.downcast_ref().is_some_and(is_absent) => Ok(None),
        text => text.map(Some),
    }
}

/// `None` for a file that is missing or damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Writes `path` whole or not at all. A file that is there keeps its permissions.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_with(path, synced_draft_beside(path, contents.as_ref()))
}

/// As `replace`, for a file that can be generated again and so need not survive a power cut.
pub fn replace_generated(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_with(path, draft_beside(path, contents.as_ref()))
}

fn replace_with(path: &Path, draft: io::Result<NamedTempFile>) -> Result<()> {
    let write = || {
        let draft = draft?;
        if let Ok(existing) = fs::metadata(path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.persist(path)?;
        io::Result::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes `path` whole, unless it exists. Of several racing writers exactly one gets `true`.
pub fn create_new(path: &Path, contents: impl AsRef<[u8]>) -> Result<bool> {
    let write = || match synced_draft_beside(path, contents.as_ref())?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(failed.error),
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// As `replace_generated`, for a cache: it is private to the user.
pub fn replace_disposable(path: &Path, parts: &[&[u8]]) -> Result<()> {
    let write = || {
        let mut draft = NamedTempFile::new_in(folder_of(path))?;
        parts.iter().try_for_each(|part| draft.write_all(part))?;
        draft.persist(path)?;
        io::Result::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Whether there was such a file.
pub fn remove_if_present(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => {
            removed.map(|()| true).with_context(|| format!("cannot remove {}", path.display()))
        }
    }
}

/// Removes what a killed writer left in the folder of `path`. No other may be writing there.
pub fn remove_drafts_beside(path: &Path) {
    for child in fs::read_dir(folder_of(path)).into_iter().flatten().flatten() {
        if child.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
            let _ = fs::remove_file(child.path());
        }
    }
}

/// `path` with its symlinks resolved, as far as it still exists.
pub fn real_path(path: &Path) -> PathBuf {
    real_path_by(path, |folder| folder.canonicalize().ok())
}

/// Like [`real_path`], for a caller that remembers what each folder resolves to.
pub fn real_path_by(path: &Path, mut resolve: impl FnMut(&Path) -> Option<PathBuf>) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let (real, rest) = (resolve(existing)?, path.strip_prefix(existing).ok()?);
        Some(real.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn draft_beside(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let dir = folder_of(path);
    fs::create_dir_all(dir)?;
    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .permissions(platform::ordinary_permissions())
        .tempfile_in(dir)?;
    draft.write_all(contents)?;
    Ok(draft)
}

fn synced_draft_beside(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let draft = draft_beside(path, contents)?;
    draft.as_file().sync_data()?;
    Ok(draft)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_and_utf16_read_as_plain_text() {
        let utf16: Vec<u8> = "\u{feff}café".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in ["café".as_bytes(), "\u{feff}café".as_bytes(), &utf16] {
            assert_eq!(text_from(saved).unwrap(), "café");
        }
    }

    #[test]
    fn create_new_leaves_an_existing_file_alone() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("new/entry.md");
        assert_eq!(read_text_if_present(&path).unwrap(), None);
        assert!(create_new(&path, "first").unwrap());
        assert!(!create_new(&path, "second").unwrap());
        assert_eq!(read_text(&path).unwrap(), "first");
    }
}
