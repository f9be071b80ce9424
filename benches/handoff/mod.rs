//! Saving and loading context through the server, beside 2,000 entries and as many notes.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use serde_json::json;

use crate::knowledge::generate;
use crate::mcp::add_big_thread;
use crate::recall::repository;
use crate::transcript::generate::THREAD_ID;

const BUCKETS: [&str; 6] = ["decision", "constraint", "gotcha", "open", "map", "pref"];

pub fn benches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("handoff/tools");
    group.sample_size(10).warm_up_time(Duration::from_millis(200));
    group.measurement_time(Duration::from_secs(1));
    let world = repository(crate::entries());
    add_big_thread(&world);
    world.write(".git/kontext/.first-run-acknowledged", "");
    let client = world.mcp();

    // No citation is in the thread, so all of it is searched.
    let mut numbers = 0..;
    let mut save = |count: usize, dry_run: bool| {
        let entry = |n: usize| {
            json!({
                "bucket": BUCKETS[n % BUCKETS.len()],
                "content": format!("{}, as found in step {n}", generate::entry(n).title),
                "evidence": format!("src/pricing/step_{n}.rs, and `cargo test -p part{n}`"),
            })
        };
        let entries: Vec<_> = numbers.by_ref().take(count).map(entry).collect();
        let call = json!({"host": "claude-code", "session_id": THREAD_ID, "entries": entries, "dry_run": dry_run});
        assert_eq!(client.json("context_save", call)["evidence_check"], "done");
    };
    (0..20).for_each(|_| save(100, false));
    group.bench_function("context_load", |bencher| {
        bencher.iter(|| client.text("context_load", json!({})));
    });
    for (name, count, dry_run) in [("preview", 10, true), ("save", 10, false), ("save", 100, false)]
    {
        group.bench_function(BenchmarkId::new(name, count), |bencher| {
            bencher.iter(|| save(count, dry_run));
        });
    }
}
