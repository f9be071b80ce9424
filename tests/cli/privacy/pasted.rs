//! Records that could pass for text, and text that could slip past the masker.

use serde_json::Value;

use super::*;

const PROSE: &str = "We talked it over.\n";

#[test]
fn records_carry_no_tool_output_however_they_were_pasted() {
    let world = World::new();
    let pretty = |line: &str| format!("{:#}", serde_json::from_str::<Value>(line).unwrap());
    let folded = |line: &str| {
        let characters: Vec<char> = line.chars().collect();
        characters.chunks(80).map(String::from_iter).collect::<Vec<_>>().join("\n")
    };
    let forms: [&dyn Fn(&str) -> String; 7] = [
        &|line| format!("2026-09-29T08:00:00Z INFO agent: {line}"),
        &|line| format!("> `{line}` (from the log)"),
        &|line| format!("{line},"),
        &|line| line[..line.len() - 4].to_owned(),
        &|line| json!({"log": line}).to_string(),
        &|line| format!("```json\n{}\n```", pretty(line)),
        &folded,
    ];
    for thread in [CLAUDE, CODEX[2]] {
        let is_output = |line: &&str| line.contains("tool_result") || line.contains("call_output");
        for (case, form) in forms.iter().enumerate() {
            for between in [String::new(), PROSE.repeat(40), format!("\n{PROSE}\n")] {
                let lines = thread.lines().filter(is_output);
                let text: String = lines.map(|line| format!("{between}{}\n", form(line))).collect();
                let outcome = world.pipe("transcript -", text);
                assert_clean(&format!("form {case}"), &outcome.stdout, &[LEFT_OUT]);
                assert!(between.len() < 99 || outcome.success().stdout.starts_with(PROSE));
            }
        }
    }
}

#[test]
fn no_piece_of_a_huge_record_reaches_a_prompt() {
    let world = World::new();
    let output = |copies| "LEFT_OUT line\\n".repeat(copies) + "\"}}\n";
    let start = r#"{"type":"response_item","payload":{"type":"function_call_output","output":""#;
    let rest = CODEX[2].split_once('\n').unwrap().1;
    for (text, code) in [
        (output(400_000) + rest, 0),
        (output(400_000), 1),
        (output(20_000), 1),
        (PROSE.repeat(9_000) + start + &output(20_000) + PROSE, 1),
        (PROSE.repeat(6_800) + start + &output(2_000) + PROSE, 0),
    ] {
        let outcome = world.pipe("distill - --show-prompt", text).exits(code);
        assert_clean("a prompt", &(outcome.stdout + &outcome.stderr), &[LEFT_OUT]);
    }
}

#[test]
fn neither_colour_nor_appended_utf16_hides_a_secret() {
    let token = token();
    let utf16: String = token.chars().flat_map(|c| [c, '\0']).collect();
    let text = format!("{}\x1b[32m{token}\x1b[0m {utf16}", PROSE.repeat(40));
    let shown = World::new().pipe("transcript -", text).success().stdout;
    assert!(shown.ends_with("over.\n[redacted:token] [redacted:token]\n"), "{shown}");
}

#[test]
fn an_entry_is_masked_before_it_is_shortened_for_an_agent() {
    let world = World::new();
    world.configure("[secrets]\nnames = ['Globex Corporation']");
    for words in 36..40 {
        let body = "word ".repeat(words) + "Globex Corporation pays late.";
        world.write(format!(".ai/{words}.md"), format!("---\ntitle: T\npaths: [a]\n---\n{body}"));
    }
    world.write("a", "");
    world.git("add a");
    let report = world.mcp().text("ctx_prepare_commit", json!({}));
    assert!(report.contains("word word") && !report.contains("Glob"), "{report}");
}
