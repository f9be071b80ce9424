//! The one door out. Only this module makes text that may leave kontext, for a named audience.
//!
//! Both audiences get secrets, personal data and the user's own patterns masked. An outsider, such as
//! a distilling model or a subscriber, also gets paths shortened and the remotes hidden. The user's
//! own agent works inside the repository, so it gets those as they are.

mod ids;
mod paths;
mod remotes;
mod replace;
mod text;

use std::cmp::Reverse;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

pub use self::ids::alias;
use self::paths::Paths;
use self::remotes::Remotes;
use self::replace::Edit;
pub use self::text::{Json, Text};
use super::mask::{Masker, Span};
use super::places::Places;
use crate::text::escapes::{without_controls, without_escapes};
use crate::text::markup::without_injected;

/// A distilling model, a subscriber, or an agent that reads a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outsider;

/// The user's agent, when it is shown what was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OwnAgent;

pub type Masked = Text<Outsider>;
pub type AgentText = Text<OwnAgent>;

pub struct Outbound<Audience = Outsider> {
    masker: Arc<Masker>,
    /// Only text for an outsider is rewritten.
    rewriter: Option<Rewriter>,
    audience: PhantomData<Audience>,
}

struct Rewriter {
    paths: Paths,
    remotes: Remotes,
}

/// A text, and the edits that shorten its paths and hide its remotes.
///
/// They are applied together with the masker's marks, because an edit inside a secret would keep
/// the rules from finding it.
pub struct Normalised {
    text: String,
    edits: Vec<Edit>,
}

impl Rewriter {
    /// The edits come in no order.
    fn edits(&self, text: &str, escapes_marks: bool) -> Vec<Edit> {
        let mut paths = self.paths.shorten(text);
        // A folder may be named after the remote, so remotes are looked for only between the paths.
        let starts = [0].into_iter().chain(paths.iter().map(|(path, _)| path.end));
        let ends = paths.iter().map(|(path, _)| path.start).chain([text.len()]);
        let mut remotes = Vec::new();
        for (start, end) in starts.zip(ends) {
            for (range, mark) in self.remotes.hide(&text[start..end], escapes_marks) {
                remotes.push((start + range.start..start + range.end, mark));
            }
        }
        paths.extend(remotes);
        paths
    }
}

impl Outbound<OwnAgent> {
    pub fn to_own_agent(masker: Arc<Masker>) -> Self {
        Self { masker, rewriter: None, audience: PhantomData }
    }
}

impl Outbound<Outsider> {
    pub fn to_outsider(masker: Arc<Masker>, places: &Places) -> Result<Self> {
        let rewriter = Rewriter { paths: Paths::new(places)?, remotes: Remotes::new(places)? };
        Ok(Self { masker, rewriter: Some(rewriter), audience: PhantomData })
    }

    /// The absolute `path` from the top of the repository, if it lies in there.
    pub fn path_in_repository(&self, path: &str) -> Option<String> {
        let shortened = replace::apply(path, &self.rewriter.as_ref()?.paths.shorten(path));
        paths::is_inside(&shortened).then(|| shortened.replace('\\', "/"))
    }

    /// Puts this repository's remotes back into what an outsider answered. Those of any other
    /// repository stay hidden, as they do not belong in this one's entries.
    pub fn restore(&self, answer: &str) -> String {
        match &self.rewriter {
            Some(rewriter) => rewriter.remotes.restore(answer),
            None => answer.to_owned(),
        }
    }

    /// As [`Self::restore`], for a writer who may never have seen a mark and mean a placeholder.
    pub fn restore_addresses(&self, text: &str) -> String {
        match &self.rewriter {
            Some(rewriter) => rewriter.remotes.restore_addresses(text),
            None => text.to_owned(),
        }
    }
}

impl<Audience> Outbound<Audience> {
    /// An id that spells something which is hidden in the same text is replaced by its [`alias`].
    pub fn text(&self, text: &str) -> Text<Audience> {
        let mut text = without_controls(without_injected(&without_escapes(text)).into_owned());
        if ids::find(&text).next().is_some() {
            text = self.with_aliases(&text, &self.hidden_in(&text));
        }
        self.mask(self.rewrite(text, false))
    }

    /// An entry's id, or its [`alias`] if anything in its title is hidden.
    pub fn id(&self, id: &str, title: &str) -> Text<Audience> {
        let is_safe = *self.text(title) == *title && !self.is_given_away(id, &[]);
        if is_safe { self.text(id) } else { Text::new(alias(id)) }
    }

    /// Each string is masked by itself, since masking the whole could break the JSON.
    pub fn json(&self, mut value: Value) -> Json<Audience> {
        self.mask_strings(&mut value, &[]);
        Json::new(value)
    }

    /// The first half of [`Self::text`], for the pipeline, whose turns have no escapes left.
    pub fn normalise(&self, text: String) -> Normalised {
        self.rewrite(text, true)
    }

    fn rewrite(&self, text: String, escapes_marks: bool) -> Normalised {
        let edits = self.rewriter.as_ref().map(|rewriter| rewriter.edits(&text, escapes_marks));
        Normalised { edits: edits.unwrap_or_default(), text }
    }

    /// The second half of [`Self::text`].
    pub fn mask(&self, Normalised { text, mut edits }: Normalised) -> Text<Audience> {
        if edits.is_empty() {
            return Text::new(self.masker.mask_owned(text));
        }
        // Of two edits with the same range, the first counts. A password that spells the remote must
        // not come back as the remote, while a listed name or an address may.
        let (mut credentials, mut others) = (Vec::new(), Vec::new());
        for Span { range, class } in self.masker.spans(&text) {
            let marks = if class.is_credential() { &mut credentials } else { &mut others };
            marks.push((range, class.mark().into()));
        }
        edits.splice(..0, credentials);
        edits.extend(others);
        edits.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        let edited = replace::apply(&text, &edits);
        // The user may have written a pattern for a path as a transcript shows it.
        Text::new(if self.masker.has_patterns() { self.masker.mask_owned(edited) } else { edited })
    }

    fn hidden_in(&self, text: &str) -> Vec<String> {
        self.masker.spans(text).into_iter().map(|span| ids::letters(&text[span.range])).collect()
    }

    fn with_aliases(&self, text: &str, hidden: &[String]) -> String {
        let (mut aliased, mut done) = (String::new(), 0);
        for id in ids::find(text).filter(|id| self.is_given_away(&text[id.clone()], hidden)) {
            aliased.extend([&text[done..id.start], &alias(&text[id.clone()])]);
            done = id.end;
        }
        aliased + &text[done..]
    }

    fn is_given_away(&self, id: &str, hidden: &[String]) -> bool {
        let remotes = self.rewriter.iter().flat_map(|rewriter| rewriter.remotes.spellings());
        hidden.iter().chain(remotes).any(|letters| ids::spells(id, letters))
            || !self.masker.spans(id).is_empty()
    }

    /// `hidden` comes from the title of the object around `value`, which its ids and files may spell.
    fn mask_strings(&self, value: &mut Value, hidden: &[String]) {
        match value {
            Value::String(text) => *text = self.text(&self.with_aliases(text, hidden)).into(),
            Value::Array(items) => {
                for item in items {
                    self.mask_strings(item, hidden);
                }
            }
            Value::Object(fields) => {
                let title = fields.get("title").and_then(Value::as_str).unwrap_or_default();
                let hidden = self.hidden_in(title);
                for (key, field) in fields {
                    match field {
                        Value::String(id) if key == "id" && self.is_given_away(id, &hidden) => {
                            *id = alias(id);
                        }
                        _ => self.mask_strings(field, &hidden),
                    }
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::config::Secrets;
    use crate::git::Remote;

    fn masker() -> Arc<Masker> {
        let secrets = Secrets { names: vec!["Initech Corp".into()], ..Secrets::default() };
        Arc::new(Masker::new(&secrets).unwrap())
    }

    fn to_outsider(own: &[&str], other: &[&str]) -> Outbound {
        let parse = |urls: &[&str]| urls.iter().filter_map(|url| Remote::parse(url)).collect();
        let places =
            Places { remotes: parse(own), other_remotes: parse(other), ..Places::default() };
        Outbound::to_outsider(masker(), &places).unwrap()
    }

    #[test]
    fn the_remote_is_hidden_and_the_rest_of_its_public_host_is_not() {
        let outbound = to_outsider(&["git@github.com:acme/shop.git"], &[]);
        for (text, sent) in [
            ("https://github.com/acme/shop/pull/4", "https://<host>/<org>/shop/pull/4"),
            ("import github.com/acme/ledger/v2", "import <host>/<org>/ledger/v2"),
            ("gh pr view -R acme/shop", "gh pr view -R <org>/shop"),
            ("java/com/acme/shop/Cart.java", "java/com/<org>/shop/Cart.java"),
        ] {
            assert_eq!(outbound.text(text).as_str(), sent);
            assert_eq!(outbound.restore(sent), text);
        }
        for text in ["github.com/shopspring/decimal", "com/acme/Cart.java", "@acme/ui", "acme/a.py"]
        {
            assert_eq!(outbound.text(text).as_str(), text);
        }
    }

    #[test]
    fn a_secret_that_holds_the_remote_is_masked_whole() {
        let outbound = to_outsider(&["git@git.corp.example:acme/shop.git"], &[]);
        for (text, sent) in [
            (
                "https://x.example/?password=acme.Spruce19d",
                "https://x.example/?password=[redacted:secret]",
            ),
            ("postgres://app:acme@db/shop", "postgres://app:[redacted:secret]@db/shop"),
            ("PASSWORD=acme/shop!19d", "PASSWORD=[redacted:secret]"),
            ("ana@git.corp.example.org", "[redacted:email]"),
            ("ana:hunter22@git.corp.example:22/acme/ledger", "<host>:22/<org>/ledger"),
            ("deploy@git.corp.example:acme/ledger", "<host>:<org>/ledger"),
        ] {
            assert_eq!(outbound.text(text).as_str(), sent);
        }
    }

    #[test]
    fn the_remote_is_hidden_however_it_is_spelled() {
        let (public, private) = ("git@github.com:acme/shop", "git@git.corp.example:acme/shop");
        let azure = "git@ssh.dev.azure.com:v3/acme/sales/shop";
        for (remote, text, sent) in [
            (public, "请看github.com/acme/shop的代码", "请看<host>/<org>/shop的代码"),
            (public, "_acme/shop_ and acme/shop을", "_<org>/shop_ and <org>/shop을"),
            (private, "在git.corp.example上", "在<host>上"),
            (private, "__git.corp.example__", "__<host>__"),
            ("git@github.com-work:acme/shop", "github.com/acme/web", "<host2>/<org>/web"),
            ("git@git.corp.example-work:acme/shop", "on git.corp.example", "on <host2>"),
            ("work:acme/shop", "www.github.com/acme/web", "www.github.com/<org>/web"),
            ("git@ssh.git.corp.example:acme/shop", "on git.corp.example", "on <host2>"),
            (azure, "dev.azure.com/acme/sales/_git/shop", "<host2>/<org3>/_git/shop"),
            (azure, "dev.azure.com/acme/sales-eu", "<host2>/<org2>/sales-eu"),
            (azure, "acme/sales/_git/shop", "<org3>/_git/shop"),
            ("https://dev.azure.com/acme/sales/_git/shop", "v3/acme/sales/shop", "v3/<org3>/shop"),
        ] {
            let outbound = to_outsider(&[remote], &[]);
            assert_eq!(outbound.text(text).as_str(), sent);
            assert_eq!(outbound.restore(sent), text);
        }
        let cloned = to_outsider(&[public], &[]).text("克隆git@github.com:acme/shop");
        assert_eq!(cloned.as_str(), "克隆<host>:<org>/shop");
    }

    #[test]
    fn a_writers_own_placeholder_does_not_become_a_public_host() {
        let outbound = to_outsider(&["git@github.com:acme/shop.git"], &[]);
        for text in ["Run `psql -h <host>`", "GET https://<host>/health", "ssh <host>:22"] {
            assert_eq!(outbound.restore(&outbound.text(text)), text);
        }
        assert_eq!(outbound.restore("<host>:<org>/shop.git"), "github.com:acme/shop.git");
    }

    #[test]
    fn a_mark_that_the_thread_itself_says_comes_back_as_it_was() {
        for remote in ["git@github.com:acme/shop.git", "git@git.corp.example:acme/shop.git"] {
            let outbound = to_outsider(&[remote], &[]);
            for said in [
                "Run `psql -h <host>` for <org>, not <ORG> or <org2>",
                "git clone <host>:<org>/shop.git, as for git.corp.example/acme/shop",
            ] {
                let sent = outbound.mask(outbound.normalise(said.to_owned()));
                assert_eq!(outbound.restore(&outbound.text(&sent)), said);
            }
        }
    }

    #[test]
    fn each_remote_comes_back_as_itself_and_another_repositorys_does_not() {
        let own = ["git@git.corp.example:me/shop.git", "https://git.corp.example/acme/shop"];
        let outbound = to_outsider(&own, &["git@git.bank.example:bank/ledger.git"]);
        let sent =
            outbound.text("git.corp.example: me/shop, acme/shop, git.bank.example/bank/ledger");
        assert_eq!(sent.as_str(), "<host>: <org>/shop, <org2>/shop, <host2>/<org3>/ledger");
        let restored = "git.corp.example: me/shop, acme/shop, <host2>/<org3>/ledger";
        assert_eq!(outbound.restore(&sent), restored);
    }

    #[test]
    fn an_id_that_spells_what_is_hidden_has_one_alias_everywhere() {
        let outbound = to_outsider(&["git@github.com:acme/shop.git"], &[]);
        for (id, title) in [
            ("2026-09-29-bill-initechcorp-monthly", "Bill Initech Corp monthly"),
            ("0012-ask-ops-shop-example", "Ask ops@shop.example"),
            ("2026-09-29-push-to-acme-shop", "Push to acme/shop"),
        ] {
            assert_eq!(outbound.id(id, title).as_str(), alias(id));
            assert!(
                outbound.text(&format!("{title} ({id})")).ends_with(&format!("({})", alias(id)))
            );
            let json =
                outbound.json(json!({"id": id, "title": title, "file": format!("a/{id}.md")}));
            assert_eq!(json["id"], alias(id));
            assert_eq!(json["file"], format!("a/{}.md", alias(id)));
        }
        assert_eq!(outbound.id("2026-09-29-round", "Round").as_str(), "2026-09-29-round");
    }

    #[test]
    fn the_own_agent_gets_masked_text_without_controls() {
        let text = Outbound::to_own_agent(masker()).text("Initech Corp\u{202e}\x07 at acme/shop\n");
        assert_eq!(text.as_str(), "[redacted:name] at acme/shop\n");
    }
}
