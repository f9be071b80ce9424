//! One JSON-RPC message a line, on stdin and stdout.
//!
//! The SDK's own transport drops a line that it cannot parse, which leaves the client waiting.
//! This one answers it.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncWriteExt, Stdout};
use tokio::sync::Mutex;

use crate::parallel;

/// Far above the largest `context_save`.
const MAX_MESSAGE_BYTES: usize = 16 << 20;

enum Line {
    Message(Box<ClientJsonRpcMessage>),
    Refused(ErrorCode, &'static str, Option<RequestId>),
}

pub struct Stdio {
    messages: BoxStream<'static, ClientJsonRpcMessage>,
    stdout: Arc<Mutex<Stdout>>,
}

impl Stdio {
    pub fn new() -> Self {
        let stdout = Arc::new(Mutex::new(tokio::io::stdout()));
        let lines = std::iter::from_fn(|| next_line(&mut io::stdin().lock()));
        let for_refusals = stdout.clone();
        let messages = parallel::read_ahead(lines).filter_map(move |line| {
            let stdout = for_refusals.clone();
            async move {
                match line {
                    Line::Message(message) => Some(*message),
                    Line::Refused(code, why, id) => {
                        let error = ErrorData::new(code, why, None);
                        // JSON-RPC wants a null id here, which the SDK's type would leave out.
                        let refusal =
                            serde_json::json!({"jsonrpc": "2.0", "id": id, "error": error});
                        let _ = tokio::spawn(write(stdout, refusal)).await;
                        None
                    }
                }
            }
        });
        Self { messages: messages.boxed(), stdout }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        write(self.stdout.clone(), message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.next().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.stdout.lock().await.flush().await
    }
}

async fn write(stdout: Arc<Mutex<Stdout>>, message: impl serde::Serialize) -> io::Result<()> {
    let line = serde_json::to_string(&message)? + "\n";
    let mut stdout = stdout.lock().await;
    stdout.write_all(line.as_bytes()).await?;
    stdout.flush().await
}

fn next_line(input: &mut impl BufRead) -> Option<Line> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        let mut limited = input.by_ref().take(MAX_MESSAGE_BYTES as u64);
        limited.read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
    }
    if line.len() == MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
        return Some(Line::Refused(
            ErrorCode::INVALID_REQUEST,
            "the message is larger than 16 MiB",
            None,
        ));
    }
    Some(parse(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line)))
}

fn parse(line: &[u8]) -> Line {
    let Ok(value) = serde_json::from_slice::<Value>(line) else {
        return Line::Refused(ErrorCode::PARSE_ERROR, "the line is not JSON", None);
    };
    let id = RequestId::deserialize(&value["id"]).ok();
    // It probes for a later protocol. This answer makes a client go on to `initialize`.
    if value["method"] == "server/discover" {
        return Line::Refused(ErrorCode::METHOD_NOT_FOUND, "server/discover", id);
    }
    match serde_json::from_value(value) {
        Ok(message) => Line::Message(message),
        Err(_) => {
            Line::Refused(ErrorCode::INVALID_REQUEST, "that is not a JSON-RPC 2.0 message", id)
        }
    }
}
