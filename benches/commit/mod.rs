//! The hooks, the report and the log, in a repository with a long history and a large store.

use std::fmt::Write;
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

use crate::knowledge::generate;
use crate::world::{World, finish};

const COMMITS: usize = 20_000;
/// Each commit that adds entries writes their whole folder anew.
const RECORDING_EVERY: usize = 10;
/// Criterion refuses a time of zero, which noise can make of a difference.
const SHORTEST: Duration = Duration::from_micros(1);
const SUBSCRIBER: &str = "[adapters.memory]\ndriver = 'command'\nops.store.command = ['true']\n\
                          on = [{ event = 'sync', op = 'store' }]\n";

pub fn benches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("commit");
    group
        .sampling_mode(SamplingMode::Flat)
        .sample_size(20)
        .warm_up_time(Duration::from_millis(100));
    group.measurement_time(Duration::from_millis(700));
    let world = long_history();
    let run = |mut command: Command| assert!(command.output().unwrap().status.success());
    let mut edits = 0;
    let mut edit = || {
        edits += 1;
        world.write(generate::source_file(7), format!("// Edit {edits}\n"));
    };
    let mut commit = |options: &str| {
        edit();
        let started = Instant::now();
        run(world.command(&format!("git {options} commit -qam Edit")));
        started.elapsed()
    };

    let arrangements: [(&str, &dyn Fn()); 3] = [
        ("added by the hooks", &|| {}),
        ("added with a subscriber", &|| world.configure(SUBSCRIBER)),
        ("added with a subscriber and the relay", &|| {
            world.git("config --global core.hooksPath ~/hooks");
        }),
    ];
    for (name, arrange) in arrangements {
        arrange();
        run(world.kontext("hooks install"));
        // Commits with and without hooks take turns, so that both meet the same load.
        let mut added = || commit("").saturating_sub(commit("-c core.hooksPath=/dev/null"));
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|rounds| (0..rounds).map(|_| added().max(SHORTEST)).sum())
        });
    }

    edit();
    let mut measure = |name: &str, case: &dyn Fn()| {
        group.bench_function(name, |bencher| bencher.iter(case));
    };
    measure("prepare-commit, nothing staged", &|| run(world.kontext("prepare-commit")));
    world.git("add -u");
    measure("prepare-commit", &|| run(world.kontext("prepare-commit")));
    run(world.kontext("capture --kind decision --title Round --body Exact --promote"));
    measure("prepare-commit with an entry", &|| run(world.kontext("prepare-commit")));
    measure("inbox", &|| run(world.kontext("inbox")));
    measure("log", &|| run(world.kontext("log")));
    measure("log without cache", &|| {
        let _ = fs::remove_dir_all(world.repo.join(".git/kontext/cache"));
        run(world.kontext("log"));
    });
}

/// Every commit edits a source file, and some add entries.
fn long_history() -> World {
    let world = World::new();
    let entries = generate::store(&world, crate::entries());
    let mut batches = entries.chunks(entries.len().div_ceil(COMMITS / RECORDING_EVERY));
    let mut stream = String::new();
    for n in 0..COMMITS {
        let (time, message) = (1_600_000_000 + n * 3600, format!("Change {n}\n"));
        let committer = format!("committer Test User <test@example.com> {time} +0000");
        write!(stream, "commit refs/heads/main\n{committer}\ndata {}\n{message}", message.len())
            .unwrap();
        let mut add = |file: &str, text: &str| {
            writeln!(stream, "M 644 inline {file}\ndata {}\n{text}", text.len()).unwrap();
        };
        add(&generate::source_file(n % (crate::entries() / 2 + 1)), &format!("// Version {n}\n"));
        let added = if n % RECORDING_EVERY == 0 { batches.next() } else { None };
        added.into_iter().flatten().for_each(|entry| add(&entry.file, &entry.to_markdown()));
        if n == 0 {
            add(".ai/kontext.toml", "");
        }
    }
    finish(world.command("git fast-import --quiet --force"), stream.as_bytes()).success();
    world.git("reset --hard");
    generate::inbox(&world, crate::entries() / 10);
    world
}
