use super::ids;
use crate::world::World;

#[test]
fn a_file_is_followed_to_the_entries_of_its_paths_trailers_and_commits() {
    let world = World::new();
    world.write("src/old.rs", "fn round() {}\n");
    world.record("by-old-name", "paths: [src/old.rs]\nstatus: deprecated", "Half-up.");
    world.record("by-trailer", "", "Half-even.");
    world.record("unrelated", "paths: [docs/]", "Short.");
    world.commit_all("Round prices\n\nDecision: by-trailer");
    world.git("mv src/old.rs src/round.rs");
    world.commit_all("Rename");
    let sha = world.git("rev-parse --short=8 HEAD");
    world.propose("by-commit", &format!("commits: [\"{sha}\"]"), "Names matter.");
    world.record("by-path", "paths: [src/]", "No floats.");

    let why = world.run("why src/round.rs --json").success().json();
    assert_eq!(ids(&why["entries"]), ["by-path", "by-trailer", "by-commit", "by-old-name"]);
    let text = world.steady(&world.run("why src/round.rs").success().stdout);
    assert!(text.contains(&format!("- {sha} <today> Rename (by-commit)\n")), "{text}");
    assert!(text.ends_with("Round prices (by-trailer)\n") && text.contains("[deprecated]"));
}

#[test]
fn a_file_does_not_inherit_the_past_of_one_that_it_resembles() {
    let world = World::new();
    world.record("short-readme", "paths: [README.md]", "One screen.");
    world.write("docs/README.md", world.read("README.md"));
    world.commit_all("Start the docs");
    let why = world.run("why docs/README.md --json").success().json();
    assert_eq!((ids(&why["entries"]).len(), why["commits"].as_array().unwrap().len()), (0, 1));
}

#[test]
fn a_file_without_a_past_is_no_error() {
    let text = World::new().run("why new.rs").success().stdout;
    assert!(text.contains("Nothing recorded.") && text.contains("No commit has touched it."));
}
