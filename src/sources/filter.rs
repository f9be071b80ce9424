//! How an agent's records are reduced to what was said and done.
//!
//! Records are chosen by allow-list. They are read in parallel into events, which a filter then
//! takes in order, since what one means can depend on those before it.

use std::any::Any;

use jiff::Timestamp;

use super::read::Batch;
use super::writer::{RawBatch, TurnWriter};
use super::{Json, Tuning, Warnings, records};

/// A batch usually has about this many events. Growing a list to that would copy them repeatedly.
const EVENTS_IN_A_BATCH: usize = 256;

pub(super) trait Filter: Default + Send + 'static {
    type Event: Send + 'static;

    /// A regular expression for JSON keys that only this agent's records have. It gives away
    /// records that were pasted into plain text and no longer parse.
    const SIGNATURE_KEYS: &str = "";
    /// The same for values of the key `type`.
    const SIGNATURE_TYPES: &str = "";
    /// Text near the start of each record that gives the thread a title.
    const TITLE_MARK: Option<&str> = None;

    /// Whether only this agent writes such a record, and only at the top level.
    fn recognises(record: Json) -> bool;

    /// The prefilter: whether a raw line, which may hold several records, needs parsing. When in
    /// doubt it says yes.
    fn may_matter(_line: &[u8]) -> bool {
        true
    }

    /// Adds the record's events, and says whether its type is a known one.
    fn read(record: Json, events: &mut Vec<Self::Event>) -> bool;

    fn take(&mut self, event: Self::Event, writer: &mut TurnWriter);

    /// Writes whatever was held back.
    fn finish(self, _writer: &mut TurnWriter) {}
}

/// A [`Filter`] without its type.
#[derive(Clone, Copy)]
pub struct Format {
    pub(super) signature_keys: &'static str,
    pub(super) signature_types: &'static str,
    pub(super) title_mark: Option<&'static str>,
    pub(super) recognises: fn(Json) -> bool,
    /// The prefilter. A line that it refuses need not be parsed.
    pub(super) may_matter: fn(&[u8]) -> bool,
    /// Batches may be parsed on any thread and in any order.
    pub parse: fn(&Batch, Tuning) -> Parsed,
    reducer: fn() -> Box<dyn Reducer>,
    pub(super) parse_lines: fn(&mut dyn Iterator<Item = &[u8]>) -> Parsed,
}

impl Format {
    pub(super) fn of<F: Filter>() -> Self {
        Self {
            signature_keys: F::SIGNATURE_KEYS,
            signature_types: F::SIGNATURE_TYPES,
            title_mark: F::TITLE_MARK,
            recognises: F::recognises,
            may_matter: F::may_matter,
            parse: |batch, tuning| {
                let lines = batch.lines().filter(|it| !tuning.uses_prefilter || F::may_matter(it));
                parse::<F>(lines, batch.oversized)
            },
            reducer: || Box::new(F::default()),
            parse_lines: |lines| parse::<F>(lines, 0),
        }
    }
}

/// The events of a batch. Only a reducer of the same format can take them.
pub struct Parsed {
    events: Box<dyn Any + Send>,
    /// The time of each event's record.
    times: Vec<Option<Timestamp>>,
    warnings: Warnings,
}

/// Takes one thread's parsed batches in order, and holds the items that they come to.
pub struct Reduction {
    reducer: Box<dyn Reducer>,
    writer: TurnWriter,
}

impl Reduction {
    pub fn new(format: Format) -> Self {
        Self { reducer: (format.reducer)(), writer: TurnWriter::default() }
    }

    pub fn push(&mut self, parsed: Parsed) {
        self.reducer.reduce(parsed, &mut self.writer);
    }

    pub fn is_full(&self) -> bool {
        self.writer.is_full()
    }

    pub fn take_batch(&mut self) -> RawBatch {
        self.writer.take_batch()
    }

    pub fn finish(mut self) -> RawBatch {
        self.reducer.finish(&mut self.writer);
        self.writer.close_calls();
        self.writer.take_batch()
    }
}

/// The ordered half of a [`Filter`], without its type.
trait Reducer: Send {
    fn reduce(&mut self, parsed: Parsed, writer: &mut TurnWriter);

    fn finish(self: Box<Self>, writer: &mut TurnWriter);
}

impl<F: Filter> Reducer for F {
    fn reduce(&mut self, parsed: Parsed, writer: &mut TurnWriter) {
        let events = parsed.events.downcast::<Vec<F::Event>>().expect("a thread has one format");
        *writer.warnings() += parsed.warnings;
        for (time, event) in parsed.times.into_iter().zip(*events) {
            writer.time = time.or(writer.time);
            self.take(event, writer);
        }
    }

    fn finish(self: Box<Self>, writer: &mut TurnWriter) {
        Filter::finish(*self, writer);
    }
}

fn parse<'a, F: Filter>(lines: impl Iterator<Item = &'a [u8]>, oversized: usize) -> Parsed {
    let (mut warnings, mut unknown) = (Warnings::default(), 0);
    let mut events = Vec::with_capacity(EVENTS_IN_A_BATCH);
    let mut times = Vec::with_capacity(EVENTS_IN_A_BATCH);
    for line in lines {
        records::each_in(line, &mut warnings, |record| {
            unknown += usize::from(!F::read(record, &mut events));
            if events.len() > times.len() {
                times.resize(events.len(), record.get("timestamp").as_time());
            }
        });
    }
    // What is left of an oversized record looks damaged.
    let damaged = warnings.damaged.saturating_sub(oversized);
    let warnings = Warnings { unknown, damaged, oversized, ..warnings };
    Parsed { events: Box::new(events), times, warnings }
}
