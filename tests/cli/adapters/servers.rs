//! The models behind HTTP, against scripted servers.

use serde_json::{Value, json};

use super::NOTHING_FOUND;
use super::server::{Response, Server, status};
use crate::world::{Outcome, World, assert_has};

const KEY: &str = "plain-test-key";

fn completion(ending: &str) -> Response {
    status(
        200,
        json!({"choices": [{"message": {"content": NOTHING_FOUND}, "finish_reason": ending}]}),
    )
}

fn refusal(code: u16, message: &str) -> Response {
    status(code, json!({"error": {"message": message}}))
}

fn ask_openai(server: &Server) -> Outcome {
    let base = format!("{}/v1", server.url);
    World::new().run_with(
        "adapters test llm-openai",
        &[("OPENAI_BASE_URL", &base), ("OPENAI_API_KEY", KEY)],
    )
}

#[test]
fn ollama_is_told_never_to_truncate_and_no_proxy_sees_loopback() {
    let server = Server::replying([status(200, json!({"message": {"content": NOTHING_FOUND}}))]);
    let proxy = Server::replying([status(502, "")]);
    let variables =
        [("OLLAMA_HOST", server.url.trim_start_matches("http://")), ("http_proxy", &proxy.url)];
    World::new().run_with("adapters test llm-ollama", &variables).success();
    let request = &server.requests()[0];
    assert_eq!(request.line, "POST /api/chat");
    assert_eq!([&request.body["truncate"], &request.body["stream"]], [false, false]);
    assert_eq!(request.body["options"]["num_ctx"], 16_384);
    assert_eq!(request.body["format"]["required"], json!(["entries"]));
}

#[test]
fn anthropic_answers_through_a_tool() {
    let answer = json!({"content": [{"type": "tool_use", "input": {"entries": []}}], "stop_reason": "tool_use"});
    let server = Server::replying([status(200, answer)]);
    let variables = [("ANTHROPIC_BASE_URL", &*server.url), ("ANTHROPIC_API_KEY", KEY)];
    World::new().run_with("adapters test llm-anthropic", &variables).success();
    let request = &server.requests()[0];
    assert_eq!((&*request.line, &*request.headers["x-api-key"]), ("POST /v1/messages", KEY));
    assert_eq!(request.body["tool_choice"]["name"], request.body["tools"][0]["name"]);
}

#[test]
fn a_busy_server_is_asked_again_a_few_times() {
    let limited = refusal(429, "quota for this minute").with("retry-after: 0");
    let server =
        Server::replying([limited, status(503, "").with("retry-after: 0"), completion("stop")]);
    ask_openai(&server).success();
    let requests = server.requests();
    assert_eq!(requests.len(), 3);
    assert_eq!(requests[2].line, "POST /v1/chat/completions");
    assert_eq!(requests[2].headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(requests[2].body["response_format"]["json_schema"]["strict"], true);

    let server = Server::replying([status(500, "").with("retry-after: 0")]);
    assert_has(&ask_openai(&server).failure().stderr, "500 Internal Server Error");
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn what_no_retry_can_cure_fails_at_once_with_its_remedy() {
    for (response, remedy) in [
        (refusal(401, &format!("wrong key {KEY}")), "check its login or key"),
        (refusal(429, "You exceeded your current quota"), "when the limit is reset"),
        (refusal(429, "slow down").with("retry-after: 3600"), "asks to wait 3600 s"),
        (refusal(400, "the input length exceeds the context length"), "lower part_bytes"),
        (refusal(404, "model 'x' not found"), "set model for this adapter"),
        (completion("length"), "cut off"),
    ] {
        let server = Server::replying([response]);
        let error = ask_openai(&server).failure().stderr;
        assert_has(&error, remedy);
        assert!(!error.contains(KEY), "{error}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_server_without_schemas_is_asked_without_one() {
    let server = Server::replying([refusal(400, "unknown response_format"), completion("stop")]);
    ask_openai(&server).success();
    assert_eq!(server.requests()[1].body["response_format"], Value::Null);
}

#[test]
fn an_error_that_echoes_the_prompt_is_not_repeated() {
    let server = Server::new(|request| refusal(400, &format!("bad: {}", request.body["messages"])));
    assert!(ask_openai(&server).failure().stderr.ends_with("answered 400 Bad Request\n"));
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Server::replying([completion("stop")]);
    let server = Server::replying([status(307, "").with(&format!("location: {}", other.url))]);
    assert_has(&ask_openai(&server).failure().stderr, "redirects are not followed");
    assert!(other.requests().is_empty());
}

#[test]
fn a_declared_address_gets_only_the_key_that_is_named_for_it() {
    let (world, server) = (World::new(), Server::replying([completion("stop")]));
    world.run(&format!("adapters add open --driver openai --url {}", server.url)).success();
    world.run_with("adapters test open", &[("OPENAI_API_KEY", KEY)]).success();
    assert!(!server.requests()[0].headers.contains_key("authorization"));

    world
        .run(&format!("adapters add locked --driver openai --url {} --key-env MY_KEY", server.url))
        .success();
    assert_has(&world.run("adapters test locked").failure().stderr, "MY_KEY is not set");
    assert_eq!(world.run("audit --json").json()["sends"], 1);
}

#[test]
fn a_plain_http_model_gets_the_prompt_and_the_schema() {
    let (world, server) = (World::new(), Server::replying([status(200, NOTHING_FOUND)]));
    world.run(&format!("adapters add mine --url {}/ask", server.url)).success();
    world.run("adapters test").success();
    let request = &server.requests()[0];
    assert_eq!(request.line, "POST /ask");
    assert_has(request.body["prompt"].as_str().unwrap(), NOTHING_FOUND);
    assert_eq!(request.body["schema"]["type"], "object");
}
