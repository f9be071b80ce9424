use insta::assert_snapshot;

use super::*;

#[test]
fn promotion_drops_what_is_local_and_stages_only_its_own_file() {
    let world = with_store();
    world.write("src/round.rs", "// Not staged.\n");
    world.write(
        ".git/kontext/inbox/2026-09-29-totals-drift.md",
        "---\nkind: pitfall\ntitle: Totals drift\npaths: src/round.rs\nticket: 0042\norigin: thread\n\
         source: claude:4f1c2a9b\nevidence: [a quote]\nuncertain: true\n---\nUse cents.\n",
    );
    assert_snapshot!(world.run("promote inbox:2026-09-29-totals-drift").success().stdout, @r"
    [pitfall] Totals drift (src/round.rs)
      → .ai/pitfalls/2026-09-29-totals-drift.md (staged)
    ");
    assert_snapshot!(world.read(".ai/pitfalls/2026-09-29-totals-drift.md"), @r"
    ---
    id: 2026-09-29-totals-drift
    kind: pitfall
    title: Totals drift
    status: active
    date: 2026-09-29
    paths:
      - src/round.rs
    ticket: 0042
    ---

    Use cents.
    ");
    assert_eq!(world.git("diff --cached --name-only"), ".ai/pitfalls/2026-09-29-totals-drift.md");
}

#[test]
fn a_promoted_candidate_comes_back_if_thrown_away_and_leaves_once_committed() {
    let world = with_store();
    decide(&world, "Keep me", "");
    world.run("promote keep").success();
    assert!(world.inbox().is_empty());
    world.git("reset --hard");
    assert_eq!(world.inbox_titles(), ["Keep me"]);

    world.git("switch -c topic");
    world.run("promote keep").success();
    world.run("promote keep").success();
    assert_eq!(names_in(&world, ".ai/decisions").len(), 1);
    world.git("commit -m Keep");
    world.git("switch main");
    assert!(world.inbox().is_empty());
    assert!(names_in(&world, ".git/kontext/inbox").is_empty());
}

#[test]
fn a_namesake_on_another_branch_is_not_taken_for_the_promoted_candidate() {
    let world = with_store();
    world.git("switch -c other");
    world.run("capture --kind decision --title 'Cache totals' --body Theirs. --promote").success();
    world.commit_all("Step");
    world.git("switch main");
    decide(&world, "Cache totals", "");
    world.run("promote cache").success();
    world.git("reset --hard");
    world.git("switch other");
    assert_eq!(world.inbox()[0]["body"], "Why.");
}

#[test]
fn the_users_edits_to_a_superseded_entry_stay_unstaged() {
    let world = with_store();
    world.record("old", "", "Why.");
    world.commit_all("Step");
    world.record("old", "", "Why. Half a thought.");
    decide(&world, "New", "--supersedes old --promote");
    let staged = world.git("show :.ai/decisions/old.md");
    assert!(staged.contains("status: superseded") && !staged.contains("thought"), "{staged}");
    assert!(world.git("diff").contains("+Why. Half a thought."));
}

#[test]
fn superseding_changes_only_the_lines_that_say_so() {
    let world = with_store();
    let old = "\u{feff}---\r\n# Ours.\r\nTitle:   Half-up\r\nStatus: Accepted\r\nowner: {team: pricing}\r\n---\r\nstatus: accepted\r\n";
    world.write(".ai/decisions/old.md", old);
    world.commit_all("Step");
    let id = decide(&world, "Half-even", "--supersedes old --promote");
    let expected = old
        .replace("Status: Accepted", "status: superseded")
        .replace("pricing}\r\n", &format!("pricing}}\r\nsuperseded_by: {id}\r\n"));
    assert_eq!(world.read(".ai/decisions/old.md"), expected);
    assert_eq!(
        world.git("status --porcelain"),
        format!("A  .ai/decisions/{id}.md\nM  .ai/decisions/old.md")
    );
    world.run("check --strict").success();
}

#[test]
fn a_file_that_is_there_is_never_overwritten() {
    let world = with_store();
    let id = decide(&world, "Taken", "");
    let file = world.write(format!(".ai/decisions/{id}.md"), "---\nbroken: [\n");
    world.run("promote taken").success();
    assert_eq!(world.read(file), "---\nbroken: [\n");
    assert_eq!(world.git("diff --cached --name-only"), format!(".ai/decisions/{id}-2.md"));
}

#[test]
fn any_title_comes_back_as_it_was_and_stays_inside_the_store() {
    let world = with_store();
    let odd = [
        "null",
        "a: \"b\" #c",
        "../../x/y",
        "価格は偶数丸めにする",
        "--- ",
        "- [x] {y}",
        "1.10",
        "?!",
    ];
    for title in odd {
        let id = decide(&world, title, "");
        let promoted = world.run(&format!("promote '{id}' --json")).success().json();
        assert_eq!(promoted[0]["title"], title.trim());
    }
    assert_eq!(names_in(&world, ".ai/decisions").len(), odd.len());
    assert_eq!(world.run("check --staged").success().stdout, "Checked 8 entries: no problems.\n");
}

#[test]
fn the_teams_files_cannot_lead_outside_the_repository() {
    let world = with_store();
    let outside = world.write(world.root.join("outside/secret.md"), "# Outside\n");
    decide(&world, "Escape", "");
    for folder in ["../outside", ".git/hooks", outside.parent().unwrap().to_str().unwrap()] {
        world.write(".ai/kontext.toml", format!("[store]\nadr = '{folder}'\n"));
        assert!(world.run("promote escape").failure().stderr.contains("inside the repository"));
    }
    world.write(".ai/kontext.toml", "");
    std::os::unix::fs::symlink("../../outside", world.repo.join(".ai/decisions")).unwrap();
    std::os::unix::fs::symlink(&outside, world.repo.join(".ai/link.md")).unwrap();
    assert!(world.run("promote escape").failure().stderr.contains("symbolic link"));
    assert_eq!(world.run("check --json").json()["checked"], 0);
    assert_eq!(names_in(&world, "../outside"), ["secret.md"]);
    assert_eq!(world.inbox_titles(), ["Escape"]);
}

/// "Round prices half-even" is recorded, and distill takes a finding about taxes for its successor.
fn with_a_suggested_successor() -> World {
    let world = with_store();
    world.write(".ai/decisions/prices.md", "# Round prices half-even\n\nWhy.\n");
    world.commit_all("Step");
    let finding = serde_json::json!({"kind": "decision", "title": "Round taxes half-even", "body": "Why.", "supersedes": ["prices"]});
    world.model_finds(&[finding]);
    world.pipe("distill -", "Taxes too.").success();
    world
}

#[test]
fn an_entry_that_is_retired_on_distills_word_is_named_with_the_way_back() {
    let world = with_a_suggested_successor();
    let promoted = world.run("promote taxes").success();
    insta::assert_snapshot!(world.steady(&(promoted.stdout + &promoted.stderr)), @r#"
    [decision] Round taxes half-even
      → .ai/decisions/<today>-round-taxes-half-even.md (staged)
      supersedes [decision] Round prices half-even
        → .ai/decisions/prices.md (retired)
    warning: "Round prices half-even" is retired, as distill suggested; if it still holds, restore the older entry with git, and take `supersedes` out of .ai/decisions/<today>-round-taxes-half-even.md
    "#);
    assert!(world.run("promote taxes --keep-both").failure().stderr.contains("already promoted"));
}

#[test]
fn keeping_both_retires_nothing() {
    let world = with_a_suggested_successor();
    assert_eq!(world.run("promote taxes --keep-both").success().stderr, "");
    assert_eq!(world.git("status --porcelain").lines().count(), 1);
    assert_eq!(world.run("search round --json").json().as_array().unwrap().len(), 2);
}

#[test]
fn a_team_file_that_git_does_not_have_yet_is_pointed_out() {
    let world = World::new();
    world.run("init --no-hooks").success();
    let warnings = |title| world.run(&format!("promote {}", decide(&world, title, ""))).stderr;
    assert!(warnings("First").contains(".ai/kontext.toml too; `git add` it"));
    world.git("add .ai");
    assert_eq!(warnings("Second"), "");
}

#[test]
fn keeping_both_loses_no_link_when_the_promotion_fails() {
    let world = World::new();
    let old = decide(&world, "Old", "");
    decide(&world, "New", "--supersedes old");
    world.run("promote --keep-both new").failure();
    assert_eq!(world.inbox()[0]["supersedes"][0], *old);
    world.run("init --no-hooks").success();
    world.run("promote --keep-both new old").success();
    assert_eq!(in_force(&world), ["New", "Old"]);
}

#[test]
fn an_entry_that_is_renamed_before_its_commit_does_not_return() {
    for world in [with_store(), adopted("adr-tools")] {
        decide(&world, "Cache totals", "");
        let promoted = world.run("promote cache --json").success().json();
        let file = promoted[0]["file"].as_str().unwrap();
        let renamed = format!("{}/0042-cache.md", file.rsplit_once('/').unwrap().0);
        world.git(&format!("mv {file} {renamed}"));
        assert!(world.inbox().is_empty());
        assert!(world.run("inbox drop cache").failure().stderr.contains(&renamed));
        world.git("commit -m Record");
        assert!(world.inbox().is_empty() && names_in(&world, ".git/kontext/inbox").is_empty());
    }
}

#[test]
fn the_way_to_take_a_retirement_back_keeps_the_entry() {
    let world = with_store();
    world.record("use-floats", "", "Why.");
    world.commit_all("Step");
    world.propose("so-wrong", "retires: use-floats", "They drift.");
    world.run("promote so-wrong").success();
    let refused = world.run("inbox drop so-wrong").failure().stderr;
    world.git(refused.split('`').nth(1).unwrap().trim_start_matches("git "));
    world.run("inbox drop so-wrong").success();
    assert_eq!(in_force(&world), ["use floats"]);
}

#[test]
fn a_capture_that_was_promoted_at_once_comes_back_if_thrown_away() {
    let world = with_store();
    decide(&world, "Keep me", "--promote");
    assert!(world.inbox().is_empty());
    world.git("reset --hard");
    assert_eq!(world.inbox_titles(), ["Keep me"]);
}
