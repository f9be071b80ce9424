//! Asks a model for JSON: audited, on a deadline, and tried again only where that can help.

mod choice;
mod meter;
mod prompt;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use serde::de::DeserializeOwned;

pub use choice::{Account, Choice, Client, OFFLINE, Offer, Reason, choose};
pub use meter::{Meter, Usage};
pub use prompt::Prompt;

use super::audit::{Audit, Sent};
use super::failure::{Cause, Failure, Outgoing};
use super::process;
use crate::config::{Adapter, Config, Driver, LLM_OP, sha256};
use crate::mask::Masker;
use crate::project::Project;

const TIMEOUT: Duration = Duration::from_secs(300);
const PART_BYTES: usize = 45_000;
const MIN_PART_BYTES: usize = 500;
const BACK_OFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_times(3)
    .with_jitter();
/// A provider that asks for a longer wait than this is out of quota for now.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const REMINDER: &str = "\nAnswer with the JSON object alone, complete and valid.\n";

#[derive(Clone)]
pub struct Model {
    name: String,
    destination: String,
    settings: Adapter,
    account: Option<Account>,
    dir: PathBuf,
    audit: Audit,
    masker: Arc<Masker>,
}

pub struct Answer<T> {
    pub value: T,
    /// The JSON that `value` was read from. It is not masked.
    pub json: String,
    pub calls: usize,
}

/// What one call brought back.
struct Reply {
    text: String,
    usage: Option<Usage>,
    is_cut_off: bool,
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, usage: None, is_cut_off: false }
    }
}

impl Model {
    /// An agent's own client runs under `account`, if that is one of its accounts.
    pub(super) fn new(project: &Project, name: &str, account: Option<&Account>) -> Result<Self> {
        let settings = project.config.adapter(name)?;
        ensure!(
            settings.is_model(),
            "the adapter {name} has no llm op\nhint: `kontext adapters list` shows the models"
        );
        ensure!(
            settings.part_bytes.is_none_or(|bytes| bytes >= MIN_PART_BYTES),
            "the part_bytes of {name} is too small\nhint: make it {MIN_PART_BYTES} or more"
        );
        let account = account.filter(|account| account.client.driver() == settings.driver());
        let model = Self {
            name: name.to_owned(),
            destination: settings
                .ops
                .get(LLM_OP)
                .and_then(|op| op.command.first())
                .cloned()
                .unwrap_or_default(),
            account: account.cloned(),
            dir: project.repo.as_ref().map_or(&project.dir, |repo| &repo.root).clone(),
            audit: Audit::of(project)?,
            masker: project.masker()?,
            settings,
        };
        model.ensure_allowed(&project.config)?;
        Ok(model)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The host or program that gets the prompts. It holds no secret.
    pub fn destination(&self) -> &str {
        &self.destination
    }

    /// Changes when the same prompt may get another answer.
    pub fn identity(&self) -> String {
        let Adapter { model, program, args, extra_args, env, url, url_env, ops, .. } =
            &self.settings;
        let driver = self.settings.driver();
        let settings = serde_json::json!([
            driver,
            model,
            program,
            args,
            extra_args,
            env,
            url,
            url_env,
            ops.get(LLM_OP)
        ]);
        format!("{}:{:.16}", self.name, sha256(settings.to_string()))
    }

    /// The most transcript that one prompt may hold.
    pub fn part_bytes(&self) -> usize {
        self.settings.part_bytes.unwrap_or(PART_BYTES)
    }

    /// `config` may be stricter than the one that the model was chosen under.
    pub fn ensure_allowed(&self, config: &Config) -> Result<()> {
        if !config.allows_llm(&self.name) {
            let allowed = config.allowed_llms.iter().flatten().map(String::as_str);
            let allowed: Vec<_> =
                allowed.filter(|name| *name != OFFLINE).chain([OFFLINE]).collect();
            bail!(
                "llm.allow does not allow {} here\nhint: choose one with --llm: {}",
                self.name,
                allowed.join(", ")
            );
        }
        Ok(())
    }

    /// `thread` is for the audit log. Dropping the future ends every process that it started.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        prompt: &Prompt,
        thread: &str,
        meter: &Meter,
    ) -> Result<Answer<T>, Failure> {
        let (mut text, mut delays) = (prompt.to_string(), BACK_OFF.build());
        let (mut calls, mut was_reminded) = (0, false);
        let failure = loop {
            if let Err(failure) = self.admit(&text, thread, meter) {
                break failure;
            }
            calls += 1;
            let reply = self.call(&text, prompt).await;
            let failure = match reply.and_then(|reply| reply.read(prompt, meter)) {
                Ok((value, json)) => return Ok(Answer { value, json, calls }),
                Err(failure) => failure,
            };
            match failure.cause {
                Cause::BadAnswer if !was_reminded => {
                    text.push_str(REMINDER);
                    was_reminded = true;
                }
                Cause::Busy(Some(wait)) if wait > LONGEST_WAIT => {
                    let message = format!("{failure}; it asks to wait {} s", wait.as_secs());
                    break Failure::new(Cause::Quota, message);
                }
                Cause::Busy(wait) if let Some(delay) = delays.next() => {
                    tokio::time::sleep(wait.unwrap_or(delay)).await;
                }
                _ => break failure,
            }
        };
        Err(Failure { calls, ..self.explained(failure) })
    }

    fn admit(&self, text: &str, thread: &str, meter: &Meter) -> Result<(), Failure> {
        meter.count_call()?;
        let sent = Sent::now(&self.name, &self.destination, text);
        Ok(self.audit.record(&Sent { thread: Some(thread.to_owned()), ..sent })?)
    }

    async fn call(&self, text: &str, _prompt: &Prompt) -> Result<Reply, Failure> {
        let outgoing = Outgoing { text, masker: &self.masker };
        let call = async {
            match self.settings.driver() {
                Driver::Command => {
                    let op = &self.settings.ops[LLM_OP];
                    process::run_op(&self.settings, op, &self.dir, outgoing).await.map(Reply::from)
                }
                driver => Err(Failure::new(Cause::SetUp, format!("no {driver} driver"))),
            }
        };
        let limit = self.settings.timeout_or(TIMEOUT);
        tokio::time::timeout(limit, call).await.unwrap_or_else(|_| Err(Failure::timed_out(limit)))
    }

    fn explained(&self, failure: Failure) -> Failure {
        let remedy = match (failure.cause, self.settings.driver()) {
            (Cause::Login, Driver::Claude) => "\nhint: run `claude` under that account and log in",
            (Cause::Login, Driver::Codex) => "\nhint: run `codex login` under that account",
            (Cause::Login, _) => "\nhint: check its login or key, then run the command again",
            (Cause::Quota, _) => "\nhint: run the command again when the limit is reset or raised",
            _ => "",
        };
        Failure { message: format!("{}: {failure}{remedy}", self.name), ..failure }
    }
}

impl Reply {
    fn read<T: DeserializeOwned>(
        self,
        prompt: &Prompt,
        meter: &Meter,
    ) -> Result<(T, String), Failure> {
        meter.count_tokens(self.usage);
        if self.is_cut_off {
            let message = "the answer was cut off\nhint: raise max_tokens for this adapter";
            return Err(Failure::new(Cause::Failed, message));
        }
        prompt.answer_in(&self.text).map_err(|why| Failure::new(Cause::BadAnswer, why))
    }
}
