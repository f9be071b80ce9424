//! The report on a pull request.

use insta::assert_snapshot;

use super::rules::{FORBIDDEN, RULE, with_a_rule};
use super::*;

fn commit_unchecked(world: &World) {
    sh(world, "git add -A; git commit --no-verify -m Change");
}

/// A branch of `main` that adds one forbidden line.
fn pull_request() -> World {
    let world = with_a_rule();
    world.git("checkout -b topic");
    world.write("src/new.ts", format!("// New\n{FORBIDDEN}"));
    commit_unchecked(&world);
    world
}

#[test]
fn the_report_shows_what_the_change_breaks_adds_retires_and_touches() {
    let world = with_a_rule();
    world.write("web/cart.ts", "export {}\n");
    world.commit_all("Cart");
    for (id, more) in
        [("half-up", ""), ("cart", "paths: [web/cart.ts]"), ("untouched", "paths: [README.md]")]
    {
        commit(&world, id, more);
    }
    sh(&world, "git checkout -b topic; git rm -r web");
    stage(&world, "half-even", "supersedes: [half-up]\nforbid: {command: round-up}");
    world.write("src/new.ts", format!("// New\n{FORBIDDEN}"));
    commit_unchecked(&world);

    assert_snapshot!(world.run("ci --base main").failure().stdout, @r"
    ## Team knowledge

    This is the change since `main`. It adds 1 forbidden line.

    ### Forbidden lines

    - `src/new.ts:2`: **no-round** (`.ai/decisions/no-round.md`): It keeps totals exact.

    To excuse a line, put `kontext:allow` in a comment on it.

    ### Added

    - **half-even** (`.ai/decisions/half-even.md`): forbids command round-up

    ### Retired

    - **half-up** (`.ai/decisions/half-up.md`): superseded by half-even

    ### Made stale

    - **cart** (`.ai/decisions/cart.md`): web/cart.ts is gone

    ### Governing the changed files

    - **no-round** (`.ai/decisions/no-round.md`): It keeps totals exact.
    ");
    let json = world.run("ci --json").failure().json();
    assert_eq!(
        (&json["violations"][0]["path"], &json["violations"][0]["line"]),
        (&"src/new.ts".into(), &2.into())
    );
    assert_has(&world.run("ci --base HEAD").success().stdout, "No rule is broken.");
}

#[test]
fn the_rules_are_those_that_will_hold_once_it_is_merged() {
    let world = set_up();
    sh(&world, "git checkout -b topic; mkdir src; echo 'Math.round(1)' > src/a.ts");
    world.commit_all("Topic");
    world.git("checkout main");
    commit(&world, "no-round", RULE);
    world.git("checkout topic");
    world.run("ci --base main").failure();
    sh(&world, "git merge main; git rm .ai/decisions/no-round.md; git commit -m Allow");
    assert_has(&world.run("ci --base main").success().stdout, "no-round.md`): deleted");
}

#[test]
fn an_error_in_the_store_fails_without_repeating_a_secret() {
    let world = set_up();
    world.git("checkout -b topic");
    world.write(".ai/pitfalls/deploy.md", format!("# Use {}\nIt deploys.\n", token()));
    commit_unchecked(&world);
    for format in ["", "--json"] {
        let report = world.run(&format!("ci --base main {format}")).failure().stdout;
        assert!(report.contains("holds a secret") && !report.contains(&token()[4..12]), "{report}");
    }
}

#[test]
fn the_base_is_found_in_github_actions_and_gitlab_ci() {
    let world = pull_request();
    let base = world.git("rev-parse main");
    sh(&world, "git update-ref refs/remotes/origin/release main; git branch -D main");
    let event = |name: &str, json: String| {
        world.write(world.home.join(name), json).to_str().unwrap().to_owned()
    };
    let push = event("push", format!(r#"{{"before": "{base}"}}"#));
    let queue = event("queue", format!(r#"{{"merge_group": {{"base_sha": "{base}"}}}}"#));
    let zeros = "0".repeat(40);
    for variables in [
        &[("GITHUB_BASE_REF", "release")][..],
        &[("GITHUB_BASE_REF", ""), ("GITHUB_EVENT_PATH", &push)],
        &[("GITHUB_EVENT_PATH", &queue)],
        &[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base)],
        &[("CI_COMMIT_BEFORE_SHA", &zeros), ("CI_DEFAULT_BRANCH", "release")],
    ] {
        assert_eq!(world.run_with("ci --json", variables).failure().json()["merge_base"], base);
    }
    assert_has(&world.run("ci").failure().stderr, "--base REV");
    assert_has(&world.run("ci --base=--all").failure().stderr, "cannot find the base");
}

#[test]
fn a_shallow_clone_is_explained_and_never_passes_unread() {
    let mut world = pull_request();
    let base = world.git("rev-parse main");
    sh(&world, "git clone --depth 1 --no-single-branch \"file://$PWD\" ../shallow");
    world.repo = world.root.join("shallow");
    for variable in [
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_BASE_REF", "absent"),
        ("CI_COMMIT_BEFORE_SHA", &base),
    ] {
        assert_has(&world.run_with("ci", &[variable]).failure().stderr, "fetch-depth: 0");
    }
}

#[test]
fn github_gets_a_summary_and_annotations_in_which_text_stays_text() {
    let world = set_up();
    let title = "<img src=x> @team ##[error]x 100%";
    world.write(".ai/pitfalls/odd.md", format!("---\ntitle: '{title}'\n{RULE}\n---\n"));
    sh(&world, "git add .; git commit -m Odd; git checkout -b topic");
    world.write("src/a,b\n::warning::##[group].ts", FORBIDDEN);
    commit_unchecked(&world);

    let summary = world.write(world.home.join("summary"), "Earlier\n");
    let variables =
        [("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())];
    let printed = world.run_with("ci --base main", &variables).failure().stdout;
    let (markdown, annotation) = printed.trim_end().rsplit_once('\n').unwrap();
    assert_eq!(world.read(&summary), format!("Earlier\n{markdown}\n"));
    assert!(
        ["\n::", "##[", "@team", "*<img"].iter().all(|it| !markdown.contains(it)),
        "{markdown}"
    );
    assert_snapshot!(annotation, @r#"::error file=src/a%2Cb%0A%3A%3Awarning%3A%3A##[group].ts,line=1,title=kontext::This line is forbidden by "<img src=x> @team ##[error]x 100%25" (odd)."#);

    let json = world.run_with("ci --base main --json", &variables).failure();
    assert_eq!(json.json()["violations"][0]["title"], title);
    assert!(!json.stdout.contains("##["));
}

#[test]
#[ignore = "needs actionlint"]
fn the_manuals_workflow_passes_actionlint() {
    let manual = include_str!("../../../docs/rules.md");
    let mut blocks = manual.split("```yaml\n").filter_map(|rest| rest.split("```").next());
    let workflow = blocks.find(|block| block.contains("runs-on:")).unwrap();
    let mut actionlint = std::process::Command::new("actionlint");
    actionlint.arg("-");
    finish(actionlint, workflow.as_bytes()).success();
}

#[test]
fn no_id_or_file_name_gives_away_a_masked_title() {
    let world = set_up();
    commit(&world, "half-up", "");
    world.git("checkout -b topic");
    world.write(
        ".ai/decisions/globex-corp-rounds.md",
        format!("---\ntitle: Globex Corp rounds\nsupersedes: half-up\n{RULE}\n---\nWhy.\n"),
    );
    world.write("src/new.ts", FORBIDDEN);
    commit_unchecked(&world);
    world.configure("[secrets]\nredact = ['Globex Corp']");
    for format in ["", "--json"] {
        let report = world.run(&format!("ci --base main {format}")).failure().stdout;
        assert_has(&report, "superseded by masked-");
        assert!(!report.to_lowercase().contains("globex"), "{report}");
    }
}

#[test]
fn the_bases_edits_to_an_entry_count_beside_those_of_the_change() {
    for (at_fork, on_base, code) in [
        ("", RULE, 1),
        (RULE, "paths: [src]", 0),
        (RULE, &RULE.replace("src/legacy", "src/new.ts"), 0),
        (RULE, &format!("{RULE}\nstatus: deprecated"), 0),
        (&format!("{RULE}\nstatus: proposed"), RULE, 1),
    ] {
        let world = set_up();
        commit(&world, "no-round", at_fork);
        world.git("branch topic");
        commit(&world, "no-round", on_base);
        sh(&world, "git checkout topic; echo More. >> .ai/decisions/no-round.md");
        world.write("src/new.ts", FORBIDDEN);
        commit_unchecked(&world);
        world.run("ci --base main").exits(code);
    }
}

#[test]
fn a_committed_link_to_an_entry_that_the_history_has_lost_fails_nothing() {
    let world = set_up();
    world.git("checkout -b topic");
    commit(&world, "half-up", "");
    commit(&world, "half-even", "supersedes: [half-up]");
    sh(&world, "git rm .ai/decisions/half-up.md; git commit -m Tidy");
    sh(&world, "git clone --depth 1 \"file://$PWD\" ../shallow");
    sh(&world, "git checkout main; git merge --squash topic; git commit -m Squash");
    world.git("branch -D topic");
    for check in ["check", "-C ../shallow check"] {
        assert_has(&world.run(check).success().stdout, "warning: .ai/decisions/half-even.md");
    }
    world.run("ci --base HEAD~").success();

    stage(&world, "half-down", "supersedes: [hlaf-even]");
    world.run("check").failure();
    world.run("check --staged").failure();
}
