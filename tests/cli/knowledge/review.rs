use super::*;
#[cfg(target_os = "linux")]
use crate::world::assert_has;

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

/// The words that the terminal showed. Each cursor movement or colour counts as a space.
#[cfg(target_os = "linux")]
fn words_shown(shown: &str) -> String {
    let pieces = shown.split('\x1b').filter_map(|it| it.split_once(char::is_alphabetic));
    let words = pieces.flat_map(|(_, text)| text.split_whitespace());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(target_os = "linux")]
#[test]
fn a_candidate_is_shown_with_all_that_bears_on_it() {
    let world = with_store();
    world.record("round-half-up", "date: 2026-01-05", "As the till does.");
    world.record("round-taxes", "date: 2026-01-06", "Down.");
    world.propose("truncate", "date: 2026-03-01", "Cut the rest.");
    let links = "supersedes: [round-half-up]\ncontradicts: [truncate]\nsimilar: [round-taxes]";
    let keys =
        "when: Totals are off\ntags: [cents]\nimportance: 5\npaths: [src/round.rs, src/nope]";
    let origin = "date: 2026-02-07\nsource: claude:1\nalso_in: [claude:2, claude:3]";
    world.propose("round-half-even", &[links, keys, origin].join("\n"), "Banks do.");
    world.write("CLAUDE.md", "# Money\n\n- Use cents.\n- Prices are rounded half-even.\n");

    let shown = words_shown(&review(&world, (100, 60), "rrq"));
    for expected in [
        "Said 2026-02-07 · came up 3 times",
        "The path src/nope matches nothing. Banks do.",
        "Would supersede the entry of 2026-01-05 ┃ round half up",
        "Contradicts the candidate of 2026-03-01, which is newer and stays in force ┃ truncate",
        "Changes nothing, but may repeat or contradict the entry of 2026-01-06",
        "CLAUDE.md:4 may already say this ┃ - Prices are rounded half-even.",
        "when Totals are off importance 5 tags cents",
    ] {
        assert_has(
            &shown.replace('│', " ").split_whitespace().collect::<Vec<_>>().join(" "),
            expected,
        );
    }
    assert_eq!(
        world.inbox()[0]["supersedes"],
        serde_json::json!(["round-half-up", "truncate", "round-taxes"])
    );
}

#[cfg(target_os = "linux")]
#[test]
fn all_that_a_filter_shows_is_dropped_and_brought_back_at_once() {
    let world = World::new();
    for (id, kind) in [("a", "pitfall"), ("b", "pitfall"), ("c", "pitfall"), ("d", "decision")] {
        world.propose(id, &format!("kind: {kind}"), "Why.");
    }
    assert_has(
        &review(&world, (80, 24), "D/kind:pitfall\rDu/ nothing\rpdDtq"),
        "0 dropped, 4 left",
    );
    assert_has(&review(&world, (80, 24), "/kind:pitfall\rsDq"), "2 dropped, 2 left");
    assert_eq!(world.inbox_titles(), ["a", "d"]);
    assert_eq!(world.run("review --text nothing").stdout, "No candidate matches the filter.\n");
}

#[cfg(target_os = "linux")]
#[test]
fn the_reviewer_can_overrule_a_newer_entry_and_decide_a_retirement() {
    let world = with_store();
    world.record("round-down", "date: 2026-01-19", "Why.");
    world.record("use-floats", "date: 2026-01-19", "Why.");
    world.commit_all("Step");
    world.propose("round-up", "date: 2026-01-15\ncontradicts: [round-down]", "Why.");
    world.propose("so-wrong", "retires: use-floats", "They drift.");
    assert_has(
        &words_shown(&review(&world, (120, 30), "rppuuuq")),
        "retire the entry of 2026-01-19",
    );
    assert_eq!(world.git("status --porcelain"), "");
    review(&world, (120, 30), "rppq");
    assert_eq!(in_force(&world), ["round up"]);
}

#[cfg(target_os = "linux")]
#[test]
fn undo_keeps_a_promoted_file_that_was_edited_meanwhile() {
    let world = with_store();
    world.propose("cache-totals", "date: 2026-01-05", "Why.");
    let terminal = world.terminal((120, 24), "kontext review").on("\x1b[", "p").on("Promoted", "");
    let file = ".ai/decisions/2026-01-05-cache-totals.md";
    world.write(file, world.read(file) + "Much work.\n");
    assert_has(&terminal.on("", "uq").exits(0), "1 promoted");
    assert_has(&world.read(file), "Much work.");
}

#[cfg(target_os = "linux")]
#[test]
fn one_key_shows_the_masked_thread_around_a_quote_unless_it_is_closed() {
    let world = World::new();
    let turn = |text: String| {
        let message = serde_json::json!({"role": "user", "content": text});
        let record = serde_json::json!({"type": "user", "sessionId": "4f1c2a9b", "cwd": world.repo.join("client"), "message": message});
        format!("{record}\n")
    };
    let mut turns: Vec<_> = (0..200).map(|at| turn(format!("Filler{at}."))).collect();
    turns.insert(100, turn(format!("Use {}.\nWe round\n**half-even**, always.", token())));
    let thread = world.write("../thread.jsonl", turns.concat());
    world.write("client/a.rs", "");
    let front =
        format!("origin: thread\nsource: {}\nevidence: [we round half-even]", thread.display());
    world.propose("rounding", &front, "Why.");

    let shown = words_shown(&review(&world, (120, 30), "tqq"));
    for expected in ["Filler99.", "[redacted:token]", "**half-even**,", "Filler100."] {
        assert_has(&shown, expected);
    }
    assert!(!shown.contains("Filler3.") && !shown.contains(&token()));

    world.write("client/.kontext/disabled", "");
    assert!(!review(&world, (120, 30), "tq").contains("Filler"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_quote_from_the_history_is_shown_in_its_commit() {
    let world = with_store();
    world.write("src/round.rs", "fn cents() {}\n");
    world.commit_all("Use cents\n\nWe decided to store prices as integer cents instead of floats, because floats drift in the ledger.");
    let quote = "store prices as integer cents";
    world.model_finds(&[
        serde_json::json!({"kind": "decision", "title": "T", "body": "B", "evidence": [quote]}),
    ]);
    world.run("distill --git").success();
    assert_has(&review(&world, (120, 30), "tqq"), "ledger.");
}

#[cfg(target_os = "linux")]
#[test]
fn a_capture_can_replace_the_entry_that_it_resembles() {
    let world = with_store();
    world.record("round-prices-half-up", "date: 2026-01-05", "Why.");
    world.commit_all("Step");
    decide(&world, "Round prices half-even", "");
    review(&world, (120, 30), "rpq");
    assert_eq!(in_force(&world), ["Round prices half-even"]);
}
