//! `[adapters.<name>]`: a model or an event subscriber.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Adapter {}
