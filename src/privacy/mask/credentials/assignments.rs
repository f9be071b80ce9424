//! Finds the value that a sign or a tag assigns to a label, in configuration, code and headers.

use std::ops::Range;

use bstr::ByteSlice;

use super::headers::{has_scheme, past_scheme};
use super::heuristics::{SECRET_WORDS, is_description, is_passphrase, is_sentence};
use super::labels::{Binding, Label, LabelKind};
use super::values::Value;
use crate::privacy::mask::text::{Text, holds, is_blank, is_emphasis, is_identifier, words_of};

/// The new value of `password = "old" -> "new"`, as a Terraform plan shows a change.
pub fn replacement(text: Text, kind: LabelKind, old_end: usize) -> Option<Range<usize>> {
    let arrow = text.run_end(old_end, 2, |byte| b"\"'`)".contains(&byte));
    let new = Value::read(text, text.eat_any(arrow, &[" -> ", " => ", " → "])?);
    new.secret(kind, if new.is_quoted { Binding::Assigned } else { Binding::Mentioned })
}

/// Steps over what closes a quoted, subscripted or bold name.
pub fn past_closers(text: Text, at: usize) -> usize {
    let end = text.run_end(at, 10, |byte| b"\"'`\\]*".contains(&byte));
    let end = text.run_start(end, end - at, |byte| byte == b'\\');
    if text.at(end) == b'[' {
        let size_end = text.run_end(end + 1, 4, |byte| byte.is_ascii_digit());
        return text.eat(size_end, "]").unwrap_or(end);
    }
    text.eat_any(end, &["&quot;", "%22"]).unwrap_or(end)
}

/// `name = value`, with any of the signs that languages use for it.
pub fn assigned(text: Text, label: &Label, sign: usize) -> Option<Range<usize>> {
    let is_tight = sign == label.name.end;
    let (after, binding) = match text.ahead(sign, 3) {
        [b':', b':', ..] | b"://" => return None,
        // These give the default of an environment variable.
        b"|| " | b"?? " if label.is_env_password(text) => (sign + 2, Binding::Assigned),
        b"||=" | b"??=" | b"%3A" => (sign + 3, Binding::Assigned),
        b"===" | b"!==" => return compared(text, label, sign + 3),
        [b'=' | b'!', b'=', ..] => return compared(text, label, sign + 2),
        b"\xe2\x86\x92" => (sign + 3, Binding::Mentioned),
        [b'|', b'|', ..] | [b'?', b'?', ..] | [b'-', b'>', ..] => (sign + 2, Binding::Mentioned),
        [b':', b'-', ..] if is_tight => (sign + 2, Binding::Literal),
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] | [b'<', b'-', ..] => {
            (sign + 2, Binding::Assigned)
        }
        [b'=', next, ..] if is_tight && !is_blank(*next) => (sign + 1, Binding::Literal),
        [b':', ..] => (past_emphasis(text, label, sign + 1), Binding::Assigned),
        [b'=', ..] => (sign + 1, Binding::Assigned),
        [b'|', ..] => return cell(text, label, sign + 1),
        [0xef, 0xbc, 0x9a | 0x9d] => (past_emphasis(text, label, sign + 3), Binding::Assigned),
        b"%3D" | b"%3d" => (sign + 3, Binding::Literal),
        [b'(', ..] if is_tight => return argument(text, label, sign + 1),
        [b'>', ..] => return element(text, label, sign + 1),
        _ => return None,
    };
    let start = text.skip_blanks(after);
    if let Some(line_end) = continued_below(text, start) {
        let is_block = b"|>\"'".contains(&text.at(start));
        let binding = if is_block { Binding::Literal } else { Binding::Mentioned };
        let Some(value) = Value::below(text, line_end) else {
            let value = Value::indented(text, line_end).filter(|it| !it.is_decorator())?;
            return value.secret(label.kind, Binding::Mentioned);
        };
        return value.secret(label.kind, binding).filter(|_| is_block || !value.is_decorator());
    }
    let value = Value::read(text, start);
    if has_scheme(text, label, &value) {
        return past_scheme(text, &value);
    }
    if binding == Binding::Literal
        && !value.is_quoted
        && let Some(whole) = delimited(text, label, start)
    {
        return Some(whole);
    }
    // A keyword argument is as tight as a shell's assignment, but it is followed by more code.
    let is_argument = b",)".contains(&text.at(value.range.end))
        && !label.is_upper_case(text)
        && !label.is_flag(text)
        && (text.before(label.name.start) != b','
            || text.line_behind(label.name.start, 120).contains(&b'('));
    let is_openssl = is_tight && label.is(text, "pass") && text.at(sign) == b':' && start == after;
    let is_variable_in_yaml = text.at(sign) == b':'
        && label.is_upper_case(text)
        && text.slice(&label.name).contains(&b'_')
        && text.ends_line(value.range.end);
    let binding = match binding {
        Binding::Literal if is_argument || value.is_quoted && !label.is_upper_case(text) => {
            Binding::Assigned
        }
        Binding::Assigned if is_openssl || is_variable_in_yaml => Binding::Literal,
        binding => binding,
    };
    passphrase(text, label, &value)
        .or_else(|| value.secret(label.kind, binding))
        .or_else(|| typed(text, label, start))
        .or_else(|| past_yaml_property(text, label, &value))
        .or_else(|| {
            let old_end = text.eat(start, "(sensitive value)").unwrap_or(value.range.end);
            replacement(text, label.kind, old_end)
        })
}

/// Steps over what closes the emphasis of `*Password:* …`.
fn past_emphasis(text: Text, label: &Label, at: usize) -> usize {
    let end = text.run_end(at, 3, is_emphasis);
    // With no such sign before the label, the stars of `password:*** sent` stand for the value.
    if end > at
        && text.at(end).is_ascii_whitespace()
        && text.line_behind(label.keyword.start, 80).contains(&text.at(at))
    {
        return end;
    }
    text.eat_any(at, &["**", "</b>", "</strong>", "</i>", "</em>"]).unwrap_or(at)
}

/// `| password | … |`. A cell of several words is a description.
fn cell(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let value = Value::read(text, text.skip_blanks(after));
    let end = text.run_end(value.end(), 2, |byte| byte == b'*');
    let is_alone = text.ends_line(end) || b"|(".contains(&text.at(text.skip_blanks(end)));
    value.secret(label.kind, Binding::Mentioned).filter(|_| is_alone)
}

/// `password == "…"`. What is not quoted there is a variable or a number.
fn compared(text: Text, label: &Label, after: usize) -> Option<Range<usize>> {
    let value = Value::read(text, text.skip_blanks(after));
    let is_variable =
        !value.is_quoted && words_of(value.bytes()).any(|word| SECRET_WORDS.has(word));
    value.secret(label.kind, Binding::Mentioned).filter(|_| !is_variable)
}

/// A value whose end is certain, so that it may hold any sign: that of a line in an env file, or
/// of a field in a connection string.
fn delimited(text: Text, label: &Label, start: usize) -> Option<Range<usize>> {
    let is_password = label.kind == LabelKind::Password;
    if is_password && text.before(label.name.start) == b';' {
        let end = text.run_end(start, 64, |byte| !b";\"'=\\\r\n".contains(&byte));
        let field = Value::within(text, start..end);
        let is_spaced = text.at(end) == b';' && field.bytes().contains(&b' ');
        return is_spaced.then(|| field.secret(label.kind, Binding::Literal))?;
    }
    let starts_line =
        text.before(label.name.start) == b'\n' || text.is_after(label.name.start, "export ");
    if !starts_line || !label.is_upper_case(text) || text.before(start) != b'=' {
        return None;
    }
    let end = text.run_end(start, 200, |byte| byte > b' ' && byte != b'\\');
    let line = Value::within(text, start..end);
    let fits = if is_password {
        // `settings.password` and `getenv("X")` are code.
        !b"\"'`)],;.".contains(&text.before(end))
            && !holds(line.bytes(), "&&")
            && !words_of(line.bytes()).any(|word| SECRET_WORDS.has(word))
    } else {
        line.range.len() >= 8
            && line.bytes().iter().all(|&byte| byte.is_ascii_lowercase() || byte == b':')
            && !line.bytes().starts_with(b"your")
            && !is_description(line.bytes())
            && label.is_surely_credential(text)
    };
    (fits && text.ends_line(end)).then(|| line.secret(LabelKind::Password, Binding::Literal))?
}

/// `password: &anchor …` and `password: !!str …`.
fn past_yaml_property(text: Text, label: &Label, property: &Value) -> Option<Range<usize>> {
    let is_property = matches!(property.bytes(), [b'&', _, ..] | [b'!', b'!', ..])
        && text.is_after(property.range.start, ": ");
    let value = Value::read(text, text.eat(property.range.end, " ").filter(|_| is_property)?);
    let ends_line = text.ends_line(value.end());
    value.secret(label.kind, Binding::Mentioned).filter(|_| ends_line)
}

/// The keys in `["…", "…"]`, or in the items of a YAML list.
pub fn listed(text: Text, label: &Label, mut at: usize, report: &mut impl FnMut(Range<usize>)) {
    for index in 0..32 {
        let signs = if index == 0 { ["[", "- "] } else { [",", "- "] };
        let Some(item) = text.eat_any(text.skip_white_space(at), &signs) else { return };
        let value = Value::read(text, text.skip_white_space(item));
        let secret = match label.kind {
            LabelKind::Token => value.secret(LabelKind::Key, Binding::Assigned),
            kind => value.secret(kind, Binding::Mentioned),
        };
        let Some(key) = secret else { return };
        at = key.end + usize::from(value.is_quoted);
        report(key);
    }
}

/// The end of the line, if it holds nothing from `at` on but what opens a block or a long string.
fn continued_below(text: Text, at: usize) -> Option<usize> {
    let block = text.run_end(at, 2, |byte| b"|>-\\".contains(&byte));
    let end = text.eat_any(at, &["\"\"\"", "'''", "("]).unwrap_or(block);
    b"\r\n".contains(&text.at(end)).then_some(end)
}

/// `password: str = "…"` and `var password string = "…"`.
pub fn typed(text: Text, label: &Label, type_start: usize) -> Option<Range<usize>> {
    let sign =
        text.run_end(type_start, 32, |byte| is_identifier(byte) || b" &'<>[]|?".contains(&byte));
    let is_one_type = text.ahead(type_start, sign - type_start).fields().count() <= 3;
    let value = (text.at(sign) == b'=' && is_one_type && is_blank(text.before(sign)))
        .then(|| Value::read(text, text.skip_blanks(sign + 1)))?;
    value.secret(label.kind, Binding::Assigned).filter(|_| value.is_quoted)
}

/// Several plain words, to the end of the line.
fn passphrase(text: Text, label: &Label, value: &Value) -> Option<Range<usize>> {
    let is_phrase_label = label.is(text, "passphrase") || label.is(text, "mnemonic");
    // In a shell, the words after `PASSWORD=…` are a command.
    let is_password_field =
        label.kind == LabelKind::Password && text.is_after_colon(value.range.start);
    if value.is_quoted || !is_phrase_label && !is_password_field {
        return None;
    }
    let start = value.range.start;
    let end = text.run_end(start, 240, |byte| byte.is_ascii_lowercase() || byte == b' ');
    let words = text.get(start..end)?.trim_ascii_end();
    if !text.ends_line(end) {
        return None;
    }
    let count = words.fields().count();
    let is_secret = if is_phrase_label {
        count >= 12 || count >= 3 && !is_sentence(words)
    } else {
        is_passphrase(words) && !is_sentence(words) && !words.fields().any(is_description)
    };
    is_secret.then(|| start..start + words.len())
}

/// `setPassword("…")`. What a getter or a prompt is given is no secret.
fn argument(text: Text, label: &Label, start: usize) -> Option<Range<usize>> {
    let value = Value::read(text, start);
    let name = text.slice(&label.name).rsplit(|&byte| byte == b'.').next()?;
    let is_setter = name.len() == label.keyword.len()
        || ["set", "Set", "with", "With"].iter().any(|verb| name.starts_with_str(verb));
    let is_only = text.at(value.range.end + 1) != b',';
    value
        .secret(label.kind, if is_setter { Binding::Assigned } else { Binding::Mentioned })
        .filter(|_| value.is_quoted && is_only)
}

/// `<password>…</password>`, `<entry key="password">…</entry>` and a property list's next element.
pub fn element(text: Text, label: &Label, start: usize) -> Option<Range<usize>> {
    if text.eat(start, "<![CDATA[").is_some() {
        return Value::read(text, start).secret(label.kind, Binding::Literal);
    }
    let start = text.skip_white_space(start);
    let ahead = text.ahead(start, 1024);
    let content = &ahead[..memchr::memchr3(b'<', b'\r', b'\n', ahead).unwrap_or(ahead.len())];
    let (end, is_tag) = (start + content.len(), is_tag(text, label));
    // A row of labels that each end with this sign would be judged once for each.
    if !is_tag && memchr::memchr_iter(b'>', content).nth(3).is_some() {
        return None;
    }
    let is_closed = text.eat(end, "</").is_some();
    let binding = if is_tag && is_closed { Binding::Literal } else { Binding::Mentioned };
    // In `<user>:<password>@host`, the tag is a placeholder.
    (is_tag && text.at(start) != b'@' || is_closed).then(|| {
        Value::within(text, start.min(text.len())..end.min(text.len())).secret(label.kind, binding)
    })?
}

pub fn is_tag(text: Text, label: &Label) -> bool {
    text.before(text.run_start(label.name.start, 16, |byte| is_identifier(byte) || byte == b':'))
        == b'<'
}
