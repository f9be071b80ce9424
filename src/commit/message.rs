//! A commit message as git hands it to a hook: in any encoding, and perhaps with comments and a diff.
//!
//! `git interpret-trailers` is not used: it cannot take a trailer out, and it reads the subject of
//! `git commit -m "#12 Fix"` as a comment.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::trailers::Trailers;

/// Follows the comment sign. Git drops everything from this line on.
const SCISSORS: &[u8] = b" ------------------------ >8 ------------------------";
const SIGN_OFF: &[u8] = b"Signed-off-by: ";
/// What `core.commentChar = auto` chooses from.
const AUTOMATIC_SIGNS: &[u8] = b"#;@!$%^&|:";

pub struct Message<'a> {
    /// With their line ends, up to the last one that git keeps.
    lines: Vec<&'a [u8]>,
    rest: &'a [u8],
    comment_sign: Option<&'a [u8]>,
}

impl<'a> Message<'a> {
    /// `comment_sign` is git's setting, or `None` where git keeps every line.
    pub fn parse(bytes: &'a [u8], comment_sign: Option<&'a str>) -> Self {
        let mut lines: Vec<&[u8]> = bytes.lines_with_terminator().collect();
        let scissors = lines.iter().position(|line| line.trim_end().ends_with(SCISSORS));
        let comment_sign = match comment_sign {
            Some("auto") => {
                let last = scissors.or_else(|| lines.iter().rposition(|it| !it.trim().is_empty()));
                last.map(|at| &lines[at][..1]).filter(|sign| AUTOMATIC_SIGNS.contains(&sign[0]))
            }
            sign => sign.map(str::as_bytes),
        };
        lines.truncate(scissors.unwrap_or(lines.len()));
        let mut message = Self { lines, rest: b"", comment_sign };
        message.trim_end();
        message.rest = &bytes[message.lines.iter().map(|line| line.len()).sum()..];
        message
    }

    /// What the author wrote. Git abandons a commit that has none of it.
    pub fn own_text(&self, trailers: &Trailers) -> Vec<u8> {
        let ours = as_set(trailers.due.iter().chain(&trailers.stale));
        let text = self.lines.iter().filter(|line| self.is_text(line)).map(|line| line.trim_end());
        bstr::join("\n", text.filter(|line| !line.starts_with(SIGN_OFF) && !ours.contains(line)))
    }

    /// Each due trailer once, in the last paragraph. A message with no text of its own gets none.
    pub fn with(mut self, trailers: &Trailers) -> Vec<u8> {
        let due = if self.own_text(trailers).is_empty() { &[][..] } else { &trailers.due };
        let (mut missing, ours) = (as_set(due), as_set(trailers.due.iter().chain(&trailers.stale)));
        let block = self.trailer_block().unwrap_or(self.lines.len());
        let is_kept = |(at, line): &(usize, &[u8])| {
            !ours.contains(line.trim_end()) || (*at >= block && missing.remove(line.trim_end()))
        };
        self.lines = self.lines.into_iter().enumerate().filter(is_kept).map(|it| it.1).collect();
        self.trim_end();
        let mut message = self.lines.concat();
        if !missing.is_empty() {
            message.extend((!message.ends_with(b"\n")).then_some(b'\n'));
            message.extend(self.trailer_block().is_none().then_some(b'\n'));
        }
        for trailer in due.iter().filter(|trailer| missing.contains(trailer.as_bytes())) {
            message.extend(trailer.bytes().chain([b'\n']));
        }
        [&message, self.rest].concat()
    }

    /// Where the last paragraph starts, if it is all trailers and not the subject.
    fn trailer_block(&self) -> Option<usize> {
        let blank = self.lines.iter().rposition(|line| line.trim().is_empty())?;
        let mut block = self.lines[blank..].iter().filter(|line| self.is_text(line));
        let is_folded = |line: &[u8]| line[0].is_ascii_whitespace();
        let is_block = self.lines[..blank].iter().any(|line| self.is_text(line))
            && is_trailer(block.next()?)
            && block.all(|line| is_trailer(line) || is_folded(line));
        is_block.then_some(blank + 1)
    }

    fn is_text(&self, line: &[u8]) -> bool {
        !line.trim().is_empty() && self.comment_sign.is_none_or(|sign| !line.starts_with(sign))
    }

    fn trim_end(&mut self) {
        let last = self.lines.iter().rposition(|line| self.is_text(line));
        self.lines.truncate(last.map_or(0, |last| last + 1));
    }
}

fn is_trailer(line: &[u8]) -> bool {
    let is_key = |key: &[u8]| key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    line.starts_with(b"(cherry picked from commit ")
        || line.split_once_str(": ").is_some_and(|(key, _)| !key.is_empty() && is_key(key))
}

fn as_set<'a>(trailers: impl IntoIterator<Item = &'a String>) -> HashSet<&'a [u8]> {
    trailers.into_iter().map(String::as_bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trailers_end_up_once_in_the_last_paragraph() {
        let trailers =
            Trailers { due: vec!["Pitfall: a".into()], stale: vec!["Pitfall: b".into()] };
        let diff = format!("; Help\n;{}\n+Pitfall: a\n", SCISSORS.as_bstr());
        for (sign, before, after) in [
            (None, "Fix", "Fix\n\nPitfall: a\n"),
            (None, "#12 Fix\n", "#12 Fix\n\nPitfall: a\n"),
            (None, "\nfix: round\n", "\nfix: round\n\nPitfall: a\n"),
            (None, "Fix\n\nSee: x\nand y\n", "Fix\n\nSee: x\nand y\n\nPitfall: a\n"),
            (None, "Fix\n\nRefs: 1\n 2\n", "Fix\n\nRefs: 1\n 2\nPitfall: a\n"),
            (None, "Fix\r\n\r\nPitfall: a\r\nRefs: 1\r\n", "Fix\r\n\r\nPitfall: a\r\nRefs: 1\r\n"),
            (None, "Fix\n\nPitfall: b\n", "Fix\n\nPitfall: a\n"),
            (None, "One\n\nPitfall: a\n\nTwo\n", "One\n\n\nTwo\n\nPitfall: a\n"),
            (Some("#"), "Fix\n\n# Help\n", "Fix\n\nPitfall: a\n\n# Help\n"),
            (Some("auto"), &format!("Fix\n{diff}"), &format!("Fix\n\nPitfall: a\n{diff}")),
            (Some(";"), &format!("\n{diff}"), &format!("\n{diff}")),
            (Some("#"), "\n\nSigned-off-by: A\n# Help\n", "\n\nSigned-off-by: A\n# Help\n"),
            (Some("#"), "\nPitfall: a\n# Help\n", "# Help\n"),
        ] {
            for message in [before, after] {
                let written = Message::parse(message.as_bytes(), sign).with(&trailers);
                assert_eq!(written.as_bstr(), after, "from {message:?}");
            }
        }
    }
}
