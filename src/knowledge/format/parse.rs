//! Reads an entry as people write it: any letter case, line ending or date spelling, with front
//! matter, with a decision record's labelled lines, or with neither.

use std::collections::HashSet;
use std::io::Read;

use anyhow::{Result, ensure};

use super::entry::{Entry, MAX_ENTRY_BYTES, tidy_body, too_large};
use super::forbid::{Forbid, UNREADABLE_RULES};
use super::front_matter::FrontMatter;
use super::kind::{Kind, Status};
use super::prose::Facts;
use super::record_name::{file_stem, without_number};
use super::{dates, markdown, paths, values};
use crate::state::files;
use crate::wording::one_line;

/// A slip in one of these would change, in silence, whether an entry holds or is found.
const DECISIVE_KEYS: [&str; 9] = [
    "paths",
    "status",
    "supersedes",
    "superseded_by",
    "forbid",
    "title",
    "tags",
    "importance",
    "checked",
];

/// The text of an entry's file or blob, with plain line endings.
pub(crate) fn text_of(bytes: impl Read) -> Result<String> {
    let mut saved = Vec::with_capacity(4096);
    bytes.take(MAX_ENTRY_BYTES as u64 + 1).read_to_end(&mut saved)?;
    ensure!(saved.len() <= MAX_ENTRY_BYTES, too_large());
    let text = files::text_from(&saved[..])?;
    ensure!(!text.contains('\0'), "it is not text\nhint: save it as UTF-8");
    Ok(files::with_plain_line_ends(text))
}

/// `file` stands in for a missing id or title, and `kind` for a missing kind.
pub(crate) fn entry(mut front: FrontMatter, file: &str, kind: Kind) -> Result<Entry> {
    let kind = front.text("kind")?.map_or(Ok(kind), |kind| kind.parse())?;
    let status = front.text("status")?;
    if let Some(status) = &status {
        status.parse::<Status>()?;
    }
    let is_complete = status.is_some() && front.has("title");
    let facts =
        if is_complete { Facts::default() } else { Facts::of(front.body, status.is_some()) };
    let cut = front.keys_cut_by_a_hash().filter(|key| DECISIVE_KEYS.contains(key));
    let doubt = |key| format!("in its `{key}`, a # starts a comment; put quotes around the value");
    let doubts: Vec<_> = cut.map(doubt).collect();
    let mut entry = read(front, &facts, file, kind)?;
    entry.doubts.extend(doubts);
    entry.set_status(status.as_deref(), facts.first("status"));
    entry.doubts.extend(misspelt_keys(&entry.unknown_keys));
    Ok(entry)
}

/// A decision record follows its folder's customs and not kontext's, so more of its text counts,
/// and no status or kind makes it unreadable.
pub(crate) fn record(mut front: FrontMatter, file: &str) -> Result<Entry> {
    let kind = front.text_as("kind", Kind::named).unwrap_or(Kind::Decision);
    let status = front.text_as("status", |status| Some(status.to_owned()));
    let created = ["created", "creation_date", "created_at"].iter().find_map(|key| front.peek(key));
    let created = created.and_then(dates::at_start);
    let facts = Facts::of(front.body, status.is_some());
    let mut record = read(front, &facts, file, kind)?;

    for links in [&mut record.supersedes, &mut record.superseded_by] {
        *links = links.iter().flat_map(|link| values::references_in_key(link)).collect();
    }
    let marked = values::without_status_mark(&record.title);
    if let Some((title, _)) = &marked {
        record.title = one_line(without_number(title.trim(), file));
    }
    // People retire a record in one place, and leave its "accepted" in the others.
    let mut statements = facts.all("status").chain(facts.all("notice"));
    let retirement = statements
        .find(|text| matches!(values::status(text), Some(Status::Superseded | Status::Deprecated)));
    let mark = marked.map(|(_, status)| status.name());
    let is_retired = retirement.is_some() || !record.superseded_by.is_empty();
    let is_rejected = |status: &String| values::status(status) == Some(Status::Rejected);
    let stated = status
        .filter(|status| !is_retired || is_rejected(status) || values::after_by(status).is_some());
    record.set_status(stated.as_deref(), retirement.or(mark).or(facts.first("status")));
    record.date = record.date.or(created).or_else(|| facts.implied_date());
    if record.paths.is_empty() {
        record.mentions = markdown::mentioned_paths(&record.body, file);
    }
    Ok(record)
}

/// Everything but the status. A key of the front matter wins over a labelled line.
fn read(mut front: FrontMatter, facts: &Facts, file: &str, kind: Kind) -> Result<Entry> {
    ensure!(front.is_present() || !front.body.trim().is_empty(), "it is empty");
    let name = file_stem(file);
    let stated_title = front.take("title")?.map(|title| title.into_text()).transpose()?.flatten();
    let (title, body) = title_and_body(stated_title.as_deref(), front.body, name);

    let mut text = |key| anyhow::Ok(front.text(key)?.or(facts.first(key).map(str::to_owned)));
    let (date, summary, author) = (text("date")?, text("summary")?, text("author")?);
    let mut list = |key, label, read: fn(&str) -> Vec<String>| {
        let stated = front.list(key)?.into_iter();
        anyhow::Ok(stated.chain(facts.all(label).flat_map(read)).collect::<Vec<_>>())
    };
    let mut entry = Entry {
        kind,
        title,
        body,
        summary: summary.filter(|summary| !summary.is_empty()),
        author: author.filter(|author| !author.is_empty()),
        tags: list("tags", "tags", values::items)?,
        paths: list("paths", "paths", values::items)?
            .iter()
            .map(|path| paths::tidy(path))
            .collect(),
        commits: list("commits", "commits", values::items)?,
        supersedes: list("supersedes", "supersedes", values::references)?,
        superseded_by: list("superseded_by", "superseded by", values::references)?,
        id: one_line(front.text("id")?.as_deref().unwrap_or(name)).replace(char::is_control, ""),
        ..Entry::default()
    };
    entry.paths.retain(|path| !path.is_empty());
    for list in [&mut entry.tags, &mut entry.paths, &mut entry.supersedes, &mut entry.superseded_by]
    {
        let mut seen = HashSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
    entry.set_date(date.as_deref(), name);
    entry.set_optional_keys(&mut front, facts);
    entry.unknown_keys = front.rest();
    Ok(entry)
}

fn misspelt_keys(unknown_keys: &str) -> Vec<String> {
    let mut warnings = Vec::new();
    for (key, _) in unknown_keys.lines().filter_map(|line| line.split_once(':')) {
        let is_meant = |known: &&&str| strsim::osa_distance(known, &key.to_lowercase()) == 1;
        if let Some(known) = DECISIVE_KEYS.iter().find(is_meant) {
            warnings
                .push(format!("kontext does not read its key `{key}`; did you mean `{known}`?"));
        }
    }
    warnings
}

fn title_and_body(stated: Option<&str>, text: &str, name: &str) -> (String, String) {
    let stated = stated.map(|title| without_number(title, name));
    let heading = markdown::title(text).map(|(title, rest)| (without_number(title, name), rest));
    match (stated, heading) {
        (Some(title), Some((heading, _))) if heading != title => (one_line(title), tidy_body(text)),
        (_, Some((heading, rest))) => (one_line(heading), tidy_body(&rest)),
        (Some(title), None) => (one_line(title), tidy_body(text)),
        (None, None) => {
            let words = name.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
            let words = if words.is_empty() { name } else { words };
            (one_line(&words.replace(['-', '_'], " ")), tidy_body(text))
        }
    }
}

impl Entry {
    /// Other tools use these names too, so a value that cannot be read hides no entry.
    fn set_optional_keys(&mut self, front: &mut FrontMatter, facts: &Facts) {
        let when = front.text_as("when", |text| Some(one_line(text)));
        self.when = when.or(facts.first("when").map(one_line)).filter(|it| !it.is_empty());
        let importance = front.text_as("importance", |text| text.parse().ok());
        self.importance = importance.or_else(|| facts.first("importance")?.parse().ok());
        let checked = front.text_as("checked", dates::at_start);
        self.checked = checked.or_else(|| dates::at_start(facts.first("checked")?));
        self.forbid = front.yaml_as("forbid", Forbid::parse_all).unwrap_or_default();
        // A date that someone has corrected overrules the moment. Time zones differ by up to a day.
        let fits_date = |said: &jiff::Timestamp| {
            let day = jiff::tz::TimeZone::UTC.to_datetime(*said).date();
            self.date.is_some_and(|date| date.duration_since(day).as_hours().abs() <= 24)
        };
        let said = front.text_as("said", |text| text.parse().ok());
        self.said = said.or_else(|| facts.first("said")?.parse().ok()).filter(fits_date);
        for (key, expected) in [
            ("when", "one line of text"),
            ("importance", "one whole number from 1 to 5"),
            ("checked", "one date, written as YYYY-MM-DD"),
        ] {
            if front.has(key) {
                self.doubts.push(format!("its `{key}` is ignored; it must be {expected}"));
            }
        }
        if front.has("forbid") {
            self.doubts.push(UNREADABLE_RULES.into());
        }
    }

    /// A link to a successor overrules a status in the text, but not one in the front matter.
    fn set_status(&mut self, in_front: Option<&str>, in_text: Option<&str>) {
        let stated = in_front.or(in_text);
        let known = stated.and_then(|text| values::status(text).or(Status::misspelt(text)));
        self.status = known.unwrap_or(self.kind.default_status());
        if stated.is_some() && known.is_none() && self.kind == Kind::Decision {
            self.doubts.push("its status is unknown to kontext, so it counts as accepted".into());
        }
        if self.status == Status::Superseded && self.superseded_by.is_empty() {
            let successors = stated.and_then(values::after_by).map(values::references);
            self.superseded_by = successors.unwrap_or_default();
        }
        if !self.superseded_by.is_empty() && in_front.is_none() {
            self.status = Status::Superseded;
        }
    }

    fn set_date(&mut self, stated: Option<&str>, name: &str) {
        let Some(stated) = stated.filter(|date| !date.is_empty()) else {
            self.date = dates::in_name(name);
            return;
        };
        self.date = dates::within(stated);
        if self.date.is_none() {
            self.doubts.push("its date is ambiguous or not a date; write it as YYYY-MM-DD".into());
        }
    }
}

#[cfg(test)]
mod tests;
