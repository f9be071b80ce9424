//! Config layers, trust, models and event delivery.

mod agent_clients;
mod commands;
mod config;
mod delivery;
mod models;
mod real;
mod server;
mod servers;

use std::process::Command;
use std::time::{Duration, Instant};

use crate::world::{Outcome, World, finish};

const NOTHING_FOUND: &str = r#"{"entries": []}"#;

fn run_with(world: &World, args: &str, variables: &[(&str, &str)]) -> Outcome {
    let mut command: Command = world.kontext(args);
    command.envs(variables.iter().copied());
    finish(command, b"")
}

/// For what happens in another process. The limit only keeps a broken test from hanging.
#[track_caller]
fn eventually(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// What a script has appended to `~/name`.
fn lines_at_home(world: &World, name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(world.home.join(name)).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

fn is_running(world: &World, pid: &str) -> bool {
    let state = finish(world.command(&format!("ps -o stat= -p {pid}")), b"").stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}
