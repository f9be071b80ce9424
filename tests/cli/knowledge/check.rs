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
    error: .ai/pitfalls/broken.md: line 2: not valid YAML; a value with `: `, `*`, `[` or `@` needs quotes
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
fn an_old_fault_does_not_block_a_commit_but_removing_a_linked_entry_does() {
    let world = with_store();
    world.write(".ai/broken.md", "---\n");
    world.write(".ai/old.md", "---\nid: first\n---\n");
    world.write(".ai/new.md", "---\nsupersedes: first\n---\n");
    world.commit_all("Step");
    decide(&world, "Sound", "--promote");
    world.run("check --staged").success();
    world.git("rm .ai/old.md");
    assert!(
        world
            .run("check --staged")
            .failure()
            .stdout
            .contains(".ai/new.md: `supersedes` names first")
    );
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
