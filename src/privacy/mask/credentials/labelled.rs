//! Finds the value that belongs to a label, by trying each way in which the two can be joined.

use std::ops::Range;

use bstr::ByteSlice;

use super::adjacent::{paired, spaced};
use super::assignments::{assigned, listed, past_closers, replacement};
use super::headers::cookies;
use super::heuristics::{is_passphrase, is_snake_case, is_stored_name, is_version};
use super::labels::{Label, LabelKind};
use super::prose;
use crate::privacy::mask::spelling::{has_digit, is_hex, is_uuid};
use crate::privacy::mask::text::{Text, Words};

static KEY_ALGORITHMS: Words = Words::new("rsa dsa ecdsa eddsa pgp");

pub fn find(text: Text, label: &Label, report: &mut impl FnMut(Range<usize>)) {
    let closed = past_closers(text, label.name.end);
    let next = text.skip_blanks(past_leader(text, closed));
    if label.is(text, "cookie") && b":=\"'".contains(&text.at(next)) {
        let first = text.run_end(next, 8, |byte| b":= \"'\\".contains(&byte));
        if cookies(text, first, report) > first {
            return;
        }
    }
    if (label.kind == LabelKind::Token || label.is(text, "passwords"))
        && b":=".contains(&text.at(next))
    {
        listed(text, label, next + 1, report);
    }
    let found = assigned(text, label, next)
        .or_else(|| paired(text, label, closed))
        .or_else(|| spaced(text, label, next))
        .or_else(|| prose::find(text, label, closed));
    let Some(secret) = found.filter(|value| !is_other_meaning(text, label, value)) else { return };
    let second = replacement(text, label.kind, secret.end)
        .or_else(|| prose::another(text, label, secret.end));
    report(secret);
    if let Some(second) = second {
        report(second);
    }
}

/// Steps over the dots of `Password......: …`.
fn past_leader(text: Text, at: usize) -> usize {
    let end = text.run_end(at, 40, |byte| byte == b'.');
    if end > at + 3 { end } else { at }
}

/// On their own, "secret" also labels the name of a stored secret, and "pass" is an everyday word.
fn is_other_meaning(text: Text, label: &Label, range: &Range<usize>) -> bool {
    let value = text.slice(range);
    let name = text.slice(&label.name);
    match name {
        b"secret" | b"Secret" => is_stored_name(value) || is_version(value),
        b"pass" | b"Pass" => {
            let is_code_word = text.before(range.start) == b'`' && !has_digit(value);
            let sign = text.at(text.skip_blanks(label.name.end));
            let is_remark = value.contains(&b' ') && !(sign == b'=' && is_passphrase(value));
            let is_argument = is_uuid(value) && !b":=".contains(&sign);
            is_remark || is_argument || is_snake_case(value) || is_code_word
        }
        // A design system has tokens such as `color.blue.500` and `spacing-2xl`.
        b"token" => is_design_token(value),
        // GnuPG names a public key by its fingerprint.
        b"key" | b"signingkey" | b"user.signingkey" if is_fingerprint(value) => {
            name != b"key" || text.follows(label.name.start, 1, &KEY_ALGORITHMS)
        }
        // A constant may spell its own name, as `PASSWORD_RESET = "password_reset_v2"` does.
        _ => {
            name.contains(&b'_')
                && is_snake_case(value)
                && value.starts_with(&name.to_ascii_lowercase())
        }
    }
}

fn is_design_token(value: &[u8]) -> bool {
    static GROUPS: Words =
        Words::new("color colors spacing space size font radius shadow border text");
    value.find_byteset(b".-").is_some_and(|end| GROUPS.has(&value[..end]))
}

fn is_fingerprint(value: &[u8]) -> bool {
    matches!(value.len(), 16 | 40) && is_hex(value) && !value.iter().any(u8::is_ascii_lowercase)
}
