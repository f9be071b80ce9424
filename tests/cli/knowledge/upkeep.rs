//! `list`, `edit`, `confirm` and `retire`, and an agent's proposal to retire.

use insta::assert_snapshot;
use serde_json::json;

use super::*;
use crate::world::{Outcome, assert_has};

const FILE: &str = ".ai/decisions/round-half-up.md";

fn with_an_entry() -> World {
    let world = with_store();
    world.record("round-half-up", "date: 2026-01-05\npaths: [src]", "As the till does.");
    world.run("export agents-md").success();
    world.commit_all("Step");
    world
}

fn edit(world: &World, id: &str, sed: &str) -> Outcome {
    world.program("editor", &format!("sed '{sed}' \"$1\" > ~/new && cat ~/new > \"$1\""));
    world.run_with(&format!("edit {id}"), &[("EDITOR", "editor")])
}

#[test]
fn the_list_is_narrowed_by_path_kind_and_status() {
    let world = with_an_entry();
    world.write("src-legacy/a.rs", "");
    world.record("keep-cents", "date: 2026-02-01\nkind: pitfall\npaths: [src-legacy]", "Why.");
    world.record("use-floats", "date: 2026-03-01\nstatus: rejected\npaths: [src]", "No.");
    world.record("be-kind", "", "Why.");
    world.propose("waiting", "paths: [src]", "Why.");
    for (args, expected) in [
        ("", "keep-cents round-half-up be-kind"),
        (". --all", "use-floats keep-cents round-half-up be-kind"),
        ("src/round.rs", "round-half-up"),
        ("-C src round.rs --all", "use-floats round-half-up"),
        ("--kind Pitfall", "keep-cents"),
    ] {
        let listed = world.run(&format!("list --json {args}")).success().json();
        let ids: Vec<_> =
            listed.as_array().unwrap().iter().flat_map(|it| it["id"].as_str()).collect();
        assert_eq!(ids.join(" "), expected, "{args}");
    }
    assert_eq!(world.run("list docs").success().stdout, "No entry matches.\n");
}

#[test]
fn a_stale_entry_is_listed_with_its_reason_until_it_is_confirmed() {
    let world = with_an_entry();
    world.write("src/round.rs", "fn round_cents() {}\n");
    world.record("keep-cents", "paths: [src]", "Call `round_cents`.");
    world.commit_all("Step");
    world.write("src/round.rs", "");
    world.commit_all("Step");
    assert_has(
        &world.run("list --stale").success().stdout,
        "(keep-cents) [stale: `round_cents` is gone]",
    );
    assert_has(&world.run("status").stdout, "1 stale");
    world.run("confirm keep-cents").success();
    assert_eq!(world.run("list --stale").success().stdout, "No entry is stale.\n");
}

#[test]
fn retiring_stages_the_reason_and_takes_the_entry_out_of_the_export() {
    let world = with_an_entry();
    let retired = world.run(&format!("retire half-up --why 'The till is gone.\n{}'", token()));
    assert_snapshot!(retired.success().stdout, @r"
    [decision] round half up (src)
      → .ai/decisions/round-half-up.md (retired, staged)
    ");
    assert_snapshot!(world.steady(&world.read(FILE)), @r"
    ---
    id: round-half-up
    title: round half up
    date: 2026-01-05
    paths: [src]
    status: deprecated
    ---
    As the till does.

    Retired on <today>: The till is gone. [redacted:token]
    ");
    assert_eq!(world.git("status --porcelain"), format!("M  {FILE}\nM  AGENTS.md"));
    assert!(in_force(&world).is_empty() && !world.read("AGENTS.md").contains("half up"));
    assert_has(&world.run("retire half-up --why Again.").failure().stderr, "already deprecated");
    assert_has(&world.run("confirm half-up").failure().stderr, "cannot be confirmed");
}

#[test]
fn a_wrong_id_or_a_blank_reason_changes_nothing() {
    let world = with_an_entry();
    for args in
        ["retire half-up nope --why Old.", "retire half-up --why ' '", "confirm half-up nope"]
    {
        world.run(args).failure();
    }
    assert_eq!(world.git("status --porcelain"), "");
}

#[test]
fn each_confirmation_shows_in_a_commit_and_the_users_edits_stay_unstaged() {
    let world = with_an_entry();
    world.run("confirm half-up half-up").success();
    world.run("confirm half-up").success();
    assert_has(&world.steady(&world.read(FILE)), "\nchecked: <today>\n");
    assert_has(&world.steady(&world.run("read half-up").stdout), "\nchecked: <today>\n");
    world.git("commit -m Confirm");

    world.write(FILE, world.read(FILE) + "Half a thought.\n");
    let confirmed = world.run("confirm half-up --json").success().json();
    assert_eq!(world.steady(confirmed[0]["checked"].as_str().unwrap()), "<today>");
    let staged = world.git(&format!("diff --cached {FILE}"));
    assert!(staged.contains("+checked: ") && !staged.contains("thought"), "{staged}");
    assert_has(&world.read(FILE), "Half a thought.");
}

#[test]
fn confirming_an_entry_that_stands_again_makes_its_file_say_so() {
    let world = with_an_entry();
    let successor = decide(&world, "Round half-even", "--supersedes half-up --promote");
    world.commit_all("Step");
    world.git(&format!("rm .ai/decisions/{successor}.md"));
    world.run("confirm half-up").success();
    assert_has(&world.read(FILE), "status: accepted\nchecked: ");
    world.run("check --strict").success();
}

#[test]
fn a_decision_record_is_changed_in_its_own_style() {
    let mut changes = Vec::new();
    for fixture in ["adr-tools", "madr2", "madr4", "log4brains"] {
        let world = adopted(fixture);
        for args in ["confirm half-up", "confirm half-up", "retire half-up --why Gone."] {
            world.run(args).success();
        }
        let entry = world.run("read half-up --json").json();
        assert_eq!(entry["status"], "deprecated");
        world.run("check --strict").success();
        changes.push(staged_lines(&world));
    }
    assert_snapshot!(changes.join("\n"), @r#"
    +++ doc/adr/0009-round-prices-half-up.md
    +Checked: <today>
    +
    -Accepted
    +Deprecated
    +
    +Retired on <today>: Gone.
    +++ docs/adr/0009-round-prices-half-up.md
    -* Status: accepted
    +* Status: deprecated
    +* Checked: <today>
    +
    +Retired on <today>: Gone.
    +++ docs/decisions/0009-round-prices-half-up.md
    -status: "accepted"
    +status: deprecated
    +checked: <today>
    +
    +Retired on <today>: Gone.
    +++ architecture/log/20240305-round-prices-half-up.md
    -- Status: accepted
    +- Status: deprecated
    +- Checked: <today>
    +
    +Retired on <today>: Gone.
    "#);
}

#[test]
fn an_edit_is_staged_unless_it_has_an_error() {
    let world = with_an_entry();
    assert_has(&edit(&world, "half-up", "").success().stdout, "(unchanged)");
    for fault in ["s/paths: /paths: [/", &format!("s/till/{}/", token())] {
        assert_has(&edit(&world, "half-up", fault).failure().stderr, "your text is kept");
        assert_eq!(world.git("status --porcelain"), format!(" M {FILE}"));
        if fault.contains("paths") {
            assert_has(&world.run("confirm half-up").failure().stderr, "not valid YAML");
        }
        edit(&world, "half-up", "s/: \\[\\[/: [/; s/gh._[^ ]*/till/").success();
    }
    let edited = edit(&world, "half-up", "s/till/bank/; s/src/nope/").success();
    assert_has(&edited.stderr, "the path nope matches nothing");
    assert_eq!(world.git("status --porcelain"), format!("M  {FILE}\nM  AGENTS.md"));
    world.run("export --check").success();
}

#[test]
fn a_private_store_keeps_its_own_entries_and_leaves_the_teams_alone() {
    let world = World::new();
    world.record("round-half-up", "", "As the till does.");
    world.commit_all("Step");
    world.run("init --private").success();
    decide(&world, "Cache totals", "--promote");
    world.run("confirm cache").success();
    assert_has(&world.run("retire cache --why Slow.").success().stdout, "(retired)");
    assert_has(&world.run("retire half-up --why Old.").failure().stderr, "is the team's");
    assert_eq!(
        (in_force(&world), world.git("status --porcelain")),
        (vec!["round half up".into()], "".into())
    );
}

#[test]
fn an_agents_doubt_waits_in_the_inbox_and_retires_nothing_until_it_is_promoted() {
    let world = with_an_entry();
    let client = world.mcp();
    let doubt = |why: &str| json!({"action": "retire", "ids": ["half-up"], "why": why});
    assert_has(&client.error("ctx_inbox", doubt("")), "needs a reason");
    assert_snapshot!(world.steady(&client.text("ctx_inbox", doubt("The till is gone."))), @r"
    [decision] Retire: round half up (src)
      → inbox:<today>-retire-round-half-up · would retire round-half-up
    The entry stays in force until the user has reviewed this.
    ");
    client.text("ctx_inbox", doubt("The code rounds half-even."));
    for (tool, promotion) in [
        ("ctx_inbox", json!({"action": "promote", "ids": ["retire"]})),
        ("ctx_prepare_commit", json!({"promote": ["retire"]})),
    ] {
        assert_has(&client.error(tool, promotion), "only the user can promote it");
    }
    assert_eq!((world.inbox().len(), world.git("status --porcelain")), (1, String::new()));

    assert_has(&world.run("promote retire").success().stdout, "round-half-up.md (retired, staged)");
    assert_has(&world.read(FILE), ": The till is gone. The code rounds half-even.\n");
    assert!(in_force(&world).is_empty() && world.inbox().is_empty());
    world.git("reset --hard");
    assert_eq!(world.inbox_titles(), ["Retire: round half up"]);

    world.run("promote retire").success();
    world.git("commit -m Retire");
    assert_eq!(world.run("inbox").stdout, "The inbox is empty.\n");
    assert_eq!(names_in(&world, ".ai/decisions"), ["round-half-up.md"]);
}

#[test]
fn retiring_a_proposal_rejects_it_and_what_it_would_replace_stands() {
    for world in [with_an_entry(), adopted("adr-tools"), adopted("madr4")] {
        let before = in_force(&world);
        for title in ["Use dice", "Use lots"] {
            decide(&world, title, "--status proposed --supersedes half-up --promote");
        }
        world.commit_all("Step");
        for _ in 0..2 {
            let retired = world.run("retire use-dice --why Unfair. --json").success().json();
            assert_eq!(retired[0]["status"], "rejected");
        }
        let doubt = json!({"action": "retire", "ids": ["use-lots"], "why": "Unfair."});
        world.mcp().text("ctx_inbox", doubt);
        world.run("promote retire").success();
        assert!(world.inbox().is_empty());
        assert_eq!(in_force(&world), before);
    }
}

#[test]
fn a_number_names_a_record_and_never_a_part_of_a_date() {
    let world = with_store();
    world.record("2026-12-05-cache-totals", "", "Why.");
    world.record("adr-0071-use-queues", "", "Why.");
    world.propose("2026-11-05-round-up", "", "Why.");
    for args in ["retire 12 --why Old.", "confirm adr-007", "read 12", "promote 1", "inbox drop 11"]
    {
        assert_has(&world.run(args).failure().stderr, "matches");
    }
    world.run("confirm 71").success();
}

#[test]
fn a_whole_id_is_never_taken_for_a_part_of_another() {
    let world = with_store();
    let entry = decide(&world, "Cache totals daily", "--promote");
    world.commit_all("Step");
    let [waiting, dropped] = ["Cache totals", "Cache"].map(|title| decide(&world, title, ""));
    decide(&world, "Cache totals daily at noon", "");
    world.run(&format!("inbox drop {dropped}")).success();
    for (args, cause) in [
        (format!("retire {waiting} --why Old."), "is in the inbox"),
        (format!("confirm inbox:{waiting}"), "is in the inbox"),
        (format!("edit {dropped}"), "is dropped"),
        ("retire inbox:totals --why Old.".to_owned(), "no entry matches"),
        (format!("promote {entry}"), "is in the store"),
        (format!("inbox drop {entry}"), "is in the store"),
        (format!("inbox edit {dropped}"), "is dropped"),
    ] {
        assert_has(&world.run_with(&args, &[("EDITOR", "true")]).failure().stderr, cause);
    }
    let doubt = json!({"action": "retire", "ids": [waiting], "why": "Old."});
    assert_has(&world.mcp().error("ctx_inbox", doubt), "is in the inbox");

    for typed in [&waiting, &format!("inbox:{waiting}"), "inbox:cache-totals"] {
        let id = decide(&world, "Next", &format!("--supersedes {typed}"));
        let captured = world.run(&format!("inbox show {id} --json")).json();
        assert_eq!(captured["supersedes"], json!([waiting]));
    }
}
