//! Hides a remote behind the marks `<host>` and `<org>`, in any letter case, and restores it.
//!
//! A private host is hidden wherever it stands. A public one says nothing by itself, so it is hidden
//! only in front of the organisation. The organisation is hidden in an address and in `org/repo`.
//!
//! Where a thread itself says `<host>` or `<org>`, that goes out as `<any-host>` or `<any-org>`, so
//! that it does not come back as the remote.

use std::ops::Range;

use anyhow::Result;

use super::ids;
use super::replace::{Edit, Needles, around_needles, extends_name, run_start};
use crate::git::Remote;
use crate::privacy::places::Places;

const PUBLIC_HOSTS: [&str; 9] = [
    "github.com",
    "ssh.github.com",
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
    "gitee.com",
    "git.sr.ht",
    "dev.azure.com",
    "ssh.dev.azure.com",
];
/// These parts of a remote's path belong to the hosting service.
const PLUMBING: [&str; 4] = ["_git", "v3", "scm", "git"];

pub struct Remotes {
    /// Each has the place of its needle. The needles for their marks follow.
    names: Vec<Name>,
    needles: Needles,
    spellings: Vec<String>,
}

/// A host or an organisation.
struct Name {
    text: String,
    /// A second host is `<host2>`, so that each can be restored.
    mark: String,
    is_host: bool,
    is_own: bool,
    /// The names of an organisation's repositories.
    repositories: Vec<String>,
}

impl Remotes {
    pub fn new(places: &Places) -> Result<Self> {
        let own = places.remotes.iter().map(|remote| (remote, true));
        let others = places.other_remotes.iter().map(|remote| (remote, false));
        let (mut names, mut spellings) = (Vec::new(), Vec::new());
        for (Remote { host, organisation, name }, is_own) in own.chain(others) {
            if host.is_empty() {
                continue;
            }
            let hosts = [host.as_str(), web_host(host)];
            for host in hosts {
                enter(&mut names, host, true, is_own);
                if host.contains('.') && !is_public(host) {
                    spellings.push(ids::letters(host));
                }
            }
            // Azure has `v3/acme/project` over SSH, and `acme/project/_git` on the web.
            let parts = Vec::from_iter(organisation.split('/').filter(|it| !PLUMBING.contains(it)));
            let owner = parts.first().copied().unwrap_or_default();
            for group in [organisation, owner, &parts.join("/")] {
                if !group.is_empty() {
                    enter(&mut names, group, false, is_own).repositories.push(name.clone());
                    spellings.extend(hosts.map(|host| format!("{host}{group}")));
                    spellings.push(format!("{group}{name}"));
                }
            }
        }
        let texts = names.iter().map(|name| name.text.to_ascii_lowercase());
        let needles: Vec<_> = texts.chain(names.iter().map(|name| name.mark.clone())).collect();
        let spellings = spellings.iter().map(|text| ids::letters(text)).collect();
        Ok(Self { names, needles: Needles::new(&needles)?, spellings })
    }

    /// The letters with which an entry's id would give a remote away.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// `escapes_marks` is for a thread's text. A model's answer has to keep its marks.
    pub fn hide(&self, text: &str, escapes_marks: bool) -> Vec<Edit> {
        if self.names.is_empty() {
            return Vec::new();
        }
        // An automaton that ignores case itself cannot use SIMD, and is ten times slower.
        let folded = text.to_ascii_lowercase();
        around_needles(text, &folded, &self.needles, |text, found, follows_edit| {
            if let Some(at) = found.pattern().as_usize().checked_sub(self.names.len()) {
                let name = &self.names[at];
                let is_literal = escapes_marks && text[found.range()] == name.mark;
                return (is_literal && name.is_restored_anywhere())
                    .then(|| (found.range(), name.escaped_mark().into()));
            }
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let is_escaped = ["\\n", "%2F", "%2f"].iter().any(|escape| before.ends_with(escape));
            if (before.ends_with(extends_name) && !is_escaped) || after.starts_with(extends_name) {
                return None;
            }
            let name = &self.names[found.pattern()];
            if name.is_host {
                self.hide_host(name, text, found.range())
            } else {
                hide_organisation(name, text, found.range(), follows_edit)
            }
        })
    }

    pub fn restore(&self, text: &str) -> String {
        let mut text = text.to_owned();
        let (hosts, organisations): (Vec<_>, Vec<_>) =
            self.names.iter().filter(|name| name.is_own).partition(|name| name.is_host);
        for Name { text: host, mark, .. } in hosts {
            // A public host was hidden only before an organisation. Any other `<host>` is a placeholder.
            let endings: &[&str] = if is_public(host) { &["/<org", ":<org"] } else { &[""] };
            for ending in endings {
                text = text.replace(&format!("{mark}{ending}"), &format!("{host}{ending}"));
            }
        }
        for organisation in organisations {
            text = text.replace(&organisation.mark, &organisation.text);
        }
        let escaped = self.names.iter().filter(|name| name.is_restored_anywhere());
        escaped.fold(text, |text, name| text.replace(&name.escaped_mark(), &name.mark))
    }

    /// Restores only the marks that end in this repository's name, which no placeholder does.
    pub fn restore_addresses(&self, text: &str) -> String {
        let mut text = text.to_owned();
        let own = || self.names.iter().filter(|name| name.is_own);
        for organisation in own() {
            for repository in &organisation.repositories {
                let hosts = own().filter(|name| name.is_host);
                let starts = hosts.flat_map(|host| ["/", ":"].map(|end| host.mark.clone() + end));
                for start in starts.chain([String::new()]) {
                    let address = format!("{start}{}/{repository}", organisation.mark);
                    text = text.replace(&address, &self.restore(&address));
                }
            }
        }
        text
    }

    fn hide_host(&self, host: &Name, text: &str, at: Range<usize>) -> Option<Edit> {
        let (before, after) = (&text[..at.start], &text[at.end..]);
        let is_hidden = if is_public(&host.text) {
            let path = after.get(1..).filter(|_| after.starts_with([':', '/'])).unwrap_or_default();
            self.names.iter().any(|name| !name.is_host && starts_with_name(path, &name.text))
        } else {
            // A name without a dot is an SSH alias such as `work`, and may be any word.
            host.text.contains('.')
                || before.ends_with("//")
                || (before.ends_with('@') && after.starts_with(':'))
        };
        if !is_hidden {
            return None;
        }
        let subdomain = name_start(before, ".");
        let mark = match before[subdomain..].trim_matches('.') {
            "" => host.mark.clone(),
            _ => format!("<sub>.{}", host.mark),
        };
        Some((login_start(&before[..subdomain])..at.end, mark.into()))
    }
}

impl Name {
    fn is_restored_anywhere(&self) -> bool {
        self.is_own && !is_public(&self.text)
    }

    fn escaped_mark(&self) -> String {
        self.mark.replace('<', "<any-")
    }
}

fn enter<'a>(names: &'a mut Vec<Name>, text: &str, is_host: bool, is_own: bool) -> &'a mut Name {
    if let Some(known) = names.iter().position(|name| name.text.eq_ignore_ascii_case(text)) {
        return &mut names[known];
    }
    let word = if is_host { "host" } else { "org" };
    let mark = match names.iter().filter(|name| name.is_host == is_host).count() {
        0 => format!("<{word}>"),
        earlier => format!("<{word}{}>", earlier + 1),
    };
    names.push_mut(Name { text: text.to_owned(), mark, is_host, is_own, repositories: Vec::new() })
}

/// The host that people link to, where a remote has `ssh.git.example` or the alias `git.example-work`.
fn web_host(host: &str) -> &str {
    let bare = host.strip_prefix("ssh.").or(host.strip_prefix("altssh."));
    let host = bare.filter(|bare| bare.contains('.')).unwrap_or(host);
    let Some(last_dot) = host.rfind('.') else { return host };
    host[last_dot..].find(['-', '_']).map_or(host, |suffix| &host[..last_dot + suffix])
}

fn is_public(host: &str) -> bool {
    PUBLIC_HOSTS.iter().any(|public| public.eq_ignore_ascii_case(host))
}

fn hide_organisation(
    organisation: &Name,
    text: &str,
    at: Range<usize>,
    follows_edit: bool,
) -> Option<Edit> {
    let (before, after) = (&text[..at.start], &text[at.end..]);
    let word = &before[run_start(before, |c| !c.is_whitespace())..];
    // What was just replaced has left only the rest of its address in front.
    let follows_host = follows_edit && word == before && word.starts_with([':', '/', '.']);
    // An alias such as `work` does not tell which public host it stands for.
    let follows_public_host = word.strip_suffix([':', '/']).is_some_and(|address| {
        is_public(address[name_start(address, ".")..].trim_start_matches("www."))
    });
    let rest =
        ["/_git/", "/", "%2F"].iter().find_map(|it| after.strip_prefix(it)).unwrap_or_default();
    let repositories = &organisation.repositories;
    let names_repository = repositories.iter().any(|name| starts_with_name(rest, name));
    // With `django/django`, the second `django` in a URL is the repository's name.
    let has_namesake =
        repositories.iter().any(|name| name.eq_ignore_ascii_case(&organisation.text));
    let is_in_url = word.contains("://") && !has_namesake;
    let is_hidden = follows_host || follows_public_host || names_repository || is_in_url;
    is_hidden.then(|| (at, organisation.mark.clone().into()))
}

/// Where the login before a host starts. It names a person, so it is hidden with the host.
fn login_start(before: &str) -> usize {
    let Some(login) = before.strip_suffix('@') else { return before.len() };
    let word = run_start(login, |c| !c.is_whitespace());
    match login[word..].rfind("://") {
        Some(scheme) => word + scheme + "://".len(),
        None => name_start(login, ".+%:"),
    }
}

/// Where the name starts that ends `text`. It may hold `signs`, and underscores after its start.
fn name_start(text: &str, signs: &str) -> usize {
    let start = run_start(text, |c| extends_name(c) || c == '_' || signs.contains(c));
    text.len() - text[start..].trim_start_matches('_').len()
}

fn starts_with_name(text: &str, name: &str) -> bool {
    let split = text.split_at_checked(name.len());
    split.is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(name) && !rest.starts_with(extends_name)
    })
}
