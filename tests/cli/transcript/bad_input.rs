//! Damage costs only the damaged record.

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, said};
use crate::world::World;

const BOTH: &str = "Human: one\n\nHuman: two\n";
const ONE_DAMAGED: &str = "warning: skipped 1 damaged record\n";

fn tool_output(content: Value) -> String {
    let block = json!({"tool_use_id": "t", "type": "tool_result", "content": content});
    json!({"parentUuid": null, "type": "user", "message": {"role": "user", "content": [block]}})
        .to_string()
}

#[test]
fn every_whole_record_is_kept() {
    let world = World::new();
    let (one, two, output) = (said("one"), said("two"), tool_output("LEFT_OUT".into()));
    let huge = tool_output("LEFT_OUT ".repeat(300_000).into());
    let nested = format!("{}{}", "{\"a\":".repeat(100_000), "}".repeat(100_000));
    for (case, (thread, warning)) in [
        (format!("{}{two}", one.trim_end()), ""),
        (format!("{one}{output}{two}"), ""),
        (format!("\u{feff}{one}\n{two}").replace('\n', "\r\n"), ""),
        (format!("{one}{huge}\n{two}"), ""),
        (format!("{{\"type\":\"new\",\"text\":\"LEFT_OUT\"}}\n{one}{two}"), ""),
        (format!("{}\n{one}{two}", &output[output.len() - 20..]), ONE_DAMAGED),
        (format!("{}\n{one}{two}", &huge[1000..]), ONE_DAMAGED),
        (format!("{one}{}{two}", &huge[..2_000_000]), ONE_DAMAGED),
        (format!("{one}{}{two}", "\0".repeat(500)), ONE_DAMAGED),
        (format!("{}{one}{two}", "\0".repeat(500)), ONE_DAMAGED),
        (format!("{one}{nested}\n{two}"), ONE_DAMAGED),
        (format!("{one}{two}{}", &one[..40]), ONE_DAMAGED),
    ]
    .into_iter()
    .enumerate()
    {
        let outcome = world.pipe("transcript -", thread).success();
        assert_eq!((&*outcome.stdout, &*outcome.stderr), (BOTH, warning), "case {case}");
    }
}

#[test]
fn a_record_cut_at_any_byte_does_not_cost_the_next_on_its_line() {
    let output = tool_output(json!([{"type": "text", "text": "LEFT_OUT {\"a\": 1}"}]));
    let thread: String =
        (1..output.len()).map(|cut| output[..cut].to_owned() + &said("kept")).collect();
    let shown = World::new().transcript(thread);
    assert_eq!(shown, vec!["Human: kept\n"; output.len() - 1].join("\n"));
}

#[test]
fn a_short_rollout_without_its_header_does_not_pass_for_text() {
    let (_, items) = CODEX[0].split_once("state\"}\n").unwrap();
    let shown = World::new().transcript(format!("cut\n{{\"record_ty\nshort\n{items}"));
    assert!(shown.starts_with("Human: Fix the totals") && !shown.contains("LEFT_OUT"), "{shown}");
}

#[test]
fn broken_characters_do_not_cost_the_turn() {
    let world = World::new();
    for (broken, shown) in [
        (&br"\ud83d"[..], "\u{fffd}"),
        (br"\udc00", "\u{fffd}"),
        (br"\ud83d\n\ud83d\ude00\\ud83d", "\u{fffd}\n😀\\ud83d"),
        (br"\ud83d\u0041", "\u{fffd}A"),
        (b"\xff", "\u{fffd}"),
        ("\u{2028}".as_bytes(), "\u{2028}"),
    ] {
        let line = said("before @ after");
        let (before, after) = line.split_once('@').unwrap();
        let thread = [before.as_bytes(), broken, after.as_bytes()].concat();
        assert_eq!(world.transcript(thread), format!("Human: before {shown} after\n"));
    }
}

#[test]
fn repeated_respaced_and_reencoded_threads_read_the_same() {
    let world = World::new();
    for thread in [CLAUDE, CODEX[2]] {
        let records: Vec<Value> =
            thread.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let pretty: Vec<_> = records.iter().map(|record| format!("{record:#}")).collect();
        let spaced: Vec<_> = pretty.iter().map(|record| record.replace('\n', "")).collect();
        let utf16 = format!("\u{feff}{thread}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let listed = format!("{:#}", json!(records));
        for saved in
            [pretty.join("\n").into_bytes(), spaced.join("\n").into(), listed.into(), utf16]
        {
            assert_eq!(world.transcript(saved), world.transcript(thread));
        }
    }
    let messages: Vec<_> = CLAUDE.lines().filter(|line| line.contains("\"uuid\"")).collect();
    assert_eq!(
        world.transcript(CLAUDE.to_owned() + &messages.join("\n")),
        world.transcript(CLAUDE)
    );
}

#[test]
fn what_is_over_a_limit_is_left_out_and_counted() {
    let many = tool_output(vec!["LEFT_OUT ".repeat(1000); 1000].into());
    let thread = said(&"x".repeat(2_000_000)) + &many + &said("two");
    let outcome = World::new().pipe("transcript -", thread).success();
    assert_eq!(outcome.stdout, "Human: [2.0 MB left out: over 1 MiB]\n\nHuman: two\n");
    assert_eq!(
        outcome.stderr,
        "warning: skipped 1 record over the size limit; left out 1 text over 1 MiB\n"
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let world = World::new();
    let records = "{\"event\":\"tool\",\"output\":\"LEFT_OUT\"}\n";
    for (input, cause) in [
        (&b""[..], "it is empty"),
        (b" \r\n", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "it is binary"),
        (records.as_bytes(), "no known agent"),
        (format!("OUT\"}}\n{records}{records}").as_bytes(), "no known agent"),
        (b"{\n  \"output\": \"LEFT_OUT\"\n}", "no known agent"),
    ] {
        let outcome = world.pipe("transcript -", input).failure();
        assert!(outcome.stdout.is_empty() && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
    assert!(world.run("transcript missing.jsonl").failure().stderr.contains("missing.jsonl"));
}
