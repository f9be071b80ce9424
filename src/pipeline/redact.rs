//! Stage 4: masks each turn whole, replaces its people, and only then shortens an action to one line.
//!
//! Cutting first could leave half a secret that no rule matches.

use super::normalise::NormalisedTurn;
use super::turns::{Transcript, Turns};
use crate::privacy::admit::Admission;
use crate::privacy::mask::Person;
use crate::privacy::outbound::Masked;
use crate::sources::{Provenance, Turn, TurnKind};

const LINE_CHARS: usize = 160;
/// A commit's message and a background agent's result give reasons, so more of them is kept.
const LONG_LINE_CHARS: usize = 480;

pub fn turns(turns: Turns<NormalisedTurn>) -> Transcript {
    let provenance = turns.provenance.clone();
    turns.map(move |turn, admission| redacted(turn, admission, provenance.as_deref()))
}

fn redacted(turn: NormalisedTurn, admission: &Admission, provenance: Option<&Provenance>) -> Turn {
    let NormalisedTurn { kind, text, time, fingerprint, path } = turn;
    let mut text = admission.outbound.mask(text);
    if let Some(provenance) = provenance {
        text = with_speaker_inline(text).without_people(&provenance.people);
    }
    let text = match kind {
        TurnKind::Human | TurnKind::Agent | TurnKind::Paragraph => text,
        TurnKind::Command => command_line(text),
        TurnKind::Notification | TurnKind::Edit | TurnKind::Topic => {
            text.into_one_line(LONG_LINE_CHARS)
        }
        TurnKind::Commit | TurnKind::Rewind | TurnKind::Refused => text.into_one_line(LINE_CHARS),
    };
    Turn { kind, text, time, fingerprint, path }
}

fn with_speaker_inline(message: Masked) -> Masked {
    match Person::speaker_end(&message) {
        Some(end) => Masked::join([message.slice(..end), message.slice(end + 1..)], " "),
        None => message,
    }
}

fn command_line(mut command: Masked) -> Masked {
    // Agents often change to the top of the repository first, which is `.` by now.
    if let Some(start) = ["cd . && ", "cd .; "].iter().find(|start| command.starts_with(*start)) {
        command = command.slice(start.len()..);
    }
    let most = if command.contains("git commit") { LONG_LINE_CHARS } else { LINE_CHARS };
    command.into_one_line(most)
}
