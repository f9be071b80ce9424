use serde_json::{Value, json};

use super::{acknowledged, entry, with};
use crate::world::World;

fn id(saved: &Value, index: usize) -> &str {
    saved["ids"][index].as_str().unwrap()
}

#[test]
fn reading_creates_nothing() {
    let world = World::new();
    assert_eq!(world.run("resume").success().stdout, "No context is saved for this repository.\n");
    assert!(!world.repo.join(".git/kontext").exists());
}

#[test]
fn the_branch_is_followed_while_the_server_runs_and_an_old_thread_is_stale() {
    let world = acknowledged();
    let client = world.mcp();
    let map = with(entry("map", "Prices are rounded here"), json!({"files": ["src/round.rs"]}));
    client
        .save(&[entry("open", "Finish refunds"), entry("constraint", "No floats"), map], json!({}));
    let database = rusqlite::Connection::open(world.repo.join(".git/kontext/state.db")).unwrap();
    database.execute("UPDATE notes SET saved = saved - 91 * 86400", []).unwrap();
    world.git("switch -c vat");
    client.save(&[entry("open", "Add the VAT table")], json!({"uncertain_indexes": 0}));

    let loaded = client.text("context_load", json!({}));
    assert_eq!(world.run("resume").stdout.trim_end(), loaded);
    insta::assert_snapshot!(loaded, @"
    ## Constraints
    - [bcbd3739] No floats

    ## Open threads
    - [77d16be4] [uncertain] Add the VAT table
    - [25ccf4f1] [stale] Finish refunds [on main]

    ## Key files
    - [ba861945] Prices are rounded here (src/round.rs)
    ");
}

#[test]
fn a_small_budget_says_how_many_did_not_fit() {
    let world = acknowledged();
    let client = world.mcp();
    let entries: Vec<_> =
        (0..100).map(|n| entry("decision", &format!("Choice number {n}"))).collect();
    client.save(&entries, json!({}));
    let loaded = client.text("context_load", json!({"token_budget": 200}));
    let left_out = 100 - loaded.matches("Choice").count();
    assert!(
        loaded.len() <= 800 && loaded.contains(&format!("{left_out} more entries did not fit"))
    );
    assert_eq!(world.run("resume --all").stdout.matches("Choice").count(), 100);
}

#[test]
fn a_thread_is_closed_and_a_lasting_entry_goes_to_the_inbox_once() {
    let world = acknowledged();
    let client = world.mcp();
    let gotcha = with(
        entry("gotcha", "Locks expire, e.g. in CI. Renew them."),
        json!({"files": ["README.md"]}),
    );
    let saved = client
        .save(&[entry("open", "A"), entry("open", "B"), gotcha, entry("pref", "Tabs")], json!({}));
    let [first, second, gotcha, pref] = [0, 1, 2, 3].map(|index| id(&saved, index));

    world.run(&format!("resume --close {first} 0badc0de")).failure();
    world.run(&format!("resume --to-inbox {gotcha} {first}")).failure();
    assert_eq!(world.run("resume --json").json()["entries"].as_array().unwrap().len(), 4);

    world.run(&format!("resume --close {first} --to-inbox {gotcha}")).success();
    client.text("context_update", json!({"close": format!("[{second}]"), "to_inbox": pref}));
    assert!(!world.run("resume").stdout.contains("Open threads"));
    insta::assert_snapshot!(world.steady(&world.run("inbox").stdout), @"
    [pitfall] Locks expire, e.g. in CI (README.md)
      → inbox:<today>-locks-expire-e-g-in-ci · claude:4f1c2a9b
    [convention] Tabs
      → inbox:<today>-tabs · claude:4f1c2a9b · private
    ");
    assert!(client.error("context_update", json!({"to_inbox": gotcha})).contains("already"));
}
