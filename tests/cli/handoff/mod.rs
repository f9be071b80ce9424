mod evidence;
mod places;
mod resume;
mod save;

use serde_json::{Value, json};

use crate::mcp::client::Client;
use crate::mcp::sessions::CLAUDE_ID;
use crate::world::World;

const MARKER: &str = ".git/kontext/.first-run-acknowledged";

fn entry(bucket: &str, content: &str) -> Value {
    json!({"bucket": bucket, "content": content, "evidence": "The user said so"})
}

/// `base` with the fields of `more`.
fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn call(entries: &[Value], more: Value) -> Value {
    with(json!({"host": "claude-code", "session_id": CLAUDE_ID, "entries": entries}), more)
}

impl Client {
    #[track_caller]
    fn save(&self, entries: &[Value], more: Value) -> Value {
        self.json("context_save", call(entries, more))
    }
}

/// A world past its first run.
fn acknowledged() -> World {
    let world = World::new();
    world.write(MARKER, "");
    world
}
