//! The official SDK's client, connected to `kontext mcp`, behind blocking calls.

use std::process::Command;

use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::world::World;

pub struct Client {
    pub service: RunningService<RoleClient, ()>,
    pub runtime: Runtime,
}

impl World {
    pub fn mcp(&self) -> Client {
        Client::start(self.kontext("mcp"))
    }
}

impl Client {
    pub fn start(server: Command) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let service = runtime.block_on(async {
            let child = TokioChildProcess::new(tokio::process::Command::from(server)).unwrap();
            ().serve(child).await.unwrap()
        });
        Self { service, runtime }
    }

    /// The text of a result that must be a success.
    #[track_caller]
    pub fn text(&self, tool: &'static str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap()
    }

    /// The JSON that follows the summary line.
    #[track_caller]
    pub fn json(&self, tool: &'static str, arguments: Value) -> Value {
        serde_json::from_str(self.text(tool, arguments).split_once('\n').unwrap().1).unwrap()
    }

    /// The text of a result that must be an error.
    #[track_caller]
    pub fn error(&self, tool: &'static str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap_err()
    }

    /// Every result has to be one text that no client would cut.
    pub fn call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let arguments = serde_json::from_value(arguments).unwrap();
        let call =
            self.service.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
        let CallToolResult { content, structured_content, is_error, .. } =
            self.runtime.block_on(call).unwrap();
        assert_eq!((content.len(), structured_content), (1, None));
        let text = content[0].as_text().unwrap().text.clone();
        assert!(text.len() <= 35_000, "{} bytes", text.len());
        if is_error == Some(true) { Err(text) } else { Ok(text) }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.service.close());
    }
}
