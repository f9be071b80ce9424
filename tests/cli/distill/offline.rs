use super::*;

#[test]
fn the_readmes_example_needs_no_model_and_no_set_up() {
    let world = World::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/distill/rounding.jsonl");
    let run = world.run(&format!("distill {example}")).success();
    assert!(run.stderr.contains("--llm llm-claude"), "{}", run.stderr);
    let inbox = world.run("inbox --json").json();
    let kinds: Vec<_> = inbox
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| (entry["kind"].as_str().unwrap(), &entry["uncertain"]))
        .collect();
    assert_eq!(kinds.len(), 3, "{inbox:#}");
    assert!(
        ["decision", "convention", "pitfall"]
            .iter()
            .all(|kind| kinds.contains(&(kind, &json!(true))))
    );
}

#[test]
fn small_talk_and_narration_yield_nothing() {
    let world = World::new();
    Thread::start(&world, "Could we use a queue instead, because mail is slow?")
        .agent("Let me check why it never ran, because that is odd.");
    assert_eq!(world.distill("last")["entries"], json!([]));
}

#[test]
fn a_guess_neither_counts_as_done_nor_stands_in_a_real_findings_way() {
    for is_dropped in [false, true] {
        let world = World::new();
        Thread::start(&world, SAID);
        let guess = world.distill("last")["entries"][0].clone();
        if is_dropped {
            world.run(&format!("inbox drop {}", guess["id"])).success();
        }
        let title =
            if is_dropped { guess["title"].as_str().unwrap() } else { "Use banker's rounding" };
        world.model_finds(&[decision(title)]);
        assert_eq!(world.distill("last")["calls"], 1);
        assert_eq!(world.inbox_titles(), [title]);
        assert_eq!(world.distill("last --llm llm-offline")["standing"], "unchanged");
    }
}
