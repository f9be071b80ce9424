//! Tells which of a hundred cues a word ends with, in any letter case, by one table look-up.
//!
//! Vectorised multi-word searches slow to a crawl on English once they hold this many words.

use super::text::Text;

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

    /// False for nearly every word. `tail` is its last eight bytes, little-endian.
    #[inline]
    pub fn may_end(&self, tail: u64) -> bool {
        let slot = &self.slots[slot_of(tail)];
        (slot.tail ^ tail) & slot.shared == 0
    }

    /// The indices of the cues that end at `end`.
    pub fn ending_at(&self, text: Text, end: usize) -> impl Iterator<Item = usize> {
        let members = self.slots[slot_of(tail(text, end))].members;
        let high = super::clues::positions((members >> 64) as u64).map(|bit| bit + 64);
        let members = super::clues::positions(members as u64).chain(high);
        members.filter(move |&index| text.is_after(end, self.cues[index]))
    }
}

fn tail(text: Text, end: usize) -> u64 {
    text.behind(end, 8).iter().fold(0, |tail, &byte| tail >> 8 | u64::from(byte) << 56)
}

fn slot_of(tail: u64) -> usize {
    (((tail >> 40) as u32 & 0x1f_1f1f).wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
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
