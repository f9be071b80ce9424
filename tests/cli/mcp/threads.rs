use std::os::unix::fs::symlink;

use serde_json::json;

use super::sessions::{CLAUDE_ID, returned, said, used};
use crate::world::{World, assert_has};

#[test]
fn a_thread_is_listed_and_read_whole_in_parts() {
    let world = World::new();
    let client = world.mcp();
    assert!(client.text("ctx_threads", json!({})).starts_with("No thread"));
    let turns: Vec<_> =
        (0..300).map(|n| said(&format!("Шаг {n}: {}", "округли цену ".repeat(15)))).collect();
    world.claude_session(CLAUDE_ID, &world.repo, &turns);
    assert!(client.text("ctx_threads", json!({})).contains("claude:4f1c2a9b"));

    let mut parts: Vec<String> = Vec::new();
    while parts.last().is_none_or(|last| last.contains(&format!("part={}", parts.len() + 1))) {
        parts.push(client.text("ctx_threads", json!({"thread": "last", "part": parts.len() + 1})));
    }
    assert_eq!(parts.len(), 4);
    let whole = parts.concat();
    assert!((0..300).all(|n| whole.matches(&format!("Шаг {n}:")).count() == 1));
    let past = client.error("ctx_threads", json!({"thread": "claude:4f1c", "part": 5}));
    assert!(past.contains("has 4 parts"), "{past}");
}

#[test]
fn nothing_but_this_repositorys_threads_can_be_read() {
    let world = World::new();
    let ours = world.claude_session(CLAUDE_ID, &world.repo, &[said("Round half-even")]);
    let theirs = world.claude_session(
        "77aa0000-0000-4000-8000-000000000002",
        &world.other_repository(),
        &[said("MARK")],
    );
    let link = ours.with_file_name("88bb0000-0000-4000-8000-000000000003.jsonl");
    symlink(world.write("notes.md", "MARK"), &link).unwrap();
    let client = world.mcp();
    assert!(client.text("ctx_threads", json!({"thread": ours})).contains("Round half-even"));
    assert!(!client.text("ctx_threads", json!({})).contains("MARK"));
    for thread in [json!("claude:77aa"), json!(theirs), json!(link), json!("notes.md"), json!("-")]
    {
        assert!(!client.error("ctx_threads", json!({"thread": thread})).contains("MARK"));
    }
}

#[test]
fn a_bad_pattern_stops_it_and_is_not_shown() {
    let world = World::new();
    world.claude_session(CLAUDE_ID, &world.repo, &[said("Bill Globex")]);
    let client = world.mcp();
    world.write(".git/kontext/config.toml", "[secrets]\nredact = ['Globex(']");
    for arguments in [json!({}), json!({"thread": "last"})] {
        let error = client.error("ctx_threads", arguments);
        assert!(error.contains(".git/kontext/config.toml") && !error.contains("Globex"), "{error}");
    }
}

#[test]
fn llm_allow_keeps_threads_from_the_agent_unless_it_names_mcp() {
    const SAID: &str = "We decided to always round half-even, because half-up drifts.";
    let world = World::new();
    let edit = used("Write", "t", json!({"file_path": world.write("round.rs", "fn round() {}\n")}));
    world.commit_all("Round");
    let commit = used("Bash", "c", json!({"command": "git commit -m Round"}));
    let made = returned("c", &format!("[main {}] Round", world.git("rev-parse --short HEAD")));
    world.converse("a1", &[said(SAID), edit, commit, made]);
    world.model_finds(&[
        json!({"kind": "decision", "title": "Round", "body": "So.", "evidence": [SAID]}),
    ]);
    world.run("distill last").success();

    let client = world.mcp();
    for (allow, is_shown) in [("['mcp']", true), ("[]", false), ("['llm-ollama']", false)] {
        world.write(".git/kontext/config.toml", format!("[llm]\nallow = {allow}"));
        for (tool, arguments, expected) in [
            ("ctx_threads", json!({}), "half-even"),
            ("ctx_threads", json!({"thread": "last"}), "half-even"),
            ("ctx_search", json!({"query": "drifts", "in": "threads"}), "claude:a1"),
            ("ctx_why", json!({"path": "round.rs:1"}), "claude:a1"),
            ("ctx_read", json!({"id": "round"}), "half-even"),
            ("ctx_inbox", json!({}), "Round"),
        ] {
            let (Ok(reply) | Err(reply)) = client.call(tool, arguments);
            assert_eq!(reply.contains(expected), is_shown, "{allow} {tool}: {reply}");
        }
        assert_has(&world.run("search --in threads drifts").stdout, "half-even");
    }
    assert_has(&client.error("ctx_threads", json!({"thread": "last"})), "add \"mcp\"");
}

#[test]
fn another_repositorys_llm_allow_withholds_only_the_threads_that_went_there() {
    let world = World::new();
    let file = world.other_repository().join("bill.rs");
    world.write("../other/.ai/kontext.toml", "[llm]\nallow = []");
    world.converse("a1", &[said("Round MARK"), used("Read", "t", json!({"file_path": file}))]);
    world.converse("a2", &[said("Round prices")]);
    let client = world.mcp();
    for reply in [
        client.text("ctx_threads", json!({})),
        client.text("ctx_search", json!({"query": "round", "in": "threads"})),
        client.error("ctx_threads", json!({"thread": "claude:a"})),
    ] {
        assert!(reply.contains("Round prices") && !reply.contains("MARK"), "{reply}");
    }
}

#[test]
fn a_candidate_obeys_the_llm_allow_of_every_repository_that_its_thread_touched() {
    const SAID: &str = "We decided to always round MARK half-even, because half-up drifts.";
    let lists = [("['mine', 'mcp']", true), ("['mine']", false), ("[]", false)];
    for (allow, is_shown) in lists {
        let world = World::new();
        let file = world.other_repository().join("bill.rs");
        world.write("../other/.ai/kontext.toml", format!("[llm]\nallow = {allow}"));
        world.converse("a1", &[said(SAID), used("Read", "t", json!({"file_path": file}))]);
        world.converse("a2", &[said("Round prices")]);
        world.model_finds(&[json!({"kind": "decision", "title": "Round MARK", "body": "So."})]);
        let llm = if allow == "[]" { "llm-offline" } else { "mine" };
        world.run(&format!("distill claude:a1 --llm {llm}")).success();
        assert_has(&world.inbox_titles()[0], "MARK");

        let client = world.mcp();
        for (tool, arguments) in [("ctx_inbox", json!({})), ("ctx_read", json!({"id": "round"}))] {
            let (Ok(reply) | Err(reply)) = client.call(tool, arguments);
            assert_eq!(reply.contains("MARK"), is_shown, "{allow} {tool}: {reply}");
        }
        // Any model may read this thread, so its prompt cannot list the candidate as known.
        let prompt = world.run("distill claude:a2 --show-prompt").success().stdout;
        assert!(prompt.contains("Round prices") && !prompt.contains("MARK"), "{prompt}");
    }
}

#[test]
fn a_candidate_takes_its_branchs_llm_allow_to_the_other_worktrees() {
    let world = World::new();
    world.write("README.md", "Shop");
    world.commit_all("Start");
    world.git("worktree add -b client ../client");
    let client = world.root.join("client");
    world.write(client.join(".ai/kontext.toml"), "[llm]\nallow = []");
    world.write(
        client.join("notes.txt"),
        "We decided to always round MARK half-even, because half-up drifts.",
    );
    world.run("-C ../client distill notes.txt --llm llm-offline").success();
    assert_has(&world.inbox_titles()[0], "MARK");
    assert!(!world.mcp().text("ctx_inbox", json!({})).contains("MARK"));
}

#[test]
fn a_capture_from_a_thread_obeys_its_llm_allow() {
    let world = World::new();
    let file = world.other_repository().join("bill.rs");
    world.write("../other/.ai/kontext.toml", "[llm]\nallow = ['mcp']");
    world.converse("a1", &[said("Round MARK"), used("Read", "t", json!({"file_path": file}))]);
    world.converse("a2", &[said("Round prices")]);
    let capture =
        json!({"kind": "decision", "title": "Round MARK", "body": "So.", "source": "claude:a1"});
    world.mcp().text("ctx_capture", capture);
    let prompt = world.run("distill claude:a2 --show-prompt").success().stdout;
    assert!(prompt.contains("Round prices") && !prompt.contains("MARK"), "{prompt}");
}

#[test]
fn a_capture_from_a_thread_has_the_date_of_its_quote() {
    let world = World::new();
    let file = world.converse("a1", &[said("Round half-even from now on."), said("Thank you.")]);
    let dated = |(line, day): (&str, &str)| {
        line.replacen('{', &format!(r#"{{"timestamp":"2026-03-{day}T10:00:00Z","#), 1) + "\n"
    };
    world.write(&file, world.read(&file).lines().zip(["01", "09"]).map(dated).collect::<String>());
    for (title, evidence) in [("Quoted", "round half-even from now on"), ("Unquoted", "")] {
        let capture = json!({"kind": "decision", "title": title, "body": "So.",
            "source": "claude:a1", "evidence": evidence});
        world.mcp().text("ctx_capture", capture);
    }
    let dates: Vec<_> = world.inbox().iter().map(|it| it["date"].clone()).collect();
    assert_eq!(dates, ["2026-03-01", "2026-03-09"]);
}
