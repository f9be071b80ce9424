use std::time::Duration;

use super::*;
use crate::world::assert_has;

/// What the store says of a title, by way of the warning that a capture gets.
fn seen(world: &World, title: &str) -> String {
    let captured =
        world.run(&format!("capture --kind decision --title '{title}' --body Why --json"));
    let captured = captured.success().json();
    world.run(&format!("inbox drop {}", captured["id"])).success();
    captured["warnings"].to_string()
}

/// Files that are only just written are never taken from the cache.
fn let_files_age() {
    std::thread::sleep(Duration::from_millis(60));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let world = with_store();
    let file = world.write(".ai/a.md", "# Use tabs\n");
    let modified = file.metadata().unwrap().modified().unwrap();
    let_files_age();
    assert!(seen(&world, "Use tabs").contains("similar"));
    world.write(&file, "# No emoji\n");
    fs::File::open(&file).unwrap().set_modified(modified).unwrap();
    let_files_age();
    assert!(seen(&world, "No emoji").contains("similar"));
    fs::remove_file(file).unwrap();
    assert_eq!(seen(&world, "No emoji"), "[]");
}

#[test]
fn a_damaged_or_unwritable_cache_changes_no_answer() {
    let world = with_store();
    world.write(".ai/a.md", "---\nsupersedes: gone\n---\n");
    world.write(".ai/b.md", "---\nid: a\n---\n");
    let_files_age();
    let expected = world.run("check").failure().stdout;
    let folder = world.repo.join(".git/kontext/cache");
    let cache = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let sound = fs::read(&cache).unwrap();
    let used: Vec<usize> = (0..sound.len()).filter(|at| sound[*at] != 0).collect();
    for at in used.iter().copied().step_by(used.len() / 24) {
        let mut flipped = sound.clone();
        flipped[at] ^= 0x41;
        for damaged in [&flipped[..], &sound[..at]] {
            fs::write(&cache, damaged).unwrap();
            assert_eq!(world.run("check").stdout, expected, "byte {at}");
        }
    }

    fs::remove_dir_all(&folder).unwrap();
    world.write(&folder, "A file, so that nothing can be written below it.");
    assert_eq!(world.run("check").stdout, expected);
}

#[test]
fn rejecting_a_successor_lets_the_old_entry_stand_again() {
    let world = with_store();
    decide(&world, "Use tabs", "--promote");
    let id = decide(&world, "Prefer spaces", "--supersedes use-tabs --promote");
    assert!(seen(&world, "Use tabs").contains("is superseded"));
    let file = format!(".ai/decisions/{id}.md");
    world.write(&file, world.read(&file).replace("accepted", "Rejected"));
    assert!(seen(&world, "Use tabs").contains("update or supersede it"));
    assert!(seen(&world, "Prefer spaces").contains("is rejected"));
}

#[test]
fn one_side_of_a_link_is_enough() {
    let world = with_store();
    world.write(".ai/decisions/old.md", "# Use tabs\n");
    world.write(".ai/decisions/new.md", "---\nsupersedes: old\n---\n");
    assert!(seen(&world, "Use tabs").contains("is superseded"));
}

#[test]
fn a_sparse_checkout_without_the_store_is_named_as_the_cause() {
    let world = with_store();
    world.record("round-half-up", "", "Why.");
    world.commit_all("Step");
    world.git("sparse-checkout set src");
    decide(&world, "Waiting", "");
    let hint = "git sparse-checkout add .ai";
    for args in [
        "list",
        "brief",
        "read half-up",
        "confirm half-up",
        "check",
        "promote waiting",
        "export cursor",
    ] {
        assert_has(&world.run(args).failure().stderr, hint);
    }
    for args in ["search round", "why src"] {
        assert_has(&world.run(args).success().stderr, hint);
    }
    assert_has(&world.mcp().text("ctx_search", serde_json::json!({"query": "round"})), hint);
    assert_has(&world.run("status").stdout, hint);
    assert_has(&world.mcp().error("ctx_brief", serde_json::json!({})), hint);
    world.run("check --staged").success();
    world.git("sparse-checkout add .ai");
    assert_eq!(in_force(&world), ["round half up"]);
}
