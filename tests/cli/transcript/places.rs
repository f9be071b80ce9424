//! Paths, remotes, and the rules of the repositories that a thread ran in.

use super::{said, said_in};
use crate::world::World;

#[test]
fn paths_are_shortened_and_remotes_hidden() {
    let world = World::new();
    world.git("remote add origin git@Git.Example:Acme/shop.git");
    let cases = [
        ("/Users/ada/work/shop/src/a.rs:12", "src/a.rs:12"),
        ("ls /Users/ada/work/shop", "ls ."),
        ("/Users/ada/work/shop/.claude/worktrees/calm/src/a.rs", "src/a.rs"),
        ("/Users/ada/work/shop-old/a.rs", "~/work/shop-old/a.rs"),
        ("放在 /Users/ada里面", "放在 ~里面"),
        ("/Users/adam/a.rs", "/Users/adam/a.rs"),
        ("/Users/ada/.claude/projects/-Users-ada-work-shop/x", "~/.claude/projects/~-work-shop/x"),
        ("/tmp/claude/-Users-ada-work-shop/tasks/b1.output", "<tmp>/tasks/b1.output"),
        ("/private/var/folders/x1/ab_cd/T/shot.png", "<tmp>/shot.png"),
        ("git clone git@git.example:ACME/shop.git", "git clone <host>:<org>/shop.git"),
        ("https://ada:hunter2@GIT.example/acme", "https://<host>/<org>"),
        ("https://api.git.example/repos/acme/web", "https://<sub>.<host>/repos/<org>/web"),
        ("https://acme.pages.example/x and @acme/ui", "https://<org>.pages.example/x and @acme/ui"),
        ("the acme of placme/x", "the acme of placme/x"),
    ];
    let shown = world.transcript(cases.map(|(typed, _)| said(typed)).concat());
    assert_eq!(shown, cases.map(|(_, expected)| format!("Human: {expected}\n")).join("\n"));
}

#[test]
fn own_patterns_and_names_work_together_with_paths_and_remotes() {
    let world = World::new();
    world.git("remote add origin git@github.com:acme/shop.git");
    let patterns = r"['falcon-db\.acme\.internal', '/Users/ada/clients/\w+', '~/deals/\w+']";
    let rules = format!("[secrets]\nnames = ['Ada', 'Acme']\nredact = {patterns}\n");
    world.write(".git/kontext/config.toml", rules);
    let cases = [
        ("https://falcon-db.acme.internal/acme", "https://[redacted:name]/<org>"),
        ("/Users/ada/clients/globex/a.md", "[redacted:name]/a.md"),
        ("/Users/ada/deals/globex/a.md", "[redacted:custom]/a.md"),
        ("Ada has /Users/ada/work/shop/src/a.rs", "[redacted:name] has src/a.rs"),
        ("Acme has github.com/acme/shop", "[redacted:name] has <host>/<org>/shop"),
    ];
    let shown = world.transcript(cases.map(|(typed, _)| said(typed)).concat());
    assert_eq!(shown, cases.map(|(_, expected)| format!("Human: {expected}\n")).join("\n"));
}

#[test]
fn a_repository_that_the_thread_enters_later_is_obeyed_from_the_start() {
    let world = World::new();
    let client = world.root.join("client");
    world.git(&format!("init {}", client.display()));
    world.git(&format!(
        "-C {} remote add origin https://git.example/globex/portal",
        client.display()
    ));
    world.write(client.join(".git/kontext/config.toml"), "[secrets]\nredact = ['INT-\\d+']\n");
    let early = said_in(world.repo.to_str().unwrap(), "INT-42 is in globex/portal");
    let late = said_in(client.join("deleted").to_str().unwrap(), "INT-43");
    assert_eq!(
        world.transcript(early + &late),
        "Human: [redacted:custom] is in <org>/portal\n\nHuman: [redacted:custom]\n"
    );
    let long = said(&"word ".repeat(100_000)).repeat(3);
    assert!(world.transcript(long + &late).ends_with("Human: [redacted:custom]\n"));
}

#[test]
fn paths_start_at_the_repository_when_the_thread_ran_below_its_top() {
    let world = World::new();
    let below = world.write("libs/pricing/a.rs", "").parent().unwrap().to_str().unwrap().to_owned();
    assert_eq!(
        world.transcript(said_in(&below, &format!("{below}/a.rs"))),
        "Human: libs/pricing/a.rs\n"
    );
}

#[test]
fn paths_start_at_a_worktree_that_has_been_removed_from_inside_the_repository() {
    let world = World::new();
    world.write("libs/a.rs", "");
    for (ran_in, top, expected) in [
        (".worktrees/calm", ".worktrees/calm", "libs/a.rs"),
        ("worktrees/fix/rounding/libs", "worktrees/fix/rounding", "libs/a.rs"),
        (".agent/worktrees/calm/libs", ".agent/worktrees/calm", "libs/a.rs"),
        ("deleted", "deleted", "deleted/libs/a.rs"),
    ] {
        let at = |folder| format!("{}/{folder}", world.repo.display());
        let thread = said_in(&at(ran_in), &format!("{}/libs/a.rs", at(top)));
        assert_eq!(world.transcript(thread), format!("Human: {expected}\n"));
    }
}

#[test]
fn a_thread_that_does_not_say_where_it_ran_still_hides_the_home_folder() {
    let thread = [
        r#"{"role":"user","message":{"content":[{"type":"text","text":"See /Users/ada/a.md"}]}}"#,
        r#"{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"path":"/Users/ada/shop/a.rs"}}]}}"#,
        r#"{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Shell","input":{"command":"ls /home/ '/home/ada/x'"}}]}}"#,
    ];
    assert_eq!(
        World::new().transcript(thread.join("\n")),
        "Human: See ~/a.md\n→ edit ~/shop/a.rs\n→ $ ls /home/ '~/x'\n"
    );
}

#[test]
fn nothing_is_shown_while_git_cannot_list_the_remotes() {
    let world = World::new();
    world.write(".git/config", world.read(".git/config") + "[remote \"origin\"\n");
    let outcome = world.pipe("transcript -", "Pushed to git.acme.example.").failure();
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("config"), "{}", outcome.stderr);
}
