//! Capture, the inbox, promotion, review and validation, on real git.

mod capture;
mod check;
mod faults;
mod inbox;
mod promote;
mod records;
mod review;
mod store;

use std::fs;

use serde_json::Value;

use crate::world::World;

/// A world whose team store is set up and committed, without hooks.
fn with_store() -> World {
    let world = World::new();
    world.write(".ai/kontext.toml", "");
    world.write("src/round.rs", "");
    commit_all(&world);
    world
}

fn commit_all(world: &World) {
    world.git("add -A");
    world.git("commit -m Step");
}

/// Captures a decision and returns its id.
fn decide(world: &World, title: &str, flags: &str) -> String {
    let title = shlex::try_quote(title).unwrap();
    let captured =
        world.run(&format!("capture --kind decision --title {title} --body Why. --json {flags}"));
    captured.success().json()["id"].as_str().unwrap().to_owned()
}

fn waiting(world: &World) -> Vec<Value> {
    world.run("inbox --json").success().json().as_array().unwrap().clone()
}

fn titles(world: &World) -> Vec<String> {
    waiting(world).iter().map(|candidate| candidate["title"].as_str().unwrap().to_owned()).collect()
}

fn names_in(world: &World, folder: &str) -> Vec<String> {
    let children = fs::read_dir(world.repo.join(folder)).into_iter().flatten();
    let mut names: Vec<_> =
        children.map(|child| child.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn token() -> String {
    ["gh", "p_", "q7Zk2LmX9vRt4BnW8cYd", "3HsJ6fPa1GuE5oKi"].concat()
}
