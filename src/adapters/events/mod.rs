//! Tells subscribed adapters what happened, through an outbox that loses nothing.

mod courier;
mod event;
mod outbox;
mod queue;
mod subscriber;

use anyhow::Result;

pub use courier::Flushed;
pub use event::Event;
pub use outbox::{Outbox, Summary};
pub use queue::Delivery;
pub use subscriber::{destination, send_test_event};

use crate::config::EventKind;
use crate::project::Project;

/// Queues `events` for their subscribers and starts delivering in the background. Returns how many
/// deliveries that made. With no subscriber it touches nothing.
pub fn publish(project: &Project, events: impl IntoIterator<Item = Event>) -> Result<usize> {
    if project.config.adapters.values().all(|adapter| adapter.on.is_empty()) {
        return Ok(0);
    }
    Outbox::of(project)?.publish(events)
}

/// Lets a caller skip building events that nobody would get.
pub fn has_subscriber(project: &Project, kind: EventKind) -> bool {
    project.config.adapters.values().flat_map(|adapter| &adapter.on).any(|on| on.event == kind)
}
