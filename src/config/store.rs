//! `[store]`: where the entries live.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Store {}

impl Store {
    /// Applies a stronger layer.
    pub(super) fn overlay(&mut self, stronger: Self) {
        *self = stronger;
    }
}
