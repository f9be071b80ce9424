use std::os::unix::fs::symlink;

use serde_json::json;

use super::sessions::{CLAUDE_ID, said};
use crate::world::World;

#[test]
fn a_thread_is_listed_and_read_whole_in_parts() {
    let world = World::new();
    let client = world.mcp();
    assert!(client.text("ctx_threads", json!({})).starts_with("No thread"));
    let turns: Vec<_> =
        (0..300).map(|n| said(&format!("Шаг {n}: {}", "округли цену ".repeat(15)))).collect();
    world.claude_session(CLAUDE_ID, &world.repo, &turns);
    assert!(client.text("ctx_threads", json!({})).contains("claude:4f1c2a9b"));

    let mut parts: Vec<String> = Vec::new();
    while parts.last().is_none_or(|last| last.contains(&format!("part={}", parts.len() + 1))) {
        parts.push(client.text("ctx_threads", json!({"thread": "last", "part": parts.len() + 1})));
    }
    assert_eq!(parts.len(), 4);
    let whole = parts.concat();
    assert!((0..300).all(|n| whole.matches(&format!("Шаг {n}:")).count() == 1));
    let past = client.error("ctx_threads", json!({"thread": "claude:4f1c", "part": 5}));
    assert!(past.contains("has 4 parts"), "{past}");
}

#[test]
fn nothing_but_this_repositorys_threads_can_be_read() {
    let world = World::new();
    let ours = world.claude_session(CLAUDE_ID, &world.repo, &[said("Round half-even")]);
    let theirs = world.claude_session(
        "77aa0000-0000-4000-8000-000000000002",
        &world.other_repository(),
        &[said("MARK")],
    );
    let link = ours.with_file_name("88bb0000-0000-4000-8000-000000000003.jsonl");
    symlink(world.write("notes.md", "MARK"), &link).unwrap();
    let client = world.mcp();
    assert!(client.text("ctx_threads", json!({"thread": ours})).contains("Round half-even"));
    assert!(!client.text("ctx_threads", json!({})).contains("MARK"));
    for thread in [json!("claude:77aa"), json!(theirs), json!(link), json!("notes.md"), json!("-")]
    {
        assert!(!client.error("ctx_threads", json!({"thread": thread})).contains("MARK"));
    }
}

#[test]
fn a_bad_pattern_stops_it_and_is_not_shown() {
    let world = World::new();
    world.claude_session(CLAUDE_ID, &world.repo, &[said("Bill Globex")]);
    let client = world.mcp();
    world.write(".git/kontext/config.toml", "[secrets]\nredact = ['Globex(']");
    for arguments in [json!({}), json!({"thread": "last"})] {
        let error = client.error("ctx_threads", arguments);
        assert!(error.contains(".git/kontext/config.toml") && !error.contains("Globex"), "{error}");
    }
}
