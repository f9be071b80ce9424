//! A folder of notes, and Claude Code's memory.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{assert_lacks, world};
use crate::mcp::sessions::{CLAUDE_ID, said};
use crate::world::{World, assert_has};

pub fn memory_of(world: &World, repo: &Path) -> PathBuf {
    let slug = repo.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    world.home.join(".claude/projects").join(slug).join("memory")
}

#[test]
fn each_note_is_a_thread_and_a_name_in_one_is_masked_in_all() {
    let world = world();
    world.commit_as("Jana Novak <jana@shop.example>", "a.rs", "Add a");
    world.write("../notes/rounding.md", "Jana Novak and Imre Kovacs chose half-even.\n");
    world.write("../notes/old/MAIL.TXT", "From: Imre Kovacs <imre@x.example>\n\nRetry for a day.");
    world.write("../notes/empty.md", "\n");
    for other in [".trash/a.md", "node_modules/x/README.md", "dump.sql", "thread.jsonl"] {
        world.write(format!("../notes/{other}"), "UNWANTED");
    }
    std::os::unix::fs::symlink(
        world.write("../secret.md", "UNWANTED"),
        world.root.join("notes/link.md"),
    )
    .unwrap();

    let sent = world.sent("../notes");
    assert_has(&sent, " and Person 1 chose half-even.");
    assert_has(&sent, "Retry for a day.");
    assert_lacks(&sent, &["UNWANTED", "Imre", "Novak"]);

    assert_eq!(world.sent("../notes ../notes/rounding.md"), "");
    world.write("../notes/new.md", "Refunds follow.");
    let sent = world.sent("../notes");
    assert!(sent.contains("Refunds follow.") && !sent.contains("chose half-even"));
}

#[test]
fn a_text_by_itself_has_its_people_replaced_as_in_a_folder() {
    let world = world();
    world.commit_as("Jana Novak <jana@shop.example>", "a.rs", "Add a");
    let note = "Jana Novak and Imre Kovacs chose half-even.\n\nBest regards,\nImre Kovacs\n";
    world.write("../notes/rounding.md", note);
    world.write("../mail", note);

    let in_folder = world.transcript_of("../notes");
    assert_has(&in_folder, "Person 3 and Person 1 chose half-even.");
    assert_eq!(world.transcript_of("../notes/rounding.md"), in_folder);
    assert_eq!(world.transcript_of("../mail"), in_folder);
    assert_eq!(world.pipe("transcript -", note).success().stdout, in_folder);
    assert_lacks(&world.sent("../mail"), &["Imre", "Novak"]);
    assert_eq!(world.pipe("mask", note).success().stdout, note);
}

#[test]
fn a_long_text_is_sent_without_the_people_that_its_last_line_gives_away() {
    let world = world();
    let notes = "Imre Kovacs has the ledger round half-even.\n\n".repeat(55_000);
    let text = notes + "Best regards,\nImre Kovacs\n";
    world.write("../mail", &text);
    let piped = world.pipe("distill - --show-prompt", text).success().stdout;
    for sent in [world.sent("../mail"), piped] {
        assert_has(&sent, "Person 1 has the ledger");
        assert_lacks(&sent, &["Imre", "Kovacs"]);
    }
}

#[test]
fn a_long_text_is_printed_whole_with_a_warning_that_its_people_stay() {
    let text = "We round half-even, as the ledger does.\n".repeat(55_000) + "Refunds follow.";
    let read = world().pipe("transcript -", text).success();
    assert_has(&read.stderr, "its people are replaced only when it is distilled");
    assert_eq!(read.stdout.matches("half-even").count(), 55_000);
    assert_has(&read.stdout, "Refunds follow.");
}

#[test]
fn a_folder_without_notes_says_what_notes_are() {
    let world = world();
    world.write("../data/users.json", "[]");
    assert_has(&world.run("distill ../data").failure().stderr, "notes end in .md");
}

#[test]
fn memory_is_this_repositorys_and_never_the_personal_part() {
    let world = world();
    assert_has(&world.run("distill --memory").success().stderr, "no memory of this repository");
    let memory = memory_of(&world, &world.repo);
    for (name, text) in [
        ("rounding.md", "---\nname: rounding\ntype: project\n---\nWe round half-even."),
        ("tests.md", "---\nmetadata:\n  type: feedback\n---\nNever mock the ledger."),
        ("role.md", "---\ndescription: not: valid: yaml\ntype: user\n---\nPERSONAL"),
        ("habits.md", "\u{feff}---\r\nmetadata:\r\n  type: \"User\"\r\n---\r\nPERSONAL"),
        ("inline.md", "---\nmetadata: {node_type: memory, type: user}\n---\nPERSONAL"),
        ("MEMORY.md", "- [Role](role.md): PERSONAL"),
    ] {
        world.write(memory.join(name), text);
    }
    world.write(memory_of(&world, &world.root.join("shop-two")).join("a.md"), "ELSEWHERE");
    world.git("worktree add -q ../topic");

    let sent = world.sent("-C ../topic --memory");
    assert!(sent.contains("We round half-even.") && sent.contains("Never mock the ledger."));
    assert_lacks(&sent, &["PERSONAL", "ELSEWHERE"]);
    assert_eq!(world.sent("--memory"), "");
    assert_lacks(&world.transcript_of(memory.to_str().unwrap()), &["PERSONAL"]);
    assert_lacks(&world.transcript_of("memory:rounding"), &["Never mock"]);
}

#[test]
fn memory_that_was_moved_is_followed_only_for_this_repository_alone() {
    let world = world();
    world.write("../home/moved/MEMORY.md", "We round half-even.");
    let setting = json!({"autoMemoryDirectory": "~/moved"}).to_string();
    world.write("../home/.claude/settings.json", &setting);
    world.write(".claude/settings.json", &setting);
    assert_has(&world.run("distill --memory").success().stderr, "the memory of all your projects");
    assert_eq!(world.take_prompts(), [""; 0]);
    world.write(".claude/settings.local.json", &setting);
    assert_has(&world.sent("--memory"), "We round half-even.");
}

#[test]
fn memory_that_two_repositories_share_obeys_both() {
    let world = world();
    for name in ["店", "銀"] {
        world.git(&format!("init ../{name}"));
    }
    let other = world.root.join("銀");
    world.write(other.join(".ai/kontext.toml"), "[secrets]\nnames = ['Borealis']");
    let memory = memory_of(&world, &other);
    world.write(memory.join("a.md"), "Borealis rounds half-even.");
    let thread = world.claude_session(CLAUDE_ID, &other, &[said("Hello")]);
    std::fs::rename(thread, memory.with_file_name("thread.jsonl")).unwrap();
    assert_has(&world.sent("-C ../店 --memory"), "] rounds half-even.");
}
