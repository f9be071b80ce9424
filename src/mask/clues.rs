//! One pass that finds the few places worth a closer look, 64 bytes at a time and without branches.

use super::text::Text;

/// No credential that is known by its shape alone is shorter.
pub const LONG_RUN: usize = 20;
/// As short as an address gets: `8.8.8.8`.
const LONG_NUMBER: usize = 7;

pub enum Clue {
    /// The start of at least [`LONG_RUN`] bytes that [`is_in_run`].
    Run(usize),
    /// The first digit of a number, or of several with only separators between them.
    Number(usize),
    /// An `@`, `$` or `:` with no white space after it.
    Sign(usize),
}

pub fn is_in_run(byte: u8) -> bool {
    KINDS[usize::from(byte)] & 1 != 0
}

pub fn is_number_separator(byte: u8) -> bool {
    KINDS[usize::from(byte)] >> 32 & 1 != 0
}

/// For each byte, a bit in each of four 16-bit lanes: in a run, digit, separator, sign.
static KINDS: [u64; 256] = {
    let mut kinds = [0; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        let in_run = byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'=' | b'.' | b'~');
        // The high bytes spell no-break and thin spaces, and typographic hyphens.
        let separator = matches!(byte, b' ' | b'-' | b'.' | b'/' | b'(' | b')')
            || matches!(byte, 0xc2 | 0xa0 | 0xe2 | 0x80 | 0x89 | 0x90..=0x93 | 0xaf);
        kinds[index] = in_run as u64
            | (byte.is_ascii_digit() as u64) << 16
            | (separator as u64) << 32
            | (matches!(byte, b'@' | b'$' | b':') as u64) << 48;
        index += 1;
    }
    kinds
};

/// Reports the clues of each sort in order.
pub fn scan(text: Text, mut report: impl FnMut(Clue)) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    // The low halves hold the block before, so that a run is seen across the edge.
    let mut windows = [0_u128; 4];
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        for (window, bits) in windows.iter_mut().zip(bit_planes(block)) {
            *window = *window >> 64 | u128::from(bits) << 64;
        }
        let [in_run, digit, separator, sign] = windows;
        let bridged = |bits: u128| digit | separator & bits << 1;
        let number = bridged(bridged(bridged(digit)));
        let in_block = |bits: u128| positions((bits >> 64) as u64).map(|bit| index * 64 + bit);
        for end in in_block(first_reaching::<LONG_RUN>(in_run)) {
            report(Clue::Run(end + 1 - LONG_RUN));
        }
        for end in in_block(first_reaching::<LONG_NUMBER>(number)) {
            report(Clue::Number(end + 1 - LONG_NUMBER));
        }
        for at in in_block(sign).filter(|at| text.at(at + 1) > b' ') {
            report(Clue::Sign(at));
        }
    }
}

/// One word for each lane of [`KINDS`], with one bit for each byte.
fn bit_planes(block: &[u8; 64]) -> [u64; 4] {
    let mut planes = [0; 4];
    for (quarter, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
        let lanes = bytes.iter().rev().fold(0, |lanes, &byte| lanes * 2 + KINDS[usize::from(byte)]);
        for (lane, plane) in planes.iter_mut().enumerate() {
            *plane |= (lanes >> (16 * lane) & 0xffff) << (16 * quarter);
        }
    }
    planes
}

/// The `LENGTH`th bit of each run of set bits.
fn first_reaching<const LENGTH: usize>(mut bits: u128) -> u128 {
    let mut covered = 1;
    while covered < LENGTH {
        let step = covered.min(LENGTH - covered);
        bits &= bits << step;
        covered += step;
    }
    bits & !(bits << 1)
}

fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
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
            scan(Text(text.as_bytes()), |clue| match clue {
                Clue::Sign(at) => clues.push((at - indent, "sign")),
                Clue::Number(at) => clues.push((at - indent, "number")),
                Clue::Run(at) => clues.push((at - indent, "run")),
            });
            clues.sort_unstable();
            assert_eq!(clues, [(1, "sign"), (4, "number"), (14, "run")]);
        }
    }
}
