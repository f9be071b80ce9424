//! Tools as an agent calls them: through a running server, with the SDK's client.

#[path = "../../tests/cli/mcp/client.rs"]
pub mod client;

use std::time::Duration;

use bstr::ByteSlice;
use criterion::{BatchSize, BenchmarkId, Criterion};
use serde_json::json;

use crate::knowledge::generate;
use crate::recall::repository;
use crate::transcript::generate::{CWD, THREAD_ID, claude_thread};
use crate::world::World;

/// Gives the repository a Claude Code thread of 52 MB, called `THREAD_ID`.
pub fn add_big_thread(world: &World) {
    let thread = claude_thread(52_000_000).replace(CWD, world.repo.to_str().unwrap());
    world.write(world.home.join(format!(".claude/projects/shop/{THREAD_ID}.jsonl")), thread);
}

pub fn benches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("mcp/tools");
    group.sample_size(10).warm_up_time(Duration::from_millis(200));
    group.measurement_time(Duration::from_secs(1));
    let world = repository(crate::entries());
    add_big_thread(&world);
    group.bench_function("start to first reply", |bencher| {
        bencher.iter_batched(|| (), |()| world.mcp(), BatchSize::PerIteration);
    });

    let client = world.mcp();
    let part = |part: usize| json!({"thread": format!("claude:{THREAD_ID}"), "part": part});
    let is_last = |n: &usize| client.text("ctx_threads", part(*n)).contains("[End of the thread");
    let last = (1..).find(is_last).unwrap();
    for (tool, case, arguments) in [
        ("ctx_search", "sentence", json!({"query": "retry webhooks that the provider repeats"})),
        ("ctx_brief", "repository", json!({})),
        ("ctx_brief", "file", json!({"paths": [generate::source_file(7)]})),
        ("ctx_why", "file", json!({"path": generate::source_file(7)})),
        ("ctx_threads", "list", json!({})),
        ("ctx_threads", "first part", part(1)),
        ("ctx_threads", "last part", part(last)),
    ] {
        client.text(tool, arguments.clone());
        group.bench_function(BenchmarkId::new(tool, case), |bencher| {
            bencher.iter(|| client.text(tool, arguments.clone()));
        });
    }
}
