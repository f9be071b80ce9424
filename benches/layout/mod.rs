//! Rewrites `.build/hot-functions.txt` from what the streaming commands run. It needs valgrind.

use std::collections::BTreeSet;
use std::fs;

use crate::transcript::{claude_thread, codex_thread, notes};
use crate::world::{World, finish};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.build/hot-functions.txt");
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
const BYTES: usize = 4 << 20;
/// Listed whole, since other input or another processor runs other parts of them. `_R` is `std`.
const WHOLE: [&str; 6] = [
    "_R",
    "_ZN7kontext4mask",
    "_ZN7kontext10transcript",
    "_ZN*$LT$fearless_simd",
    "_ZN9simd_json",
    "_ZN6memchr",
];

pub fn rewrite() {
    let world = World::new();
    let fixture = |name| fs::read(format!("{FIXTURES}/{name}")).unwrap();
    let damage = b"{\"parentUuid\":\"\\ud83d\xff{\"type\":\"mode\",\"mode\":1.5}\n".to_vec();
    let inputs = [
        [claude_thread(BYTES), damage, fixture("transcript/claude.jsonl")].concat(),
        [codex_thread(BYTES), fixture("transcript/codex-legacy.jsonl")].concat(),
        [notes(BYTES), fixture("mask/credentials.txt")].concat(),
    ];
    let mut starts = BTreeSet::from(WHOLE.map(str::to_owned));
    for input in inputs {
        world.write("../input", input);
        for command in ["transcript", "mask", "distill --show-prompt", "distill --dry-run"] {
            let tracing = "--tool=callgrind --demangle=no --compress-strings=no";
            let line =
                format!("{tracing} --callgrind-out-file=../calls kontext {command} ../input");
            finish(world.command(&format!("/usr/bin/valgrind {line}")), b"").success();
            starts
                .extend(world.read("../calls").lines().filter_map(without_hash).map(str::to_owned));
        }
    }
    fs::write(LIST, starts.into_iter().map(|start| start + "\n").collect::<String>()).unwrap();
}

/// The symbol that `line` names, as far as it stays the same from build to build.
fn without_hash(line: &str) -> Option<&str> {
    let (start, _) = line.strip_prefix("fn=")?.rsplit_once("17h")?;
    (!WHOLE.iter().any(|whole| start.starts_with(whole))).then_some(start)
}
