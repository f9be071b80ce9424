use serde_json::{Value, json};

use super::{acknowledged, entry, with};
use crate::mcp::client::Client;
use crate::mcp::sessions::{CLAUDE_ID, CODEX_ID, claude_lines, returned, said, used};
use crate::world::{World, finish};

fn citing(evidence: &[&str]) -> Vec<Value> {
    let one = |(n, it)| with(entry("gotcha", &format!("Finding {n}")), json!({"evidence": it}));
    evidence.iter().enumerate().map(one).collect()
}

fn session(world: &World) -> Vec<Value> {
    vec![
        said("Fix the rounding"),
        used("Edit", "t1", json!({"file_path": world.repo.join("src/round.rs")})),
        used("Bash", "t2", json!({"command": "cargo test -p \"shop\""})),
        returned("t2", "failed at tests/cart.rs:7"),
        used("mcp__kontext__context_save", "t3", json!({"entries": citing(&["src/invented.rs"])})),
        returned("t3", "src/invented.rs"),
    ]
}

#[test]
fn one_invented_citation_makes_an_entry_uncertain() {
    let world = acknowledged();
    world.claude_session(CLAUDE_ID, &world.repo, &session(&world));
    let entries = citing(&[
        "Edited src/round.rs, ran `cargo test -p shop`, saw tests/cart.rs:7",
        "src/round.rs and src/invented.rs",
        "ran cargo bench on src/round.rs",
        "The user asked for it",
        "src/round.rs",
    ]);
    let client = world.mcp();
    let saved = client.save(&entries, json!({"uncertain_indexes": [4]}));
    assert_eq!(saved["evidence_check"], "done");
    assert_eq!(
        (&saved["evidence_not_found"], &saved["uncertain"]),
        (&json!([1, 2]), &json!([1, 2, 4]))
    );
    let doubted = || client.text("context_load", json!({})).matches("[uncertain]").count();
    assert_eq!(doubted(), 3);

    let better = [with(entries[1].clone(), json!({"evidence": "src/round.rs"}))];
    client.save(&better, json!({"session_id": "unknown"}));
    assert_eq!(doubted(), 3, "a skipped check lifts no doubt");
    client.save(&better, json!({}));
    assert_eq!(doubted(), 2);
}

#[test]
fn a_codex_session_is_checked_too() {
    let world = acknowledged();
    world.codex_session(&[
        json!({"type": "UserMessage", "content": [{"type": "text", "text": "Fix the rounding"}]}),
        json!({"type": "CommandExecution", "id": "c1", "command": ["bash", "-lc", "npm test"]}),
        json!({"type": "McpToolCall", "id": "c2", "tool": "context_save", "arguments": {"e": "`npm ci`"}}),
    ]);
    let more = json!({"host": "Codex", "session_id": CODEX_ID});
    assert_eq!(
        world.mcp().save(&citing(&["`npm test`", "`npm ci`"]), more)["uncertain"],
        json!([1])
    );
}

#[test]
fn the_session_is_found_by_its_path_or_by_what_the_client_passes_on() {
    let world = acknowledged();
    let lines = claude_lines(CLAUDE_ID, &world.repo, &session(&world));
    let copy = world.write(world.root.join("tmp/copy.jsonl"), lines);
    let entries = citing(&["src/round.rs", "src/other.rs"]);
    assert_eq!(
        world.mcp().save(&entries, json!({"transcript_path": copy}))["uncertain"],
        json!([1])
    );

    world.claude_session(CLAUDE_ID, &world.repo, &session(&world));
    let mut server = world.kontext("mcp");
    server.env("CLAUDE_CODE_SESSION_ID", CLAUDE_ID);
    let saved = Client::start(server).save(&entries, json!({"session_id": "unknown"}));
    assert_eq!(saved["uncertain"], json!([1]));
}

#[test]
fn any_other_file_skips_the_check_in_the_same_words() {
    let world = acknowledged();
    let other = world.other_repository();
    let theirs = world.claude_session(CLAUDE_ID, &other, &[said("src/theirs.rs")]);
    let copy = world.write(world.root.join("tmp/copy.jsonl"), world.read(&theirs));
    let secrets = world.write(world.home.join("secrets.jsonl"), "{\"key\":\"src/theirs.rs\"}\n");
    let pipe = world.root.join("tmp/pipe.jsonl");
    let mut mkfifo = std::process::Command::new("mkfifo");
    mkfifo.arg(&pipe);
    finish(mkfifo, b"").success();

    let (client, entries) = (world.mcp(), citing(&["src/theirs.rs", "src/not-there.rs"]));
    let preview = |path| client.save(&entries, json!({"transcript_path": path, "dry_run": true}));
    let missing = preview(world.root.join("missing.jsonl"));
    assert!(missing["evidence_check"].as_str().unwrap().starts_with("skipped: "));
    assert_eq!(missing["uncertain"], json!([]));
    for path in [theirs, copy, secrets, pipe, other] {
        assert_eq!(preview(path), missing);
    }
    assert_eq!(client.save(&entries, json!({}))["stored"], 2);
}
