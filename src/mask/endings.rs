//! Tells which of a hundred cues a word ends with, in any letter case, by one table look-up.
//!
//! Vectorised multi-word searches slow to a crawl on English once they hold this many words.

use super::text::Text;
use crate::bits::{BLOCK, positions};

/// A block, after the eight bytes before it.
pub const WINDOW: usize = 8 + BLOCK;
/// More than most blocks hold. Looking up a few too many is cheaper than a loop of uneven length.
const WORDS_AT_ONCE: usize = 13;
const SLOTS: usize = 512;
/// The bits of eight bytes that do not tell a letter's case.
const CASELESS: u64 = u64::from_ne_bytes([!0x20; 8]);

pub struct Endings {
    cues: Vec<&'static str>,
    slots: Box<[Slot; SLOTS]>,
}

/// The cues whose last three bytes hash alike.
#[derive(Clone, Copy)]
struct Slot {
    /// The bits that their last eight bytes have in common, and the values of those bits.
    shared: u64,
    tail: u64,
    members: u128,
}

impl Endings {
    /// At most 128 cues, of two bytes or more.
    pub fn new(cues: Vec<&'static str>) -> Self {
        assert!(cues.len() <= u128::BITS as usize);
        let mut slots = Box::new([Slot { shared: u64::MAX, tail: 0, members: 0 }; SLOTS]);
        for (index, cue) in cues.iter().enumerate() {
            let known = CASELESS << (64 - 8 * cue.len().min(8));
            let tail = tail(Text(cue.as_bytes()), cue.len());
            // Any byte may come before a cue of two.
            for before in 0..if cue.len() == 2 { 32 } else { 1 } {
                let slot = &mut slots[slot_of(tail | before << 40)];
                if slot.members == 0 {
                    slot.tail = tail;
                }
                slot.shared &= known & !(slot.tail ^ tail);
                slot.members |= 1 << index;
            }
        }
        Self { cues, slots }
    }

    /// Those of a block's word `ends` at which a cue may end: nearly never any.
    #[inline(always)]
    pub fn among(&self, window: &[u8; WINDOW], ends: u64) -> u64 {
        let (mut left, mut likely) = (ends, 0);
        loop {
            for _ in 0..WORDS_AT_ONCE {
                let end = left.trailing_zeros() as usize;
                let tail = window[end..].first_chunk().copied().unwrap_or_default();
                if self.may_end(u64::from_le_bytes(tail)) {
                    std::hint::cold_path();
                    likely |= left & left.wrapping_neg();
                }
                left &= left.wrapping_sub(1);
            }
            if left == 0 {
                return likely;
            }
        }
    }

    /// `tail` is a word's last eight bytes, little-endian.
    #[inline(always)]
    fn may_end(&self, tail: u64) -> bool {
        let slot = &self.slots[slot_of(tail)];
        (slot.tail ^ tail) & slot.shared == 0
    }

    /// The indices of the cues that end at `end`.
    pub fn ending_at(&self, text: Text, end: usize) -> impl Iterator<Item = usize> {
        let members = self.slots[slot_of(tail(text, end))].members;
        let high = positions((members >> 64) as u64).map(|bit| bit + 64);
        let members = positions(members as u64).chain(high);
        members.filter(move |&index| text.is_after(end, self.cues[index]))
    }
}

fn tail(text: Text, end: usize) -> u64 {
    text.behind(end, 8).iter().fold(0, |tail, &byte| tail >> 8 | u64::from(byte) << 56)
}

fn slot_of(tail: u64) -> usize {
    ((tail & 0x1f_1f1f << 40).wrapping_mul(0x9e_3779) >> (64 - SLOTS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cue_that_ends_a_word_is_found() {
        let endings = Endings::new(vec!["pass", "sshpass", "pw", "authorization"]);
        let found = |word: &str| {
            let text = Text(word.as_bytes());
            let all = endings.ending_at(text, word.len());
            all.filter(|_| endings.may_end(tail(text, word.len()))).collect::<Vec<_>>()
        };
        assert_eq!(found("run SSHPASS"), [0, 1]);
        assert_eq!([found("pw"), found("root_Pw")], [[2], [2]]);
        assert!(found("class").is_empty() && found("memorization").is_empty());
    }
}
