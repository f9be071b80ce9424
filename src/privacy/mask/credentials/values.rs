//! Reads the value after a label, and judges whether it is a secret or stands in for one.

use std::ops::Range;

use bstr::ByteSlice;

use super::heuristics::{
    ORDINARY, SECRET_WORDS, is_code, is_composed, is_description, is_generated, is_invented,
    is_location, is_notation, is_password_like, is_placeholder, is_reference, is_sentence,
    names_a_secret,
};
use super::labels::{Binding, LabelKind};
use crate::privacy::mask::spelling::{digits, has_both_cases, is_uuid, is_wordy};
use crate::privacy::mask::text::{Text, holds, is_blank, is_identifier, words_of};

/// This much of a value is read to judge it.
const SAMPLE: usize = 200;

pub struct Value<'a> {
    text: Text<'a>,
    pub range: Range<usize>,
    pub is_quoted: bool,
}

impl<'a> Value<'a> {
    pub fn read(text: Text<'a>, at: usize) -> Self {
        let inner = past_wrapper(text, at);
        let Some((start, closer)) = opening_quote(text, inner) else {
            let start = text.eat(at, "**").filter(|&bold| text.at(bold) != b'*').unwrap_or(at);
            return Self { text, range: start..bare_end(text, start, SAMPLE), is_quoted: false };
        };
        let line = &text[start..text.run_end(start, 2 * SAMPLE, |byte| byte != b'\n')];
        let is_escaped = |at: usize| line[..at].ends_with(b"\\") && !line[..at].ends_with(b"\\\\");
        match memchr::memchr_iter(closer[0], line)
            .find(|&at| line[at..].starts_with(closer) && !is_escaped(at))
        {
            _ if closes_a_string(text, inner, start) => {
                Self { text, range: at..at, is_quoted: false }
            }
            Some(length) => Self { text, range: start..start + length, is_quoted: true },
            None => Self { text, range: start..bare_end(text, start, SAMPLE), is_quoted: false },
        }
    }

    /// Reads the value that stands alone on the first line with text after `line_end`. It may be in
    /// a code fence, a quotation or a list.
    pub fn below(text: Text<'a>, line_end: usize) -> Option<Self> {
        let mut start = text.skip_white_space(line_end);
        if let Some(fence) = text.eat_any(start, &["```", "~~~"]) {
            start =
                text.skip_white_space(text.run_end(fence, 10, |byte| byte.is_ascii_lowercase()));
        } else if let Some(ruler) = text.eat_any(start, &["----", "===="]) {
            start = text.skip_white_space(text.run_end(ruler, 80, |byte| b"-=".contains(&byte)));
        }
        let value = Self::read(text, text.eat_any(start, &["> ", "- ", "A: "]).unwrap_or(start));
        let is_alone = value.is_quoted || text.ends_line(value.end());
        (is_alone && !value.is_being_set()).then_some(value)
    }

    /// Reads the value that starts the indented line after `line_end`. More may follow it there.
    pub fn indented(text: Text<'a>, line_end: usize) -> Option<Self> {
        let line = text.eat_any(line_end, &["\n", "\r\n"])?;
        let value = Self::read(text, text.skip_blanks(line));
        (is_blank(text.at(line)) && !value.is_being_set()).then_some(value)
    }

    /// Whether this is the name of a field or a variable that is given a value of its own.
    pub fn is_being_set(&self) -> bool {
        let is_assignment = self.bytes().contains(&b'=') && !self.bytes().ends_with(b"=");
        !self.is_quoted && is_assignment
            || self.text.eat_any(self.end(), &[":", " =", " +=", " :="]).is_some()
    }

    pub fn within(text: Text<'a>, range: Range<usize>) -> Self {
        Self { text, range, is_quoted: true }
    }

    /// Where the text goes on after the value and its closing quote.
    pub fn end(&self) -> usize {
        self.range.end + usize::from(self.is_quoted)
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.text.slice(&self.range)
    }

    pub fn is_decorator(&self) -> bool {
        self.bytes().starts_with(b"@") && digits(self.bytes()) == 0
    }

    /// Returns the value's whole range if it is a secret.
    pub fn secret(&self, kind: LabelKind, binding: Binding) -> Option<Range<usize>> {
        let is_sample = !self.is_quoted && self.range.len() >= SAMPLE - 4;
        let end = || {
            if is_sample {
                bare_end(self.text, self.range.start, usize::MAX)
            } else {
                self.range.end
            }
        };
        self.is_secret(kind, binding).then(|| self.range.start..end())
    }

    fn is_secret(&self, kind: LabelKind, binding: Binding) -> bool {
        let value = self.bytes();
        let is_number = value.iter().all(u8::is_ascii_digit);
        let fits = match (kind, binding) {
            _ if value.len() < 3 => false,
            (_, Binding::Guessed) => is_password_like(value),
            (LabelKind::Pin, _) => is_number && (4..=8).contains(&value.len()),
            (LabelKind::Key, _) => {
                is_generated(value, 16)
                    && !is_uuid(value)
                    && (value.contains(&b' ') || !is_composed(value))
            }
            (LabelKind::Token, Binding::Mentioned) => is_generated(value, 16),
            (LabelKind::Token, _) if is_number => value.len() >= 16,
            (LabelKind::Token, _) => {
                let is_plain = self.is_quoted || binding == Binding::Literal;
                let is_made_up =
                    || value.len() >= 8 && is_invented(value) && (is_plain || !self.is_variable());
                is_generated(value, 8) || is_made_up()
            }
            (LabelKind::Password, Binding::Literal | Binding::Assigned) if is_number => {
                value.len() >= 4
            }
            _ if is_number => value.len() >= 6,
            (_, Binding::Mentioned) => is_invented(value),
            (_, Binding::Literal) => !is_sentence(value),
            _ if self.is_quoted => !is_sentence(value) && !names_a_secret(value),
            _ if is_invented(value) => !self.is_variable(),
            _ => kind == LabelKind::Password && (self.is_lone_word() || self.is_word_in_object()),
        };
        fits && !is_placeholder(value)
            && !is_reference(value)
            && !is_location(value)
            && !ORDINARY.has(value)
            && (kind == LabelKind::Password
                || !is_notation(value) && !self.is_named_like_key(binding))
            && (self.is_quoted && !value.ends_with(b"()") || !is_code(value, binding))
    }

    /// Whether the value is a type or a function of a library, as `ed25519.Ed25519PrivateKey` is.
    fn is_named_like_key(&self, binding: Binding) -> bool {
        let value = self.bytes();
        let path = value.split(|&byte| byte == b'(').next().unwrap_or(value);
        let has_word = |part: &[u8]| part.ends_with(b"Key") || part.ends_with(b"_key");
        !self.is_quoted
            && binding != Binding::Literal
            && path.split(|&byte| byte == b'.').any(has_word)
    }

    /// Whether the value is a variable, as in `password = new_password2`.
    fn is_variable(&self) -> bool {
        let value = self.bytes();
        value.iter().all(|&byte| is_identifier(byte))
            && digits(value) <= 1
            && is_wordy(value)
            && (b",;)".contains(&self.text.at(self.range.end))
                || value[0].is_ascii_lowercase()
                    && words_of(value).any(|word| SECRET_WORDS.has(word))
                    && words_of(value).count() > 1)
    }

    /// Whether the value is a plain word, as in `{user: ana, password: sunshine}`. A variable in
    /// that place says in its name what it holds.
    fn is_word_in_object(&self) -> bool {
        const VARIABLE_PARTS: [&str; 10] =
            ["pass", "pw", "secret", "hash", "cred", "token", "key", "val", "input", "plain"];
        let Range { start, end } = self.range;
        let value = self.bytes();
        let is_field = self.text.is_after(start, ": ")
            && b",}".contains(&self.text.at(self.text.skip_blanks(end)))
            && self.text.line_behind(start, SAMPLE).contains(&b'{');
        is_field
            && value.len() >= 6
            && value.iter().all(u8::is_ascii_lowercase)
            && !VARIABLE_PARTS.iter().any(|part| holds(value, part))
            && !is_description(value)
    }

    /// Whether the value is a plain word that ends its line, as in `password: letmein`.
    fn is_lone_word(&self) -> bool {
        let value = self.bytes();
        let is_name = value.contains(&b'_') || has_both_cases(value) && !value.contains(&b'-');
        let is_in_yaml = || {
            self.text.is_after_colon(self.range.start)
                && value.len() >= 10
                && !words_of(value).next_back().is_some_and(|word| ORDINARY.has(word))
        };
        let is_capitalised = || {
            self.text.is_after_colon(self.range.start)
                && value[1..].iter().all(u8::is_ascii_lowercase)
                && !is_description(value)
        };
        value.len() >= 4
            && value[0].is_ascii_alphabetic()
            && (!is_name || is_in_yaml() || is_capitalised())
            && self.text.ends_line(self.range.end)
    }
}

/// Steps over what only changes a string's type: `b"…"`, `Some("…")`, `[]byte("…")`.
fn past_wrapper(text: Text, at: usize) -> usize {
    const WRAPPERS: &[&str] = &[
        "aws.String(",
        "ptr.To(",
        "crypt(",
        "md5(",
        "MD5(",
        "SHA1(",
        "SHA2(",
        "b",
        "r",
        "u",
        "@",
        "N",
        "E",
        "L",
        "f",
        "$",
        "r#",
        "Field(default=",
        "SecretString::from(",
        "SecretString::new(",
        "Some(",
        "[]byte(",
        "SecretStr(",
        "Secret::new(",
        "String::from(",
        "new String(",
        "Buffer.from(",
    ];
    let quote = text.run_end(at, 20, |byte| !b"\"'\n".contains(&byte));
    let is_wrapper = |wrapper: &&str| text.ahead(at, quote - at) == wrapper.as_bytes();
    if b"\"'".contains(&text.at(quote)) && WRAPPERS.iter().any(is_wrapper) { quote } else { at }
}

/// Where the quoted text starts, and what will end it.
fn opening_quote(text: Text<'_>, at: usize) -> Option<(usize, &[u8])> {
    const PAIRS: [(&str, &str); 11] = [
        ("%22", "%22"),
        ("“", "”"),
        ("‘", "’"),
        ("„", "“"),
        ("«", "»"),
        ("「", "」"),
        ("&quot;", "&quot;"),
        ("<![CDATA[", "]]>"),
        ("<code>", "</code>"),
        ("<strong>", "</strong>"),
        ("<b>", "</b>"),
    ];
    // JSON inside JSON escapes its quotes, once for each level.
    let quote = text.run_end(at, 7, |byte| byte == b'\\');
    match text.ahead(quote, 3) {
        b"\"\"\"" | b"'''" => Some((quote + 3, &text.0[at..quote + 3])),
        [b'"' | b'\'' | b'`', ..] => Some((quote + 1, &text.0[at..=quote])),
        [first, ..] if first.is_ascii_alphanumeric() => None,
        [b'{', ..] if is_braced_password(text, at) => Some((at + 1, b"}")),
        _ => PAIRS
            .iter()
            .find_map(|(opener, closer)| Some((text.eat(at, opener)?, closer.as_bytes()))),
    }
}

/// ODBC quotes a password with braces. A template's `{name}` has no digit among odd characters.
fn is_braced_password(text: Text, at: usize) -> bool {
    let end = text.run_end(at + 1, SAMPLE, |byte| !b"{}[]()\"'\n ".contains(&byte));
    let inside = text.slice(&(at + 1..end));
    let is_odd = |byte: &u8| b";!@#$%^&*".contains(byte);
    text.before(at) == b'='
        && text.at(end) == b'}'
        && digits(inside) > 0
        && inside.iter().any(is_odd)
}

/// Whether the quote ends a string that the label is in, as in `print("password: " + x + "!")`.
fn closes_a_string(text: Text, quote: usize, after: usize) -> bool {
    let earlier = || {
        text.line_behind(quote, SAMPLE).iter().filter(|&&byte| byte == text.before(after)).count()
    };
    text.at(after) == b' ' || b",;:)]}+.".contains(&text.at(after)) && earlier() % 2 == 1
}

fn bare_end(text: Text, start: usize, reach: usize) -> usize {
    let starts_pair = |at| {
        let name_end = text.run_end(at, 32, |byte| is_identifier(byte) || b" -.".contains(&byte));
        name_end > at && text.at(name_end) == b'='
    };
    let stops = |at: usize| match text.at(at) {
        // The bytes from 0xe2 on start typographic punctuation and the scripts that use no spaces.
        ..=b' ' | b'"' | b'\'' | b'`' | 0xe2.. => true,
        b'\\' => b"nrt\"'\\\n".contains(&text.at(at + 1)),
        b'<' => text.at(at + 1) == b'/',
        b'&' | b';' | b',' => starts_pair(at + 1) || text.ahead(at, 2) == b"&&",
        _ => false,
    };
    let limit = start.saturating_add(reach).min(text.len()).max(start);
    let mut end = (start..limit).find(|&at| stops(at)).unwrap_or(limit);
    for _ in 0..4 {
        let value = text.ahead(start, end - start);
        end -= match value {
            [.., b'*', b'*'] => 2,
            [.., b'.' | b',' | b';' | b':' | b'|'] => 1,
            [.., b')' | b']' | b'}' | b'>'] => usize::from(value.find_byteset(b"([{<").is_none()),
            _ => 0,
        };
    }
    end
}
