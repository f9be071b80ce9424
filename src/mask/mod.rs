//! Masks secrets and personal data.

mod masked;
mod span;

use std::path::PathBuf;

use regex_automata::meta::Regex;

pub use self::masked::Masked;
pub use self::span::{Class, Span};
use crate::config::{Pattern, Secrets};

const BUILT_IN: [(&str, Class); 4] = [
    (
        r"(?s-u)-----BEGIN [A-Z ]*PRIVATE KEY-----[[:ascii:]]*?-----END [A-Z ]*-----",
        Class::PrivateKey,
    ),
    (r"(?-u)\b(?:gh[opsu]_|sk-|sk_live_|xox[bp]-|glpat-|AKIA)[\w-]{16,}", Class::Token),
    (r"(?-u)[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}", Class::Email),
    (r"(?-u)\b(?:10|192)(?:\.\d{1,3}){3}\b", Class::Ip),
];

pub struct Masker {
    rules: Vec<(Regex, Class)>,
}

/// A pattern may spell a client's name, so the message leaves it out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("a pattern under [secrets] in {} does not compile: {reason}\nhint: `kontext status` names it", file.display())]
pub struct BadPattern {
    pub pattern: String,
    pub file: PathBuf,
    /// It quotes nothing from the pattern.
    pub reason: String,
}

/// Every pattern that would make [`Masker::new`] fail.
pub fn bad_patterns(secrets: &Secrets) -> Vec<BadPattern> {
    secrets.redact.iter().chain(&secrets.allow).filter_map(|p| compile(p).err()).collect()
}

fn compile(pattern: &Pattern) -> Result<Regex, BadPattern> {
    Regex::new(&pattern.text).map_err(|error| BadPattern {
        pattern: pattern.text.clone(),
        file: pattern.file.clone(),
        reason: error.to_string(),
    })
}

impl Masker {
    pub fn new(secrets: &Secrets) -> Result<Self, BadPattern> {
        let rule =
            |text: String, class| Ok((compile(&Pattern { text, file: PathBuf::new() })?, class));
        let built_in = BUILT_IN.iter().map(|&(text, class)| rule(text.to_owned(), class));
        let whole = |name: &String| format!(r"(?i)\b{}\b", regex_syntax::escape(name));
        let names = secrets.names.iter().map(|name| rule(whole(name), Class::Name));
        let custom = secrets.redact.iter().map(|pattern| Ok((compile(pattern)?, Class::Custom)));
        Ok(Self { rules: built_in.chain(names).chain(custom).collect::<Result<_, _>>()? })
    }

    /// What [`Masker::mask`] would replace, in order and without overlaps.
    pub fn spans(&self, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        for (regex, class) in &self.rules {
            let found = regex.find_iter(text).filter(|found| !found.is_empty());
            spans.extend(found.map(|found| Span { range: found.range(), class: *class }));
        }
        spans.sort_by_key(|span| span.range.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
                kept.class = kept.class.min(next.class);
            }
            overlaps
        });
        spans
    }

    pub fn mask(&self, text: &str) -> Masked {
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for Span { range, class } in self.spans(text) {
            masked.extend([&text[done..range.start], "[redacted:", class.name(), "]"]);
            done = range.end;
        }
        Masked(masked + &text[done..])
    }
}
