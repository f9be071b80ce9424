//! Finding this repository's threads on a machine full of other repositories' threads.
//!
//! The yardstick is to open every thread and read its first kilobyte, on one core.
//! `KONTEXT_BENCH_THREADS=50000` measures a larger machine.

#[path = "../../tests/cli/threads/agents.rs"]
mod agents;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use criterion::Criterion;
use serde_json::json;

use crate::world::World;

/// Three in fifty are this repository's: 300 of 5,000.
fn is_ours(index: usize) -> bool {
    index % 50 >= 47
}

/// Of every ten threads, `codex_share` are Codex's and the rest Claude Code's.
fn fill(world: &World, threads: usize, codex_share: usize) -> Vec<PathBuf> {
    let mut random = fastrand::Rng::with_seed(7);
    let output = "tests::rounding ... ok\n".repeat(200);
    let claude_work = json!({"parentUuid": "p", "type": "user", "message": {"role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "t", "content": output}]}});
    let codex_work = json!({"timestamp": "2026-09-29T10:15:00.000Z", "type": "response_item",
        "payload": {"type": "function_call_output", "call_id": "c", "output": output}});
    let said = "Prices are off by a cent in the cart. Find out why, and fix it. ".repeat(6);
    let thread = |index: usize| {
        let other = world.root.join(format!("work/project-{}", random.usize(..120)));
        let dir = if is_ours(index) { &world.repo } else { &other };
        let id = agents::uuid(&format!("{:08x}", random.u32(..)));
        let (file, head, work) = if random.usize(..10) < codex_share {
            let day = format!("2026/{:02}/{:02}", random.u8(1..=12), random.u8(1..=28));
            let head =
                agents::codex_lines(&id, dir, json!("cli"), random.usize(7_000..43_000), &said);
            (agents::rollout(world, &day, &id), head, &codex_work)
        } else {
            let file = format!(".claude/projects/{}/{id}.jsonl", agents::slug(dir));
            (world.home.join(file), agents::claude_lines(&id, dir, &said), &claude_work)
        };
        // The others' bulk is never read, so it is left as a hole to spare the disk.
        let bulk = format!("{work}\n").repeat(if is_ours(index) { 60 } else { 2 });
        let file = world.write(file, head + &bulk);
        if !is_ours(index) {
            File::options().write(true).open(&file).unwrap().set_len(1 << 20).unwrap();
        }
        agents::aged(file, random.u64(..9_000))
    };
    (0..threads).map(thread).collect()
}

fn compress(plain: PathBuf) -> PathBuf {
    let (packed, thread) = (plain.with_extension("jsonl.zst"), File::open(&plain).unwrap());
    let file = File::create(&packed).unwrap();
    zstd::stream::copy_encode(&thread, &file, 3).unwrap();
    file.set_modified(thread.metadata().unwrap().modified().unwrap()).unwrap();
    std::fs::remove_file(plain).unwrap();
    packed
}

pub fn benches(criterion: &mut Criterion) {
    let threads = std::env::var("KONTEXT_BENCH_THREADS").map_or(5_000, |n| n.parse().unwrap());
    for (machine, codex_share) in [("claude", 0), ("codex", 10), ("mixed", 5), ("compressed", 10)] {
        let world = World::new();
        let mut files = fill(&world, threads, codex_share);
        if machine == "compressed" {
            files = files.into_iter().map(compress).collect();
        }
        let listed = world.run("distill --list").success().stdout.lines().count();
        assert_eq!(listed, (0..threads).filter(|&index| is_ours(index)).count());

        let mut group = criterion.benchmark_group(format!("threads/{machine}"));
        group.sample_size(10);
        group.bench_function("yardstick", |bencher| {
            let peek = |file| File::open(file).unwrap().read(&mut [0; 1024]).unwrap();
            bencher.iter(|| files.iter().map(peek).sum::<usize>());
        });
        for (name, args) in
            [("list", "distill --list"), ("last", "transcript last"), ("status", "status")]
        {
            group.bench_function(name, |bencher| {
                bencher.iter(|| assert!(world.kontext(args).output().unwrap().status.success()));
            });
        }
        group.finish();
    }
}
