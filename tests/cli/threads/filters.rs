//! In the fixtures, everything that has to be left out carries a `MARK_`.

use std::fs;
use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::agents;
use crate::world::World;

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/threads").join(name))
        .unwrap()
}

/// The same from stdin, and from a file that Windows saved under a name that gives nothing away.
fn transcript(thread: &str) -> String {
    let world = World::new();
    let piped = world.pipe("transcript -", thread).success();
    world.write("notes.txt", format!("\u{feff}{}", thread.replace('\n', "\r\n")));
    assert_eq!(world.run("transcript notes.txt").success().stdout, piped.stdout);
    assert!(!piped.stdout.contains("MARK_"), "{}", piped.stdout);
    assert_eq!(piped.stderr, "");
    piped.stdout
}

#[test]
fn a_gemini_log_is_replayed() {
    assert_snapshot!(transcript(&fixture("gemini.jsonl")), @r"
    Human: Round prices half-even, as in @notes.md

    Agent: I will change the rounding.
    → edit src/round.ts
    → $ git commit -am 'Round half-even'
    → commit 1a2b3c4 Round half-even

    Human: /review the cart

    Agent: The cart agrees with the invoice now.

    Human: Keep integers.
    ");
}

#[test]
fn geminis_older_document_is_read_and_listed() {
    assert_snapshot!(transcript(&fixture("gemini.json")), @r"
    Human: Round prices half-even, as in @notes.md

    Agent: I will change the rounding.
    → edit src/round.ts
    → $ git commit -am 'Round half-even'
    → commit 1a2b3c4 Round half-even

    Agent: The cart agrees with the invoice now.
    ");
    let world = World::new();
    let project =
        world.home.join(".gemini/tmp").join(kontext::digest::sha256(world.repo.to_str().unwrap()));
    world.write(
        project.join("chats/session-2026-09-29T10-15-6b1d0c52.json"),
        fixture("gemini.json"),
    );
    let listed = world.run("distill --list").success().stdout;
    assert!(listed.starts_with("gemini:6b1d0c52") && listed.contains("Round prices"), "{listed}");
}

#[test]
fn copilot_keeps_what_was_typed_and_done_once() {
    assert_snapshot!(transcript(&fixture("copilot.jsonl")), @r"
    Human: Round prices half-even.

    Agent: I will change the rounding.
    → edit src/round.ts
    → edit src/cents.ts

    Agent: Also for refunds?

    Human: Yes, refunds too.
    → $ git commit -am 'Round half-even'
    → commit 1a2b3c4 Round half-even

    Agent: The cart agrees with the invoice now.
    ");
}

#[test]
fn cursor_keeps_the_query_and_not_its_context() {
    assert_snapshot!(transcript(&fixture("cursor.jsonl")), @r"
    Human: Round prices half-even.

    Agent: I will change the rounding.
    → edit src/round.ts
    → edit src/cents.ts
    → $ npm test

    Agent: The cart agrees with the invoice now.
    ");
}

#[test]
fn opencode_reads_the_same_from_rows_an_export_and_its_database() {
    let rows = fixture("opencode.jsonl");
    let expected = transcript(&rows);
    assert_snapshot!(expected, @r"
    Human: Round prices half-even.

    Agent: I will change the rounding.
    → edit src/round.ts

    Agent: Also for refunds?

    Human: Yes, refunds too.
    → $ git commit -am 'Round half-even'
    → commit 1a2b3c4 Round half-even

    Agent: The cart agrees with the invoice now.
    ");

    let with_message = |line| {
        let mut part: Value = serde_json::from_str(line).unwrap();
        let message = json!({"role": part["_role"], "summary": part["_summary"]});
        part.as_object_mut().unwrap().retain(|key, _| !key.starts_with('_'));
        (message, part)
    };
    let parts: Vec<_> = rows.lines().map(with_message).collect();
    let messages: Vec<_> =
        parts.iter().map(|(info, part)| json!({"info": info, "parts": [part]})).collect();
    let export = json!({"info": {"id": "ses_1", "directory": "/work/shop"}, "messages": messages});
    assert_eq!(transcript(&format!("{export:#}")), expected);

    let world = World::new();
    agents::opencode(&world, "ses_1", None, Path::new("/work/shop"), &parts);
    assert_eq!(world.run("transcript opencode:ses_1 --force").success().stdout, expected);
}
