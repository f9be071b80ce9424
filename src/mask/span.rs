//! What the masker finds: where it is, and what kind of thing it is.

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// In bytes, on character boundaries.
    pub range: Range<usize>,
    pub class: Class,
}

/// Where spans overlap they become one, of the class that is listed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    PrivateKey,
    /// A credential known by its shape.
    Token,
    /// A credential known by the words around it.
    Secret,
    /// A long random-looking string that nothing explains.
    Random,
    Iban,
    Card,
    Email,
    Ip,
    Phone,
    /// One of `secrets.names`.
    Name,
    /// A match of `secrets.redact`.
    Custom,
}

impl Class {
    /// Whether it grants access, unlike personal data and the user's own patterns.
    pub fn is_credential(self) -> bool {
        self <= Self::Random
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::PrivateKey => "private-key",
            Self::Token => "token",
            Self::Secret => "secret",
            Self::Random => "random",
            Self::Iban => "iban",
            Self::Card => "card",
            Self::Email => "email",
            Self::Ip => "ip",
            Self::Phone => "phone",
            Self::Name => "name",
            Self::Custom => "custom",
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Class {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
