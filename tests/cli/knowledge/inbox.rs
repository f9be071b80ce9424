use insta::assert_snapshot;

use super::*;
use crate::world::{Outcome, finish};

fn edit(world: &World, id: &str, sed: &str) -> Outcome {
    world.program("editor", &format!("sed '{sed}' \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\""));
    let mut command = world.kontext(&format!("inbox edit {id}"));
    command.env("EDITOR", "editor");
    finish(command, b"")
}

#[test]
fn a_dropped_candidate_can_be_restored() {
    let world = World::new();
    decide(&world, "Round prices half-even", "");
    world.run("inbox drop round-prices").success();
    assert_eq!(world.run("inbox").success().stdout, "The inbox is empty.\n");
    assert_eq!(
        world.run("inbox list --dropped --json").json()[0]["title"],
        "Round prices half-even"
    );
    world.run("inbox restore half-even").success();
    assert_eq!(world.inbox_titles(), ["Round prices half-even"]);
}

#[test]
fn a_wrong_or_vague_id_changes_nothing_and_suggests_the_right_one() {
    let world = World::new();
    decide(&world, "Round prices half-even", "");
    decide(&world, "Round taxes down", "");
    assert_snapshot!(world.steady(&world.run("inbox drop taxes round-prcies").failure().stderr), @r#"
    error: no inbox candidate matches "round-prcies"
    hint: did you mean <today>-round-prices-half-even? `kontext inbox` lists them all
    "#);
    assert!(world.run("inbox drop round").failure().stderr.contains("more than one"));
    world.run("inbox drop ''").failure();
    assert_eq!(world.inbox().len(), 2);
}

#[test]
fn another_worktrees_candidates_are_shown_apart() {
    let world = World::new();
    world.git("worktree add ../side");
    decide(&world, "Elsewhere", "-C ../side");
    decide(&world, "Here", "--private");
    assert_snapshot!(world.steady(&world.run("inbox").success().stdout), @r"
    [decision] Here
      → inbox:<today>-here · private

    From another worktree, <world>/side:
    [decision] Elsewhere
      → inbox:<today>-elsewhere
    ");
}

#[test]
fn one_broken_candidate_is_named_and_hides_no_other() {
    let world = World::new();
    decide(&world, "Sound", "");
    world.write(".git/kontext/inbox/broken.md", "---\ntitle: [\n---\n");
    assert!(world.run("inbox").success().stderr.contains("broken.md: line"));
    assert_eq!(world.inbox_titles(), ["Sound"]);
}

#[test]
fn an_edit_is_masked_and_the_promoted_id_follows_the_new_title() {
    let world = with_store();
    let id = decide(&world, "Bill Initech late", "");
    edit(&world, &id, &format!("s/Initech/clients/; s/^Why./{}/", token())).success();
    assert_eq!(world.inbox()[0]["body"], "[redacted:token]");
    let promoted = world.run(&format!("promote {id} --json")).success().json();
    assert_eq!(world.steady(promoted[0]["id"].as_str().unwrap()), "<today>-bill-clients-late");
}

#[test]
fn an_edit_that_does_not_parse_is_kept_for_the_next_try() {
    let world = World::new();
    decide(&world, "Draft", "");
    let refused = edit(&world, "draft", "s/^kind: .*/kind: [/; s/^Why./Much work./").failure();
    assert!(refused.stderr.contains("your text is kept"));
    assert_eq!(world.inbox()[0]["body"], "Why.");
    edit(&world, "draft", "s/^kind: .*/kind: pitfall/").success();
    assert_eq!(world.inbox()[0]["body"], "Much work.");
}

#[test]
fn a_private_capture_can_never_be_promoted() {
    let world = with_store();
    decide(&world, "Hunch", "--private");
    decide(&world, "Sound", "");
    edit(&world, "hunch", "s/^kind: .*/visibility: team/").success();
    assert!(world.run("promote sound hunch").failure().stderr.contains("is private"));
    assert_eq!(world.git("status --porcelain"), "");
}
