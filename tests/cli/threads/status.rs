use insta::assert_snapshot;

use super::agents::{claude, codex};
use crate::world::World;

/// One section's lines.
fn section(world: &World, page: &str, title: &str) -> String {
    let mut lines = page.lines().skip_while(|line| !line.starts_with(title));
    let first = lines.next().unwrap_or_else(|| panic!("no {title} in {page}"));
    let all: Vec<_> =
        [first].into_iter().chain(lines.take_while(|line| line.starts_with(' '))).collect();
    world.steady(&all.join("\n"))
}

#[test]
fn it_shows_the_repository_its_layers_and_where_threads_were_looked_for() {
    let world = World::new();
    world.git("remote add origin git@git.example:acme/web-shop.git");
    world.configure("[secrets]\nnames = ['Northwind']");
    claude(&world, "aa", &world.repo, "Hello");
    claude(&world, "bb", &world.root.join("other"), "Hello");
    codex(&world, "cc", &world.repo, "Hello");
    let page = world.run("status").success().stdout;
    let shown = ["Repository", "Config", "Masking", "Model", "Threads"]
        .map(|title| section(&world, &page, title));
    assert_snapshot!(shown.join("\n"), @r"
    Repository  <world>/shop · slug web-shop · 1 worktree
    Config      team        <world>/shop/.ai/kontext.toml (no such file)
                user        ~/.config/kontext/config.toml
                repository  ~/.config/kontext/repos/web-shop.toml (no such file)
                clone       <world>/shop/.git/kontext/config.toml (no such file)
    Masking     built-in rules · 0 patterns · 1 name · 0 exceptions
    Model       llm-offline · no model is chosen · sends nothing
    Threads     claude      ~/.claude/projects · 1 thread here, of 2
                codex       ~/.codex/sessions · 1 thread here, of 1
                codex       ~/.codex/archived_sessions (not there)
                gemini      ~/.gemini/tmp (not there)
                copilot     ~/.copilot/session-state (not there)
                cursor      ~/.cursor/projects (not there)
                opencode    ~/.local/share/opencode/opencode.db (not there)
                superset    ~/.superset/host (not there)
    ");
    let json = world.run("status --json").success().json();
    assert_eq!(json["repository"]["slug"], "web-shop");
    assert_eq!(json["threads"]["places"][0]["here"], 1);
    assert_eq!(json["can_send"], true);
}

#[test]
fn whatever_stops_sending_is_named_and_the_rest_is_still_shown() {
    for (config, named) in [
        (
            "[secrets]\nredact = ['INT-(\\d+']",
            "`INT-(\\d+` in <world>/shop/.git/kontext/config.toml",
        ),
        ("[secrets]\nredcat = ['x']", "secrets.redcat"),
        ("[secrets\n", "config.toml, line 1"),
        ("[init]\nllm = 'missing'", "missing"),
    ] {
        let world = World::new();
        claude(&world, "aa", &world.repo, "Hello");
        world.write(".git/kontext/config.toml", config);
        let page = world.steady(&world.run("status").failure().stdout);
        assert!(page.contains(named) && page.contains("1 thread here"), "{page}");
        assert_eq!(world.run("status --json").failure().json()["can_send"], false);
    }
}

#[test]
fn what_only_needs_attention_is_a_warning() {
    let world = World::new();
    world.write(".kontext/disabled", "");
    world.write(".ai/kontext.toml", "[init]\nllm = 'llm-claude'");
    world.write(".ai/decisions/broken.md", "---\ntitle: [\n---\n");
    let page = world.run("status").success().stdout;
    for (title, warned) in
        [("Repository", ".kontext/disabled"), ("Config", "trust"), ("Store", "broken.md")]
    {
        assert!(section(&world, &page, title).contains(warned), "{page}");
    }
}

#[test]
fn it_needs_no_repository() {
    let page = World::new().run("status -C ..").success().stdout;
    assert!(page.contains("not in a git repository") && page.contains("~/.claude/projects"));
}
