//! Reduces a shell command to what was run, without the file contents inside it.
//!
//! Here-documents, patches, inline scripts and text written to a file become `…`. A commit's message
//! is not file content. This is no shell parser: it knows only quotes, separators and redirections.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use memchr::{memchr, memchr2, memchr2_iter};

const GAP: &str = "…";
const PATCH_FILES: [&str; 4] = ["Update File: ", "Add File: ", "Delete File: ", "Move to: "];
const SCRIPT_FLAGS: [&str; 8] = ["-c", "-e", "-E", "-p", "-r", "--eval", "--print", "eval"];
/// Of `sh -c` within `sh -c`.
const MAX_NESTING: usize = 4;

static PATCH: LazyLock<Finder> = LazyLock::new(|| Finder::new("*** Begin Patch"));

#[derive(Default)]
pub struct Command {
    /// Empty when the command only applies a patch.
    pub outline: String,
    /// The files that a patch in it names.
    pub edits: Vec<String>,
}

impl Command {
    pub fn new(script: &str) -> Self {
        let Some(start) = PATCH.find(script.as_bytes()) else {
            return Self { outline: outline(script, 0), edits: Vec::new() };
        };
        let end = script.rfind("*** End Patch").filter(|end| *end > start).unwrap_or(script.len());
        let rest = script[end..].trim_start_matches("*** End Patch");
        let outline = outline(&[&script[..start], GAP, rest].concat(), 0);
        let is_only_patch = outline.starts_with("apply") && !outline.contains(['\n', ';', '&']);
        let edits = patched_files(&script[start..end]);
        Self { outline: if is_only_patch { String::new() } else { outline }, edits }
    }

    pub fn from_argv(argv: &[&str]) -> Self {
        match argv {
            [_, "-c" | "-lc" | "-Command", script] if !is_interpreter(argv[0]) => Self::new(script),
            _ => Self::new(&shlex::try_join(argv.iter().copied()).unwrap_or_default()),
        }
    }
}

pub fn patched_files(patch: &str) -> Vec<String> {
    let file = |line: &str| {
        let header = line.strip_prefix("*** ")?;
        PATCH_FILES
            .iter()
            .find_map(|verb| header.strip_prefix(verb))
            .map(|path| path.trim().to_owned())
    };
    let starts = memmem::find_iter(patch.as_bytes(), "\n*** ").map(|newline| newline + 1);
    [0].into_iter().chain(starts).filter_map(|start| file(patch[start..].lines().next()?)).collect()
}

fn outline(script: &str, nesting: usize) -> String {
    let script = if script.contains("<<") {
        without_here_documents(script).into()
    } else {
        Cow::from(script)
    };
    let (mut outline, mut done) = (String::with_capacity(script.len()), 0);
    let mut scanner = Scanner { script: &script, at: 0, words: Vec::with_capacity(32) };
    let is_group_kept = is_group_kept(&script);
    while scanner.next_pipeline() {
        let mut changes = contents(&script, &scanner.words, is_group_kept, nesting);
        changes.extend(documents(&script, &scanner.words));
        changes.sort_by_key(|(range, _)| range.start);
        // The outline will be shown on one line.
        let goes_on = |last: &Range<usize>| {
            matches!(&script[last.clone()], "do" | "then" | "else" | "|" | "{")
        };
        if script[..scanner.at].ends_with('\n')
            && scanner.words.last().is_some_and(|last| !goes_on(last))
        {
            changes.push((scanner.at - 1..scanner.at, "; ".to_owned()));
        }
        for (range, replacement) in changes {
            if range.start >= done {
                outline.extend([&script[done..range.start], &replacement]);
                done = range.end;
            }
        }
    }
    outline + &script[done..]
}

/// Whether what several commands print goes on, together, to a file or a pipe.
fn is_group_kept(script: &str) -> bool {
    memchr2_iter(b'>', b'|', script.as_bytes()).any(|at| {
        let (before, after) = (script[..at].trim_end_matches(' '), &script[at + 1..]);
        ["}", ")", "; done", "\ndone", "; fi", "\nfi"].iter().any(|end| before.ends_with(end))
            && !after.starts_with(['|', '&'])
    })
}

fn without_here_documents(mut script: &str) -> String {
    let mut kept = String::with_capacity(script.len());
    while script.contains("<<") {
        let (line, mut rest) = script.split_once('\n').unwrap_or((script, ""));
        let mut done = 0;
        for (operator, delimiter) in here_documents(line) {
            let body;
            let before = &line[done..operator.start];
            (body, rest) =
                here_document(rest, delimiter, before.contains("$(") || before.contains("c "));
            done = operator.end;
            match (is_commit_message(before), before.strip_suffix("$(cat ")) {
                (true, Some(before)) => {
                    kept.extend([before, &body.replace('"', "'")]);
                    rest = rest.trim_start().strip_prefix(')').unwrap_or(rest);
                    kept.push_str(&line[done..]);
                    done = line.len() + 1;
                    break;
                }
                (true, None) => kept.extend([before, "<<\"", &body.replace('"', "'"), "\""]),
                (false, _) => kept.extend([before, "<<", GAP]),
            }
        }
        if let Some(end_of_line) = line.get(done..) {
            kept.extend([end_of_line, if rest.is_empty() { "" } else { "\n" }]);
        }
        script = rest;
        // Searching again for each line would take quadratic time.
        let plain =
            script.find("<<").and_then(|next| script[..next].rfind('\n')).map_or(0, |end| end + 1);
        kept.push_str(&script[..plain]);
        script = &script[plain..];
    }
    kept + script
}

/// Each `<<WORD` in a line, and its word.
fn here_documents(line: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    line.match_indices("<<").filter_map(|(start, _)| {
        let word = line[start + 2..].trim_start_matches(['-', ' ', '\\']);
        // Any word can be one, but `1 << 2`, `1<<2` and `x <<= 2` are arithmetic.
        let is_attached =
            line[..start].ends_with(' ') && !line[start + 2..].starts_with([' ', '=']);
        let (delimiter, rest) = match word.chars().next()? {
            quote @ ('\'' | '"') => word[1..].split_once(quote)?,
            first if first.is_alphabetic() || first == '_' || is_attached && first != '<' => word
                .split_at(
                    word.find(|c: char| c.is_whitespace() || ";&|<>)'\"".contains(c))
                        .unwrap_or(word.len()),
                ),
            _ => return None,
        };
        let is_operator = !line[..start].ends_with('<') && !delimiter.contains('<');
        is_operator.then_some((start..line.len() - rest.len(), delimiter))
    })
}

/// The body and what follows it. Without its closing line, all the rest is the body.
fn here_document<'a>(text: &'a str, delimiter: &str, is_enclosed: bool) -> (&'a str, &'a str) {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        // An indented word is content, unless by tabs. A quote may close an enclosing `sh -c`.
        let rest = line.trim_start_matches('\t').strip_prefix(delimiter);
        if let Some(rest) =
            rest.filter(|rest| rest.trim_end().chars().all(|c| is_enclosed && ")\"'".contains(c)))
        {
            let end = start + line.len() - if rest.trim().is_empty() { 0 } else { rest.len() };
            return (text[..start].trim_end(), &text[end..]);
        }
        start += line.len();
    }
    (text, "")
}

fn is_commit_message(before: &str) -> bool {
    let command = before.rsplit([';', '&', '|']).next().unwrap_or_default();
    let has = |word| command.split_whitespace().any(|found| found == word);
    has("git") && has("commit")
}

struct Scanner<'a> {
    script: &'a str,
    at: usize,
    /// Of the current pipeline, with `|` and redirections as words of their own.
    words: Vec<Range<usize>>,
}

impl Scanner<'_> {
    fn next_pipeline(&mut self) -> bool {
        let bytes = self.script.as_bytes();
        self.words.clear();
        while let Some(rest @ [_, ..]) = bytes.get(self.at..) {
            let start = self.at;
            self.at += match rest {
                [b'&', b'&', ..]
                | [b'|', b'|', ..]
                | [b'\\', b'\n', ..]
                | [b'>', b'>' | b'&', ..] => 2,
                [b'<', b'<', b'<', ..] => 3,
                [b'#', ..] => memchr(b'\n', rest).unwrap_or(rest.len()),
                [b' ' | b'\t' | b';' | b'\n' | b'|' | b'>' | b'&', ..] => 1,
                _ => word_length(rest),
            };
            match &bytes[start..self.at] {
                b"&&" | b"||" | b";" | b"\n" => return true,
                b" " | b"\t" | b"\\\n" => {}
                _ => self.words.push(start..self.at),
            }
        }
        !self.words.is_empty()
    }
}

fn word_length(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        // Most bytes are letters, and one comparison is cheaper than the jump below.
        if byte > b'\\' && byte != b'|' || (b'('..b';').contains(&byte) {
            at += 1;
            continue;
        }
        at += match byte {
            b' ' | b'\t' | b'\n' | b';' | b'|' | b'&' | b'>' => return at,
            b'\'' if !bytes[..at].ends_with(b"$") => quoted_length(&bytes[at..], byte),
            b'\'' | b'"' => quoted_length(&bytes[at..], b'\\'),
            b'\\' => 2,
            _ => 1,
        };
    }
    bytes.len()
}

/// Of the quotation that `bytes` begins with. Where nothing escapes, `escape` is the quote itself.
fn quoted_length(bytes: &[u8], escape: u8) -> usize {
    let mut at = 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr2(bytes[0], escape, rest)) {
        if bytes[at + found] == bytes[0] {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

/// Quoted arguments of several lines. Outside a commit they are scripts or documents.
fn documents(script: &str, words: &[Range<usize>]) -> Vec<(Range<usize>, String)> {
    let document = |range: &Range<usize>| {
        let word = &script[range.clone()];
        let quote = word[..word.find('\n')?].find(['\'', '"'])?;
        Some((range.start + quote..range.end, GAP.to_owned()))
    };
    let has = |wanted| words.iter().any(|range| &script[range.clone()] == wanted);
    let span = words.first().zip(words.last()).map_or(0..0, |(first, last)| first.start..last.end);
    if memchr(b'\n', script[span].as_bytes()).is_none() || has("git") && has("commit") {
        Vec::new()
    } else {
        words.iter().filter_map(document).collect()
    }
}

/// The stretches of one pipeline that are file contents, and what stands in for each.
fn contents(
    script: &str,
    words: &[Range<usize>],
    is_group_kept: bool,
    nesting: usize,
) -> Vec<(Range<usize>, String)> {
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
        let program = program_in(word(index));
        let arguments = (index + 1..).take_while(|index| !is_operator(*index));
        let content = match program {
            "<<<" => Some((index + 1, index + 1)),
            "echo" | "printf" if is_kept() => arguments.last().map(|last| (index + 1, last)),
            "sed" | "gsed" | "awk" | "gawk" | "jq" | "yq" => {
                let arguments = arguments.take(64);
                let is_in_place = |at| has_flag(word(at), 'i') || word(at).starts_with("--in");
                let changes_a_file = is_written() || arguments.clone().any(is_in_place);
                let is_script = |at: &usize| {
                    word(*at).len() > 2 && is_quoted(*at) || word(*at).starts_with("s/")
                };
                let mut scripts = arguments.filter(|_| changes_a_file).filter(is_script);
                scripts.next().map(|first| (first, scripts.last().unwrap_or(first)))
            }
            "sh" | "bash" | "zsh" | "dash" | "ssh" => {
                let is_script = |at: &usize| match program {
                    "ssh" => is_quoted(*at) && word(*at).contains(' '),
                    _ => has_flag(word(at - 1), 'c'),
                };
                if let Some(at) = arguments.take(8).find(is_script) {
                    let inner = shlex::split(word(at)).filter(|_| nesting < MAX_NESTING);
                    let inner =
                        inner.map_or(GAP.to_owned(), |inner| outline(&inner.concat(), nesting + 1));
                    found.push((words[at].clone(), format!("'{inner}'")));
                    index = at;
                }
                None
            }
            _ if is_interpreter(program) => {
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
            _ => None,
        };
        if let Some((first, last)) = content.filter(|(_, last)| *last < words.len()) {
            found.push((words[first].start..words[last].end, GAP.to_owned()));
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

/// The short name that ends `word`, as in `/usr/bin/python3` or `$(node`. Every word is asked.
fn program_in(word: &str) -> &str {
    let mut end = word.bytes().rev().take(12);
    end.position(|byte| matches!(byte, b'/' | b'(' | b'{'))
        .map_or(word, |length| &word[word.len() - length..])
}

fn is_interpreter(program: &str) -> bool {
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(
        name,
        "python"
            | "node"
            | "ruby"
            | "perl"
            | "php"
            | "deno"
            | "bun"
            | "tsx"
            | "ts-node"
            | "lua"
            | "osascript"
            | "Rscript"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_contents_go_and_the_rest_stays() {
        for (script, expected) in [
            ("cargo test 2>&1 | tail -5", "cargo test 2>&1 | tail -5"),
            ("echo done > /dev/null; echo ok", "echo done > /dev/null; echo ok"),
            (
                "cat > a.py <<'EOF'\nbody\n  EOF\nmore\nEOF\npython a.py",
                "cat > a.py <<…; python a.py",
            ),
            ("cat <<-END | tee a\n\tbody\n\tEND", "cat <<… | tee a"),
            ("cat > a <<EOF\nnever closed", "cat > a <<…"),
            ("diff <<A <<B\none\nA\ntwo\nB\nls", "diff <<… <<…; ls"),
            ("echo $((1 << 2))\nls", "echo $((1 << 2)); ls"),
            ("# don't stop\nls", "# don't stop; ls"),
            ("TEXT='one\ntwo'; echo \"$TEXT\" > a", "TEXT=…; echo … > a"),
            ("{ echo one; echo two; } > a", "{ echo …; echo …; } > a"),
            ("gh pr create --body \"$(cat <<EOF\nbody\nEOF\n)\" -d", "gh pr create --body … -d"),
            ("cat > a <<EOF\nEOF\"\nbody\nEOF", "cat > a <<…"),
            ("uv run python3.12 -c 'import os\nprint(1)' x", "uv run python3.12 -c … x"),
            ("node -e \"a(\\\"; b\\\")\" && ls", "node -e … && ls"),
            ("perl -0pi -e 's/old/new/' a.txt", "perl -0pi -e … a.txt"),
            ("python -m pytest -p 'no:cache'", "python -m pytest -p 'no:cache'"),
            ("printf '%s\\n' 'one' two >> .env", "printf … >> .env"),
            ("echo \"a > b\" | sudo tee /etc/x", "echo … | sudo tee /etc/x"),
            ("sed -i '' 's/old/new/' a.txt; sed -n '1,9p' b", "sed -i '' … a.txt; sed -n '1,9p' b"),
            ("(echo one; echo two) > a", "(echo …; echo … > a"),
            ("if true; then echo one; fi>a", "if true; then echo …; fi>a"),
            ("echo one | dd of=a", "echo … | dd of=a"),
            ("ssh box 'echo one > a'", "ssh box 'echo … > a'"),
            ("bash -e -xc 'echo one > a'", "bash -e -xc 'echo … > a'"),
            ("awk 'BEGIN{print 1}' > a; jq '.b' a | head", "awk … > a; jq '.b' a | head"),
            ("sed -Ei s/old/new/ a; yq -i '.b=1' a", "sed -Ei … a; yq -i … a"),
            ("python -Bc 'one'; node --eval='two'", "python -Bc …; node …"),
            ("cat > a <<!\nbody\n!\nls", "cat > a <<…; ls"),
            ("tee a <<< 'some text'", "tee a <<< …"),
            ("bash -lc 'echo body > a && ls'", "bash -lc 'echo … > a && ls'"),
            (
                "git commit -m \"$(cat <<'EOF'\nFix it\n\nWhy.\nEOF\n)\" && ls",
                "git commit -m \"Fix it\n\nWhy.\" && ls",
            ),
            ("git commit -F - <<EOF\nFix it\nEOF", "git commit -F - <<\"Fix it\""),
            ("git commit -m x && cat > a <<EOF\nbody\nEOF", "git commit -m x && cat > a <<…"),
        ] {
            assert_eq!(Command::new(script).outline, expected);
        }
    }

    #[test]
    fn a_patch_becomes_its_files() {
        let patch =
            "*** Begin Patch\n*** Update File: a.rs\n+body\n*** Add File: b c.rs\n*** End Patch";
        let script = format!("apply_patch <<'EOF'\n{patch}\nEOF");
        for command in [Command::new(&script), Command::from_argv(&["apply_patch", patch])] {
            assert_eq!(command.outline, "");
            assert_eq!(command.edits, ["a.rs", "b c.rs"]);
        }
    }
}
