//! Tells whether the commit in progress replaces HEAD.
//!
//! Git gives a hook the same arguments and variables for `commit --amend -m` as for `commit -m`, so
//! the answer is read from git's own command line.

use std::path::Path;

use crate::git::Repo;
use crate::platform;

/// A hook manager puts a few shells between git and kontext.
const MOST_ANCESTORS: usize = 12;

/// `None` where the processes cannot be seen.
pub fn is_amending(repo: &Repo) -> Option<bool> {
    let is_git =
        |words: &Vec<String>| words.first().is_some_and(|name| Path::new(name).ends_with("git"));
    let git = platform::ancestry().take(MOST_ANCESTORS).find(is_git)?;
    if git.iter().any(|word| word == "commit") {
        return Some(asks_to_amend(&git));
    }
    // A rebase folds a fixup into HEAD by itself.
    Some(repo.git_dir.join("rebase-merge/current-fixups").exists())
}

fn asks_to_amend(words: &[String]) -> bool {
    let is_message = |before: &str| {
        before == "--message"
            || (before.starts_with('-')
                && !before.starts_with("--")
                && before.find('m') == Some(before.len() - 1))
    };
    let options = words.windows(2).filter(|pair| !is_message(&pair[0])).map(|pair| &*pair[1]);
    options.take_while(|word| *word != "--").fold(false, |is_amending, word| match word {
        "--am" | "--ame" | "--amen" | "--amend" => true,
        "--no-amend" => false,
        _ => is_amending,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_option_counts() {
        for (line, is_amending) in [
            ("git commit --amend -m Fix", true),
            ("git commit -am Fix --amen", true),
            ("git commit -mform --amend", true),
            ("git commit -m 'Explain --amend'", false),
            ("git commit -am --amend", false),
            ("git commit -m Fix -- --amend", false),
            ("git commit --amend --no-amend", false),
        ] {
            assert_eq!(super::asks_to_amend(&shlex::split(line).unwrap()), is_amending, "{line}");
        }
    }
}
