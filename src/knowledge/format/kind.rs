//! What an entry is and where it stands, in every spelling that people use for them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use crate::text::words::letter_runs;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Kind {
    #[default]
    Decision,
    Convention,
    Pitfall,
    Incident,
    Architecture,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::Decision, Self::Convention, Self::Pitfall, Self::Incident, Self::Architecture];

    pub fn name(self) -> &'static str {
        ["decision", "convention", "pitfall", "incident", "architecture"][self as usize]
    }

    /// Its folder in the store.
    pub fn folder(self) -> &'static str {
        ["decisions", "conventions", "pitfalls", "incidents", "architecture"][self as usize]
    }

    /// The status of an entry that states none.
    pub fn default_status(self) -> Status {
        if self == Self::Decision { Status::Accepted } else { Status::Active }
    }

    /// Reads a kind or its folder's name.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        match name.strip_suffix('s').unwrap_or(&name) {
            "learning" | "gotcha" => Some(Self::Pitfall),
            "adr" => Some(Self::Decision),
            name => Self::ALL.into_iter().find(|kind| kind.name() == name),
        }
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::named(name)
            .context("the kind must be decision, convention, pitfall, incident or architecture")
    }
}

impl TryFrom<String> for Kind {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Accepted,
    Active,
    Proposed,
    Rejected,
    Deprecated,
    Superseded,
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Accepted,
        Self::Active,
        Self::Proposed,
        Self::Rejected,
        Self::Deprecated,
        Self::Superseded,
    ];

    pub fn name(self) -> &'static str {
        ["accepted", "active", "proposed", "rejected", "deprecated", "superseded"][self as usize]
    }

    /// Only these entries govern paths.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Accepted | Self::Active)
    }

    /// Only an entry that was adopted replaces others, and it still does once it is retired.
    pub fn was_adopted(self) -> bool {
        !matches!(self, Self::Proposed | Self::Rejected)
    }

    /// A proposal is rejected, since a deprecated one would count as having replaced others.
    pub fn once_retired(self) -> Self {
        if self.was_adopted() { Self::Deprecated } else { Self::Rejected }
    }

    pub fn is_retired(self) -> bool {
        self == self.once_retired()
    }

    /// Goes by the first word, so that "Superseded by ADR 7" and "**Accepted**" both count.
    pub fn named(text: &str) -> Option<Self> {
        let word = letter_runs(text).next()?.to_lowercase();
        let found = STATUS_WORDS.iter().find(|(_, words)| words.split(' ').any(|it| it == word));
        found.map(|(status, _)| *status)
    }

    /// The status of which `text` starts with a misspelling, such as "Depreciated" or "Superseeded".
    pub fn misspelt(text: &str) -> Option<Self> {
        let word = letter_runs(text).next()?.to_lowercase();
        Self::ALL.into_iter().find(|status| strsim::osa_distance(status.name(), &word) == 1)
    }
}

/// The words by which records state a status. adr-tools wrote "superceded" for years.
const STATUS_WORDS: [(Status, &str); 6] = [
    (
        Status::Accepted,
        "accepted approved adopted decided implemented done amended agreed final implementable \
         complete completed akzeptiert angenommen aceptado aceptada accepté acceptée aceito aceita",
    ),
    (Status::Active, "active current open resolved"),
    (
        Status::Proposed,
        "proposed proposal draft pending provisional review discussion consideration wip hold \
         deferred postponed parked paused undecided suspended vorgeschlagen entwurf propuesto propuesta proposé \
         proposée proposto proposta",
    ),
    (
        Status::Rejected,
        "rejected declined denied refused discarded dropped withdrawn abandoned cancelled canceled abgelehnt verworfen rechazado \
         rechazada rejeté rejetée rejeitado rejeitada",
    ),
    (
        Status::Deprecated,
        "deprecated obsolete obsoleted inactive retired archive archived reverted revoked rescinded outdated veraltet obsoleto obsoleta \
         obsolète déprécié dépréciée",
    ),
    (
        Status::Superseded,
        "superseded superceded replaced ersetzt abgelöst reemplazado reemplazada remplacé remplacée \
         substituído substituída",
    ),
];

impl FromStr for Status {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::named(text).context(
            "the status must be accepted, active, proposed, rejected, deprecated or superseded",
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
