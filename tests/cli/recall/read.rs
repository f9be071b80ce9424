use insta::assert_snapshot;

use super::run_in;
use crate::world::World;

#[test]
fn an_entry_is_named_by_its_id_a_part_of_it_or_its_file() {
    let world = World::new();
    world.record("round-prices", "date: 2026-09-29\ntags: [money]", "Half-even.\n\nBanks do.");
    world.commit_all("Record");
    let whole = world.run("read round-prices").success().stdout;
    assert_snapshot!(whole, @"
    # round prices

    id: round-prices
    kind: decision
    status: accepted
    date: 2026-09-29
    file: .ai/decisions/round-prices.md
    tags: money

    Half-even.

    Banks do.
    ");
    for name in ["prices", "decisions/round-prices.md", "../.ai/decisions/round-prices.md"] {
        assert_eq!(run_in(&world, ".ai", &format!("read {name}")).success().stdout, whole);
    }
}

#[test]
fn a_candidate_comes_with_its_evidence() {
    let world = World::new();
    world.propose("cache-carts", "evidence: [keep them a minute]", "For a minute.");
    let text = world.run("read carts").success().stdout;
    assert!(text.contains("[unreviewed: inbox]") && text.ends_with("> keep them a minute\n"));
}

#[test]
fn no_other_file_can_be_read() {
    let world = World::new();
    world.record("round-prices", "", "Half-even.");
    let outside = world.write("../notes.md", "# Kept elsewhere\n");
    std::os::unix::fs::symlink(&outside, world.repo.join(".ai/decisions/link.md")).unwrap();
    let names = ["README.md", "../notes.md", ".ai/../README.md", ".ai/decisions/link.md", "''"];
    for name in names.into_iter().chain(outside.to_str()) {
        let refusal = world.run(&format!("read {name}")).failure();
        assert!(refusal.stdout.is_empty() && refusal.stderr.contains("no entry matches"), "{name}");
    }
}
