//! What each model server is sent, and how its reply reads.

use serde_json::{Value, json};

use super::{Reply, Usage};
use crate::adapters::failure::{Cause, Failure};
use crate::adapters::http::Service;
use crate::config::{Adapter, Driver};

/// Ollama's own default is 4,096 on most machines, which holds hardly more than the instructions.
pub(super) const OLLAMA_CONTEXT_TOKENS: usize = 16_384;
const MAX_TOKENS: usize = 8192;
const ANSWER_TOOL: &str = "answer";

#[derive(Clone, Copy)]
pub(super) enum Api {
    Ollama,
    Openai,
    Anthropic,
    /// The user's own server, which answers with the JSON itself.
    Plain,
}

impl Api {
    pub fn of(driver: Driver) -> Self {
        match driver {
            Driver::Ollama => Self::Ollama,
            Driver::Openai => Self::Openai,
            Driver::Anthropic => Self::Anthropic,
            _ => Self::Plain,
        }
    }

    pub fn service(self) -> Service {
        match self {
            Self::Ollama => Service {
                url: Some("http://127.0.0.1:11434"),
                url_env: Some("OLLAMA_HOST"),
                port: Some(11434),
                path: "/api/chat",
                ..Service::default()
            },
            Self::Openai => Service {
                url: Some("https://api.openai.com/v1"),
                url_env: Some("OPENAI_BASE_URL"),
                path: "/chat/completions",
                key_env: Some("OPENAI_API_KEY"),
                ..Service::default()
            },
            Self::Anthropic => Service {
                url: Some("https://api.anthropic.com"),
                url_env: Some("ANTHROPIC_BASE_URL"),
                path: "/v1/messages",
                key_env: Some("ANTHROPIC_API_KEY"),
                key_header: Some("x-api-key"),
                headers: &[("anthropic-version", "2023-06-01")],
                ..Service::default()
            },
            Self::Plain => Service::default(),
        }
    }

    pub fn model(self, settings: &Adapter) -> Option<&str> {
        settings.model.as_deref().or(match self {
            Self::Ollama => Some("qwen3"),
            Self::Openai => Some("gpt-5.5"),
            Self::Anthropic => Some("claude-sonnet-4-6"),
            Self::Plain => None,
        })
    }

    pub fn request(self, settings: &Adapter, text: &str, schema: Option<Value>) -> Value {
        let model = self.model(settings);
        let mut request = json!({"model": model, "messages": [{"role": "user", "content": text}]});
        let max_tokens = settings.max_tokens.unwrap_or(MAX_TOKENS);
        match self {
            Self::Ollama => {
                let context = settings.context_tokens.unwrap_or(OLLAMA_CONTEXT_TOKENS);
                request["options"] =
                    json!({"num_ctx": context, "num_predict": max_tokens, "temperature": 0});
                // Either of `truncate` and `shift` would silently forget the start of the prompt.
                for switch in ["stream", "truncate", "shift"] {
                    request[switch] = false.into();
                }
                request["format"] = schema.unwrap_or("json".into());
            }
            Self::Openai => {
                if let Some(tokens) = settings.max_tokens {
                    request["max_completion_tokens"] = tokens.into();
                }
                if let Some(schema) = schema {
                    let format = json!({"name": ANSWER_TOOL, "strict": true, "schema": schema});
                    request["response_format"] =
                        json!({"type": "json_schema", "json_schema": format});
                }
            }
            Self::Anthropic => {
                request["max_tokens"] = max_tokens.into();
                if let Some(schema) = schema {
                    request["tools"] = json!([{"name": ANSWER_TOOL, "input_schema": schema}]);
                    request["tool_choice"] = json!({"type": "tool", "name": ANSWER_TOOL});
                }
            }
            Self::Plain => request = json!({"model": model, "prompt": text, "schema": schema}),
        }
        request
    }

    pub fn reply(self, body: String, prompt_bytes: usize) -> Result<Reply, Failure> {
        let json: Value = serde_json::from_str(&body).unwrap_or_default();
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (text, ending, usage) = match self {
            Self::Plain => return Ok(body.into()),
            Self::Ollama => (
                text(&json["message"]["content"]),
                &json["done_reason"],
                Usage::read(&json, &["prompt_eval_count"], "eval_count"),
            ),
            Self::Openai => (
                text(&json["choices"][0]["message"]["content"]),
                &json["choices"][0]["finish_reason"],
                Usage::read(&json["usage"], &["prompt_tokens"], "completion_tokens"),
            ),
            Self::Anthropic => {
                let blocks = || json["content"].as_array().into_iter().flatten();
                let input = blocks().find_map(|block| block.get("input")).map(Value::to_string);
                let said = || blocks().filter_map(|block| text(&block["text"])).collect();
                (
                    Some(input.unwrap_or_else(said)),
                    &json["stop_reason"],
                    Usage::of_anthropic(&json["usage"]),
                )
            }
        };
        if usage.is_some_and(|usage| was_truncated(prompt_bytes, usage.input_tokens)) {
            let message = format!("the server read only part of the prompt{TOO_LONG}");
            return Err(Failure::new(Cause::Failed, message));
        }
        Ok(Reply { text: text.unwrap_or_default(), usage, is_cut_off: is_cut_off(ending) })
    }
}

const TOO_LONG: &str =
    "\nhint: lower part_bytes for this adapter, or give the model a larger context";

pub(super) fn is_cut_off(ending: &Value) -> bool {
    let endings = ["length", "max_tokens", "content_filter", "model_context_window_exceeded"];
    ending.as_str().is_some_and(|ending| endings.contains(&ending))
}

/// A server that cuts a prompt to fit says nothing, but counts a round number of far too few tokens.
fn was_truncated(bytes: usize, tokens: u64) -> bool {
    let is_context_size = tokens >= 2047 && matches!(tokens % 1024, 0 | 1023);
    is_context_size && bytes as u64 / tokens >= 5
}

/// Tells the refusals that have a remedy from the rest.
pub(super) fn understood(mut failure: Failure) -> Failure {
    let said = failure.message.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| said.contains(word));
    match failure.cause {
        Cause::Rejected if mentions(&["response_format", "json_schema", "tool_choice"]) => {
            failure.cause = Cause::NoSchema;
        }
        Cause::Rejected if mentions(&["context", "too long", "too large"]) => {
            failure.message += TOO_LONG
        }
        Cause::SetUp if mentions(&["404"]) && mentions(&["model"]) => {
            failure.message += "\nhint: set model for this adapter to one that the server has";
        }
        _ => {}
    }
    failure
}
