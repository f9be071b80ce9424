//! Stage 3: finds the edits that make paths relative and hide the remotes.
//!
//! The next stage applies them, so that the masker reads each turn as it was written.

use jiff::Timestamp;

use super::turns::Turns;
use crate::privacy::admit::Admission;
use crate::privacy::outbound::Normalised;
use crate::sources::TurnKind;
use crate::sources::writer::RawTurn;

pub struct NormalisedTurn {
    pub(super) kind: TurnKind,
    pub(super) text: Normalised,
    pub(super) time: Option<Timestamp>,
    pub(super) fingerprint: u64,
    /// The real path of an edit inside the repository.
    pub(super) path: Option<String>,
}

pub fn turns(turns: Turns<RawTurn>) -> Turns<NormalisedTurn> {
    turns.map(normalised)
}

fn normalised(turn: RawTurn, Admission { outbound, .. }: &Admission) -> NormalisedTurn {
    let RawTurn { kind, text, time, fingerprint } = turn;
    let path = match kind {
        TurnKind::Edit => outbound.path_in_repository(&text),
        _ => None,
    };
    let is_windows_path = path.is_some() && text.contains('\\');
    let text = outbound.normalise(if is_windows_path { text.replace('\\', "/") } else { text });
    NormalisedTurn { kind, text, time, fingerprint, path }
}
