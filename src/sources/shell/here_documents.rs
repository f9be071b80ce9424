//! Takes the bodies out of here-documents, except those that are a commit's message.

use std::ops::Range;

use memchr::memchr_iter;

use super::GAP;

pub fn without_here_documents(mut script: &str) -> String {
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
pub fn here_documents(line: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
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
pub fn here_document<'a>(text: &'a str, delimiter: &str, is_enclosed: bool) -> (&'a str, &'a str) {
    let mut start = 0;
    for end in memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]) {
        let line = &text[start..end];
        // An indented word is content, unless by tabs. A quote may close an enclosing `sh -c`.
        let rest = line.trim_start_matches('\t').strip_prefix(delimiter);
        if let Some(rest) =
            rest.filter(|rest| rest.trim_end().chars().all(|c| is_enclosed && ")\"'".contains(c)))
        {
            let end = end - if rest.trim().is_empty() { 0 } else { rest.len() };
            return (text[..start].trim_end(), &text[end..]);
        }
        start = end;
    }
    (text, "")
}

fn is_commit_message(before: &str) -> bool {
    let command = before.rsplit([';', '&', '|']).next().unwrap_or_default();
    let has = |word| command.split_whitespace().any(|found| found == word);
    has("git") && has("commit")
}
