//! Reads the value after a label, and judges whether it is a secret or stands in for one.

use std::ops::Range;

use bstr::ByteSlice;

use super::span::MARK_OPENING;
use super::spelling::{has_both_cases, has_digit, is_hex, is_noise, is_uuid, is_wordy};
use super::text::{Text, Words, is_identifier, words_of};

/// How much of a value is read to judge it.
const SAMPLE: usize = 200;

/// Types, literals, and the words that follow a label in a sentence or a form.
static ORDINARY: Words = Words::new(
    "null nil none undefined true false yes no on off empty blank unset default auto required \
     optional missing invalid incorrect wrong correct valid expired hidden masked encrypted hashed \
     plain plaintext enabled disabled ok error fail failed success unknown n/a tbd todo fixme \
     string str text bytes int integer number bool boolean any object varchar char secretstr \
     securestring secretstring password passwd pass pwd passphrase secret token key apikey value \
     credentials auth bearer basic user username name env environment file stdin prompt input \
     flag option argument parameter field header variable await new function async lambda this self \
     return the a an and or not to is was in for from with as if of by when that it you please will \
     must should can instead only here above below same see use set reset change changed include \
     omit inherit write read bcrypt scrypt sha md5 trust",
);
static PLACEHOLDER_WORDS: Words = Words::new(
    "your yours here placeholder example dummy redacted removed replace replaceme changeme insert \
     enter todo",
);
/// Names that have a digit in them and turn up beside the word "password".
static TECHNICAL: Words = Words::new(
    "sha md argon base utf aes pbkdf oauth rsa hs rs es ed ecdsa hmac chacha blake scram pkcs rfc \
     iso x v ipv http tls ssl int uint float u i f win python log k s ec cve gpt x509 fido auth h",
);
static SECRET_WORDS: Words = Words::new("password passwd pass pwd pw secret token key credentials");
static ENDINGS: Words = Words::new(
    "txt json yaml yml toml env pem key crt p12 pfx jks enc gpg md rs py js ts tsx go rb java sh \
     php html conf cfg ini xml sql log",
);

/// How much a label says about its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sense {
    /// Anything may be one, even a plain word.
    Password,
    /// The same, but the label also names other things: the value must be quoted or odd.
    Secret,
    /// A machine made it.
    Token,
    /// The label mostly names other things: the value must be long and random.
    Key,
    Pin,
}

/// How a value is tied to its label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    /// In a shell, an address or a dotfile, where a bare word is the value itself.
    Literal,
    /// In code or YAML, where a bare word may be a variable or a type.
    Assigned,
    /// In a sentence or a list, where the value may be no value at all.
    Mentioned,
}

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
        match line.find_iter(closer).find(|&at| !is_escaped(at)) {
            _ if closes_a_string(text, inner, start) => {
                Self { text, range: at..at, is_quoted: false }
            }
            Some(length) => Self { text, range: start..start + length, is_quoted: true },
            None => Self { text, range: start..bare_end(text, start, SAMPLE), is_quoted: false },
        }
    }

    pub fn within(text: Text<'a>, range: Range<usize>) -> Self {
        Self { text, range, is_quoted: true }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.text.slice(&self.range)
    }

    /// Its whole range, if it is a secret.
    pub fn secret(&self, sense: Sense, tie: Tie) -> Option<Range<usize>> {
        let is_sample = !self.is_quoted && self.range.len() >= SAMPLE - 4;
        let end = || {
            if is_sample {
                bare_end(self.text, self.range.start, usize::MAX)
            } else {
                self.range.end
            }
        };
        self.is_secret(sense, tie).then(|| self.range.start..end())
    }

    fn is_secret(&self, sense: Sense, tie: Tie) -> bool {
        let value = self.bytes();
        let is_number = value.iter().all(u8::is_ascii_digit);
        let fits = match (sense, tie) {
            _ if value.len() < 3 => false,
            (Sense::Pin, _) => is_number && (4..=8).contains(&value.len()),
            (Sense::Key, _) => is_generated(value, 16) && !is_uuid(value) && !is_composed(value),
            (Sense::Token, Tie::Mentioned) => is_generated(value, 16),
            (Sense::Token, _) if is_number => value.len() >= 16,
            (Sense::Token, _) => {
                let is_plain = self.is_quoted || tie == Tie::Literal;
                is_generated(value, 8)
                    || value.len() >= 8 && is_invented(value) && (is_plain || !self.is_variable())
            }
            (Sense::Password, Tie::Literal | Tie::Assigned) if is_number => value.len() >= 4,
            _ if is_number => value.len() >= 6,
            (_, Tie::Mentioned) => is_invented(value),
            (_, Tie::Literal) => !is_sentence(value),
            _ if self.is_quoted => !is_sentence(value) && !names_a_secret(value),
            _ if is_invented(value) => !self.is_variable(),
            _ => sense == Sense::Password && self.is_lone_word(),
        };
        fits && !is_placeholder(value)
            && !is_reference(value)
            && !is_location(value)
            && !ORDINARY.has(value)
            && (self.is_quoted || !is_code(value, tie))
    }

    /// As in `password = new_password2`.
    fn is_variable(&self) -> bool {
        let value = self.bytes();
        value.iter().all(|&byte| is_identifier(byte))
            && value.iter().filter(|byte| byte.is_ascii_digit()).count() <= 1
            && is_wordy(value)
            && (b",;)".contains(&self.text.at(self.range.end))
                || value[0].is_ascii_lowercase()
                    && words_of(value).any(|word| SECRET_WORDS.has(word))
                    && words_of(value).count() > 1)
    }

    /// As in `password: letmein`, with nothing after it to make it code or a sentence.
    fn is_lone_word(&self) -> bool {
        let value = self.bytes();
        let is_name = value.contains(&b'_') || has_both_cases(value) && !value.contains(&b'-');
        value.len() >= 4
            && value[0].is_ascii_alphabetic()
            && !is_name
            && self.text.ends_line(self.range.end)
    }
}

/// Steps over what only changes a string's type: `b"…"`, `Some("…")`, `[]byte("…")`.
fn past_wrapper(text: Text, at: usize) -> usize {
    const WRAPPERS: [&str; 12] = [
        "b",
        "r",
        "u",
        "@",
        "N",
        "Some(",
        "[]byte(",
        "SecretStr(",
        "Secret::new(",
        "String::from(",
        "new String(",
        "Buffer.from(",
    ];
    let quote = text.run_end(at, 14, |byte| !b"\"'\n".contains(&byte));
    let is_wrapper = |wrapper: &&str| text.ahead(at, quote - at) == wrapper.as_bytes();
    if b"\"'".contains(&text.at(quote)) && WRAPPERS.iter().any(is_wrapper) { quote } else { at }
}

/// Where the quoted text starts, and what will end it.
fn opening_quote(text: Text<'_>, at: usize) -> Option<(usize, &[u8])> {
    const PAIRS: [(&str, &str); 7] = [
        ("“", "”"),
        ("‘", "’"),
        ("„", "“"),
        ("«", "»"),
        ("「", "」"),
        ("&quot;", "&quot;"),
        ("<![CDATA[", "]]>"),
    ];
    // JSON inside JSON escapes its quotes, once for each level.
    let quote = text.run_end(at, 7, |byte| byte == b'\\');
    match text.ahead(quote, 3) {
        b"\"\"\"" | b"'''" => Some((quote + 3, &text.0[at..quote + 3])),
        [b'"' | b'\'' | b'`', ..] => Some((quote + 1, &text.0[at..=quote])),
        [first, ..] if first.is_ascii_alphanumeric() => None,
        _ => PAIRS
            .iter()
            .find_map(|(opener, closer)| Some((text.eat(at, opener)?, closer.as_bytes()))),
    }
}

/// As in `print("password: " + x + "!")`, where the label is inside the string.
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
        // From 0xe2 on: typographic punctuation, and the scripts that use no spaces.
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

/// What documentation writes where a secret would go.
pub fn is_placeholder(value: &[u8]) -> bool {
    let filler = value.iter().filter(|byte| b"xX*.#_-0".contains(byte)).count();
    let is_filled = ["xxxxxx", "XXXXXX", "****", "•••"].iter().any(|run| value.contains_str(run));
    let is_elided = value.len() < 20 && (value.ends_with(b"...") || value.ends_with_str("…"));
    let is_spelled_out = || {
        let has_word = words_of(value).any(|word| PLACEHOLDER_WORDS.has(word));
        has_word && is_wordy(value) && (!has_digit(value) || words_of(value).count() > 2)
            || value.eq_ignore_ascii_case(b"change-me")
            || value.eq_ignore_ascii_case(b"change_me")
    };
    filler == value.len()
        || value.starts_with(b"-----")
        || is_filled
        || is_elided
        || is_spelled_out()
}

/// A variable, a template's hole, or a mark of ours.
fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let name = name.split(|&byte| !is_identifier(byte)).next().unwrap_or_default();
        !name.is_empty()
            && (is_constant(name)
                || !has_digit(name) && is_wordy(name)
                || name.len() < 4 && name.len() + 1 == value.len())
    };
    let has_hole = ["${", "$(", "{{", "#{", "<%", "%(", MARK_OPENING].iter().any(|hole| {
        value.find(hole).is_some_and(|at| {
            at == 0 || value[at..].find_byteset(b"})]").is_some() && !is_noise(&value[at..])
        })
    });
    has_hole
        || match value {
            [b'$', name @ ..] => is_name(name),
            [b'%', name @ .., b'%']
            | [b'@', name @ .., b'@']
            | [b'_', b'_', name @ .., b'_', b'_'] => is_name(name),
            [b'<' | b'{' | b'[', inner @ ..] => {
                !has_digit(inner) && !is_noise(inner) || is_wordy(inner)
            }
            _ => is_constant(value) && value.contains(&b'_') && !is_noise(value),
        }
}

fn is_constant(name: &[u8]) -> bool {
    name.iter().all(|&byte| is_identifier(byte) && !byte.is_ascii_lowercase())
}

/// Where a secret is kept: a path, a file, a web address or a vault's.
fn is_location(value: &[u8]) -> bool {
    let is_rooted = ["/", "./", "../", "~/", "arn:", "env:", "file:", "vault:"]
        .iter()
        .any(|root| value.starts_with_str(root));
    let is_file = value
        .rsplit_once_str(".")
        .is_some_and(|(_, ending)| ENDINGS.has(ending.split_str(":").next().unwrap_or(ending)));
    let is_path = value.find_iter("/").count() > 1 && !value.contains(&b'+');
    value.contains_str("://")
        || is_file
        || is_rooted && !has_both_cases(value)
        || (is_rooted || is_path) && is_wordy(value)
}

/// An expression or a type, and not a string.
fn is_code(value: &[u8], tie: Tie) -> bool {
    let operand = value.trim_start_with(|sign| "&*!@:(-\\".contains(sign));
    let length = operand.iter().take_while(|&&byte| is_identifier(byte)).count();
    let (name, rest) = operand.split_at(length);
    let is_name = name.first().is_some_and(|first| !first.is_ascii_digit())
        && (is_wordy(name)
            || name.len() < 16 && !has_both_cases(name) && !is_hex(name)
            || name.len() < 4 && !has_digit(name));
    let is_plain = |rest: &[u8]| rest.find_byteset(b"#%^~@").is_none();
    match rest {
        _ if name.is_empty() => {
            matches!(rest, [] | [b'[' | b'{' | b'|' | b'=' | b'>', ..]) && !is_noise(rest)
                || rest.starts_with(b"[u8")
        }
        _ if !is_name => false,
        [] => operand.len() < value.len() && !has_digit(name),
        [b'(' | b'[' | b'<' | b'{', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'!', b'(', ..] => is_plain(rest),
        [b'.', field @ ..] | [b'?' | b'!', b'.', field @ ..] => {
            let has_number =
                field.split_str(".").any(|part| part.len() > 1 && part[0].is_ascii_digit());
            let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
            is_plain(rest)
                && !has_number
                && !is_noise(field)
                && (digits < 2 || tie != Tie::Literal && field.contains(&b'('))
        }
        [b'?' | b'!'] => ORDINARY.has(name),
        _ => false,
    }
}

/// A message about a password, as opposed to a passphrase.
pub fn is_sentence(value: &[u8]) -> bool {
    value.contains(&b' ')
        && value.find_byteset(b"#$^&*@").is_none()
        && (!value.is_ascii()
            || value.fields().any(|word| ORDINARY.has(word) && word != b"correct"))
        || value.chars().all(|letter| !letter.is_ascii() && letter.is_alphabetic())
}

/// As in `PASSWORD_FIELD = "user_password"`.
fn names_a_secret(value: &[u8]) -> bool {
    let mut words = words_of(value);
    !has_digit(value)
        && value.find_byteset(b"!@#$%^&*-").is_none()
        && words.next_back().is_some_and(|last| SECRET_WORDS.has(last))
        && !value.starts_with(b"my")
        && !value.starts_with(b"super")
}

/// As the keys of caches and stores are: `v2:9aa1…`, `linux-cargo-9aa1…`.
fn is_composed(value: &[u8]) -> bool {
    let words = value
        .split(|byte| b"-_./".contains(byte))
        .filter(|part| part.len() > 3 && !has_digit(part) && is_wordy(part));
    value.find_byteset(b":(\\").is_some() || words.count() > 1
}

/// Whether a machine could have drawn `value` at random.
pub fn is_generated(value: &[u8], shortest: usize) -> bool {
    let mut parts = value.split(|byte| !byte.is_ascii_alphanumeric());
    let is_drawn = |part: &[u8]| {
        part.len() >= shortest.max(12)
            && is_noise(part)
            && (has_digit(part) || has_both_cases(part))
    };
    let is_drawn_whole = || {
        let is_varied = has_digit(value) || has_both_cases(value) && value.len() >= 16;
        is_varied
            && value.iter().any(u8::is_ascii_alphabetic)
            && !is_wordy(value)
            && !is_technical(value)
    };
    value.len() >= shortest && !value.contains(&b' ') && (is_drawn_whole() || parts.any(is_drawn))
}

/// Whether `value` is what people make up for a password: a word with digits or signs, or noise.
fn is_invented(value: &[u8]) -> bool {
    let is_odd = has_digit(value)
        || value[..value.len() - 1].find_byteset(b"!@#$%^&*+").is_some()
        || has_both_cases(value) && (value.ends_with(b"!") || value.len() >= 10 && is_noise(value));
    value.len() >= 6
        && is_odd
        && value.iter().any(u8::is_ascii_alphabetic)
        && !value.contains(&b' ')
        && !is_technical(value)
}

/// `argon2id`, `AES-256-GCM`, `v2.1.0`, `12-character`, `2024-01-15T10:00Z`.
fn is_technical(value: &[u8]) -> bool {
    let letters = value.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let digits = value.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_plain = value.iter().all(|&byte| is_identifier(byte) || b"-.:+".contains(&byte));
    let is_amount = (1..=4).contains(&digits)
        && matches!(&value[digits..], [b'-' | b'+' | b'.', rest @ ..] if !has_digit(rest) || words_of(rest).all(|word| word.len() == 1 && !is_hex(word)));
    let is_named = || {
        let rest = &value[letters..];
        TECHNICAL.has(&value[..letters])
            && if letters <= 2 {
                words_of(rest).all(|word| word.len() > 3 && is_wordy(word))
            } else {
                value.len() <= 24
            }
    };
    is_plain && (is_amount || is_named())
}
