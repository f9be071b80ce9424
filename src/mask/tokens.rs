//! Finds credentials by their shape, in a long run of the characters that tokens are made of.

use std::ops::Range;

use bstr::ByteSlice;

use super::families::{Body, FAMILIES, Family};
use super::spelling::{has_digit, is_hex, is_noise, is_wordy};
use super::text::{Text, is_base64, is_base64_url};
use super::values::is_placeholder;

/// How much of a body is read to judge it.
const SAMPLE: usize = 64;

/// For each first byte of a prefix, the second bytes. Nearly every word is turned away here.
static OPENINGS: [u128; 128] = {
    let mut openings = [0; 128];
    let mut families = FAMILIES;
    while let [family, others @ ..] = families {
        let mut prefixes = family.prefixes;
        while let [prefix, rest @ ..] = prefixes {
            openings[prefix.as_bytes()[0] as usize] |= 1 << prefix.as_bytes()[1];
            prefixes = rest;
        }
        families = others;
    }
    openings
};

/// The first token that starts in `run`.
pub fn find(text: Text, run: Range<usize>) -> Option<Range<usize>> {
    let mut at = run.start;
    while at + 12 < run.end {
        let word_end = text.run_end(at, usize::MAX, |byte| byte.is_ascii_alphanumeric());
        let starts = [at, if text.before(at) == b'%' { at + 2 } else { text.past_escape(at) }];
        let found = prefixed(text, at)
            .or_else(|| prefixed(text, Some(starts[1]).filter(|&start| start > at)?))
            .or_else(|| marked(text, starts[1].min(word_end)..word_end));
        if found.is_some() {
            return found;
        }
        at = text.run_end(word_end, run.end - word_end, |byte| !byte.is_ascii_alphanumeric());
    }
    None
}

fn prefixed(text: Text, at: usize) -> Option<Range<usize>> {
    let (first, second) = (text.at(at), text.at(at + 1));
    if OPENINGS[usize::from(first & 0x7f)] >> (second & 0x7f) & 1 == 0 {
        return None;
    }
    let rest = text.ahead(at, SAMPLE);
    FAMILIES.iter().find_map(|family| {
        let is_here =
            |prefix: &&&str| prefix.as_bytes()[0] == first && rest.starts_with_str(prefix);
        let body = at + family.prefixes.iter().find(is_here)?.len();
        let sample = &text[body..body_end(text, family.body, body, SAMPLE)];
        is_body(family, sample).then(|| at..body_end(text, family.body, body, usize::MAX))
    })
}

fn body_end(text: Text, body: Body, start: usize, reach: usize) -> usize {
    let end = text.run_end(start, reach, |byte| match body {
        Body::Hex | Body::Capitals | Body::Noise => byte.is_ascii_alphanumeric(),
        Body::DashedNoise => is_base64_url(byte),
        Body::Url => is_base64_url(byte) || byte == b'.',
        Body::Base64 => is_base64(byte),
        Body::Path => is_base64_url(byte) || is_base64(byte) || byte == b'@',
    });
    text.run_start(end, end - start, |byte| byte == b'.')
}

fn is_body(family: &Family, body: &[u8]) -> bool {
    let fits = || match family.body {
        Body::Hex => is_hex(body),
        Body::Capitals => {
            !body.iter().any(u8::is_ascii_lowercase) && (body.len() == 16 || has_digit(body))
        }
        Body::Noise => !is_wordy(body),
        Body::DashedNoise => {
            body.split(|byte| b"-_".contains(byte)).any(|part| part.len() >= 10 && !is_wordy(part))
        }
        Body::Url | Body::Base64 | Body::Path => has_digit(body) || !is_wordy(body),
    };
    body.len() >= family.shortest && fits() && !is_placeholder(body)
}

/// The families that have no prefix, but a mark further in. `word` is letters and digits.
fn marked(text: Text, word: Range<usize>) -> Option<Range<usize>> {
    let (start, end, letters) = (word.start, word.end, text.slice(&word));
    let rest = |from| Some(start..body_end(text, Body::Url, from, usize::MAX));
    let is_azure = || {
        matches!(text.behind(end, 2), [b'7' | b'8', b'Q'])
            && text.run_end(end, 30, |byte| is_base64_url(byte) || b"~.".contains(&byte))
                == end + 30
    };
    if text.at(end) == b'~' && is_azure() {
        let belongs = |byte| is_base64_url(byte) || b"~.".contains(&byte);
        let end = text.run_end(end, 40, belongs);
        return Some(word.end.saturating_sub(5)..end - usize::from(text.before(end) == b'.'));
    }
    match letters {
        [b'e', b'y', b'J', ..] if is_signed(text, start) => rest(end),
        _ if letters.len() < 14 => None,
        _ if text.eat(end, ".atlasv1.").is_some() => rest(end),
        // Mailchimp
        _ if letters.len() == 32 && text.eat(end, "-us").is_some() && is_hex(letters) => text
            .at(end + 3)
            .is_ascii_digit()
            .then(|| start..text.run_end(end + 3, 2, |byte| byte.is_ascii_digit())),
        // Azure DevOps and other Microsoft keys
        _ if letters.get(52..58) == Some(b"JQQJ99") => Some(word),
        // Discord: an id, a time and a signature
        [b'M'..=b'O', ..] if (23..=28).contains(&letters.len()) => {
            let is_dotted = text.at(end) == b'.' && text.at(end + 7) == b'.';
            let signature = text.ahead(end + 8, 27);
            let is_signature =
                || signature.iter().all(|&byte| is_base64_url(byte)) && is_noise(signature);
            if is_dotted && signature.len() == 27 && is_signature() { rest(end) } else { None }
        }
        _ => None,
    }
}

/// Whether the encoded JSON at `start` goes on after a dot, as a JWT does and plain data does not.
fn is_signed(text: Text, start: usize) -> bool {
    // A header starts with its algorithm, type or key id. A clipped JWT may have nothing else.
    let is_header = text.eat_any(start, &["eyJhbGciOi", "eyJ0eXAiOi", "eyJraWQiOi"]).is_some();
    let dot = text.run_end(start, 512, is_base64_url);
    is_header
        || dot - start >= 10
            && text.at(dot) == b'.'
            && text.run_end(dot + 1, 6, is_base64_url) == dot + 7
}

/// A Telegram bot's id and secret, around the colon at `colon`.
pub fn telegram(text: Text, colon: usize) -> Option<Range<usize>> {
    let start = text.run_start(colon, 12, |byte| byte.is_ascii_digit());
    let is_token = colon - start >= 8
        && text.ahead(colon, 3) == b":AA"
        && text.run_end(colon + 1, 30, is_base64_url) == colon + 31;
    is_token.then(|| start..text.run_end(colon + 1, SAMPLE, is_base64_url))
}

/// A password hash in the format of `/etc/shadow` and `htpasswd`, from the `$` at `start`.
pub fn password_hash(text: Text, start: usize) -> Option<Range<usize>> {
    const SCHEMES: [&str; 10] =
        ["2a$", "2b$", "2y$", "apr1$", "argon2", "pbkdf2", "1$", "5$", "6$", "y$"];
    let body = text.eat_any(start + 1, &SCHEMES)?;
    let end = text.run_end(body, 200, |byte| is_base64(byte) || b"$.,-".contains(&byte));
    let end = text.run_start(end, 1, |byte| b".,".contains(&byte));
    let digest = text[body.min(end)..end].rsplit_str("$").next()?;
    (digest.len() >= 20 && !is_wordy(digest) && !is_placeholder(digest)).then_some(start..end)
}
