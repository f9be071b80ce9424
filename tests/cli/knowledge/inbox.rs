use insta::assert_snapshot;

use super::*;
use crate::world::{Outcome, assert_has, finish};

fn edit(world: &World, id: &str, sed: &str) -> Outcome {
    world.program("editor", &format!("sed '{sed}' \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\""));
    let mut command = world.kontext(&format!("inbox edit {id}"));
    command.env("EDITOR", "editor");
    finish(command, b"")
}

#[test]
fn a_listing_deletes_nothing_while_someone_writes() {
    let world = with_store();
    let id = decide(&world, "Round prices half-even", "");
    world.run(&format!("promote {id}")).success();
    world.commit_all("Record");
    let lock = fs::File::create(world.repo.join(".git/kontext/locks/inbox")).unwrap();
    lock.lock().unwrap();
    assert!(world.inbox().is_empty());
    assert_eq!(names_in(&world, ".git/kontext/inbox").len(), 1);
    lock.unlock().unwrap();
    assert!(world.inbox().is_empty());
    assert_eq!(names_in(&world, ".git/kontext/inbox").len(), 0);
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

#[test]
fn the_most_important_come_first_and_filters_narrow_them() {
    let world = World::new();
    world.propose("a-guess", "importance: 5\nguess: true\nsource: codex:77", "Maybe.");
    world.propose("b-plain", "kind: pitfall\npaths: [src/pricing-legacy]", "Totals drift.");
    world.propose("c-often", "source: codex:77\nalso_in: [claude:4f1c]\npaths: ['src/**']", "Why.");
    world.propose("d-vital", "importance: 5\npaths: [src/pricing]\ntags: [Größe]", "Totals.");
    assert_eq!(world.inbox_titles(), ["d vital", "c often", "b plain", "a guess"]);
    assert!(world.run("inbox").stdout.starts_with("[decision] d vital"));
    for (filter, expected) in [
        ("--kind gotcha", "b-plain"),
        ("--path src/pricing/round.rs", "d-vital c-often"),
        ("list --thread 4f1c", "c-often"),
        ("--text 'TOTALS größe'", "d-vital"),
        ("--kind decision,pitfall --text totals", "d-vital b-plain"),
    ] {
        let shown = world.run(&format!("inbox {filter} --json")).success().json();
        let ids = shown.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap());
        assert_eq!(ids.collect::<Vec<_>>().join(" "), expected, "{filter}");
    }

    for refused in ["", "--text ' '", "--path ''", "--thread nowhere", "d-vital --kind pitfall"] {
        world.run(&format!("inbox drop {refused}")).failure();
    }
    world.run("inbox drop --thread codex:77").success();
    assert_eq!(world.inbox_titles(), ["d vital", "b plain"]);
    world.run("inbox restore --thread codex:77").success();
    assert_eq!(world.inbox().len(), 4);
}

#[test]
fn an_edit_does_not_revive_a_candidate_that_was_promoted_meanwhile() {
    let world = with_store();
    decide(&world, "Cache totals", "");
    let elsewhere = "kontext promote cache && git commit -qm Record && kontext inbox";
    world.program("editor", &format!("{elsewhere}; printf 'Much work.' >> \"$1\""));
    let refused = world.run_with("inbox edit cache", &[("EDITOR", "editor")]).failure().stderr;
    let draft = refused.split_once("your text is in ").unwrap().1.trim();
    assert!(world.read(draft).ends_with("Much work."));
    assert!(world.inbox().is_empty());
}

#[test]
fn an_abandoned_edit_undoes_no_later_change() {
    for editor in ["false", "echo More. >> \"$1\"; false"] {
        let world = World::new();
        world.propose("cache", "tags: [old]", "Why.");
        world.program("editor", editor);
        world.run_with("inbox edit cache", &[("EDITOR", "editor")]).failure();
        assert_eq!(names_in(&world, ".git/kontext/editing").is_empty(), editor == "false");
        world.propose("cache", "tags: [new]", "Why.");
        edit(&world, "cache", "").success();
        assert_eq!(world.inbox()[0]["tags"][0], "new");
    }
}

#[test]
fn an_edit_is_refused_for_an_unreadable_rule_and_warned_of_a_doubtful_key() {
    let world = with_store();
    decide(&world, "Draft", "");
    let refused = edit(&world, "draft", "s/^kind: .*/forbid: toFixed/").failure().stderr;
    assert!(refused.contains("`forbid`") && refused.contains("your text is kept"), "{refused}");
    let edited = edit(&world, "draft", "s/^forbid: .*/path: src/").success();
    assert_has(&edited.stderr, "did you mean `paths`?");
    assert_has(&world.run("promote draft").success().stderr, "did you mean `paths`?");
}
