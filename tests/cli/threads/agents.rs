//! Writes threads where and as each agent does. The benchmarks use it too.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::world::World;

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn slug(dir: &Path) -> String {
    dir.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

/// A whole id that starts with these hex digits.
pub fn uuid(start: &str) -> String {
    format!("{start}{}", &"00000000-0000-7000-8000-000000000000"[start.len()..])
}

pub fn append(file: &Path, text: &str) {
    fs::write(file, fs::read_to_string(file).unwrap() + text).unwrap();
}

pub fn aged(file: PathBuf, hours: u64) -> PathBuf {
    let then = SystemTime::now() - Duration::from_secs(hours * 3600 + 60);
    File::open(&file).unwrap().set_modified(then).unwrap();
    file
}

pub fn claude_lines(id: &str, dir: &Path, said: &str) -> String {
    let turn = |role: &str, content: Value| {
        json!({"parentUuid": null, "isSidechain": false, "type": role,
            "message": {"role": role, "content": content}, "uuid": format!("{role}-{id}"),
            "cwd": dir, "sessionId": id, "version": "2.1.200", "gitBranch": "fix/rounding"})
    };
    lines(&[
        json!({"type": "file-history-snapshot", "messageId": "m", "snapshot": {}}),
        turn("user", json!(said)),
        turn("assistant", json!([{"type": "text", "text": "Done."}])),
    ])
}

pub fn claude_in(world: &World, account: &str, start: &str, dir: &Path, said: &str) -> PathBuf {
    let id = uuid(start);
    let file = world.home.join(format!("{account}/projects/{}/{id}.jsonl", slug(dir)));
    world.write(file, claude_lines(&id, dir, said))
}

pub fn claude(world: &World, start: &str, dir: &Path, said: &str) -> PathBuf {
    claude_in(world, ".claude", start, dir, said)
}

pub fn codex_lines(id: &str, dir: &Path, source: Value, instructions: usize, said: &str) -> String {
    let record = |kind: &str, payload: Value| json!({"timestamp": "2026-09-29T10:15:00.000Z", "type": kind, "payload": payload});
    let from_user = |text: &str| {
        let content = json!([{"type": "input_text", "text": text}]);
        record("response_item", json!({"type": "message", "role": "user", "content": content}))
    };
    let filler = |bytes: usize| "Be \"careful\", and brief.\n".repeat(bytes / 25);
    lines(&[
        record(
            "session_meta",
            json!({"id": id, "timestamp": "2026-09-29T10:15:00.000Z", "cwd": dir,
                "originator": "codex-tui", "cli_version": "0.130.0", "source": source,
                "base_instructions": {"text": filler(instructions)}, "git": {"branch": "main"}}),
        ),
        from_user(&format!(
            "# AGENTS.md instructions\n<INSTRUCTIONS>{}</INSTRUCTIONS>",
            filler(instructions / 2)
        )),
        from_user(said),
        record("event_msg", json!({"type": "user_message", "message": said})),
    ])
}

pub fn rollout(world: &World, day: &str, name: &str) -> PathBuf {
    let date = day.replace('/', "-");
    world.home.join(format!(".codex/sessions/{day}/rollout-{date}T10-15-00-{name}.jsonl"))
}

pub fn codex(world: &World, start: &str, dir: &Path, said: &str) -> PathBuf {
    let id = uuid(start);
    world
        .write(rollout(world, "2026/09/29", &id), codex_lines(&id, dir, json!("cli"), 20_000, said))
}

pub fn gemini(world: &World, project: &str, start: &str, hash: &str, said: &str) -> PathBuf {
    let name = format!("session-2026-09-29T10-15-{}.jsonl", &uuid(start)[..8]);
    let thread = lines(&[
        json!({"sessionId": uuid(start), "projectHash": hash, "kind": "main"}),
        json!({"id": "1", "type": "user", "content": [{"text": said}]}),
    ]);
    world.write(world.home.join(format!(".gemini/tmp/{project}/chats/{name}")), thread)
}

pub fn copilot(world: &World, start: &str, dir: &Path, said: &str) -> PathBuf {
    let context = json!({"cwd": dir, "branch": "main"});
    let thread = lines(&[
        json!({"type": "session.start", "data": {"sessionId": uuid(start), "context": context}}),
        json!({"type": "user.message", "data": {"content": said}}),
    ]);
    let folder = world.home.join(".copilot/session-state").join(uuid(start));
    world.write(folder.join("events.jsonl"), thread)
}

pub fn cursor(world: &World, start: &str, dir: &Path, said: &str) -> PathBuf {
    let (id, text) = (uuid(start), format!("<user_query>\n{said}\n</user_query>"));
    let thread = json!({"role": "user", "message": {"content": [{"type": "text", "text": text}]}});
    let file = format!(".cursor/projects/{}/agent-transcripts/{id}/{id}.jsonl", &slug(dir)[1..]);
    world.write(world.home.join(file), lines(&[thread]))
}

/// Each part comes with its message's data.
pub fn opencode(
    world: &World,
    id: &str,
    parent: Option<&str>,
    dir: &Path,
    parts: &[(Value, Value)],
) {
    let folder = world.home.join(".local/share/opencode");
    fs::create_dir_all(&folder).unwrap();
    let database = Connection::open(folder.join("opencode.db")).unwrap();
    let schema = "
        CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id, title, directory, time_updated);
        CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, data);
        CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, data);";
    database.execute_batch(schema).unwrap();
    let session = params![id, parent, "Cache the tax rates", dir.to_str(), 1_790_000_000_000_i64];
    database.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?)", session).unwrap();
    for (index, (message, part)) in parts.iter().enumerate().rev() {
        let row = format!("{id}-{index:04}");
        let message = params![row, id, index as i64, message.to_string()];
        database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", message).unwrap();
        let part = params![row, row, id, part.to_string()];
        database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", part).unwrap();
    }
}
