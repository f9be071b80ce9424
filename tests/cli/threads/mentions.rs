//! A thread obeys a repository whose files it read, by whatever means.

use serde_json::{Value, json};

use super::agents::{self, append, lines, uuid};
use crate::mcp::sessions::{claude_lines, used};
use crate::world::World;

const SAID: &str = "How is Globex billed?";

/// Whether the other repository's names are masked after each record, in which `FILE` is its file.
fn obeys(records: &[Value], write: impl Fn(&World, &str)) -> Vec<bool> {
    let world = World::new();
    let other = world.other_repository();
    world.write(other.join(".ai/kontext.toml"), "[secrets]\nnames = ['Globex']");
    let file = world.write(other.join("src/bill.rs"), "");
    for (link, target) in
        [("home/My Clients/big one", &other), ("shop/client", &other), ("shop/bill.rs", &file)]
    {
        let link = world.root.join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, link).unwrap();
    }
    let is_masked = |record: &Value| {
        write(&world, &record.to_string().replace("FILE", file.to_str().unwrap()));
        world.run("transcript last").success().stdout.contains("How is [redacted:name] billed?")
    };
    records.iter().map(is_masked).collect()
}

fn in_claude(world: &World, message: &str) {
    let more = claude_lines(&uuid("aa"), &world.repo, &[serde_json::from_str(message).unwrap()]);
    append(&agents::claude(world, "aa", &world.repo, SAID), &more);
}

fn in_codex(world: &World, payload: &str) {
    let payload: Value = serde_json::from_str(payload).unwrap();
    let kind = if payload["type"] == "item_completed" { "event_msg" } else { "response_item" };
    let more = lines(&[json!({"type": kind, "payload": payload})]);
    append(&agents::codex(world, "aa", &world.repo, SAID), &more);
}

fn bash(command: &str) -> Value {
    used("Bash", "t", json!({"command": command}))
}

fn typed(prompt: &str) -> Value {
    json!({"role": "user", "content": prompt})
}

#[test]
fn through_a_script_any_tool_or_an_attachment_in_claude_code() {
    let messages = [
        bash("python3 -c \"print(open('FILE').read())\""),
        bash("python3 - <<EOF\nprint(open(\"FILE\").read())\nEOF"),
        bash("node -e 'fs.readFileSync(`FILE`)'"),
        bash("curl file://FILE"),
        used("mcp__filesystem__read_file", "t", json!({"path": "FILE"})),
        used("mcp__filesystem__read_many", "t", json!({"files": ["/etc/hosts", "FILE"]})),
        used("LSP", "t", json!({"uri": "file://FILE"})),
        typed("Compare it with @FILE."),
        typed("Compare it with @\"FILE\" now"),
    ];
    assert_eq!(obeys(&messages, in_claude), [true; 9]);
}

#[test]
fn through_a_script_or_any_tool_in_codex() {
    let call = |name: &str, arguments: Value| json!({"type": "function_call", "name": name, "arguments": arguments.to_string()});
    let script = "await tools.mcp__filesystem__read_file({path: 'FILE'})";
    let payloads = [
        call("exec_command", json!({"cmd": "ruby -e 'puts File.read(\"FILE\")'"})),
        call("view_image", json!({"path": "FILE"})),
        json!({"type": "custom_tool_call", "name": "exec", "input": script}),
        json!({"type": "item_completed", "item": {"type": "McpToolCall", "arguments": {"source": "FILE"}}}),
    ];
    assert_eq!(obeys(&payloads, in_codex), [true; 4]);
}

#[test]
fn however_a_shell_spells_the_path() {
    let commands = [
        r#"cat "$HOME/My Clients/big one/src/bill.rs""#,
        r#"cat "$HOME"/'My Clients'/"big one"/src/bill.rs"#,
        r"cat ~/My\ Clients/big\ one/src/bill.rs",
        r"cd ~/My\ Clients/big\ one; make",
        r#"python3 -c "open('../home/My Clients/big one/src/bill.rs', 'r')""#,
        "cat ../other/*/bill.rs",
        "cat ../other/{src,lib}/bill.rs",
        "cat ../other/gone/bill.rs",
        "grep rate ../*/src/bill.rs",
        "cd .. && cat other/src/bill.rs",
        "cd .. && cd other && make",
        "docker run -v ../other:/app test",
        "git --no-pager -C client log",
        "rg -n rate client | head",
        "bash -c 'ls client'",
        "cat ./bill.rs",
    ];
    let obeyed = obeys(&commands.map(bash), in_claude);
    let missed: Vec<_> = commands.iter().zip(obeyed).filter(|(_, obeyed)| !obeyed).collect();
    assert_eq!(missed, []);
}

#[test]
fn through_what_the_person_ran_or_selected() {
    let messages = [
        typed("<bash-input>cat FILE</bash-input>"),
        typed(
            "<ide_selection>The user selected the lines 1 to 2 from FILE:\nx</ide_selection>Why?",
        ),
    ];
    assert_eq!(obeys(&messages, in_claude), [true; 2]);

    let attachment = json!({"type": "selected_lines_in_ide", "filename": "FILE"});
    let record = json!({"parentUuid": null, "type": "attachment", "attachment": attachment});
    let after_prompt = |world: &World, record: &str| {
        append(&agents::claude(world, "aa", &world.repo, SAID), &format!("{record}\n"));
    };
    assert_eq!(obeys(&[record], after_prompt), [true]);

    let payloads = [
        "<user_shell_command>\n<command>\ncat FILE\n</command>\n</user_shell_command>",
        "# Files mentioned by the user:\n\n## bill.rs: FILE\n\n## My request for Codex:\nWhy?",
    ];
    let payloads = payloads.map(|text| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}));
    assert_eq!(obeys(&payloads, in_codex), [true; 2]);
}

#[test]
fn not_for_an_address_or_a_path_that_is_only_talked_about() {
    let commands = [
        "curl https://shop.exampleFILE",
        "scp a server:FILE",
        "npm run client",
        "git log | grep client",
        "rg -n client",
        "rg client src",
        "echo find client",
        "du -sh ../*",
        "ls ../*/package.json",
        "cd web && ls ../*/src",
        "git commit -m 'Add the ../*/src alias'",
        "cat > a.ts <<EOF\nimport '../other/api/x' /* ../*/src */\nEOF",
    ];
    let mut messages = Vec::from(commands.map(bash));
    messages.extend([typed("Leave FILE alone."), typed("The alias @../*/src is odd")]);
    assert_eq!(obeys(&messages, in_claude), [false; 14]);
}
