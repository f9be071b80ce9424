use insta::assert_snapshot;

use super::*;

/// Each entry's id with the subject of its commit.
fn introductions(world: &World, args: &str) -> String {
    let log = world.run(&format!("log --json {args}")).success().json();
    let describe = |it: &serde_json::Value| format!("{} in {}", it["id"], it["subject"]);
    log.as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ").replace('"', "")
}

#[test]
fn it_shows_where_each_entry_came_from_and_how_it_stands() {
    let world = set_up();
    assert_eq!(world.run("log").success().stdout, "No recorded knowledge was found.\n");
    stage(&world, "cache", "paths: [src/cache]");
    commit(&world, "round", "");
    commit(&world, "retry", "kind: pitfall");
    commit(&world, "round", "status: rejected");
    sh(&world, "cd .ai/decisions; git mv cache.md moved.md; git rm retry.md; git commit -m Tidy");
    stage(&world, "draft", "");
    let mut log = world.steady(&world.run("log").success().stdout);
    for sha in world.git("log --format=%h --abbrev=8").lines() {
        log = log.replace(sha, "<commit>");
    }
    assert_snapshot!(log, @r"
    Not committed
      [decision] draft · draft
    <commit> <today> Test User: Record retry
      [pitfall] retry · retry · removed
    <commit> <today> Test User: Record round
      [decision] cache · cache
      [decision] round · round · rejected
    ");
    assert_eq!(introductions(&world, "src/cache/lru.rs"), "cache in Record round");
    assert_eq!(introductions(&world, "--kind pitfall"), "retry in Record retry");
    assert!(world.run("log -n 1").stdout.ends_with("draft\n… and 3 more\n"));
}

#[test]
fn it_follows_head_through_squashes_merges_and_lost_commits() {
    let world = set_up();
    world.git("switch -c topic");
    commit(&world, "round", "");
    assert_eq!(introductions(&world, ""), "round in Record round");
    world.git("switch main");
    assert_eq!(introductions(&world, ""), "");
    sh(&world, "git merge --squash topic; KONTEXT_DISABLED=1 git commit -m 'Rounding (#7)'");
    assert_eq!(introductions(&world, ""), "round in Rounding (#7)");
    sh(
        &world,
        "git commit --amend -m Reworded; git reflog expire --expire=now --all; git gc --prune=now",
    );
    assert_eq!(introductions(&world, ""), "round in Reworded");
    world.git("switch -c other");
    commit(&world, "cache", "");
    sh(&world, "git switch main; git merge --no-ff other -m Merge");
    assert_eq!(introductions(&world, ""), "cache in Record cache, round in Reworded");
}

#[test]
fn deepening_a_shallow_clone_corrects_it() {
    let mut world = set_up();
    commit(&world, "round", "");
    sh(&world, "git commit --allow-empty -m Later; git clone --depth 1 \"file://$PWD\" ../shallow");
    world.repo = world.root.join("shallow");
    assert_eq!(introductions(&world, ""), "round in Later");
    world.git("fetch --unshallow");
    assert_eq!(introductions(&world, ""), "round in Record round");
}
