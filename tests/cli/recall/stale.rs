use serde_json::{Value, json};

use crate::world::{World, eventually};

fn stale(world: &World, dir: &str) -> Value {
    world.run(&format!("-C {dir} read rule --json")).success().json()["stale"].take()
}

fn commit(world: &World, file: &str, text: &str) {
    world.write(file, text);
    world.commit_all("Change");
}

/// An entry that cites `roundHalf`, which is in the code, and `Math.fround`, which never was.
fn world_with_a_cited_name() -> World {
    let world = World::new();
    commit(&world, "src/größe a.js", "function roundHalf() {}");
    world.record("rule", "", "Call `roundHalf`, never `Math.fround`.");
    world.commit_all("Record");
    world
}

#[test]
fn a_name_is_gone_once_no_code_on_this_branch_has_it() {
    let world = world_with_a_cited_name();
    world.git("worktree add -q ../other");
    world.write("src/moved.js", "export { roundHalf }");
    commit(&world, "src/größe a.js", "");
    assert_eq!(stale(&world, "."), Value::Null);

    world.write("CHANGELOG.md", "roundHalf was renamed.");
    commit(&world, "src/moved.js", "// It was roundHalf.\nexport { roundHalfEven }");
    assert_eq!(stale(&world, "."), json!({ "names": ["roundHalf"] }));
    assert_eq!(stale(&world, "../other"), Value::Null);
    assert!(world.run("brief").stdout.contains("[stale: `roundHalf` is gone]"));
    assert_eq!(world.run("status --json").json()["store"]["stale"], 1);

    world.git("revert --no-edit HEAD");
    assert_eq!(stale(&world, "."), Value::Null);
}

#[test]
fn a_name_is_still_there_when_its_file_is_saved_in_utf_16() {
    let world = world_with_a_cited_name();
    let code = "\u{feff}function roundHalf() {}".encode_utf16().flat_map(u16::to_le_bytes);
    world.write("src/größe a.js", Vec::from_iter(code));
    world.commit_all("Save in another editor");
    assert_eq!(stale(&world, "."), Value::Null);
}

#[test]
fn a_name_is_not_gone_because_its_file_grew_too_large_to_read() {
    let world = world_with_a_cited_name();
    commit(
        &world,
        "src/größe a.js",
        &("function roundHalf() {}".to_owned() + &" ".repeat(5 << 20)),
    );
    assert_eq!(stale(&world, "."), Value::Null);
}

#[test]
fn an_edit_of_the_entry_clears_a_name() {
    let world = world_with_a_cited_name();
    commit(&world, "src/größe a.js", "");
    assert_eq!(stale(&world, "."), json!({ "names": ["roundHalf"] }));
    world.record("rule", "checked: 2027-03-01", "Call `roundHalf`, never `Math.fround`.");
    assert_eq!(stale(&world, "."), Value::Null);
    world.commit_all("Confirm");
    assert_eq!(stale(&world, "."), Value::Null);
}

#[test]
fn a_path_is_gone_only_if_it_was_once_there() {
    let world = World::new();
    commit(&world, "old/a.rs", "");
    commit(&world, "db/a.sql", "");
    world.record("rule", "paths: [old/, planned.rs, \"*.sql\", README.md]", "Keep it.");
    world.commit_all("Record");
    world.git("sparse-checkout set .ai");
    assert_eq!(stale(&world, "."), Value::Null);
    world.git("sparse-checkout disable");
    world.git("rm -rq old db");
    world.commit_all("Remove");
    assert_eq!(stale(&world, "."), json!({ "gone": ["old/", "*.sql"] }));
}

#[test]
fn a_moved_path_is_marked_with_where_it_went() {
    let world = World::new();
    commit(&world, "summarise/claude.go", "package one");
    commit(&world, "cleanup.go", "package two");
    world.record("rule", "paths: [summarise/**, cleanup.go]", "Keep it.");
    world.commit_all("Record");
    world.git("mv summarise summarize");
    world.git("mv cleanup.go clean.go");
    world.commit_all("Move");
    let mark = "[stale: summarise/**, cleanup.go are gone; see clean.go, summarize/**]";
    assert!(world.run("read rule").stdout.contains(mark));
    world.git("rm -q clean.go");
    world.commit_all("Remove");
    assert_eq!(stale(&world, ".")["moved"], json!({ "summarise/**": "summarize/**" }));
}

#[test]
fn a_hook_does_not_wait_for_the_marks_but_has_them_brought_up_to_date() {
    let world = world_with_a_cited_name();
    commit(&world, "src/größe a.js", "");
    let start = || world.pipe("agent-hook start claude", r#"{"session_id": "one"}"#).stdout;
    assert!(!start().contains("stale"));
    eventually(|| start().contains("[stale: `roundHalf` is gone]"));
}

#[test]
fn a_pull_request_is_blamed_only_for_what_it_removes() {
    let world = world_with_a_cited_name();
    commit(&world, "db/a.sql", "");
    world.record("older", "paths: [db/]", "Keep it.");
    world.git("rm -rq db");
    world.commit_all("Remove");
    commit(&world, "src/größe a.js", "");
    let report = world.run("ci --base HEAD~1 --json").success().json();
    assert_eq!(super::ids(&report["stale"]), ["rule"]);
    assert_eq!(report["stale"][0]["note"], "`roundHalf` is gone");
}

#[test]
fn code_that_starts_like_a_comment_still_holds_a_name() {
    let world = world_with_a_cited_name();
    commit(&world, "src/größe a.js", "class Totals {\n  * roundHalf() {}\n}");
    assert_eq!(stale(&world, "."), Value::Null);
    world.write("src/round.h", "# define roundHalf(x) x");
    commit(&world, "src/größe a.js", "/**\r\n * It was roundHalf.\r\n */");
    assert_eq!(stale(&world, "."), Value::Null);
    commit(&world, "src/round.h", "");
    assert_eq!(stale(&world, "."), json!({ "names": ["roundHalf"] }));
}

/// The marks, which must be the same in a new clone, where nothing is cached.
#[track_caller]
fn stale_in_any_clone(world: &World) -> Value {
    let clone = format!("../{}", world.git("rev-parse HEAD"));
    world.git(&format!("clone . {clone}"));
    assert_eq!(stale(world, "."), stale(world, &clone));
    stale(world, ".")
}

#[test]
fn an_edit_that_leaves_the_entrys_meaning_alone_clears_a_name_in_every_clone() {
    let world = world_with_a_cited_name();
    world.run("confirm rule").success();
    world.commit_all("Confirm");
    commit(&world, "src/größe a.js", "");
    assert_eq!(stale_in_any_clone(&world), json!({ "names": ["roundHalf"] }));
    world.run("confirm rule").success();
    assert_eq!(stale(&world, "."), Value::Null);
    world.commit_all("Confirm on the same day");
    assert_eq!(stale_in_any_clone(&world), Value::Null);
    world.git("reset --hard HEAD~");
    assert_eq!(stale(&world, "."), json!({ "names": ["roundHalf"] }));
}

#[test]
fn moving_an_entry_is_no_edit() {
    let world = world_with_a_cited_name();
    commit(&world, "src/größe a.js", "");
    for (from, to) in [("rule", "moved"), ("moved", "again")] {
        world.git(&format!("mv .ai/decisions/{from}.md .ai/decisions/{to}.md"));
        assert_eq!(stale(&world, "."), json!({ "names": ["roundHalf"] }));
        world.commit_all("Move");
        assert_eq!(stale_in_any_clone(&world), json!({ "names": ["roundHalf"] }));
    }
}
