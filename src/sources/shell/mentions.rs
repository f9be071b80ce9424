//! Finds the paths that a command names, also in the scripts that its outline leaves out.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter};

/// No system takes a longer path.
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Default)]
pub struct Mentions {
    /// The folders that the command changes to.
    pub folders: Vec<String>,
    /// The words that may be paths, each followed by a space.
    words: String,
}

impl Mentions {
    pub fn in_script(script: &str) -> Self {
        let mut words = String::new();
        for word in words_with_a_slash(script) {
            let word = word.strip_prefix("file://").unwrap_or(word);
            if word.len() <= LONGEST_PATH && !is_url(word) {
                words.extend([word, " "]);
            }
        }
        Self { folders: folders_changed_to(script).map(str::to_owned).collect(), words }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.split_terminator(' ')
    }

    pub fn bytes(&self) -> usize {
        let folders = self.folders.iter().map(|it| size_of::<String>() + it.len());
        self.words.len() + folders.sum::<usize>()
    }
}

fn is_url(word: &str) -> bool {
    memchr_iter(b':', word.as_bytes()).any(|at| word[at..].starts_with("://"))
}

fn words_with_a_slash(command: &str) -> impl Iterator<Item = &str> {
    let ends_word = |byte: &u8| match byte {
        b'"' | b'\'' | b'`' | b';'..=b'>' | b'&' | b'|' | b'(' | b')' => true,
        _ => *byte <= b' ',
    };
    let mut rest = command;
    std::iter::from_fn(move || {
        let slash = memchr(b'/', rest.as_bytes())?;
        let (before, after) = rest.as_bytes().split_at(slash);
        let start = before.iter().rposition(ends_word).map_or(0, |end| end + 1);
        let end = slash + after.iter().position(ends_word).unwrap_or(after.len());
        let word = &rest[start..end];
        rest = &rest[end..];
        Some(word)
    })
}

/// The targets of `cd`, `pushd` and `git -C`. Most agents do not record where these lead.
fn folders_changed_to(command: &str) -> impl Iterator<Item = &str> {
    static VERBS: LazyLock<[Finder; 3]> =
        LazyLock::new(|| ["cd ", "pushd ", "git -C "].map(Finder::new));
    let starts = VERBS
        .iter()
        .flat_map(|verb| verb.find_iter(command.as_bytes()).map(|at| (at, verb.needle())));
    starts.filter_map(|(at, verb)| {
        let is_command =
            at == 0 || command[..at].trim_end_matches(' ').ends_with(['&', ';', '(', '\n']);
        let rest = command[at + verb.len()..].trim_start();
        let target = match rest.strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split(['"', '\'']).next(),
            None => rest.split([' ', ';', '&', ')', '\n']).next(),
        };
        target.filter(|target| is_command && !target.starts_with('-'))
    })
}
