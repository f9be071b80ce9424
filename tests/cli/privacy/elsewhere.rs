//! What comes from another repository, or with a pull.

use std::os::unix::fs::symlink;

use super::*;
use crate::mcp::sessions::{claude_lines, said, used};
use crate::world::assert_has;

const CLIENT: [&str; 3] = ["globex", "hooli", "piedpiper"];
const SAID: &str = "We decided to bill Globex at https://git.hooli.example/piedpiper/other.";

fn client_repository(world: &World, more_rules: &str) -> PathBuf {
    let other = world.other_repository();
    world.git("-C ../other remote add origin git@git.hooli.example:piedpiper/other.git");
    world
        .write("../other/.ai/kontext.toml", format!("[secrets]\nnames = ['Globex']\n{more_rules}"));
    other
}

#[test]
fn a_file_obeys_the_repository_that_it_ran_in_or_lies_in() {
    let world = World::new();
    let other = client_repository(&world, "[llm]\nallow = []");
    world.write("../thread.jsonl", claude_lines(CLAUDE_ID, &other, &[said(SAID)]));
    symlink(world.write("../other/docs/notes.md", SAID), world.root.join("link.md")).unwrap();
    world.model_finds(&[]);
    for file in ["../thread.jsonl", "../other/docs/notes.md", "../link.md"] {
        let shown = world.run(&format!("distill {file} --show-prompt --llm llm-offline")).success();
        assert!(shown.stdout.contains("We decided to bill"));
        assert_clean(file, &shown.stdout, &CLIENT);
        assert!(world.run(&format!("distill {file}")).failure().stderr.contains("llm.allow"));
    }
    assert!(world.take_prompts().is_empty());
}

#[test]
fn a_path_is_restored_only_where_it_will_be_masked_again() {
    let world = World::new();
    let other = client_repository(&world, "");
    let edit = used("Write", "t", json!({"file_path": other.join("globex/bill.rs")}));
    world.write("../globex.jsonl", claude_lines(CLAUDE_ID, &other, &[said(SAID), edit]));
    let paths = ["[redacted:name]/bill.rs"];
    world.model_finds(&[json!({"kind": "decision", "title": "Bill", "body": "B", "paths": paths})]);
    for (dir, expected) in [(".", json!([])), ("../other", json!(["globex/bill.rs"]))] {
        let report =
            world.run(&format!("-C {dir} distill ../globex.jsonl --json")).success().json();
        assert_eq!(report["threads"][0]["entries"][0]["paths"], expected);
        let client = crate::mcp::client::Client::start(world.kontext(&format!("-C {dir} mcp")));
        assert_clean(dir, &client.text("ctx_inbox", json!({"ids": "bill"})), &CLIENT);
    }
}

#[test]
fn a_pull_cannot_hide_files_from_git_or_have_one_written_outside() {
    let world = World::new();
    world.write(".ai/kontext.toml", "[store]\nprivate = true\ndir = 'src'");
    world.run("capture --kind decision --title T --body B --promote").success();
    assert!(world.git("status --short").contains("A  src/decisions/"));

    fs::remove_dir_all(world.repo.join(".ai")).unwrap();
    symlink(&world.home, world.repo.join(".ai")).unwrap();
    world.run("init").failure();
    let refusal = world.run("adapters add llm-ollama --scope team").failure();
    assert!(refusal.stderr.contains("symbolic link"), "{}", refusal.stderr);
    assert!(!world.home.join("kontext.toml").exists());
}

#[test]
fn the_rules_on_origins_default_branch_count_before_they_are_merged() {
    for branch in ["main", "trunk", "develop"] {
        let world = World::new();
        world.git("config init.defaultBranch develop");
        world.write("a.rs", "");
        world.commit_all("Begin");
        world.write(".ai/kontext.toml", "secrets.names = ['Zephyrcorp']");
        world.commit_all("Mask the client");
        world.git(&format!("update-ref refs/remotes/origin/{branch} HEAD"));
        world.git("reset --hard HEAD~");
        assert!(!world.pipe("mask", "Zephyrcorp").success().stdout.contains("Zephyr"), "{branch}");
    }
}

#[test]
fn init_in_a_sparse_checkout_leaves_the_teams_file_alone() {
    let world = World::new();
    world.write(".ai/kontext.toml", "[secrets]\nnames = ['Borealis']\n");
    world.commit_all("Add rules");
    world.git("sparse-checkout set src");
    assert_has(&world.run("init").failure().stderr, "git sparse-checkout add .ai");
    world.git("sparse-checkout add .ai");
    assert_has(&world.read(".ai/kontext.toml"), "Borealis");
}

#[test]
fn what_an_agent_saves_or_captures_obeys_the_repositories_that_its_thread_read() {
    let world = World::new();
    let file = client_repository(&world, "").join("bill.rs");
    world.claude_session(
        CLAUDE_ID,
        &world.repo,
        &[said("Bill"), used("Read", "t", json!({"file_path": file}))],
    );
    let mut server = world.kontext("mcp");
    server.env("CLAUDE_CODE_SESSION_ID", CLAUDE_ID);
    let client = crate::mcp::client::Client::start(server);

    let note =
        json!({"bucket": "decision", "content": "Bill Globex monthly", "evidence": "bill.rs"});
    let save = json!({"host": "claude-code", "session_id": "unknown", "entries": [note]});
    assert_has(&client.text("context_save", save), "Bill [redacted:name] monthly");
    client.text("ctx_capture", json!({"kind": "decision", "title": "Bill Globex", "body": "So."}));
    assert_has(&world.run("inbox").success().stdout, "Bill [redacted:name]");
}
