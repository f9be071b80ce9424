//! Checks a place to write in that a model may have chosen. Even a new, empty file or folder can do
//! harm where a program looks for a lock, a setting or a switch.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Where `folder` really is, or would be if it were created.
pub(super) fn harmless_folder(folder: &Path) -> Result<PathBuf> {
    let (shown, folder) = (folder.display(), std::path::absolute(folder)?);
    let (existing, new) = folder
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, folder.strip_prefix(start).ok()?)))
        .with_context(|| format!("cannot open {shown}"))?;
    ensure!(existing.is_dir(), "{shown} is not a folder");
    let is_plain = |step| match step {
        Component::Normal(name) => Path::new(name).extension().is_none() && name != "disabled",
        _ => false,
    };
    ensure!(
        new.components().all(is_plain),
        "kontext will not create {shown}\nhint: name a folder that exists, or one that cannot be taken for a file"
    );
    let real: PathBuf = existing.components().chain(new.components()).collect();
    let is_gits = |dir: &Path| {
        dir.ends_with(".git") || dir.join("HEAD").is_file() && dir.join("objects").is_dir()
    };
    let is_ours = |git: &Path| real == git.join("kontext") || real == git.join("kontext/outbox");
    ensure!(
        real.ancestors().find(|dir| is_gits(dir)).is_none_or(is_ours),
        "kontext will not write in {shown}\nhint: name a folder outside git's own"
    );
    Ok(real)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_may_not_stand_where_a_program_looks_for_a_file() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        fs::create_dir_all(root.join(".git/refs")).unwrap();
        fs::write(root.join("notes"), "").unwrap();
        for harmless in ["", "new/outbox", ".kireo/outbox", ".git/kontext/outbox"] {
            assert_eq!(harmless_folder(&root.join(harmless)).unwrap(), root.join(harmless));
        }
        for harmful in [
            "notes",
            "notes/outbox",
            ".git/refs",
            ".git/kontext/trusted",
            "new/../.git",
            "sub/.git",
            ".ai/kontext.toml",
            ".kontext/disabled",
        ] {
            assert!(harmless_folder(&root.join(harmful)).is_err(), "{harmful}");
        }
    }
}
