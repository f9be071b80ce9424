//! Finds the place on this machine that a path in a thread stands for.

use std::path::{Path, PathBuf};

use globset::Glob;

const FOLDERS_PER_GLOB: usize = 1024;

/// Resolves a path as a shell in `dir` would have.
pub fn resolve(dir: &str, path: &str) -> PathBuf {
    if let Some(path) = path_in_wsl(path) {
        return path.into();
    }
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    match matches!(first, "~" | "$HOME" | "${HOME}").then(std::env::home_dir).flatten() {
        Some(home) => home.join(rest),
        None => Path::new(dir).join(path),
    }
}

/// The folders in `folder` that the next part of `path` stands for, if that part is a glob.
pub fn expand(folder: &Path, path: &Path) -> Option<Vec<PathBuf>> {
    let is_glob = |text: &str| text.contains(['*', '?', '{', '[']);
    let below = path.strip_prefix(folder).ok()?.to_str()?;
    let (part, rest) = below.split_once('/').unwrap_or((below, ""));
    // `du ~/*` says no more than `du ~`.
    if !is_glob(part) || below == "*" {
        return None;
    }
    let glob = Glob::new(part).ok()?.compile_matcher();
    let matched = folder.read_dir().ok()?.flatten().filter(|it| glob.is_match(it.file_name()));
    let holds_rest = |it: &PathBuf| it.is_dir() && (is_glob(rest) || it.join(rest).exists());
    Some(matched.map(|it| it.path()).filter(holds_rest).take(FOLDERS_PER_GLOB).collect())
}

/// Turns `\\wsl.localhost\Ubuntu\home\ada`, as Windows spells it, into `/home/ada`.
pub fn path_in_wsl(path: &str) -> Option<String> {
    let (host, rest) = path.strip_prefix(r"\\")?.split_once('\\')?;
    let (_distribution, rest) = rest.split_once('\\')?;
    let is_wsl = ["wsl.localhost", "wsl$"].iter().any(|name| host.eq_ignore_ascii_case(name));
    is_wsl.then(|| format!("/{}", rest.replace('\\', "/")))
}
