//! An agent's word that an entry is wrong. It waits in the inbox, and the entry stays in force until
//! the proposal is promoted.

use anyhow::Result;
use jiff::Timestamp;

use super::Inbox;
use super::candidate::{Candidate, Origin};
use super::known::Place;
use crate::knowledge::format::entry::Entry;
use crate::knowledge::store::Store;
use crate::knowledge::upkeep;

/// Proposes nothing unless every id names an entry that can be retired. A second reason against one
/// entry joins the proposal that waits.
pub fn propose_retirement(inbox: &Inbox, typed: &[String], why: &str) -> Result<Vec<Candidate>> {
    let (store, why) = (Store::open(inbox.project)?, upkeep::masked_reason(inbox.project, why)?);
    inbox.ensure_not_elsewhere(typed, Place::Store)?;
    let entries = upkeep::find_all(&store, typed)?;
    entries.iter().try_for_each(upkeep::ensure_not_retired)?;
    let waiting = inbox.list().candidates;
    let add_reason = |proposal: &mut Candidate| {
        if !proposal.entry.body.contains(&why) {
            proposal.entry.body += &format!("\n\n{why}");
        }
    };
    let mut proposals = Vec::new();
    for entry in &entries {
        let earlier = waiting.iter().find(|it| it.retires.as_ref() == Some(&entry.id));
        match earlier.map(|it| inbox.amend(&it.entry.id, add_reason)).transpose()?.flatten() {
            Some(amended) => proposals.push(amended),
            None => {
                let mut new = [proposal(entry, &why)];
                inbox.add_all(&mut new, &store)?;
                proposals.extend(new);
            }
        }
    }
    Ok(proposals)
}

/// It has the kind, paths and importance of `entry`, so that the inbox files it in the same place.
fn proposal(entry: &Entry, why: &str) -> Candidate {
    let mut text = Entry::new(entry.kind, &format!("Retire: {}", entry.title), why);
    (text.paths, text.importance) = (entry.paths.clone(), entry.importance);
    text.set_said(Timestamp::now());
    Candidate { retires: Some(entry.id.clone()), ..Candidate::new(text, Origin::Agent) }
}
