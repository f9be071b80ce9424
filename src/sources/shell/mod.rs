//! Reduces a shell command to what was run, without the file contents inside it.
//!
//! Here-documents, patches, inline scripts and text written to a file become `…`. A commit's message
//! is not file content. This is no shell parser: it knows only quotes, separators and redirections.

mod contents;
mod here_documents;
mod mentions;
pub mod paths;
mod program;
mod scanner;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memchr2_iter;
use memchr::memmem::{self, Finder};

use self::contents::{contents, documents};
use self::here_documents::without_here_documents;
pub use self::here_documents::{here_document, here_documents};
pub use self::mentions::Mentions;
use self::program::Program;
use self::scanner::Scanner;

const GAP: &str = "…";
const COMMITTING: [&str; 5] = ["commit", "cherry-pick", "revert", "rebase", "merge"];
const PATCH_FILES: [&str; 4] = ["Update File: ", "Add File: ", "Delete File: ", "Move to: "];

static PATCH: LazyLock<Finder> = LazyLock::new(|| Finder::new("*** Begin Patch"));

#[derive(Default)]
pub struct Command {
    /// It is empty when the command only applies a patch.
    pub outline: String,
    /// The files that a patch in it names.
    pub edits: Vec<String>,
    pub mentions: Mentions,
    pub may_commit: bool,
}

impl Command {
    pub fn new(script: &str) -> Self {
        let Some(start) = PATCH.find(script.as_bytes()) else {
            return Self::without_patch(script);
        };
        let end = script.rfind("*** End Patch").filter(|end| *end > start).unwrap_or(script.len());
        let rest = script[end..].trim_start_matches("*** End Patch");
        let mut command = Self::without_patch(&[&script[..start], GAP, rest].concat());
        if command.outline.starts_with("apply") && !command.outline.contains(['\n', ';', '&']) {
            command.outline.clear();
        }
        Self { edits: patched_files(&script[start..end]), ..command }
    }

    fn without_patch(script: &str) -> Self {
        let mut mentions = Mentions::in_script(script);
        let outline = outline(script, 0, &mut mentions);
        let may_commit =
            outline.contains("git") && COMMITTING.iter().any(|verb| outline.contains(verb));
        Self { outline, edits: Vec::new(), mentions, may_commit }
    }

    pub fn from_argv(argv: &[&str]) -> Self {
        match argv {
            [_, "-c" | "-lc" | "-Command", script]
                if Program::in_word(argv[0]) != Some(Program::Interpreter) =>
            {
                Self::new(script)
            }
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

/// The places of the words in each pipeline of `script`. A comment is one word.
pub fn pipelines(script: &str) -> impl Iterator<Item = Vec<Range<usize>>> {
    let mut scanner = Scanner::new(script);
    std::iter::from_fn(move || scanner.next_pipeline().then(|| scanner.words.clone()))
}

/// Also adds to `mentions`, so that the script is cut into words only once.
fn outline(script: &str, nesting: usize, mentions: &mut Mentions) -> String {
    let script = if script.contains("<<") {
        without_here_documents(script).into()
    } else {
        Cow::from(script)
    };
    let (mut outline, mut done) = (String::with_capacity(script.len()), 0);
    let mut scanner = Scanner::new(&script);
    let is_group_kept = is_group_kept(&script);
    while scanner.next_pipeline() {
        mentions.add_pipeline(&script, &scanner.words);
        let mut changes = contents(&script, &scanner.words, is_group_kept, nesting, mentions);
        changes.extend(documents(&script, &scanner.words));
        changes.sort_by_key(|(range, _)| range.start);
        // The outline will be shown on one line.
        let goes_on = |last: &Range<usize>| {
            matches!(&script[last.clone()], "do" | "then" | "else" | "|" | "{")
        };
        if script[..scanner.at].ends_with('\n')
            && scanner.words.last().is_some_and(|last| !goes_on(last))
        {
            changes.push((scanner.at - 1..scanner.at, "; ".into()));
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
    fn whatever_follows_them_a_document_and_a_patch_stay_out() {
        let pieces = [
            "'",
            "\"",
            "\\",
            "$'",
            "$(cat ",
            ")",
            "<<",
            "<<<",
            "-",
            "EOF",
            "\n",
            "\r",
            " ",
            "#",
            "é",
            "語",
            ">",
            "|",
            ";",
            "&",
            "echo ",
            "sh -c ",
            "ssh a ",
            "sed -i ",
            "python -c ",
            "git commit -m ",
            "*** Begin Patch",
            "\n*** Add File: ",
            "*** End Patch",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5_000 {
            let noise: String =
                (0..random.usize(..14)).flat_map(|_| random.choice(pieces)).collect();
            let written = Command::new(&format!("cat > a <<END\nBODY {noise}\nEND\n{noise}"));
            assert!(written.outline.starts_with("cat > a <<"), "{noise:?}");
            assert!(!written.outline.contains("BODY"), "{noise:?}");

            let patch = format!("*** Begin Patch\n*** Add File: a\n+{noise}\n+BODY\n*** End Patch");
            let patched = Command::new(&format!("apply_patch <<'END'\n{patch}\nEND\n{noise}"));
            assert!(patched.edits[0] == "a" && !patched.outline.contains("BODY"), "{noise:?}");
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
