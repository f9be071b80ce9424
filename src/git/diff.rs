//! Reads git's raw diff format: which files differ between two versions.

/// Makes any of git's diff commands print what `parse` reads, whatever the user has configured.
pub const RAW_DIFF: [&str; 4] = ["--raw", "-z", "--no-renames", "--no-abbrev"];
const NO_FILE: &str = "000000";
const SYMBOLIC_LINK: &str = "120000";

/// A file's object ids. A side that does not have the file has none.
pub struct FileDiff {
    pub file: String,
    pub old: Option<String>,
    pub new: Option<String>,
    /// Of the new side.
    pub is_link: bool,
}

impl FileDiff {
    /// `facts` is `:<old mode> <new mode> <old id> <new id> <status>`.
    pub fn parse(facts: &str, file: &str) -> Option<Self> {
        let facts: Vec<&str> = facts.trim_start().strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, old, new, _] = facts[..] else { return None };
        let side = |mode: &str, id: &str| (mode != NO_FILE).then(|| id.to_owned());
        let (old, new) = (side(old_mode, old), side(new_mode, new));
        Some(Self { file: file.to_owned(), old, new, is_link: new_mode == SYMBOLIC_LINK })
    }

    pub fn removed(file: &str, old: &str) -> Self {
        Self { file: file.to_owned(), old: Some(old.to_owned()), new: None, is_link: false }
    }
}
