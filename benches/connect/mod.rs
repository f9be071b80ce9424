//! The agent hooks, as whole processes, with a large store.

use std::io::Write;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use serde_json::json;

use crate::knowledge::generate;
use crate::world::World;

pub fn benches(criterion: &mut Criterion) {
    let world = World::new();
    generate::store(&world, crate::entries());
    generate::sources(&world, crate::entries());
    world.git("add .");
    world.git("commit -m Record");
    world.run("brief").success();

    let mut group = criterion.benchmark_group("connect");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(700));
    let file = world.repo.join(generate::source_file(7));
    // As a client starts it. The tests' way, in a session of its own, copies this whole process first.
    let run = |args: &str, input: &str| {
        let (stdin, mut sender) = std::io::pipe().unwrap();
        sender.write_all(input.as_bytes()).unwrap();
        drop(sender);
        world.kontext(args).stdin(stdin).output().unwrap().stdout
    };
    let hook = |name: &str, thread: usize| {
        let event = json!({"session_id": thread.to_string(), "tool_input": {"file_path": file}});
        run(&format!("agent-hook {name} claude"), &event.to_string())
    };
    let mut measure = |name: &str, case: &mut dyn FnMut()| {
        group.bench_function(name, |bencher| bencher.iter(&mut *case));
    };
    measure("start-up alone", &mut || drop(run("--version", "")));
    measure("start hook", &mut || assert!(!hook("start", 0).is_empty()));
    hook("edit", 0);
    measure("edit hook, nothing new", &mut || assert!(hook("edit", 0).is_empty()));
    let mut threads = 1..;
    measure("edit hook, with entries", &mut || {
        assert!(!hook("edit", threads.next().unwrap()).is_empty());
    });
    measure("end hook, autopilot off", &mut || drop(hook("end", 0)));
    world.run("autopilot on --llm llm-offline").success();
    measure("end hook, autopilot on", &mut || drop(hook("end", 0)));
    world.run("autopilot off").success();
}
