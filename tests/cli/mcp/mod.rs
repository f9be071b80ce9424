pub mod client;
mod knowledge;
mod privacy;
mod protocol;
pub mod sessions;
mod threads;
