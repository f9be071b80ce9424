//! One pass that finds the few places worth a closer look, 64 bytes at a time and without branches.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::endings::Endings;
use super::text::{ByteSet, Text};

/// No credential that is known by its shape alone is shorter.
const LONG_RUN: usize = 20;
/// As short as an address gets: `8.8.8.8`.
const LONG_NUMBER: usize = 7;

pub enum Clue {
    /// A long run of the bytes that tokens are made of, which is not spelled as
    /// paths and names are.
    Run(Range<usize>),
    /// The first digit of a number, or of several with only separators between them.
    Number(usize),
    /// An `@`, `$`, `%` or `:` with no white space after it.
    Sign(usize),
    /// The end of a word, or of a part of a camel-case name, that may end with a cue.
    Ending(usize),
    /// A block in which Cyrillic, Chinese, Japanese or Korean characters start.
    Foreign(Range<usize>),
}

const IN_RUN: &[u8] = b"_-+/=.~";
/// The high bytes spell no-break and thin spaces, and typographic hyphens.
const SEPARATORS: &[u8] = b" -./()\xc2\xa0\xe2\x80\x89\x91\x93\xaf";
const SIGNS: &[u8] = b"@$%:";

pub fn is_in_run(byte: u8) -> bool {
    static SET: ByteSet = ByteSet::alphanumeric().and(IN_RUN);
    SET.has(byte)
}

pub fn is_number_separator(byte: u8) -> bool {
    static SET: ByteSet = ByteSet::EMPTY.and(SEPARATORS);
    SET.has(byte)
}

/// Reports the clues of each sort in order.
pub fn scan(text: Text, endings: &Endings, report: &mut dyn FnMut(Clue)) {
    dispatch!(Level::new(), simd => scan_with(simd, text, endings, report));
}

#[inline(always)]
fn scan_with<S: Simd>(simd: S, text: Text, endings: &Endings, report: &mut dyn FnMut(Clue)) {
    let (mut earlier, mut run_end, mut edge) = ([0; 8], 0, [0; 72]);
    for base in (0..=text.len()).step_by(64) {
        // A block and the eight bytes before it, padded at either end of the text.
        let inner = text.get(base.wrapping_sub(8)..).and_then(<[u8]>::first_chunk);
        let window: &[u8; 72] = inner.unwrap_or_else(|| {
            let (behind, ahead) = (text.behind(base, 8), text.ahead(base, 64));
            edge = [0; 72];
            edge[8 - behind.len()..8].copy_from_slice(behind);
            edge[8..8 + ahead.len()].copy_from_slice(ahead);
            &edge
        });
        let kinds = kinds(u8x64::from_slice(simd, &window[8..]));
        // The low halves hold the block before, so that a run is seen across the edge.
        let [lower, upper, digit, in_run, separator, sign, blank, foreign] =
            std::array::from_fn(|kind| u128::from(kinds[kind]) << 64 | u128::from(earlier[kind]));
        earlier = kinds;
        let in_block = |bits: u128| positions((bits >> 64) as u64);

        for end in in_block(!lower & (lower << 1 | upper << 1 & !upper)) {
            if endings
                .may_end(u64::from_le_bytes(std::array::from_fn(|index| window[end % 64 + index])))
            {
                report(Clue::Ending(base + end));
            }
        }
        let long_runs = reaching::<LONG_RUN>(in_run);
        if long_runs >> 64 != 0 {
            let is_near_odd = !reaching::<LONG_RUN>(!odd_spelling(digit, lower, upper));
            for at in in_block(firsts(long_runs & is_near_odd)).map(|bit| base + bit) {
                if at >= run_end {
                    run_end = text.run_end(at, usize::MAX, is_in_run);
                    report(Clue::Run(text.run_start(at, usize::MAX, is_in_run)..run_end));
                }
            }
        }
        let bridged = |bits: u128| digit | separator & bits << 1;
        for end in in_block(firsts(reaching::<LONG_NUMBER>(bridged(bridged(bridged(digit)))))) {
            report(Clue::Number(base + end + 1 - LONG_NUMBER));
        }
        for after in in_block(sign << 1 & !blank) {
            report(Clue::Sign(base + after - 1));
        }
        if foreign >> 64 != 0 {
            report(Clue::Foreign(base..base + 64));
        }
    }
}

/// One word for each kind of byte, with one bit for each byte of the block.
#[inline(always)]
fn kinds<S: Simd>(block: u8x64<S>) -> [u64; 8] {
    let (lower, upper) = (within(block, b'a', b'z'), within(block, b'A', b'Z'));
    let digit = within(block, b'0', b'9');
    let foreign = within(block, 0xd0, 0xd1) | within(block, 0xe3, 0xed);
    let in_run = lower | upper | digit | among(block, IN_RUN);
    [
        lower,
        upper,
        digit,
        in_run,
        among(block, SEPARATORS),
        among(block, SIGNS),
        within(block, 0, b' '),
        foreign,
    ]
}

#[inline(always)]
fn within<S: Simd>(block: u8x64<S>, first: u8, last: u8) -> u64 {
    (block - first).simd_le(last - first).to_bitmask()
}

#[inline(always)]
fn among<S: Simd>(block: u8x64<S>, bytes: &[u8]) -> u64 {
    let mut found = block.simd_eq(bytes[0]);
    for &byte in &bytes[1..] {
        found |= block.simd_eq(byte);
    }
    found.to_bitmask()
}

/// Where letters touch digits, the case changes twice in a row, or a word is very long.
#[inline(always)]
fn odd_spelling(digit: u128, lower: u128, upper: u128) -> u128 {
    let letter = lower | upper;
    digit & letter << 1
        | letter & digit << 1
        | upper << 1 & (upper & lower << 2 | lower & upper << 2)
        | reaching::<13>(letter & !(lower << 1 & upper) | digit)
}

/// The bits that end `LENGTH` set bits in a row.
#[inline(always)]
fn reaching<const LENGTH: usize>(mut bits: u128) -> u128 {
    let mut covered = 1;
    while covered < LENGTH {
        let step = covered.min(LENGTH - covered);
        bits &= bits << step;
        covered += step;
    }
    bits
}

fn firsts(bits: u128) -> u128 {
    bits & !(bits << 1)
}

pub fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clue_is_reported_once_wherever_the_blocks_fall() {
        for indent in 0..130 {
            let text = " ".repeat(indent) + "a@b 10.0.0.1, " + &"x".repeat(150) + " short: 12";
            let mut clues = Vec::new();
            scan(Text(text.as_bytes()), &Endings::new(vec!["short"]), &mut |clue| match clue {
                Clue::Sign(at) => clues.push((at - indent, "sign")),
                Clue::Number(at) => clues.push((at - indent, "number")),
                Clue::Ending(at) => clues.push((at - indent, "ending")),
                Clue::Foreign(_) => panic!("the text is English"),
                Clue::Run(run) => clues.push((run.start - indent, "run")),
            });
            clues.sort_unstable();
            assert_eq!(clues, [(1, "sign"), (4, "number"), (14, "run"), (170, "ending")]);
        }
    }
}
