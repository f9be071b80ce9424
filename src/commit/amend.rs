//! Tells whether the commit in progress replaces HEAD.
//!
//! Git gives a hook the same arguments and variables for `commit --amend -m` as for `commit -m`, so
//! the answer is read from git's own command line.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::git::Repo;

/// A hook manager puts a few shells between git and kontext.
const MOST_ANCESTORS: usize = 12;

struct Process {
    parent: u32,
    words: Vec<String>,
}

/// `None` where the processes cannot be seen.
pub fn is_amending(repo: &Repo) -> Option<bool> {
    let ancestors = std::iter::successors(process(std::process::id()), |it| process(it.parent));
    let is_git =
        |it: &Process| it.words.first().is_some_and(|name| Path::new(name).ends_with("git"));
    let git = ancestors.take(MOST_ANCESTORS).find(is_git)?;
    if git.words.iter().any(|word| word == "commit") {
        return Some(asks_to_amend(&git.words));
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

fn process(id: u32) -> Option<Process> {
    if Path::new("/proc/self").exists() {
        let read = |name| fs::read(format!("/proc/{id}/{name}")).ok();
        let (status, words) = (read("status")?, read("cmdline")?);
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        let words = String::from_utf8_lossy(&words).split('\0').map(str::to_owned).collect();
        return Some(Process { parent: parent.trim().parse().ok()?, words });
    }
    let ps = ["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()];
    let printed = Command::new("ps").args(ps).output().ok()?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    let mut words = printed.split_whitespace().map(str::to_owned);
    Some(Process { parent: words.next()?.parse().ok()?, words: words.collect() })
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
