//! Small threads, written where their agents keep them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::threads::agents::slug;
use crate::world::World;

pub const CLAUDE_ID: &str = "4f1c2a9b-0000-4000-8000-000000000001";
pub const CODEX_ID: &str = "01a0e6c1-0000-7000-8000-000000000001";

pub fn said(words: &str) -> Value {
    json!({"role": "user", "content": words})
}

pub fn used(tool: &str, id: &str, input: Value) -> Value {
    json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]})
}

pub fn returned(id: &str, output: &str) -> Value {
    json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]})
}

pub fn claude_lines(id: &str, cwd: &Path, messages: &[Value]) -> String {
    let line = |(n, message): (usize, &Value)| {
        let parent = n.checked_sub(1).map(|n| format!("u{n}"));
        let record = json!({
            "parentUuid": parent, "isSidechain": false, "cwd": cwd, "sessionId": id,
            "gitBranch": "main", "type": message["role"], "message": message, "uuid": format!("u{n}"),
        });
        format!("{record}\n")
    };
    messages.iter().enumerate().map(line).collect()
}

impl World {
    pub fn claude_session(&self, id: &str, cwd: &Path, messages: &[Value]) -> PathBuf {
        let slug = slug(cwd);
        let file = self.home.join(format!(".claude/projects/{slug}/{id}.jsonl"));
        self.write(file, claude_lines(id, cwd, messages))
    }

    pub fn codex_session(&self, items: &[Value]) -> PathBuf {
        let meta = json!({"id": CODEX_ID, "cwd": self.repo, "source": "cli"});
        let completed = |item| ("event_msg", json!({"type": "item_completed", "item": item}));
        let records = [("session_meta", meta)].into_iter().chain(items.iter().map(completed));
        let line = |(kind, payload)| {
            json!({"timestamp": "2026-09-29T10:00:00Z", "type": kind, "payload": payload})
                .to_string()
                + "\n"
        };
        let name = format!("sessions/2026/09/29/rollout-2026-09-29T10-00-00-{CODEX_ID}.jsonl");
        self.write(self.home.join(".codex").join(name), records.map(line).collect::<String>())
    }

    /// A second repository, which is none of this one's business.
    pub fn other_repository(&self) -> PathBuf {
        self.git("init ../other");
        self.root.join("other")
    }
}
