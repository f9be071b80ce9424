//! Makes paths relative to the repository, the home folder `~`, and a session's temp folder `<tmp>`.

use std::ops::Range;

use anyhow::Result;

use super::replace::{Edit, Needles, around_needles, ends_name, is_in_name, run_start};
use crate::privacy::mask::may_touch;
use crate::privacy::places::Places;

/// Where Claude Code makes worktrees. They are usually gone by the time the thread is read.
const WORKTREES: &str = ".claude/worktrees/";
const UUID_BYTES: usize = 36;

#[derive(Clone, Copy)]
enum FolderKind {
    Root,
    Home,
    /// The home folder as Claude Code spells it in its own folders' names: `-Users-ada`.
    HomeSlug,
    ClaudeTemp,
    MacTemp,
}

pub struct Paths {
    needles: Needles,
    /// The kind of folder that each needle names.
    kinds: Vec<FolderKind>,
}

impl Paths {
    pub fn new(places: &Places) -> Result<Self> {
        let mut all = vec![
            ("/claude".to_owned(), FolderKind::ClaudeTemp),
            ("/var/folders/".to_owned(), FolderKind::MacTemp),
        ];
        for (folders, kind) in
            [(&places.roots, FolderKind::Root), (&places.homes, FolderKind::Home)]
        {
            for folder in folders {
                all.push((folder.clone(), kind));
                // macOS has two names for its temp folders, and Windows two separators.
                let other = folder.strip_prefix("/private").filter(|rest| rest.len() > 4);
                all.push((other.map_or_else(|| folder.replace('\\', "/"), str::to_owned), kind));
            }
        }
        let slug =
            |home: &String| format!("/{}", home.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
        all.extend(places.homes.iter().map(|home| (slug(home), FolderKind::HomeSlug)));
        let (needles, kinds): (Vec<_>, _) = all.into_iter().unzip();
        Ok(Self { needles: Needles::new(&needles)?, kinds })
    }

    pub fn shorten(&self, text: &str) -> Vec<Edit> {
        around_needles(text, text, &self.needles, |text, found, _| {
            let kind = self.kinds[found.pattern()];
            let (range, replacement) = self.rewrite(text, kind, found.range())?;
            Some((range, replacement.into()))
        })
    }

    fn rewrite(
        &self,
        text: &str,
        kind: FolderKind,
        at: Range<usize>,
    ) -> Option<(Range<usize>, &'static str)> {
        let (before, after) = (&text[..at.start], &text[at.end..]);
        let up_to = |rest: &str| text.len() - rest.len();
        let whole_path = || run_start(before, |c| is_in_name(c) || matches!(c, '/' | '.'));
        let is_inner = before.ends_with(is_in_name) && !before.ends_with("\\n");
        let is_ambiguous = is_inner && text[at.clone()].rfind(['/', '\\']) == Some(0);
        match kind {
            FolderKind::Root | FolderKind::Home if is_ambiguous => None,
            // The home folder spells the user's name, so it is hidden also where text touches it.
            FolderKind::Home => {
                let is_whole =
                    ends_name(after.trim_start_matches('_')) || after.starts_with(may_touch);
                is_whole.then_some((at, if is_inner { "/~" } else { "~" }))
            }
            FolderKind::Root if !ends_name(after) => None,
            FolderKind::Root => {
                let rest = after.strip_prefix(['/', '\\']).map(past_worktree);
                let rest = rest
                    .filter(|rest| rest.starts_with(|c| is_in_name(c) || ".*[({@$".contains(c)));
                Some(match (rest, is_inner) {
                    (Some(rest), false) => (at.start..up_to(rest), ""),
                    (Some(rest), true) => (at.start..up_to(rest), "/"),
                    (None, false) => (at, "."),
                    (None, true) => (at, "/."),
                })
            }
            FolderKind::HomeSlug => {
                (!after.starts_with(char::is_alphanumeric)).then_some((at, "/~"))
            }
            FolderKind::ClaudeTemp => {
                let slug = after.trim_start_matches(|c: char| c == '-' || c.is_ascii_digit());
                let rest = slug.strip_prefix("/-")?.trim_start_matches(is_in_name);
                Some((whole_path()..up_to(past_session(rest)), "<tmp>"))
            }
            FolderKind::MacTemp => {
                let rest = past_name(past_name(after)?)?.strip_prefix('T')?;
                ends_name(rest).then(|| (whole_path()..up_to(rest), "<tmp>"))
            }
        }
    }
}

/// Whether a path that has been shortened is one in the repository.
pub fn is_inside(path: &str) -> bool {
    !path.starts_with(['/', '\\', '~', '<'])
        && !path.starts_with("..")
        && path.get(1..2) != Some(":")
}

fn past_name(path: &str) -> Option<&str> {
    path.trim_start_matches(|c| is_in_name(c) || matches!(c, '.' | '+')).strip_prefix('/')
}

fn past_worktree(path: &str) -> &str {
    path.strip_prefix(WORKTREES).and_then(past_name).unwrap_or(path)
}

fn past_session(path: &str) -> &str {
    let is_uuid = |id: &str| id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    let split = path.strip_prefix('/').and_then(|rest| rest.split_at_checked(UUID_BYTES));
    split.filter(|(id, _)| is_uuid(id)).map_or(path, |(_, rest)| rest)
}
