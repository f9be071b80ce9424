//! Entries, the store and the inbox.
