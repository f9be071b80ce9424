//! Finds the paths that a command names, also in the scripts that its outline leaves out.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memchr3};

/// No system takes a longer path.
const LONGEST_PATH: usize = 4096;
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Clone, Default)]
pub struct Mentions {
    /// The folders that the command changes to, in order.
    pub folders: Vec<String>,
    /// The words that may be paths, in any language. Each is on a line of its own.
    words: String,
    /// Likewise, the unquoted arguments that a shell would read as paths or globs.
    arguments: String,
}

impl Mentions {
    pub fn in_script(script: &str) -> Self {
        let folders = folders_changed_to(script).collect();
        Self { folders, ..Self::of_paths(words_with_a_slash(script)) }
    }

    pub fn of_paths<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut mentions = Self::default();
        paths.into_iter().for_each(|path| add(&mut mentions.words, path));
        mentions
    }

    pub(super) fn add_pipeline(&mut self, script: &str, words: &[Range<usize>]) {
        let words = words.iter().map(|word| &script[word.clone()]);
        if let Some(folder) = searched_folder(words.clone()) {
            add(&mut self.words, &unquoted(folder));
        }
        let mut previous = "";
        for word in words {
            let has_quotes = || memchr3(b'"', b'\'', b'\\', word.as_bytes()).is_some();
            let is_rooted = word.trim_start_matches(QUOTES).starts_with(['/', '~', '.', '$']);
            if previous == "-C" || (is_rooted && word.contains('/')) {
                // A colon joins two paths in a mount or a search path.
                if has_quotes() {
                    unquoted(word).split(':').for_each(|path| add(&mut self.words, path));
                } else {
                    word.split(':').for_each(|path| add(&mut self.arguments, path));
                }
            }
            previous = word;
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.split_terminator('\n')
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.arguments.split_terminator('\n')
    }

    pub fn bytes(&self) -> usize {
        let folders = self.folders.iter().map(|it| size_of::<String>() + it.len());
        self.words.len() + self.arguments.len() + folders.sum::<usize>()
    }
}

fn add(lines: &mut String, word: &str) {
    let word = word.strip_prefix("file://").unwrap_or(word);
    if word.len() <= LONGEST_PATH && !is_url(word) {
        lines.extend([word, "\n"]);
    }
}

/// The folder that a pipeline's first command lists or searches. Its name may have no slash.
fn searched_folder<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let program = words.next()?;
    let mut arguments = words.take_while(|word| *word != "2" && !word.starts_with(['|', '>']));
    match program {
        "find" => arguments.next(),
        "ls" | "tree" => arguments.last(),
        "grep" | "rg" | "ag" | "fd" => {
            let (before, last) = arguments.fold((None, None), |(_, last), word| (last, Some(word)));
            // Straight after the program or an option, it would be the pattern.
            last.filter(|_| before.is_some_and(|before: &str| !before.starts_with('-')))
        }
        _ => None,
    }
}

fn is_url(word: &str) -> bool {
    memchr_iter(b':', word.as_bytes()).any(|at| word[at..].starts_with("://"))
}

fn ends_word(byte: &u8) -> bool {
    match byte {
        b'"' | b'\'' | b'`' | b';'..=b'>' | b'&' | b'|' | b'(' | b')' => true,
        _ => *byte <= b' ',
    }
}

/// The word that `text` starts with, as a shell would pass it on.
fn unquoted(text: &str) -> String {
    let (mut word, mut quote) = (String::new(), None);
    let mut characters = text.chars().take(LONGEST_PATH);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (None, '\\') => word.extend(characters.next()),
            (None, ' ' | '\t' | ';' | '&' | '|' | ')') | (_, '\n') => break,
            _ if quote == Some(character) => quote = None,
            _ => word.push(character),
        }
    }
    word
}

fn words_with_a_slash(command: &str) -> impl Iterator<Item = &str> {
    let mut rest = command;
    std::iter::from_fn(move || {
        let slash = memchr(b'/', rest.as_bytes())?;
        let (before, after) = rest.as_bytes().split_at(slash);
        let start = before.iter().rposition(ends_word).map_or(0, |end| end + 1);
        let end = slash + after.iter().position(ends_word).unwrap_or(after.len());
        let word = &rest[start..end];
        let (opening, following) = (&rest[..start], &rest[end..]);
        // A string that holds nothing but a path can have spaces in it.
        let whole = (opening.ends_with(QUOTES) && following.starts_with(' '))
            .then(|| rest[start..].split(['"', '\'', '`', '\n']).next())
            .flatten()
            .filter(|string| string.starts_with(['/', '~', '.']));
        rest = following;
        Some([word].into_iter().chain(whole))
    })
    .flatten()
}

/// The targets of `cd`, `pushd` and `git -C`. Most agents do not record where these lead.
fn folders_changed_to(command: &str) -> impl Iterator<Item = String> {
    static VERBS: LazyLock<[Finder; 3]> =
        LazyLock::new(|| ["cd ", "pushd ", "git -C "].map(Finder::new));
    let starts = VERBS
        .iter()
        .flat_map(|verb| verb.find_iter(command.as_bytes()).map(|at| (at, verb.needle())));
    starts.filter_map(|(at, verb)| {
        let before = command[..at].trim_end_matches(' ');
        let is_command = before.is_empty() || before.ends_with(['&', ';', '(', '{', '\n']);
        let rest = command[at + verb.len()..].trim_start();
        (is_command && !rest.starts_with('-')).then(|| unquoted(rest))
    })
}
