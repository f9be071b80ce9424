//! Threads of any size with invented content. The mix of records, the order of keys and the lengths
//! of lines follow real ones: mostly tool output and reasoning, and a few percent conversation.

use std::io::Write;

use fastrand::Rng;
use serde_json::{Value, json};

pub const CWD: &str = "/home/dev/shop";
pub const THREAD_ID: &str = "4f1c2a9b-0000-4000-8000-000000000052";
const TIME: &str = "2026-09-29T08:00:00.000Z";
const WORDS: &str = "the a to of and in is that it for we not with this on but should because when now \
    cart price total rounding order cache retry queue invoice tax currency test migration index \
    timeout request handler keeps returns fails reads writes decided never always instead first";
const MODULES: [&str; 6] = ["cart", "pricing", "orders", "tax", "cache", "billing"];

/// A Claude Code thread of at least `bytes`, in whole lines. The same size gives the same thread.
pub fn claude_thread(bytes: usize) -> Vec<u8> {
    Writer::new().fill(bytes, Writer::claude_exchange)
}

pub fn codex_thread(bytes: usize) -> Vec<u8> {
    let mut writer = Writer::new();
    let git = json!({"branch": "main", "repository_url": "git@git.example:acme/shop.git"});
    let instructions = json!({"text": writer.prose(12_000)});
    writer.envelope(
        "session_meta",
        json!({"id": THREAD_ID, "timestamp": TIME, "cwd": CWD, "source": "cli", "base_instructions": instructions, "git": git}),
    );
    writer.fill(bytes, Writer::codex_exchange)
}

/// Paragraphs of plain text.
pub fn notes(bytes: usize) -> Vec<u8> {
    Writer::new().fill(bytes, |writer| {
        let paragraph = writer.prose(300) + "\n\n";
        writer.out.extend(paragraph.bytes());
    })
}

struct Writer {
    out: Vec<u8>,
    rng: Rng,
    words: Vec<&'static str>,
    parent: Option<String>,
}

impl Writer {
    fn new() -> Self {
        let words = WORDS.split_whitespace().collect();
        Self { out: Vec::new(), rng: Rng::with_seed(52), words, parent: None }
    }

    fn fill(mut self, bytes: usize, more: fn(&mut Self)) -> Vec<u8> {
        while self.out.len() < bytes {
            more(&mut self);
        }
        let end =
            memchr::memchr(b'\n', &self.out[bytes..]).map_or(self.out.len(), |at| bytes + at + 1);
        self.out.truncate(end);
        self.out
    }

    fn claude_exchange(&mut self) {
        let prompt = self.prose(200);
        self.chain(json!({"type": "user", "message": {"role": "user", "content": prompt}}));
        self.line(json!({"type": "last-prompt", "lastPrompt": prompt, "sessionId": THREAD_ID}));
        self.line(json!({"type": "ai-title", "aiTitle": "Fix rounding in the cart", "sessionId": THREAD_ID}));
        for _ in 0..self.rng.usize(2..16) {
            if self.rng.u8(..10) < 6 {
                let signature = self.noise(1_600);
                self.claude_reply(
                    json!({"type": "thinking", "thinking": "", "signature": signature}),
                );
            }
            if self.rng.u8(..10) < 3 {
                let text = self.prose(150);
                self.claude_reply(json!({"type": "text", "text": text}));
            }
            self.claude_tool();
            let hook = json!({"type": "hook_success", "hookName": "PostToolUse", "stdout": self.code(400)});
            self.chain(json!({"attachment": hook, "type": "attachment"}));
        }
        let text = self.prose(900);
        self.claude_reply(json!({"type": "text", "text": text}));
        self.chain(json!({"type": "system", "subtype": "turn_duration", "durationMs": 41_000}));
    }

    fn claude_tool(&mut self) {
        let (id, path) = (format!("toolu_{}", self.id()), self.path());
        let (name, input, output) = match self.rng.u8(..20) {
            0..3 => {
                let input = json!({"file_path": path, "old_string": self.code(300), "new_string": self.code(500)});
                ("Edit", input, self.code(1_500))
            }
            3..8 => ("Read", json!({"file_path": path}), self.code(3_500)),
            _ => {
                let (command, output) = self.command();
                ("Bash", json!({"command": command, "description": "Check the change"}), output)
            }
        };
        self.claude_reply(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let result = json!([{"tool_use_id": id, "type": "tool_result", "content": output}]);
        let details = json!({"stdout": output, "stderr": "", "interrupted": false});
        self.chain(json!({"type": "user", "message": {"role": "user", "content": result}, "toolUseResult": details}));
    }

    fn claude_reply(&mut self, block: Value) {
        let cache = json!({"ephemeral_1h_input_tokens": 12_375, "ephemeral_5m_input_tokens": 0});
        let tokens = json!({"input_tokens": 2, "cache_creation_input_tokens": 12_375,
            "cache_read_input_tokens": 20_362, "output_tokens": 142, "cache_creation": cache});
        let mut usage = tokens.clone();
        usage["iterations"] = json!([tokens]);
        let message = json!({"model": "model", "id": format!("msg_{}", self.id()), "type": "message",
            "role": "assistant", "content": [block], "stop_reason": "tool_use", "usage": usage});
        self.chain(json!({"message": message, "type": "assistant"}));
    }

    fn chain(&mut self, own: Value) {
        let uuid = self.id();
        let before = json!({"parentUuid": self.parent.replace(uuid.clone()), "isSidechain": false});
        let after = json!({"uuid": uuid, "timestamp": TIME, "userType": "external", "cwd": CWD,
            "sessionId": THREAD_ID, "version": "2.1.217", "gitBranch": "main"});
        let fields =
            [before, own, after].into_iter().flat_map(|part| part.as_object().unwrap().clone());
        self.line(Value::Object(fields.collect()));
    }

    fn codex_exchange(&mut self) {
        let prompt = self.prose(200);
        let context = json!({"cwd": CWD, "model": "model", "user_instructions": self.prose(2_000)});
        self.envelope("turn_context", context);
        let content = json!([{"type": "input_text", "text": prompt}]);
        self.envelope(
            "response_item",
            json!({"type": "message", "role": "user", "content": content}),
        );
        self.envelope(
            "event_msg",
            json!({"type": "user_message", "message": prompt, "images": []}),
        );
        for _ in 0..self.rng.usize(3..24) {
            let reasoning =
                json!({"type": "reasoning", "summary": [], "encrypted_content": self.noise(600)});
            self.envelope("response_item", reasoning);
            if self.rng.u8(..10) < 4 {
                self.codex_reply(200);
            }
            self.codex_tool();
            let tokens = json!({"input_tokens": 20_362, "cached_input_tokens": 12_375, "output_tokens": 142});
            let info = json!({"total_token_usage": tokens, "last_token_usage": tokens});
            self.envelope("event_msg", json!({"type": "token_count", "info": info}));
        }
        self.codex_reply(900);
    }

    fn codex_tool(&mut self) {
        let id = format!("call_{}", self.id());
        if self.rng.u8(..10) == 0 {
            let patch = format!(
                "*** Begin Patch\n*** Update File: {}\n@@\n{}*** End Patch",
                self.path(),
                self.code(2_000)
            );
            let call = json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch});
            return self.envelope("response_item", call);
        }
        let (command, output) = self.command();
        let arguments = json!({"cmd": command, "workdir": CWD, "yield_time_ms": 1_000}).to_string();
        let call = json!({"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": id});
        self.envelope("response_item", call);
        let output = format!("Process exited with code 0\nOutput:\n{output}{}", self.code(3_000));
        self.envelope(
            "response_item",
            json!({"type": "function_call_output", "call_id": id, "output": output}),
        );
    }

    fn codex_reply(&mut self, typical: usize) {
        let text = self.prose(typical);
        self.envelope("event_msg", json!({"type": "agent_message", "message": text}));
        let content = json!([{"type": "output_text", "text": text}]);
        self.envelope(
            "response_item",
            json!({"type": "message", "role": "assistant", "content": content}),
        );
    }

    fn envelope(&mut self, kind: &str, payload: Value) {
        self.line(json!({"timestamp": TIME, "type": kind, "payload": payload}));
    }

    fn line(&mut self, record: Value) {
        writeln!(self.out, "{record}").unwrap();
    }

    /// With what it prints.
    fn command(&mut self) -> (String, String) {
        let command = match self.rng.u8(..20) {
            0 => {
                let subject = self.sentence();
                let output =
                    format!("[main {:07x}] {subject}\n 2 files changed\n", self.rng.u32(..1 << 28));
                return (format!("git add -A && git commit -m '{subject}'"), output);
            }
            1..3 => format!("cat > {} <<'EOF'\n{}EOF", self.path(), self.code(600)),
            3..9 => format!("cd {CWD} && cargo test {} 2>&1 | tail -20", self.word()),
            _ => format!("rg -n '{}|{}' {} | head -40", self.word(), self.word(), self.path()),
        };
        (command, self.code(900))
    }

    /// Mostly below `mean`, and now and then many times it.
    fn length(&mut self, mean: usize) -> usize {
        (mean as f64 * self.rng.f64().max(1e-6).ln().powi(2) / 2.0) as usize + 1
    }

    fn text(&mut self, mean: usize, piece: fn(&mut Self) -> String) -> String {
        let (length, mut text) = (self.length(mean), String::new());
        while text.len() < length {
            text += &piece(self);
        }
        text
    }

    fn prose(&mut self, mean: usize) -> String {
        let sentence = |writer: &mut Self| match writer.rng.u8(..24) {
            0..2 => format!("See {}. ", writer.path()),
            2 => format!("Ask {}@example.com — not before 10:30.\n", writer.word()),
            _ => writer.sentence() + ". ",
        };
        self.text(mean, sentence).trim_end().to_owned()
    }

    fn code(&mut self, mean: usize) -> String {
        self.text(mean, |writer| {
            let [a, b, c] = [(); 3].map(|()| writer.word());
            match writer.rng.u8(..12) {
                0 => format!("    if {a}[{b}] > 0 {{ log(\"{c}\"); }}\n"),
                _ => format!("    let {a}_{b} = {c}.get({b}, {})?;\n", writer.rng.u8(..)),
            }
        })
    }

    fn noise(&mut self, mean: usize) -> String {
        (0..self.length(mean)).map(|_| self.rng.alphanumeric()).collect()
    }

    fn sentence(&mut self) -> String {
        (0..self.rng.usize(5..16)).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    fn word(&mut self) -> &'static str {
        self.words[self.rng.usize(..self.words.len())]
    }

    fn path(&mut self) -> String {
        format!("{CWD}/src/{}/{}.rs", MODULES[self.rng.usize(..MODULES.len())], self.word())
    }

    fn id(&mut self) -> String {
        format!("{:08x}-0000-4000-8000-{:012x}", self.rng.u32(..), self.rng.u64(..1 << 48))
    }
}
