//! Words an error for its reader: the causes on one line, then what to do next.
//!
//! Any message in the chain may end with `\nhint: …`.

const HINT: &str = "\nhint: ";

pub fn describe(error: &anyhow::Error) -> String {
    let (mut causes, mut hints) = (Vec::new(), String::new());
    // SQLite's own error only repeats the message of the one above it.
    let chain = error.chain().filter(|cause| !cause.is::<rusqlite::ffi::Error>());
    for message in chain.map(ToString::to_string) {
        let (cause, hint) = message.split_at(message.find(HINT).unwrap_or(message.len()));
        causes.push(cause.to_owned());
        hints.push_str(hint);
    }
    if error.chain().any(is_disk_full) {
        hints.insert_str(0, &format!("{HINT}free some space and run it again"));
    }
    causes.join(": ") + &hints
}

fn is_disk_full(cause: &(dyn std::error::Error + 'static)) -> bool {
    let sqlite = cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let system = cause.downcast_ref().map(std::io::Error::kind);
    sqlite == Some(rusqlite::ErrorCode::DiskFull) || system == Some(std::io::ErrorKind::StorageFull)
}

/// `message` with its hints on the same line.
pub fn on_one_line(message: &str) -> String {
    message.replace(HINT, "; ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn hints_follow_all_the_causes() {
        let error = anyhow::anyhow!("disk full").context("cannot save\nhint: free some space");
        assert_eq!(super::describe(&error), "cannot save: disk full\nhint: free some space");
    }
}
