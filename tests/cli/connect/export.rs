//! Entries as other tools' own rule files.

use std::os::unix::fs::symlink;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{CLAUDE_HOOKS, CODEX_HOOKS, context, fire};
use crate::world::{World, assert_has, finish};

const TOOLS: [&str; 4] = ["claude", "cursor", "copilot", "agents-md"];

fn recorded() -> World {
    let world = World::new();
    world.run("init --no-hooks").success();
    world.write("src/pricing/round.py", "");
    world.record(
        "money-is-decimal",
        "",
        "Ask ops@shop.example, not @README.md, about `npm i @acme/ui`.",
    );
    world.record("round-half-even", "paths: [src/pricing, '*.{sql,ddl}']", "Sums stay fair.");
    world.record("round-half-up", "status: superseded", "Outdated.");
    world.commit_all("Record");
    world
}

/// The files that are not committed, without the markers around their blocks.
fn new_files(world: &World) -> String {
    let show = |file: &str| {
        let text = world.read(file);
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('<'));
        format!("== {file}\n{}\n", lines.collect::<Vec<_>>().join("\n"))
    };
    world.git("ls-files --others").lines().map(show).collect()
}

#[test]
fn each_tool_gets_the_entries_in_force_in_its_own_format() {
    let world = recorded();
    for tool in TOOLS {
        world.run(&format!("export {tool} --check")).failure();
        world.run(&format!("export {tool}")).success();
    }
    world.run("export --check").success();
    assert_snapshot!(new_files(&world), @r#"
    == .claude/rules/kontext/general.md
    ## Recorded team knowledge
    - **money is decimal** Ask [redacted:email], not &#64;README.md, about `npm i \@acme/ui`.
    == .claude/rules/kontext/sql-ddl-52ca1872.md
    ---
    paths:
      - "**/*.sql"
      - "**/*.ddl"
      - "src/pricing/**"
    ---
    ## Recorded team knowledge
    - **round half even** Sums stay fair.
    == .cursor/rules/kontext/general.mdc
    ---
    alwaysApply: true
    ---
    ## Recorded team knowledge
    - **money is decimal** Ask [redacted:email], not &#64;README.md, about `npm i \@acme/ui`.
    == .cursor/rules/kontext/sql-ddl-52ca1872.mdc
    ---
    globs: **/*.sql,**/*.ddl,src/pricing/**
    alwaysApply: false
    ---
    ## Recorded team knowledge
    - **round half even** Sums stay fair.
    == .github/instructions/kontext/general.instructions.md
    ---
    applyTo: "**"
    ---
    ## Recorded team knowledge
    - **money is decimal** Ask [redacted:email], not &#64;README.md, about `npm i \@acme/ui`.
    == .github/instructions/kontext/sql-ddl-52ca1872.instructions.md
    ---
    applyTo: "**/*.sql,**/*.ddl,src/pricing/**"
    ---
    ## Recorded team knowledge
    - **round half even** Sums stay fair.
    == AGENTS.md
    ## Recorded team knowledge
    - **money is decimal** Ask [redacted:email], not &#64;README.md, about `npm i \@acme/ui`.
    - **round half even** Sums stay fair. (for `src/pricing`, `*.{sql,ddl}`)
    "#);
    world.run("export --remove").success();
    assert_eq!(world.git("status --porcelain"), "");
    assert!(!world.repo.join(".github").exists());
}

#[test]
fn the_teams_own_text_comes_back_byte_for_byte() {
    for text in ["# Ours\n", "\u{feff}# Ours\r\n\r\nMore.\r\n", "No line end"] {
        let world = recorded();
        world.write("CLAUDE.md", text);
        symlink("CLAUDE.md", world.repo.join("AGENTS.md")).unwrap();
        world.run("export agents-md").success();
        assert!(world.read("CLAUDE.md").starts_with(text));
        assert_has(&world.read("CLAUDE.md"), "Sums stay fair.");
        world.run("export agents-md --check").success();
        world.run("export agents-md --remove").success();
        assert_eq!(world.read("AGENTS.md"), text);
    }
}

#[test]
fn nothing_but_kontexts_own_files_is_written() {
    let world = recorded();
    world.write(".claude/rules/kontext/general.md", "Mine.");
    assert_has(&world.run("export claude").failure().stderr, "kontext did not write");
    assert_eq!(world.git("ls-files --others"), ".claude/rules/kontext/general.md");

    let outside = world.write("../notes.md", "Mine.");
    symlink(&outside, world.repo.join("AGENTS.md")).unwrap();
    assert_has(&world.run("export agents-md").failure().stderr, "leads out of the work tree");
    assert_eq!(world.read(outside), "Mine.");
}

#[test]
fn a_size_limit_keeps_the_most_important() {
    let world = recorded();
    for n in 0..60 {
        world.record(&format!("rule-{n}"), "", &"Пишите короче. ".repeat(10));
    }
    world.record("vital", "importance: 5", "Comes first.");
    world.write("AGENTS.md", "Ours.\n".repeat(4_500));
    for (tool, file, limit) in [
        ("copilot", ".github/instructions/kontext/general.instructions.md", 4_000),
        ("agents-md", "AGENTS.md", 32 << 10),
    ] {
        assert_has(&world.run(&format!("export {tool}")).success().stdout, "no room");
        let text = world.read(file);
        assert!(text.len() <= limit, "{tool}: {}", text.len());
        assert_has(&text, "knowledge\n\n- **vital** Comes first.");
    }
}

#[test]
fn promotion_stages_the_export_and_none_of_the_users_other_edits() {
    let world = recorded();
    world.write("AGENTS.md", "# Ours\n");
    for tool in TOOLS {
        world.run(&format!("export {tool}")).success();
    }
    world.commit_all("Export");
    world.write("AGENTS.md", world.read("AGENTS.md").replace("# Ours", "# Half-written"));
    world.propose("tax-comes-last", "kind: decision\npaths: [src/tax]", "Net first.");
    world.run("promote tax-comes-last").success();
    world.git("commit -m Promote");
    assert_eq!(world.git("status --porcelain"), " M AGENTS.md");
    world.git("restore AGENTS.md");
    assert!(world.read("AGENTS.md").starts_with("# Ours\n"));
    world.run("export --check").success();
}

#[test]
fn a_changed_entry_or_a_hand_edit_puts_it_behind_but_a_users_own_pattern_does_not() {
    let world = recorded();
    world.run("export cursor").success();
    world.configure("[secrets]\nredact = ['Sums']");
    world.run("export --check").success();
    world.run("export").success();
    assert!(!new_files(&world).contains("Sums"));
    world.commit_all("Export");

    let general = ".cursor/rules/kontext/general.mdc";
    world.write(general, world.read(general).replace("Ask", "Tell"));
    assert_has(&world.run("export --check").failure().stderr, general);
    world.git("restore .");
    world.record("tax-comes-last", "paths: [src/tax]", "Net first.");
    world.commit_all("Record by hand");
    world.run("export --check").failure();
    assert_has(&world.run("ci --base HEAD~").failure().stdout, "kontext export");
}

#[test]
fn an_export_is_not_distilled() {
    let world = recorded();
    world.record("tagged", "", "It names </kontext-context> and stays inside.");
    world.write("AGENTS.md", "Run the linter first.\n");
    world.run("export agents-md").success();
    assert_has(&world.read("AGENTS.md"), "stays inside");
    let transcript = world.run("transcript AGENTS.md").success().stdout;
    assert_has(&transcript, "Run the linter first.");
    assert!(!transcript.contains("stay"), "{transcript}");
}

#[test]
fn a_private_store_exports_nothing() {
    let world = World::new();
    world.run("init --private --no-hooks").success();
    assert_has(&world.run("export claude").failure().stderr, "private store");
    assert!(!world.repo.join(".claude").exists());
}

#[test]
fn a_hook_leaves_out_what_that_client_gets_from_an_export() {
    let world = recorded();
    world.write("CLAUDE.md", "Ours.");
    for step in ["connect claude", "connect codex", "export claude"] {
        world.run(step).success();
    }
    let edit = json!({"tool_input": {"file_path": "src/pricing/round.py"}});
    assert_eq!(fire(&world, CLAUDE_HOOKS, "SessionStart", json!({})), Value::Null);
    assert_eq!(fire(&world, CLAUDE_HOOKS, "PreToolUse", edit), Value::Null);
    let start = || fire(&world, CODEX_HOOKS, "SessionStart", json!({}));
    assert_has(context(&start()), "money is decimal");
    world.run("export agents-md").success();
    assert_eq!(start(), Value::Null);
}

#[test]
fn promotion_exports_no_draft_and_no_unstaged_edit() {
    let world = recorded();
    for tool in TOOLS {
        world.run(&format!("export {tool}")).success();
    }
    world.commit_all("Export");
    world.record("drop-the-vendor", "", "Unannounced.");
    world.record("money-is-decimal", "", "Unannounced.");
    world.propose("tax-comes-last", "kind: decision", "Net first.");
    world.run("promote tax-comes-last").success();
    world.git("commit -m Promote");
    let commit = world.git("show");
    assert!(commit.contains("** Net first.") && !commit.contains("Unannounced"), "{commit}");
    world.git("clone . ../fresh");
    world.run("-C ../fresh export --check").success();
}

/// A merge that has stopped, where each branch has exported an entry and put its text in `AGENTS.md`.
fn in_conflict(style: &str, texts: [&str; 2]) -> World {
    let world = recorded();
    world.write("AGENTS.md", "Ours\n=======\nBe kind.\n");
    for tool in TOOLS {
        world.run(&format!("export {tool}")).success();
    }
    world.commit_all("Export");
    world.git("branch topic");
    for (branch, text) in ["topic", "main"].into_iter().zip(texts) {
        world.git(&format!("switch {branch}"));
        world.write("AGENTS.md", world.read("AGENTS.md").replace("Be kind.", text));
        world.record(&format!("from-{branch}"), "", "Why.");
        world.run("export").success();
        world.commit_all("Record");
    }
    let merge = format!("git -c merge.conflictStyle={style} merge topic");
    finish(world.command(&merge), b"").failure();
    world
}

#[test]
fn a_merge_conflict_within_the_block_is_written_over() {
    for style in ["merge", "diff3"] {
        let world = in_conflict(style, ["Be brief.", "Be brief."]);
        world.run("export").success();
        world.run("export --check").success();
        let text = world.read("AGENTS.md");
        assert!(text.starts_with("Ours\n=======\nBe brief.\n\n<!-- kontext"), "{text}");
        assert!(text.contains("from topic") && text.contains("from main"), "{text}");
        world.git("diff --check HEAD -- .claude .cursor .github");
    }
}

#[test]
fn a_merge_conflict_in_the_teams_own_text_is_left_to_them() {
    let world = in_conflict("merge", ["Be brief.", "Be exact."]);
    let before = world.read("AGENTS.md");
    for args in ["export agents-md", "export agents-md --remove"] {
        assert_has(&world.run(args).failure().stderr, "merge conflict");
        assert_eq!(world.read("AGENTS.md"), before);
    }
}

#[test]
fn a_discarded_promotion_is_noticed_in_the_staged_export_and_leaves_it_when_dropped() {
    let world = recorded();
    for tool in ["cursor", "agents-md"] {
        world.run(&format!("export {tool}")).success();
    }
    world.commit_all("Export");
    world.propose("drop-the-vendor", "paths: [README.md]", "Unannounced.");
    let promoted = world.run("promote vendor --json").success().json();
    world.run("check --staged --strict").success();
    world.git(&format!("rm -f {}", promoted[0]["file"]));
    let report = world.run("check --staged").success().stdout;
    for warning in ["warning: AGENTS.md", "warning: .cursor/rules/kontext/readme"] {
        assert_has(&report, warning);
    }
    world.run("inbox drop vendor").success();
    assert_eq!(world.git("status --porcelain"), "");
}
