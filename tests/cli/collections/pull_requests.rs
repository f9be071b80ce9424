//! The JSON of pull requests, from files and pipes.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{assert_lacks, world};
use crate::world::{World, assert_has};

pub const VIEW: &str = include_str!("../../../fixtures/pull_requests/view.json");
pub const INLINE: &str = include_str!("../../../fixtures/pull_requests/inline.json");

fn parsed(json: &str) -> Value {
    json.parse().unwrap()
}

#[test]
fn a_pull_request_and_its_inline_threads_make_one_thread_without_code_bots_or_people() {
    let world = World::new();
    world.write("../view.json", VIEW);
    world.write("../inline.json", INLINE);
    assert_snapshot!(world.transcript_of("../inline.json ../view.json"), @r"
    ## Pull request 42, merged: Round prices half-even
    → commit 4f1c2a9b7e
    → edit src/pricing/round.rs

    Person 2: Half-up drifted from the ledger, as https://<host>/<org>/shop/issues/7 shows.

    Person 1: Refunds too, @Person 2?

    Person 1: Person 2 has convinced me.

    ## A review thread
    → edit src/pricing/round.rs

    Person 1: Why not truncate?
    [code left out]

    Person 2: The ledger does the same.

    ## A review thread
    → edit tests/round.rs

    Person 3: This test needs a negative price.
    ");
}

#[test]
fn every_way_to_save_the_json_reads_the_same() {
    let world = World::new();
    let (view, inline) = (parsed(VIEW), parsed(INLINE));
    let [first, rest @ ..] = &inline.as_array().unwrap()[..] else { panic!() };
    let pretty = format!("{VIEW}{INLINE}");
    let utf16 = format!("\u{feff}{pretty}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let each_on_a_line: String = rest.iter().map(|it| format!("{it}\n")).collect();
    let expected = world.pipe("transcript -", &pretty).success().stdout;
    assert_has(&expected, "A review thread");
    for saved in [
        format!("{view}{inline}").into_bytes(),
        format!("[{view}]\n{}", json!([[first], rest])).into_bytes(),
        format!("{view}{}{}{inline}", json!([first]), json!(rest)).into_bytes(),
        format!("{view}\n{first}\n{each_on_a_line}").into_bytes(),
        format!("\u{feff}\n{VIEW}\u{feff}{INLINE}").replace('\n', "\r\n").into_bytes(),
        pretty.replace("\\n", "\\r\\n").into_bytes(),
        format!("$ gh pr view 42\n```json\n{pretty}```\n").into_bytes(),
        pretty.replacen("Ana Ruiz", "Ana\u{a0}Ruiz", 1).into_bytes(),
        utf16,
    ] {
        world.write("../saved", &saved);
        assert_eq!(world.pipe("transcript -", &saved).success().stdout, expected);
        assert_eq!(world.transcript_of("../saved"), expected);
    }
}

#[test]
fn a_new_reply_is_sent_with_the_one_before_it_even_from_a_pipe() {
    let world = world();
    let mut inline = parsed(INLINE);
    world.write("../all.json", format!("{VIEW}{inline}"));
    assert_has(&world.sent("../all.json"), "Half-up drifted");

    let mut reply = inline[1].clone();
    reply["body"] = "Refunds follow next week.".into();
    reply["created_at"] = "2026-09-30T08:00:00Z".into();
    inline.as_array_mut().unwrap().push(reply);
    world.pipe("distill -", format!("{VIEW}{inline}")).success();
    let sent = world.take_prompts().concat();
    assert_has(
        &sent,
        "src/pricing/round.rs\n→ read already, and only context: Person 1: The ledger",
    );
    assert_has(&sent, "Refunds follow next week.");
    assert_lacks(&sent, &["Half-up drifted", "Why not"]);

    world.pipe("distill -", format!("{inline}")).success();
    assert_eq!(world.take_prompts(), [""; 0]);
}

#[test]
fn damaged_json_is_refused_whole_and_other_json_is_not_taken_for_a_review() {
    let world = world();
    let huge = json!({"title": "Big", "body": "", "files": ["x".repeat(9 << 20)]}).to_string();
    for (saved, cause) in [
        (&INLINE[..INLINE.len() - 40], "the JSON is cut short"),
        (&format!("{VIEW}gh: Not Found (HTTP 404)"), "is not a part of a JSON object"),
        (&VIEW.replace("\"number\":", "number:"), "is damaged"),
        (&huge, "over the limit of 8 MiB"),
        (r#"{"status": 200, "body": "tool output"}"#, "no known agent"),
    ] {
        assert_has(&world.pipe("distill -", saved).failure().stderr, cause);
    }
    assert_eq!(world.take_prompts(), [""; 0]);
}

#[test]
fn whoever_is_addressed_is_a_person_and_code_with_an_at_sign_is_not() {
    let body =
        "Ask @kofi-x or (@Override)? Override it with `@cached` from @types/node or @retry(3).";
    let outcome = World::new().pipe("transcript -", json!({"title": "", "body": body}).to_string());
    assert_has(
        &outcome.success().stdout,
        "Ask @Person 2 or (@Person 3)? Override it with `@cached` from @types/node or @retry(3).",
    );
}

#[test]
fn the_speaker_hides_no_secret_at_the_start_of_a_message() {
    let world = world();
    for body in [
        "| user | password |\n|---|---|\n| ana | Spruce19d |",
        "user,password\nana,Spruce19d",
        "name: DB_PASSWORD\nvalue: Spruce19d",
        "AUTH Spruce19d",
    ] {
        let saved = json!({"title": "Seed", "body": body, "author": {"login": "kofi-x"}});
        world.write("../saved.json", saved.to_string());
        let masked = format!("Person 1: {}", body.replace("Spruce19d", "[redacted:secret]"));
        assert_has(&world.transcript_of("../saved.json"), &masked);
        assert_lacks(&world.sent("../saved.json"), &["Spruce19d"]);
    }
}

#[test]
fn review_json_inside_a_note_loses_its_hunks() {
    let note = format!("The review went like this.\nWe argued.\n\n{INLINE}\nThen we merged.\n");
    let transcript = World::new().pipe("transcript -", note).success().stdout;
    assert_has(&transcript, "Then we merged.");
    assert_lacks(&transcript, &["half_up(x)", "truncate(x)"]);
}
