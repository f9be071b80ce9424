//! Finds the value that comes after its label with no sign between them: as the next field, the next
//! argument or the next word.

use std::ops::Range;

use bstr::ByteSlice;

use super::assignments::{element, is_tag, past_closers, typed};
use super::headers::{has_scheme, past_scheme};
use super::labels::{Binding, Label, LabelKind};
use super::values::Value;
use crate::privacy::mask::text::{Text, Words, holds, is_blank};

/// Before `NAME value`, these make it an assignment.
static SETTERS: Words = Words::new("env arg set setenv setx define export");
/// In their configuration files, these are assigned as `name value`.
static DIRECTIVES: Words = Words::new("requirepass masterauth rootpw bindpw auth_pass");

/// The name is itself a value, and the secret comes next: in Kubernetes' `env`, .NET's settings,
/// `define('DB_PASSWORD', '…')`, the default of `getenv`, and a list of a command's arguments.
pub fn paired(text: Text, label: &Label, closed: usize) -> Option<Range<usize>> {
    let is_quoted = closed > label.name.end;
    let tag_end = text.eat_any(closed, &["</key>", "</name>"]);
    let gap_end = text.run_end(tag_end.unwrap_or(closed), 80, |byte| {
        byte.is_ascii_whitespace() || b",){".contains(&byte)
    });
    let field = text.run_end(gap_end, 4, |byte| b"\"'\\<".contains(&byte));
    if let Some(end) =
        text.eat_any(field, &["value", "android:value", "string>", "default", "content"])
    {
        let sign = text.skip_blanks(past_closers(text, end));
        let value = match text.at(sign) {
            _ if tag_end.is_some() => {
                let start = end + usize::from(text.at(end) == b'>');
                Value::within(
                    text,
                    start..text.run_end(start, 1024, |byte| !b"<\n".contains(&byte)),
                )
            }
            b':' | b'=' => Value::read(text, text.skip_blanks(sign + 1)),
            _ => return None,
        };
        return value.secret(label.kind, Binding::Literal);
    }
    if !label.is_flag(text)
        && let Some(value) = value_option(text, label, closed)
    {
        return value.secret(label.kind, Binding::Literal);
    }
    if label.is_flag(text)
        && holds(&text[closed..gap_end], "\n")
        && let Some(item) = text.eat(gap_end, "- ")
    {
        let is_item = text.behind(label.name.start, 3).contains_str("- ");
        let value = Value::read(text, item);
        let is_alone = text.ends_line(value.end());
        let is_argument = is_item && is_alone && !value.bytes().starts_with(b"-");
        return value.secret(label.kind, Binding::Assigned).filter(|_| is_argument);
    }
    if !is_quoted {
        return None;
    }
    let fallback =
        text.eat_any(gap_end, &["or ", "|| ", "?? ", "?: ", ".unwrap_or(", ".unwrap_or_else(|_| "]);
    let start = fallback.or((text.at(closed) == b',').then_some(gap_end))?;
    let value = Value::read(text, start);
    if has_scheme(text, label, &value) {
        return past_scheme(text, &value);
    }
    let is_first = text.behind(label.name.start, 3).contains(&b'(');
    let is_default = is_first && text.at(value.range.end + 1) == b')' && label.is_upper_case(text)
        || fallback.is_some() && label.is_env_password(text);
    // A flag that comes first in a call is being declared, and not given.
    let is_argument = label.is_flag(text) && !is_first && !value.bytes().starts_with(b"-");
    let binding = if is_default || is_argument { Binding::Assigned } else { Binding::Mentioned };
    value.secret(label.kind, binding).filter(|_| value.is_quoted)
}

/// The `--value` of a command in which the label is an argument, as in `--name API_KEY --value …`.
fn value_option<'a>(text: Text<'a>, label: &Label, closed: usize) -> Option<Value<'a>> {
    let name = text.run_start(label.name.start, 1, |byte| b"\"'".contains(&byte));
    let is_named = text.is_after(name, "--name ") || text.is_after(name, "--name=");
    if !is_named && text.eat_any(closed, &[" --", " \\"]).is_none() {
        return None;
    }
    let is_in_command = |at: &usize| {
        let is_continued = text.is_after(*at, "\\") || text.is_after(*at, "\\\r");
        !b";|&".contains(&text.at(*at)) && (text.at(*at) != b'\n' || is_continued)
    };
    let ahead = (closed..closed + 200).take_while(is_in_command);
    // A stream has passed on the lines above.
    let behind = (name - text.line_behind(name, 200).len()..name).rev().take_while(is_in_command);
    let start =
        ahead.chain(behind).find_map(|at| text.eat_any(text.eat(at, "--value")?, &[" ", "="]))?;
    Some(Value::read(text, start))
}

/// `--password value`, `ENV TOKEN value`, SQL's `PASSWORD 'value'` and the lines of `.netrc`.
pub fn spaced(text: Text, label: &Label, start: usize) -> Option<Range<usize>> {
    if !is_blank(text.at(label.name.end)) {
        return None;
    }
    if is_tag(text, label) {
        let tag_end = start + memchr::memchr2(b'>', b'\n', text.ahead(start, 200))?;
        return element(text, label, tag_end + 1).filter(|_| text.at(tag_end) == b'>');
    }
    let (name, behind) = (text.slice(&label.name), text.behind(label.name.start, 120));
    let start =
        text.eat_any(start, &["\\\n", "\\\r\n"]).map_or(start, |next| text.skip_blanks(next));
    let is_netrc = || {
        name == b"password"
            && behind
                .rsplit(u8::is_ascii_whitespace)
                .filter(|word| !word.is_empty())
                .nth(1)
                .is_some_and(|word| word == b"login")
            && holds(behind, "machine ")
    };
    let is_setting = || {
        label.is_upper_case(text)
            && name.contains(&b'_')
            && text.follows(label.name.start, 1, &SETTERS)
    };
    if label.is_flag(text) || is_netrc() || is_setting() || DIRECTIVES.has(name) {
        let kind = if DIRECTIVES.has(name) { LabelKind::Password } else { label.kind };
        let value = Value::read(text, start);
        // `docker build --secret id=npm` and `--key-file` name a secret that is elsewhere.
        let is_named = kind == LabelKind::Secret && label.is(text, "secret") && !value.is_quoted;
        let binding = if is_named { Binding::Mentioned } else { Binding::Literal };
        return value.secret(kind, binding).filter(|_| text.at(start) != b'-');
    }
    if is_configured(text, label) {
        return Value::read(text, start).secret(label.kind, Binding::Assigned);
    }
    if name == b"AUTH" && (text.before(label.name.start) == b'\n' || behind.ends_with(b"> ")) {
        return redis_auth(text, start);
    }
    if label.kind == LabelKind::Password && text.at(start) == b'\'' {
        return Value::read(text, start).secret(label.kind, Binding::Assigned);
    }
    if text.at(start) == b'"' {
        // Gradle, nginx and Clojure write this. In a sentence, the quoted word may be a name.
        let value = Value::read(text, start);
        if has_scheme(text, label, &value) {
            return past_scheme(text, &value);
        }
        let is_last =
            text.ends_line(value.range.end + 1) || b";}".contains(&text.at(value.range.end + 1));
        let is_setting = label.kind == LabelKind::Password && value.is_quoted && is_last;
        return is_setting.then(|| value.secret(label.kind, Binding::Assigned))?;
    }
    if let Some(accessors) = text.eat(start, "{ get;") {
        return typed(text, label, text.run_end(accessors, 24, |byte| byte != b'}') + 1);
    }
    text.eat_any(start, &["string ", "as string "]).and_then(|_| typed(text, label, start))
}

/// Whether the label is the setting in `git config github.token …` or `npm config set _authToken …`.
fn is_configured(text: Text, label: &Label) -> bool {
    // Most labels are words in a sentence, and are done with here.
    if label.name == label.keyword && !text.is_after(label.name.start, " set ") {
        return false;
    }
    let start = text.run_start(label.name.start, 80, |byte| byte > b' ');
    let words = text.line_behind(start, 60).rsplit(|&byte| byte == b' ');
    let mut words = words.filter(|word| !word.is_empty() && !word.starts_with(b"-"));
    matches!(
        (words.next(), words.next()),
        (Some(b"config"), Some([.., b'g', b'i', b't']))
            | (Some(b"set"), Some(b"config" | b"configure"))
    )
}

/// Redis takes `AUTH password` and `AUTH user password`.
fn redis_auth(text: Text, start: usize) -> Option<Range<usize>> {
    let mut value = Value::read(text, start);
    if !text.ends_line(value.end()) {
        value = Value::read(text, text.skip_blanks(value.end()));
    }
    value.secret(LabelKind::Password, Binding::Mentioned).filter(|_| text.ends_line(value.end()))
}
