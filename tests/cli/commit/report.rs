use insta::assert_snapshot;

use super::*;

fn capture(world: &World, title: &str, more: &str) {
    world.run(&format!("capture --kind pitfall --title {title} --body Careful. {more}")).success();
}

#[test]
fn the_report_puts_the_change_beside_what_is_known() {
    let world = set_up();
    world.write("src/cart/old.rs", "old\n");
    world.git("add .");
    stage(&world, "round", "paths: [src/cart]");
    stage(&world, "floats", "paths: [src/cart]\nstatus: rejected");
    commit(&world, "cart", "kind: architecture\npaths: [src/**]");
    capture(&world, "Overflow", "--paths src/cart");
    capture(&world, "Timeouts", "");
    capture(&world, "Hunch", "--private");
    capture(&world, "Locking", "");
    capture(&world, "Noise", "");
    sh(
        &world,
        "git worktree add ../linked; cd ../linked; kontext capture --kind pitfall --title Apart --body Yes",
    );
    world.write("src/cart/new \"größe\".rs", "new\n");
    sh(&world, "git rm src/cart/old.rs; git add src");
    let report = world.run("prepare-commit --promote locking --drop noise").success().stdout;
    assert_snapshot!(world.steady(&report), @r#"
    Promoted:
      [pitfall] Locking
        → .ai/pitfalls/<today>-locking.md (staged)

    Dropped:
      <today>-noise

    Staged change, 3 files:
      A .ai/pitfalls/<today>-locking.md
      A src/cart/new "größe".rs
      D src/cart/old.rs

    Knowledge for these files; confirm that it still holds:
      [decision] round (src/cart)
        It keeps totals exact.
        → .ai/decisions/round.md
      [architecture] cart (src/**)
        It keeps totals exact.
        → .ai/decisions/cart.md

    Inbox; promote what belongs to this change:
      [pitfall] Overflow (src/cart)
        → inbox:<today>-overflow · touches this change
      [pitfall] Timeouts
        → inbox:<today>-timeouts

    Inbox of other worktrees:
      [pitfall] Apart
        → inbox:<today>-apart

    Validation and secret scan of 1 staged entry: no problems.

    Module docs that may need a refresh:
      cart: 1 file added, 1 file deleted
        → .ai/decisions/cart.md

    Trailers that the hook will add:
      Pitfall: <today>-locking
    "#);
}

#[test]
fn a_large_change_without_knowledge_is_nudged_also_before_it_is_staged() {
    let world = set_up();
    let report = || world.run("prepare-commit --json").success().json();
    world.write("README.md", "line\n".repeat(20));
    assert_eq!(report()["nudge"], false);
    world.write("README.md", "line\n".repeat(400));
    world.write("notes.txt", "");
    assert_eq!(report()["nudge"], true);
    assert_eq!(report()["change"]["staged"], false);
    assert_eq!(report()["change"]["files"][1]["path"], "notes.txt");
    sh(&world, "git add .");
    stage(&world, "round", "");
    assert_eq!(report()["nudge"], false);
}

#[test]
fn errors_that_will_block_the_commit_fail_the_report() {
    let world = set_up();
    stage(&world, "deploy", &format!("summary: Use {}", token()));
    world.run("hooks uninstall").success();
    let report = world.run("prepare-commit").failure().stdout;
    assert!(report.contains("errors will block the commit"), "{report}");
    assert!(report.contains("need `kontext hooks install`"), "{report}");
    for shown in [report, world.run("prepare-commit --json").stdout] {
        assert!(!shown.contains(&token()));
    }
}

#[test]
fn a_wrong_id_changes_nothing() {
    let world = set_up();
    capture(&world, "Overflow", "");
    for args in [
        "--promote overflow --drop nothing",
        "--promote nothing --drop overflow",
        "--promote overflow --drop over",
    ] {
        world.run(&format!("prepare-commit {args}")).failure();
        assert_eq!(world.git("status --porcelain"), "");
        assert_eq!(world.run("inbox --json").json()[0]["title"], "Overflow");
    }
}
