//! Realistic stores and inboxes of any size, the same in every run.

use std::fs;

use fastrand::Rng;
use kontext::knowledge::{Candidate, Entry, Kind, Origin, Status};

use crate::world::World;

const VERBS: &[&str] = &[
    "Round", "Cache", "Retry", "Validate", "Batch", "Sign", "Index", "Stream", "Compress",
    "Expire", "Queue", "Log", "Version", "Throttle", "Encrypt", "Paginate", "Lock", "Migrate",
    "Sample", "Pin",
];
const AREAS: &[&str] = &[
    "pricing",
    "cart",
    "checkout",
    "billing",
    "search",
    "catalog",
    "shipping",
    "accounts",
    "tax",
    "inventory",
    "reports",
    "email",
    "reviews",
    "returns",
    "coupons",
    "gateway",
    "ledger",
    "export",
    "sessions",
    "media",
];
const THINGS: &[&str] = &[
    "totals",
    "webhooks",
    "tokens",
    "snapshots",
    "requests",
    "invoices",
    "events",
    "uploads",
    "queries",
    "timestamps",
    "identifiers",
    "drafts",
    "receipts",
    "schemas",
    "jobs",
    "locales",
    "quotas",
    "digests",
    "cursors",
    "manifests",
];
const MANNERS: &[&str] = &[
    "before the write",
    "at the edge",
    "once per tenant",
    "in the worker",
    "with a deadline",
    "behind a flag",
    "after the commit",
    "per region",
    "without a global lock",
    "on first use",
];
const REASONS: &[&str] = &[
    "The nightly reconciliation drifted by a few cents whenever this was done twice.",
    "Doing it in the request handler doubled the tail latency under load.",
    "The provider repeats deliveries, so the operation has to be idempotent.",
    "A shared helper was tried first and hid which caller owned the failure.",
    "Older mobile clients still send the previous shape and cannot be updated.",
    "It keeps the rollback to a single step, at the cost of one more table.",
    "The staging database uses another collation, which hid the fault for weeks.",
    "Support needs to explain the result to a customer from the audit trail alone.",
];

/// One of the source files that the entries govern. Stores of more entries govern more files.
pub fn source_file(n: usize) -> String {
    let (area, thing) = (AREAS[n % AREAS.len()], THINGS[n / AREAS.len() % THINGS.len()]);
    format!("services/{area}/v{}/{thing}/handler.rs", n / (AREAS.len() * THINGS.len()))
}

/// Entry `n` governs `source_file(n / 2)`, by its name, its folder or a glob.
pub fn entry(n: usize) -> Entry {
    let mut rng = Rng::with_seed(n as u64);
    let mut pick = |words: &[&'static str]| words[rng.usize(..words.len())];
    let title = [pick(VERBS), pick(AREAS), pick(THINGS), pick(MANNERS)].join(" ");
    let body = [0; 2].map(|_| [0; 3].map(|_| pick(REASONS)).join(" ")).join("\n\n");
    let tags = vec![pick(AREAS).to_owned(), pick(THINGS).to_owned()];
    let mut entry = Entry::new(Kind::ALL[[0, 0, 0, 0, 1, 1, 2, 2, 3, 4][n % 10]], &title, &body);
    let date = jiff::civil::date(2022 + rng.i16(..4).rem_euclid(4), rng.i8(1..=12), rng.i8(1..=28));
    let file = source_file(n / 2);
    let folder = file.trim_end_matches("/handler.rs");
    entry.paths = match rng.usize(..200) {
        0 => vec![file.clone(), "**/*.sql".to_owned()],
        1..30 => vec![format!("{folder}/**")],
        30..50 => vec![format!("{folder}/*.rs")],
        50..100 => vec![file.clone(), source_file(rng.usize(..=n / 2))],
        _ => vec![file.clone()],
    };
    if n % 25 == 24 {
        entry.status = [Status::Deprecated, Status::Rejected, Status::Proposed][n % 3];
    }
    Entry {
        id: format!("{date}-{}-{n}", title.to_lowercase().replace(' ', "-")),
        date: Some(date),
        summary: n.is_multiple_of(3).then(|| REASONS[n % REASONS.len()].to_owned()),
        tags,
        author: Some("Test User".to_owned()),
        ..entry
    }
}

/// Writes a set-up store of `count` entries, without committing it, and returns them.
pub fn store(world: &World, count: usize) -> Vec<Entry> {
    world.write(".ai/kontext.toml", "");
    let mut entries: Vec<Entry> = (0..count).map(entry).collect();
    for old in (10..count.saturating_sub(10)).step_by(50) {
        entries[old].status = Status::Superseded;
        entries[old].superseded_by = vec![entries[old + 10].id.clone()];
        entries[old + 10].supersedes = vec![entries[old].id.clone()];
    }
    for entry in &mut entries {
        entry.file = format!(".ai/{}/{}.md", entry.kind.folder(), entry.id);
        world.write(&entry.file, entry.to_markdown());
    }
    entries
}

/// Writes the source files that a store of `count` entries governs.
pub fn sources(world: &World, count: usize) {
    world.write("db/schema.sql", "create table orders (id integer);\n");
    for n in 0..=count / 2 {
        world.write(source_file(n), "pub fn handle() {}\n");
    }
}

/// Writes `count` candidates into the inbox.
pub fn inbox(world: &World, count: usize) {
    let folder = world.repo.join(".git/kontext/inbox");
    fs::create_dir_all(&folder).unwrap();
    for n in 0..count {
        let mut candidate = Candidate::new(entry(n), Origin::Thread);
        candidate.entry.id += "-again";
        candidate.entry.title += " again";
        candidate.source = Some(format!("claude:{n:08x}"));
        candidate.evidence = vec![REASONS[n % REASONS.len()].to_owned()];
        fs::write(folder.join(format!("{}.md", candidate.entry.id)), candidate.to_markdown())
            .unwrap();
    }
}
