use insta::assert_snapshot;

use super::*;

#[test]
fn each_fault_is_named_with_its_file() {
    let world = with_store();
    world.write(".ai/kontext.toml", "[store]\nadr = 'adr'\n");
    world.write(".ai/README.md", "---\nNot an entry.");
    world.write(".ai/decisions/a.md", "---\nid: same\nsupersedes: gone\n---\n");
    world.write(".ai/decisions/b.md", "---\nid: same\npaths: [src/*.rs, lib/**]\n---\n");
    world.write(".ai/pitfalls/broken.md", format!("---\ntitle: a: {}\n---\n", token()));
    world.write("adr/0002-one.md", "# 2. One\n");
    world.write("adr/0002-other.md", "# 2. Other\n");
    assert_snapshot!(world.run("check").failure().stdout, @r"
    error: .ai/decisions/a.md: duplicate id same: .ai/decisions/b.md has it too
    error: .ai/decisions/a.md: `supersedes` names gone, which is not in the store
    error: .ai/decisions/b.md: duplicate id same: .ai/decisions/a.md has it too
    warning: .ai/decisions/b.md: the path lib/** matches nothing
    error: .ai/pitfalls/broken.md: line 2: holds a secret (token); take it out
    error: .ai/pitfalls/broken.md: line 2: not valid YAML; put single quotes around a value with `: `, `*`, `[`, `@`, `\` or a backtick, and indent with spaces
    error: adr/0002-one.md: duplicate number: adr/0002-other.md has it too
    error: adr/0002-other.md: duplicate number: adr/0002-one.md has it too
    Checked 5 entries: 7 errors, 1 warning.
    ");
}

#[test]
fn staged_means_the_index_and_not_the_working_tree() {
    let world = with_store();
    world.write(".ai/a.md", format!("# A\n\n{}\n", token()));
    world.git("add .");
    world.write(".ai/a.md", "# A\n\nClean.\n");
    world.run("check").success();
    world.run("check --staged").failure();

    world.git("add .");
    world.write(".ai/a.md", token());
    world.run("check --staged").success();

    world.write(".ai/b.md", "---\nsupersedes: untracked\n---\n");
    world.git("add .ai/b.md");
    world.write(".ai/untracked.md", "# Untracked\n");
    assert!(world.run("check --staged").failure().stdout.contains("names untracked"));
}

#[test]
fn neither_an_old_fault_nor_removing_a_linked_entry_blocks_a_commit() {
    let world = with_store();
    world.write(".ai/broken.md", "---\n");
    world.write(".ai/a.md", "# A\n");
    world.write(".ai/b.md", "---\nsupersedes: a\nsuperseded_by: c\n---\n");
    world.write(".ai/c.md", "# C\n");
    world.commit_all("Step");
    decide(&world, "Sound", "--promote");
    world.run("check --staged --strict").success();
    world.git("rm .ai/a.md .ai/c.md");
    assert_snapshot!(world.run("check --staged").success().stdout, @r"
    warning: .ai/b.md: `superseded_by` names c, which is not in the store, so that link counts for nothing; `kontext confirm` or `kontext retire` updates the file
    Checked 1 entry: 0 errors, 1 warning.
    ");
}

#[test]
fn a_merge_conflict_is_an_error_and_reaches_no_agent_unless_it_is_an_example() {
    let world = with_store();
    let conflict = "<<<<<<< HEAD\nUse tabs.\n=======\nUse spaces.\n>>>>>>> topic\n";
    world.write(".ai/conventions/a.md", format!("# Indentation\n\n{conflict}"));
    world.write(".ai/conventions/b.md", format!("# Conflicts\n\n```\n{conflict}```\n"));
    assert_snapshot!(world.run("check").failure().stdout, @r"
    error: .ai/conventions/a.md: line 3: a merge conflict is not resolved
    Checked 2 entries: 1 error, 0 warnings.
    ");
    assert!(!world.run("brief").stdout.contains("Indentation"));
}

#[test]
fn a_misspelt_key_is_pointed_out_and_a_key_of_the_users_own_is_not() {
    let world = with_store();
    world.write(".ai/a.md", "---\npath: src\nStauts: rejected\nticket: 7\n---\nWhy.");
    assert_snapshot!(world.run("check --strict").failure().stdout, @r"
    warning: .ai/a.md: kontext does not read its key `path`; did you mean `paths`?
    warning: .ai/a.md: kontext does not read its key `Stauts`; did you mean `status`?
    Checked 1 entry: 0 errors, 2 warnings.
    ");
}

#[test]
fn entries_that_supersede_each_other_are_an_error() {
    let world = with_store();
    world.write(".ai/a.md", "---\nsupersedes: b\n---\n");
    world.write(".ai/b.md", "---\nsupersedes: a\n---\n");
    assert!(world.run("check").failure().stdout.contains("leads back to itself"));
}

#[test]
fn an_oversized_entry_is_refused_in_the_index_too() {
    let world = with_store();
    world.write(".ai/huge.md", "word ".repeat(300_000));
    world.write(".ai/small.md", "# Small\n");
    world.git("add .");
    for check in ["check", "check --staged"] {
        let problems =
            world.run(&format!("{check} --json")).failure().json()["problems"].to_string();
        assert!(
            problems.contains("larger than 1 MiB") && !problems.contains("small"),
            "{problems}"
        );
    }
}

#[test]
fn the_exit_status_does_not_depend_on_a_reader() {
    let world = with_store();
    world.write(".ai/decisions/broken.md", "---\n");
    world.git("add .");
    for (args, code) in [
        ("check", 1),
        ("check --json", 1),
        ("prepare-commit", 1),
        ("ci --base HEAD --json", 1),
        ("list", 0),
    ] {
        let (_, unread) = std::io::pipe().unwrap();
        assert_eq!(
            world.kontext(args).stdout(unread).output().unwrap().status.code(),
            Some(code),
            "{args}"
        );
    }
}

#[test]
fn a_rule_that_cannot_be_read_is_an_error() {
    let world = with_store();
    world.record("no-round", "forbid: [{cod: round}]", "Why.");
    assert!(world.run("check").failure().stdout.contains("its `forbid` is ignored"));
}
