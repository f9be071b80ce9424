use super::*;

#[test]
fn without_a_terminal_it_names_the_commands_for_scripts() {
    let world = World::new();
    assert_eq!(world.run("review").success().stdout, "The inbox is empty.\n");
    decide(&world, "Waiting", "");
    assert!(world.run("review").failure().stderr.contains("kontext promote"));
}

#[cfg(target_os = "linux")]
fn review(world: &World, size: (u16, u16), keys: &str) -> String {
    // Keys that are typed before it draws would reach a terminal that still waits for whole lines.
    world.terminal(size, "kontext review").on("\x1b[", keys).exits(0)
}

#[cfg(target_os = "linux")]
#[test]
fn one_key_decides_each_candidate_and_undo_takes_everything_back() {
    let world = with_store();
    decide(&world, "Old", "--promote");
    world.commit_all("Step");
    decide(&world, "A \x1b]0;title\x07 successor", "--supersedes old");
    decide(&world, "Bad idea", "");
    decide(&world, "Later", "");

    let shown = review(&world, (80, 24), "pdsuuuq");
    assert!(shown.contains("supersede") && !shown.contains("\x1b]0;"));
    assert_eq!((world.inbox().len(), world.git("status --porcelain")), (3, String::new()));

    assert!(review(&world, (3, 2), "bpdsq").contains("1 promoted, 1 dropped, 1 left"));
    assert_eq!(world.inbox_titles(), ["Later"]);
    assert_eq!(world.git("status --porcelain").lines().count(), 1);
}
