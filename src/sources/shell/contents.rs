//! Finds the words of a pipeline that are file contents.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;

use super::program::Program;
use super::{GAP, Mentions, outline};

/// A stretch of the script, and what stands in for it.
type Change = (Range<usize>, Cow<'static, str>);

const SCRIPT_FLAGS: [&str; 8] = ["-c", "-e", "-E", "-p", "-r", "--eval", "--print", "eval"];
/// `sh -c` is followed into `sh -c` this many levels deep.
const MAX_NESTING: usize = 4;

/// Quoted arguments of several lines. Outside a commit they are scripts or documents.
pub fn documents(script: &str, words: &[Range<usize>]) -> Vec<Change> {
    let document = |range: &Range<usize>| {
        let word = &script[range.clone()];
        let quote = word[..word.find('\n')?].find(['\'', '"'])?;
        Some((range.start + quote..range.end, GAP.into()))
    };
    let has = |wanted| words.iter().any(|range| &script[range.clone()] == wanted);
    let span = words.first().zip(words.last()).map_or(0..0, |(first, last)| first.start..last.end);
    if memchr(b'\n', script[span].as_bytes()).is_none() || has("git") && has("commit") {
        Vec::new()
    } else {
        words.iter().filter_map(document).collect()
    }
}

/// The stretches of one pipeline that are file contents.
pub fn contents(
    script: &str,
    words: &[Range<usize>],
    is_group_kept: bool,
    nesting: usize,
    mentions: &mut Mentions,
) -> Vec<Change> {
    let word = |index: usize| words.get(index).map_or("", |range| &script[range.clone()]);
    let is_operator =
        |index: usize| matches!(word(index), "" | "|" | ">" | ">>" | ">&" | "&" | "<<<");
    let is_written = || {
        (0..words.len()).any(|index| match word(index) {
            ">" | ">>" => word(index + 1) != "/dev/null",
            "|" => matches!(word(index + 1), "tee" | "sudo" | "sponge"),
            _ => false,
        })
    };
    let is_piped =
        || (0..words.len()).any(|index| word(index) == "|" && word(index + 2) != "commit");
    let is_kept = || is_group_kept || is_written() || is_piped();
    let is_quoted = |index: usize| word(index).starts_with(['\'', '"', '$']);
    let (mut found, mut index) = (Vec::new(), 0);
    while index < words.len() {
        let Some(program) = Program::in_word(word(index)) else {
            index += 1;
            continue;
        };
        let arguments = (index + 1..).take_while(|index| !is_operator(*index));
        let content = match program {
            Program::HereString => Some((index + 1, index + 1)),
            Program::Printer if is_kept() => arguments.last().map(|last| (index + 1, last)),
            Program::Printer => None,
            Program::Editor => {
                let arguments = arguments.take(64);
                let is_in_place = |at| has_flag(word(at), 'i') || word(at).starts_with("--in");
                let changes_a_file = is_written() || arguments.clone().any(is_in_place);
                let is_script = |at: &usize| {
                    word(*at).len() > 2 && is_quoted(*at) || word(*at).starts_with("s/")
                };
                let mut scripts = arguments.filter(|_| changes_a_file).filter(is_script);
                scripts.next().map(|first| (first, scripts.last().unwrap_or(first)))
            }
            Program::Shell | Program::Ssh => {
                let is_script = |at: &usize| match program {
                    Program::Ssh => is_quoted(*at) && word(*at).contains(' '),
                    _ => has_flag(word(at - 1), 'c'),
                };
                if let Some(at) = arguments.take(8).find(is_script) {
                    let inner = shlex::split(word(at)).filter(|_| nesting < MAX_NESTING);
                    let inner = inner.map_or(GAP.to_owned(), |inner| {
                        outline(&inner.concat(), nesting + 1, mentions)
                    });
                    found.push((words[at].clone(), format!("'{inner}'").into()));
                    index = at;
                }
                None
            }
            Program::Interpreter => {
                let is_flag = |flag: &str| {
                    SCRIPT_FLAGS.contains(&flag)
                        || flag.len() < 7 && flag.starts_with('-') && flag.ends_with(['e', 'c'])
                };
                let is_script = |at: &usize| match word(*at).split_once(['\'', '"', '$']) {
                    Some(("", _)) => is_flag(word(at - 1)),
                    Some((attached, _)) => is_flag(attached.trim_end_matches('=')),
                    None => false,
                };
                let mut arguments = arguments.take(7).take_while(|at| word(*at) != "-m");
                arguments.find(is_script).map(|at| (at, at))
            }
        };
        if let Some((first, last)) = content.filter(|(_, last)| *last < words.len()) {
            found.push((words[first].start..words[last].end, GAP.into()));
            index = last;
        }
        index += 1;
    }
    found
}

/// Whether `word` is a short flag, or several in one, and has this letter.
fn has_flag(word: &str, letter: char) -> bool {
    let letters = word.strip_prefix('-').unwrap_or_default().chars();
    letters.take_while(char::is_ascii_alphabetic).any(|found| found == letter)
}
