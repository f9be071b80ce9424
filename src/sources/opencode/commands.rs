//! Takes the output of shell snippets out of the prompts that custom commands expand to.
//!
//! OpenCode stores such a prompt as if it had been typed. Its log shows which prompts those are, and
//! the command's template which part a shell printed. Without either, the prompt is left out.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::log::{self, PromptKind};
use super::templates::{self, Template};

const SLOWEST_COMMAND: SignedDuration = SignedDuration::from_hours(1);
const LEFT_OUT: &str = "[left out, since it may hold a command's output]";

/// Follows one session's prompts, in order.
#[derive(Default)]
pub struct Prompts {
    session: String,
    dir: String,
    created: Timestamp,
    last_time: Option<Timestamp>,
    last_kind: PromptKind,
    has_run_a_command: bool,
    templates: Option<Vec<Template>>,
}

impl Prompts {
    pub fn start(&mut self, session: String, created: Timestamp) {
        *self = Self { session, created, ..Self::default() };
    }

    pub fn move_to(&mut self, dir: &str) {
        if !dir.is_empty() && dir != self.dir {
            (self.dir, self.templates) = (dir.to_owned(), None);
        }
    }

    /// What is left of a prompt without all that a shell may have printed.
    pub fn without_output(&mut self, prompt: String, time: Option<Timestamp>) -> String {
        let time = time.unwrap_or_default();
        let kind = self.kind(time);
        if prompt.trim().is_empty() {
            return prompt;
        }
        match kind {
            PromptKind::Typed if !self.has_run_a_command => prompt,
            PromptKind::Unknown if prompt.trim().contains('\n') => LEFT_OUT.to_owned(),
            PromptKind::Unknown => {
                let others = templates::in_repository(Path::new(&self.dir));
                // One without words, on any branch, would erase every prompt for good.
                let all = self.templates().iter().chain(others.iter().filter(|it| it.has_words()));
                templates::without_output(all.filter(|it| it.has_snippet()), &prompt)
                    .unwrap_or(prompt)
            }
            // A slow command's prompt can arrive after a typed one, which was then taken for it.
            PromptKind::Typed => {
                let fits = |it: &&Template| it.has_snippet() && it.has_words();
                templates::without_output(self.templates().iter().filter(fits), &prompt)
                    .unwrap_or(prompt)
            }
            PromptKind::Command(name) => {
                let fits = |it: &&Template| {
                    it.changed < time && name.as_ref().map_or(it.has_snippet(), |n| *n == it.name)
                };
                let kept = templates::without_output(self.templates().iter().filter(fits), &prompt);
                kept.or(name.map(|name| format!("/{name} …"))).unwrap_or(LEFT_OUT.to_owned())
            }
        }
    }

    fn kind(&mut self, time: Timestamp) -> PromptKind {
        if self.session.is_empty() {
            return PromptKind::Unknown;
        }
        // The parts of one message have one time.
        if self.last_time != Some(time) {
            // A fork's copies are older than it is, and the log has them under another session.
            let is_copy = time < self.created;
            let start = match self.last_time.replace(time) {
                Some(last) => last.min(time),
                None if is_copy => time.saturating_sub(SLOWEST_COMMAND).unwrap_or_default(),
                None => self.created,
            };
            let places = (!is_copy).then_some([&*self.session, &self.dir]);
            self.last_kind = log::prompt_kind(places, start..=time);
            self.has_run_a_command |= matches!(self.last_kind, PromptKind::Command(_));
        }
        self.last_kind.clone()
    }

    fn templates(&mut self) -> &[Template] {
        self.templates.get_or_insert_with(|| templates::on_disk(Path::new(&self.dir)))
    }
}
