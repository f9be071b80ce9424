//! Masks secrets and personal data.

use crate::config::Secrets;

pub struct Masker;

impl Masker {
    pub fn new(_: &Secrets) -> anyhow::Result<Self> {
        anyhow::bail!("not built yet")
    }
}
