use super::*;

#[test]
fn show_prompt_prints_exactly_what_is_sent_and_sends_nothing() {
    let world = World::new();
    Thread::start(&world, SAID);
    world.model_finds(&[]);
    let shown = world.run("distill last --show-prompt").success().stdout;
    assert!(world.take_prompts().is_empty());
    world.distill("last");
    assert_eq!(world.take_prompts(), [shown]);
}

#[test]
fn a_prompt_lists_team_entries_and_hides_private_ones_the_remote_and_masked_titles() {
    let world = World::new();
    world.git("remote add origin git@git.fernhill.example:quietorg/shop.git");
    Thread::start(&world, SAID);
    world.write(
        ".ai/decisions/a.md",
        "---\nid: use-queues\ntitle: Use queues in quietorg/shop\n---\nWhy.\n",
    );
    world.write(".ai/decisions/b.md", "---\nid: log-in-utc\ntitle: Log in UTC\n---\nWhy.\n");
    world.write(
        ".ai/decisions/c.md",
        "---\nid: bill-acme-corp\ntitle: Bill Acme Corp monthly\n---\nWhy.\n",
    );
    world.run("capture --kind pitfall --title 'My own hunch' --body Why. --private").success();
    world.configure("[secrets]\nredact = ['\\bAcme Corp\\b']");
    let prompt = world.run("distill last --show-prompt").success().stdout;
    assert!(
        prompt.contains("\nshop\n") && prompt.contains("- log-in-utc: Log in UTC\n"),
        "{prompt}"
    );
    assert!(
        ["hunch", "acme", "quietorg", "fernhill"]
            .iter()
            .all(|word| !prompt.to_lowercase().contains(word)),
        "{prompt}"
    );

    let line = prompt.lines().find(|line| line.contains(": Bill ")).unwrap();
    let alias = line.trim_start_matches("- ").split(':').next().unwrap();
    world.model_finds(&[with(decision("Send invoices weekly"), "supersedes", json!([alias]))]);
    assert_eq!(world.distill("last")["entries"][0]["supersedes"], json!(["bill-acme-corp"]));
}

#[test]
fn nothing_is_sent_past_a_bad_pattern_a_typo_or_the_off_switch() {
    for (file, contents, said) in [
        (".ai/kontext.toml", "[secrets]\nredact = ['(unclosed']", "kontext.toml"),
        (".ai/kontext.toml", "[secrets]\nredcat = ['x']", "secrets.redcat"),
        (".kontext/disabled", "", "switched off"),
    ] {
        let world = World::new();
        world.model_finds(&[]);
        world.write(file, contents);
        assert!(world.pipe("distill -", SAID).failure().stderr.contains(said));
        assert!(world.take_prompts().is_empty());
    }
}

#[test]
fn a_thread_from_another_repository_obeys_that_ones_rules() {
    let world = World::new();
    world.git("init ../client");
    let thread = claude(&world, "4f1c2a9b", &world.root.join("client"), "Bill Northwind monthly.");
    world.model_finds(&[]);
    world.write(
        "../client/.ai/kontext.toml",
        "[secrets]\nnames = ['Northwind']\n[llm]\nallow = ['llm-ollama']",
    );
    assert!(
        world.run(&format!("distill {}", thread.display())).failure().stderr.contains("llm.allow")
    );
    assert!(world.take_prompts().is_empty());
    world.write("../client/.ai/kontext.toml", "[secrets]\nnames = ['Northwind']");
    world.distill("claude:4f1c --force");
    assert!(world.take_prompts()[0].contains("Bill [redacted:name] monthly."));
}

#[test]
fn one_unreadable_thread_does_not_stop_the_others() {
    let world = World::new();
    world.write("../empty.md", "");
    world.write("../notes.md", SAID);
    world.model_finds(&[decision("Round prices half-even")]);
    assert!(world.run("distill ../empty.md ../notes.md").failure().stderr.contains("empty"));
    assert_eq!(world.inbox_titles().len(), 1);
}

#[test]
fn a_team_model_that_is_passed_over_is_named_until_it_is_trusted() {
    let world = World::new();
    world.write(".ai/kontext.toml", "[init]\nllm = 'llm-offline'");
    let warns = |flags| {
        world.pipe(&format!("distill - {flags}"), SAID).success().stderr.contains("kontext trust")
    };
    assert!(warns("") && !warns("--llm llm-offline"));
    world.run("trust").success();
    assert!(!warns(""));
}

#[test]
fn a_missing_file_fails_alone_but_a_mistyped_name_stops_everything() {
    let world = World::new();
    world.model_finds(&[decision("Round prices half-even")]);
    world.write("notes.md", SAID);
    world.run("distill notes.md dry-run").failure();
    assert_eq!(world.take_prompts().len(), 0);
    let failed = world.run("distill gone.md notes.md --json").failure();
    assert!(failed.stderr.contains("error: cannot read gone.md: "), "{}", failed.stderr);
    assert_eq!(failed.json()["threads"].as_array().unwrap().len(), 2);
    assert_eq!(world.inbox_titles(), ["Round prices half-even"]);
}
