//! Looks for citations in every text of a thread's records.
//!
//! Turns cannot serve here, because they leave out tool output. Only the lines whose bytes could hold
//! a citation are decoded.

use std::collections::HashSet;
use std::io;

use aho_corasick::{AhoCorasick, AhoCorasickKind, packed};
use anyhow::Result;

use super::citations::Citation;
use crate::sources::read::Batch;
use crate::sources::{FindCalls, RecordedCall, Warnings, records};

/// What these tools are given and return is the model's own claim, and proves nothing.
const OWN_TOOLS: [&str; 2] = ["context_save", "context_load"];
/// Longer keywords would only make the automaton larger.
const KEYWORD_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Missing,
    /// The model has passed it to one of [`OWN_TOOLS`], and may repeat it to the user from then on.
    Claimed,
    Found,
}

/// Where the text of a record comes from.
#[derive(Clone, Copy)]
enum Author {
    OwnTool,
    OtherTool,
    Conversation,
}

/// Whether each citation occurs in `transcript` other than as the model's own claim.
pub fn found(
    citations: &[&Citation],
    tool_calls: FindCalls,
    transcript: impl Iterator<Item = io::Result<Batch>>,
) -> Result<Vec<bool>> {
    let keywords = citations.iter().map(|citation| keyword(citation)).chain(OWN_TOOLS);
    // This kind of search cannot list every match, but it is many times faster. There is none for
    // more than some dozens of keywords.
    let prefilter = packed::Searcher::new(keywords.clone());
    let may_matter = |line: &&[u8]| prefilter.as_ref().is_none_or(|it| it.find(line).is_some());
    let keywords = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(keywords)?;
    let mut statuses = vec![Status::Missing; citations.len()];
    let mut own_calls = HashSet::new();
    for batch in transcript {
        if statuses.iter().all(|status| *status == Status::Found) {
            break;
        }
        for line in batch?.lines().filter(may_matter) {
            let matches = keywords.find_overlapping_iter(line).map(|it| it.pattern().as_usize());
            let wanted: HashSet<usize> =
                matches.filter(|index| statuses.get(*index) != Some(&Status::Found)).collect();
            if wanted.is_empty() {
                continue;
            }
            records::each_in(line, &mut Warnings::default(), |record| {
                let author = author_of(tool_calls(record), &mut own_calls);
                record.each_text(&mut |text| {
                    for &index in &wanted {
                        if citations.get(index).is_some_and(|citation| citation.is_in(text)) {
                            statuses[index] = statuses[index].after_seen_in(author);
                        }
                    }
                });
            });
        }
    }
    Ok(statuses.into_iter().map(|status| status == Status::Found).collect())
}

impl Status {
    fn after_seen_in(self, author: Author) -> Self {
        match (self, author) {
            (Self::Found, _) | (_, Author::OtherTool) | (Self::Missing, Author::Conversation) => {
                Self::Found
            }
            _ => Self::Claimed,
        }
    }
}

/// A stretch of the citation that JSON never escapes. Without one, every record is decoded.
fn keyword(citation: &Citation) -> &str {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let pieces = citation.words.iter().flat_map(|word| word.split(|c| !is_plain(c)));
    // A file's name is rarer than a folder's or a program's, which are plain words.
    let is_rare = |piece: &str| piece.len() > 4 && !piece.bytes().all(|it| it.is_ascii_lowercase());
    match pieces.filter(|piece| !piece.is_empty()).max_by_key(|it| (is_rare(it), it.len())) {
        Some(piece) => &piece[..piece.len().min(KEYWORD_BYTES)],
        None => "{",
    }
}

/// `own_calls` collects the ids of our tools' calls, by which their results are known.
fn author_of(calls: Vec<RecordedCall>, own_calls: &mut HashSet<String>) -> Author {
    let mut author = Author::Conversation;
    for RecordedCall { id, tools } in calls {
        let is_own = |tool: &&str| OWN_TOOLS.iter().any(|own| tool.ends_with(own));
        if tools.iter().any(is_own) || own_calls.contains(id) {
            own_calls.insert(id.to_owned());
            author = Author::OwnTool;
        } else if let Author::Conversation = author {
            author = Author::OtherTool;
        }
    }
    author
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::{Value, json};

    use super::super::citations::citations;
    use super::*;
    use crate::sources::Agent;
    use crate::sources::read::Batches;

    fn is_found(evidence: &str, lines: &[impl ToString]) -> bool {
        let cited = citations(evidence, Path::new("/shop"));
        let text: String = lines.iter().map(|line| line.to_string() + "\n").collect();
        let agent = if text.contains("payload") { Agent::Codex } else { Agent::Claude };
        let batches = Batches::new(Box::new(io::Cursor::new(text)), 4096);
        found(&[&cited[0]], agent.tool_calls().unwrap(), batches).unwrap()[0]
    }

    fn claude(role: &str, block: Value) -> Value {
        json!({"type": role, "message": {"role": role, "content": [block]}})
    }

    #[test]
    fn decoded_text_counts_wherever_it_is() {
        let arguments = json!({"cmd": "cd x\ngrep \"a b\" src/é.rs"}).to_string();
        for (evidence, line) in [
            ("src/é.rs", r#"{"text":"src\/\u00e9.rs"}"#.to_owned()),
            ("`grep 'a b' src/é.rs`", json!({"payload": {"arguments": arguments}}).to_string()),
            ("`cargo test`", json!({"item": {"command": ["cargo", "test"]}}).to_string()),
            ("`make all`", json!({"input": r#"exec({cmd: "ls\nmake all"})"#}).to_string()),
            (
                "src/a.rs",
                json!({"output": json!({"output": "M\tsrc/a.rs"}).to_string()}).to_string(),
            ),
            ("src/a.rs", json!({"item": {"changes": {"/shop/src/a.rs": {}}}}).to_string()),
            ("`説明`", r#"{"text":"\u8aac\u660e"}"#.to_owned()),
        ] {
            assert!(is_found(evidence, &[&line]), "{evidence}");
            assert!(!is_found("src/other.rs", &[&line]));
        }
    }

    #[test]
    fn our_own_calls_their_results_and_the_retelling_prove_nothing() {
        let call = |id, name| {
            claude(
                "assistant",
                json!({"type": "tool_use", "id": id, "name": name, "input": {"e": "src/a.rs"}}),
            )
        };
        let mut result = claude(
            "user",
            json!({"type": "tool_result", "tool_use_id": "t1", "content": "src/a.rs"}),
        );
        result["toolUseResult"] = json!([{"type": "text", "text": "src/a.rs"}]);
        let prose = claude("assistant", json!({"type": "text", "text": "I would save src/a.rs"}));
        let filler = json!({"text": "x".repeat(10_000)});
        let mut lines =
            vec![call("t1", "mcp__kontext__context_save"), filler, result, prose.clone()];
        assert!(!is_found("src/a.rs", &lines));
        lines[0] = call("t1", "mcp__plugin_kontext_kontext__context_save");
        assert!(!is_found("src/a.rs", &lines));
        lines.push(call("t2", "Read"));
        assert!(is_found("src/a.rs", &lines));
        assert!(is_found("src/a.rs", &[prose]));

        let script = "text(await tools.mcp__kontext__context_save({evidence: 'src/a.rs'}))";
        let output = json!({"payload": {"call_id": "c1", "output": "src/a.rs"}});
        for own in [
            json!({"name": "context_save", "call_id": "c1", "arguments": "{\"e\":\"src/a.rs\"}"}),
            json!({"name": "context_load", "call_id": "c1", "arguments": "{}"}),
            json!({"name": "exec", "call_id": "c1", "input": script}),
            json!({"invocation": {"tool": "context_save"}, "call_id": "c1", "result": "src/a.rs"}),
            json!({"item": {"type": "McpToolCall", "id": "c1", "tool": "context_save", "result": "src/a.rs"}}),
        ] {
            assert!(!is_found("src/a.rs", &[&json!({"payload": own}), &output]), "{own}");
        }
    }
}
