//! The streaming commands as whole processes, against `wc -l` on the same bytes in the same run,
//! with their peak memory. It needs GNU time, and 1 GB in the temp folder.

use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use crate::transcript::{claude_thread, codex_thread, notes};
use crate::world::{World, finish};

const MB: usize = 1_000_000;
const PAIRS: usize = 5;
const FROM_FILE: &str = "{} input";
const FROM_PIPE: &str = "cat input | {} -";
const TEN_TIMES: &str = "cat input input input input input input input input input input | {} -";

/// What it is, how it is made, and each command with the way that the input reaches it.
type Input = (&'static str, fn() -> Vec<u8>, &'static [(&'static str, &'static str)]);

const INPUTS: &[Input] = &[
    ("Claude Code, 52 MB", || claude_thread(52 * MB), &[("transcript", FROM_FILE)]),
    (
        "Claude Code, 520 MB",
        || claude_thread(520 * MB),
        &[
            ("transcript", FROM_FILE),
            ("transcript", FROM_PIPE),
            ("transcript", TEN_TIMES),
            ("distill --show-prompt", FROM_FILE),
        ],
    ),
    ("Codex, 520 MB", || codex_thread(520 * MB), &[("transcript", FROM_FILE)]),
    ("one line of tool output, 100 MB", huge_line, &[("transcript", FROM_FILE)]),
    (
        "a thread of prose alone, 200 MB",
        all_prose,
        &[("transcript", FROM_FILE), ("distill --dry-run", FROM_FILE)],
    ),
    (
        "plain text, 200 MB",
        || notes(200 * MB),
        &[
            ("mask", FROM_FILE),
            ("mask", FROM_PIPE),
            ("transcript", FROM_FILE),
            ("distill --dry-run", FROM_FILE),
        ],
    ),
];

pub fn benches(_: &mut criterion::Criterion) {
    let world = World::new();
    let shell = |line: &str| world.command(&format!("sh -c '{line}'"));
    let seconds = |line: &str| {
        let started = Instant::now();
        assert!(
            shell(line).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
        );
        started.elapsed().as_secs_f64()
    };
    for (name, make, rows) in INPUTS {
        std::fs::File::open(world.write("input", make())).unwrap().sync_all().unwrap();
        for (command, way) in *rows {
            let (ours, floor) =
                (way.replace("{}", &format!("kontext {command}")), way.replace("{}", "wc -l"));
            let watched =
                ours.replace("kontext", "/usr/bin/time -f %M -o peak kontext") + " >/dev/null";
            finish(shell(&watched), b"").success();
            let peak = world.read("peak").trim().parse::<f64>().unwrap() / 1024.0;
            let mut pairs: Vec<_> = (0..PAIRS).map(|_| (seconds(&ours), seconds(&floor))).collect();
            pairs.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
            let (ours, floor) = pairs[PAIRS / 2];
            let way = match *way {
                FROM_FILE => "file",
                FROM_PIPE => "pipe",
                _ => "pipe, ten times over",
            };
            println!(
                "| {name} | `{command}`, {way} | {:.0} ms | {:.1}x | {peak:.1} MiB |",
                ours * 1e3,
                ours / floor
            );
        }
    }
}

fn record(role: &str, content: serde_json::Value) -> String {
    format!(
        "{}\n",
        json!({"parentUuid": null, "type": role, "message": {"role": role, "content": content}})
    )
}

fn huge_line() -> Vec<u8> {
    let output = json!([{"tool_use_id": "1", "type": "tool_result", "content": "test ok\n".repeat(100 * MB / 9)}]);
    [record("user", json!("Run the tests.")), record("user", output)].concat().into()
}

fn all_prose() -> Vec<u8> {
    let text = String::from_utf8(notes(160 * MB)).unwrap();
    let turns = text.split("\n\n").zip(["user", "assistant"].iter().cycle());
    turns.flat_map(|(said, role)| record(role, json!(said)).into_bytes()).collect()
}
