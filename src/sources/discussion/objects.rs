//! Reads the objects of a JSON list one at a time, however the list is laid out.
//!
//! One object, a list, a list of pages, lists in a row and an object on each line all read the same.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, bail, ensure};

use crate::sources::read::MAX_RECORD_BYTES;
use crate::sources::{Json, Warnings, records};

/// JSON that was copied by hand comes with a fence, a comment or the command that printed it.
pub const REMARK_STARTS: &[u8] = b"`/$";

/// Knows where in the JSON the next byte stands.
#[derive(Default)]
struct Scanner {
    open_lists: usize,
    open_objects: usize,
    is_in_string: bool,
    is_escaped: bool,
    is_in_remark: bool,
    newlines: usize,
}

/// Calls `take` with each object that is inside no other. It fails at the first damage.
pub fn each(input: impl Read, mut take: impl FnMut(Json) -> Result<()>) -> Result<()> {
    let mut input = BufReader::new(input);
    let (mut scanner, mut warnings) = (Scanner::default(), Warnings::default());
    let mut object = Vec::new();
    while scanner.read_object(&mut input, &mut object)? {
        let mut taken = Ok(());
        records::each_in(&object, &mut warnings, |json| taken = take(json));
        taken?;
        ensure!(warnings.damaged == 0, "the JSON before line {} is damaged", scanner.line());
    }
    Ok(())
}

impl Scanner {
    /// Whether there was another object. It is then in `object`.
    fn read_object(&mut self, input: &mut impl BufRead, object: &mut Vec<u8>) -> Result<bool> {
        object.clear();
        loop {
            let bytes = input.fill_buf()?;
            if bytes.is_empty() {
                ensure!(self.open_lists + self.open_objects == 0, "the JSON is cut short");
                return Ok(false);
            }
            let (mut read, mut is_whole) = (0, false);
            for &byte in bytes {
                read += 1;
                self.newlines += usize::from(byte == b'\n');
                if self.open_objects == 0 && (byte != b'{' || self.is_in_remark) {
                    self.step_outside(byte)?;
                    continue;
                }
                object.push(byte);
                self.step_inside(byte);
                is_whole = self.open_objects == 0;
                if is_whole {
                    break;
                }
            }
            input.consume(read);
            ensure!(
                object.len() <= MAX_RECORD_BYTES,
                "the object at line {} is over the limit of {} MiB",
                self.line(),
                MAX_RECORD_BYTES >> 20
            );
            if is_whole {
                return Ok(true);
            }
        }
    }

    fn step_outside(&mut self, byte: u8) -> Result<()> {
        match byte {
            _ if self.is_in_remark => self.is_in_remark = byte != b'\n',
            _ if REMARK_STARTS.contains(&byte) => self.is_in_remark = true,
            b'[' => self.open_lists += 1,
            b']' if self.open_lists > 0 => self.open_lists -= 1,
            // Files that were joined keep their byte-order marks.
            b',' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf => {}
            _ => bail!("line {} is not a part of a JSON object or of a list of them", self.line()),
        }
        Ok(())
    }

    fn step_inside(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'{' => self.open_objects += 1,
            b'}' => self.open_objects -= 1,
            _ => {}
        }
    }

    fn line(&self) -> usize {
        self.newlines + 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// Gives its bytes a few at a time.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            (&mut self.0).take(self.1 as u64).read(buffer)
        }
    }

    fn texts(input: impl Read) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        each(input, |object| {
            texts.push(object.get("inner").text("text").to_owned());
            Ok(())
        })?;
        Ok(texts)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_layout_gives_the_same_objects_and_a_cut_list_is_an_error(
            said in proptest::collection::vec(r#"[\[\]{}",\\/`$\nu é😀]{0,12}"#, 1..6),
            step in 1..40_usize,
            cut in any::<prop::sample::Index>(),
        ) {
            let objects: Vec<_> = said.iter().map(|text| json!({"inner": {"text": text}})).collect();
            let list = json!(objects).to_string();
            for layout in [
                list.clone(),
                format!("$ gh api {{owner}}\n```json\n{:#}\n```", json!(objects)),
                json!(objects.chunks(2).collect::<Vec<_>>()).to_string(),
                objects.iter().map(|object| format!("{object}\r\n")).collect(),
            ] {
                prop_assert_eq!(&texts(Trickle(layout.as_bytes(), step)).unwrap(), &said);
            }
            prop_assert!(texts(&list.as_bytes()[..1 + cut.index(list.len() - 1)]).is_err());
        }
    }

    #[test]
    fn half_an_emoji_and_a_stray_byte_cost_no_message() {
        let damaged = b"[{\"inner\": {\"text\": \"a\\ud83d b\xff\"}}]";
        assert_eq!(texts(&damaged[..]).unwrap(), ["a\u{fffd} b\u{fffd}"]);
    }
}
