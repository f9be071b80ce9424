//! Tells words from noise by their pairs of letters, which works where entropy does not: on
//! strings as short as a password, and on identifiers as long as a token.

/// For each letter, those that commonly follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", // a
    "aeijlorsuy",
    "acehiklortuy",
    "abdeilorsuy",
    "abcdefgilmnpqrstuvwxy", // e
    "aefilortuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz", // i
    "aeosu",
    "aeis",
    "adeilostuy",
    "abeilmopsu",
    "acdefgiklnopstuvy",
    "abcdfgijklmnoprstuvwx", // o
    "adehiloprstuy",
    "lu",
    "acdegiklmnorstuvy",
    "acehiklopqstuwy",
    "acehilmoprstuy",
    "abcdefgilmnprst", // u
    "aeio",
    "aehinors",
    "ceipt",
    "elmnops",
    "aeio",
];

static FOLLOWS: [u32; 26] = {
    let mut follows = [0; 26];
    let mut letter = 0;
    while letter < 26 {
        let mut followers = FOLLOWERS[letter].as_bytes();
        while let [follower, rest @ ..] = followers {
            follows[letter] |= 1 << (*follower - b'a');
            followers = rest;
        }
        letter += 1;
    }
    follows
};

/// The percentage of neighbouring letters and digits that could be part of a word. Names score
/// above 70 and random strings about 20. Separators and the insides of numbers do not count.
fn wordiness(text: &[u8]) -> Option<usize> {
    let (mut wordlike, mut counted) = (0, 0);
    for &[a, b] in text.array_windows() {
        if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() {
            let (first, second) = ((a | 0x20) - b'a', (b | 0x20) - b'a');
            let is_hump = a.is_ascii_lowercase() & b.is_ascii_uppercase();
            wordlike += usize::from(!is_hump & (FOLLOWS[usize::from(first)] >> second & 1 == 1));
            counted += 1;
        } else if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() {
            counted += usize::from(a.is_ascii_digit() != b.is_ascii_digit());
        }
    }
    (100 * wordlike).checked_div(counted)
}

pub fn is_wordy(text: &[u8]) -> bool {
    wordiness(text).is_some_and(|percent| percent >= 62)
}

pub fn is_noise(text: &[u8]) -> bool {
    wordiness(text).is_some_and(|percent| percent < 50)
}

pub fn is_hex(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_hexdigit)
}

pub fn is_uuid(text: &[u8]) -> bool {
    text.len() == 36 && text.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}

pub fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

pub fn has_both_cases(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_identifiers_are_words_and_random_strings_are_not() {
        for name in
            ["AbstractSingletonProxyFactoryBean", "test_parse_utf8_header", "MAX_RETRY_COUNT"]
        {
            assert!(is_wordy(name.as_bytes()), "{name}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        let mut token = || (0..32).map(|_| random.alphanumeric() as u8).collect::<Vec<_>>();
        assert!((0..2000).filter(|_| !is_noise(&token())).count() < 10);
    }
}
